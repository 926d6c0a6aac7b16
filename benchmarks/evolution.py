"""Evolutionary dynamics under sequential updating, against a tuned C program. It needs a C compiler, `cc`."""

import resource
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from measuring import HERE, Row, run_python, time_row
from netgames_agents import read_study

SIDE, NOISE, SWEEPS = 100, 0.1, 10_000
LOWEST, HIGHEST = 1.0, 1.03  # temptations at which both actions survive

STUDY = """
update = "sequential"
runs = 1
steps = {sweeps}
final_steps = {half}
learners = {{ learner = "fermi", noise = {noise} }}

[env]
network = "lattice"
n_agents = {agents}
game = {{ name = "weak_dilemma", temptation = {temptations} }}
"""


@contextmanager
def c_program(name):
    """Compile one of the rivals, and yield a function that runs it and returns the numbers that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / name
        subprocess.run(["cc", "-O3", "-march=native", HERE / "rivals" / f"{name}.c", "-o", program, "-lm"], check=True)

        def run(*arguments):
            printed = subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, text=True)
            return [float(number) for number in printed.stdout.split()]

        yield run


def on_the_processor(function, *arguments):
    """Return its result, and the processor's seconds in all the programs that it ran."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = function(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def our_sweep(temptations, steps):
    """Return each cell's share of cooperators over the last half of its run, as the C program does."""
    with tempfile.TemporaryDirectory() as folder:
        study, out = Path(folder) / "sweep.toml", Path(folder) / "out"
        text = STUDY.format(sweeps=steps, half=steps // 2, noise=NOISE, agents=SIDE**2, temptations=temptations)
        study.write_text(text)
        run_python("-m", "netgames_agents", "run", study, "--out", out, "--workers", "1")
        return read_study(out).share_0.tolist()


def c_sweep(monte_carlo, temptations, steps):
    return [monte_carlo("dilemma", SIDE, b, NOISE, steps, seed)[0] for seed, b in enumerate(temptations)]


def sweeps(steps=SWEEPS):
    """The whole command on one core, from its start to its table, against the C program once for each cell."""
    our_sweep([LOWEST, HIGHEST], 10)  # which compiles the kernels
    with c_program("monte_carlo") as monte_carlo:
        for cells, target in ((64, 3), (441, 6)):
            temptations = np.linspace(LOWEST, HIGHEST, cells).tolist()
            shares, ours = on_the_processor(our_sweep, temptations, steps)
            rivals_shares, rival = on_the_processor(c_sweep, monte_carlo, temptations, steps)
            what = f"{cells} cells of sequential Fermi, {SIDE} × {SIDE}, {steps:,} sweeps"
            yield time_row(f"netgames run, {what}", ours, rival, target)
            share, rivals_share = np.mean(shares), np.mean(rivals_shares)
            miss = abs(share - rivals_share)
            yield Row(
                "Their mean share of cooperators",
                f"{share:.3f}",
                f"{rivals_share:.3f}",
                f"{miss:.3f}",
                "0.02",
                miss < 0.02,
            )


BENCHMARKS = [sweeps]
