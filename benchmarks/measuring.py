"""Timing two things side by side, and the rivals that need a Python of their own."""

import json
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
RIVAL_PYTHONS = HERE / ".venvs"


class Row(NamedTuple):
    what: str
    ours: str
    rival: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def each_call(function, budget=0.05):
    """Return the seconds per call, after one to warm up."""
    function()
    calls = 0
    start = time.perf_counter()
    while not calls or time.perf_counter() - start < budget:
        function()
        calls += 1
    return (time.perf_counter() - start) / calls


def standard_step(env, learner):
    """Return a function that acts, steps and learns once."""
    observations, _ = env.reset(seed=0)

    def step():
        nonlocal observations
        actions = learner.act(observations)
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        observations = after

    return step


def side_by_side(ours, rival, repeats=9):
    """Call two functions that return seconds in turn, after a warm-up, and return each one's median."""
    ours()
    rival()
    pairs = [(_at_rest(ours), _at_rest(rival)) for _ in range(repeats)]
    return tuple(statistics.median(times) for times in zip(*pairs, strict=True))


def _at_rest(function):
    time.sleep(0.02)  # the other side's threads may spin for a moment after their work
    return function()


def speed_row(what, ours, rival, target):
    """Compare two rates, in agent-steps a second."""
    return Row(what, rate(ours), rate(rival), f"{ours / rival:.2f}×", f"{target:g}×", ours / rival >= target)


def time_row(what, ours, rival, target):
    return Row(what, duration(ours), duration(rival), f"{rival / ours:.2f}×", f"{target:g}×", rival / ours >= target)


def cost_row(what, agent_steps, taken, usual, most):
    """Compare the seconds with an option to the `usual` ones. It may take `most` times as long, or any time if None."""
    row = Row(what, rate(agent_steps / taken), rate(agent_steps / usual), f"{taken / usual:.2f}× the time")
    return row if most is None else row._replace(target=f"≤ {most}×", met=taken <= most * usual)


def limit_row(what, taken, limit):
    return Row(what, duration(taken), "", f"{limit / taken:.2f}×", duration(limit), taken <= limit)


def rate(per_second):
    if per_second >= 1e8:
        return f"{per_second / 1e6:,.0f}M/s"
    return f"{per_second / 1e6:.3g}M/s" if per_second >= 1e6 else f"{per_second / 1e3:.3g}k/s"


def duration(taken):
    if taken >= 1:
        return f"{taken:.3g} s"
    if taken >= 1e-3:
        return f"{taken * 1e3:.3g} ms"
    return f"{taken * 1e6:.3g} µs"


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True, **options).stdout


def peak_memory(code):
    """Run code in a new Python, and return what it printed and its peak memory in bytes."""
    code += "\nimport resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)"
    # A child inherits its parent's peak, so a small process in between starts it.
    output = run_python("-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {code!r}], check=True)")
    printed, _, peak = output.strip().rpartition("\n")
    return printed, int(peak)


def rival_python(name, install):
    """Return a rival's Python, after running the commands that `install(folder)` returns if it is not there yet."""
    folder = RIVAL_PYTHONS / name
    if not (folder / "installed").exists():
        for command in install(folder):
            subprocess.run(command, check=True, stdout=sys.stderr)
        (folder / "installed").touch()
    return folder / "bin" / "python"


@contextmanager
def worker(python, script):
    """Yield a function that sends a rival's script one request, and returns its answer."""
    command = [python, HERE / "rivals" / script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(*request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask
