"""Large networks."""

import tempfile
from pathlib import Path

import numpy as np

from measuring import Row, limit_row, peak_memory, rate, seconds
from netgames_env import netgames_v0

TRAIN = """
import time, netgames_agents as a, netgames_env as e
def run(n, degree, steps):
    env = e.netgames_v0.vector_env(n_agents=n, mean_degree=degree)
    learner, times = a.IndependentQ(env), []
    for _ in range(5):
        start = time.perf_counter()
        a.train(env, learner, steps)
        times.append(time.perf_counter() - start)
    return sorted(times)[2] / steps / n
print(run({}, {}, {}))
"""


def large_file():
    links = np.random.default_rng(0).integers(250_000, size=(1_000_000, 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "links.csv"
        for what, prefix in (("numbered", ""), ("named", "user")):
            path.write_text("source,target\n" + "".join(f"{prefix}{a},{prefix}{b}\n" for a, b in links.tolist()))
            taken = seconds(lambda: netgames_v0.vector_env(network=path).reset())
            yield limit_row(f"A file of 1,000,000 links, {what}, ready to step", taken, 2)


def measured(n_agents, mean_degree, steps):
    """Return the seconds for each agent-step, and the peak memory in bytes."""
    printed, memory = peak_memory(TRAIN.format(n_agents, mean_degree, steps))
    return float(printed), memory


def scaling():
    _, empty = measured(10, 4, 1)
    small, small_memory = measured(100_000, 4, 300)
    large, large_memory = measured(1_000_000, 4, 30)
    growth = large / small
    what = "from 100,000 to 1,000,000 agents"
    yield Row(
        f"Time per agent-step, {what}",
        rate(1 / large),
        rate(1 / small),
        f"{growth:.2f}×",
        "2× at most",
        growth <= 2,
    )
    before = (small_memory - empty) / 1e5
    after = (large_memory - empty) / 1e6
    yield Row(
        f"Memory per agent, {what}",
        f"{after:.0f} B",
        f"{before:.0f} B",
        f"{after / before:.2f}×",
        "flat",
        after < 1.25 * before,
    )
    each, memory = measured(1_000_000, 20, 5)
    yield Row("1,000,000 agents and 10,000,000 links", rate(1 / each), "", f"{memory / 1e9:.2f} GB")


BENCHMARKS = [large_file, scaling]
