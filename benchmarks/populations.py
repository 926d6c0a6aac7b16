"""The social, gradient and imitating learners."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from measuring import RIVAL_PYTHONS, Row, limit_row, rate, rival_python, seconds, side_by_side, speed_row, worker
from netgames_agents import FermiImitation, IndependentQ, IndividualActionLearner, JointActionLearner, train
from netgames_agents.learners.registry import LEARNERS
from netgames_env import netgames_v0

SOCIAL_GAMES = ["climbing", "penalty", "partially_stochastic_climbing", "fully_stochastic_climbing"]
INDEPENDENT = ["hysteretic_q", "giga", "giga_wolf", "wpl", "constant", "random", "tit_for_tat", "win_stay_lose_shift"]


def training(env, make, steps):
    """Return a function that times a new learner."""

    def run():
        learner = make(env, seed=0)
        return seconds(lambda: train(env, learner, steps, seed=0))

    train(env, make(env), 1)
    return run


def social_learners():
    for make in (IndividualActionLearner, JointActionLearner):
        times = []
        for game in SOCIAL_GAMES:
            env = netgames_v0.vector_env(100, game=game, network="complete", interaction="matching", n_agents=100)
            times.append(np.median([training(env, make, 2_500)() for _ in range(3)]))
        yield limit_row(f"{make.__name__}, 100 runs of 2,500 rounds, slowest game", max(times), 2)


def million_matched():
    env = netgames_v0.vector_env(network="complete", interaction="matching", n_agents=1_000_000)
    taken = training(env, IndependentQ, 20)()
    yield Row("IndependentQ, matching on complete, 1,000,000 agents", rate(20 * 1_000_000 / taken))


def independent_learners():
    for game in ("prisoners_dilemma", "climbing"):
        env = netgames_v0.vector_env(16, game=game, n_agents=1_000)
        slowdowns = {}
        for name in INDEPENDENT:
            theirs, baseline = side_by_side(training(env, LEARNERS[name], 500), training(env, IndependentQ, 500), 5)
            slowdowns[name] = theirs / baseline
        name, worst = max(slowdowns.items(), key=lambda item: item[1])
        yield Row(
            f"Slowest independent learner's time over IndependentQ's, {game}",
            name,
            "",
            f"{worst:.2f}×",
            "4× at most",
            worst <= 4,
        )


def imitation():
    installer = shutil.which("micromamba") or shutil.which("conda")
    if installer is None and not (RIVAL_PYTHONS / "graph-tool" / "installed").exists():
        yield Row("FermiImitation against graph-tool: skipped, as it needs micromamba or conda", "", "", "", "2×", None)
        return
    python = rival_python(
        "graph-tool", lambda folder: [[installer, "create", "-y", "-p", folder, "-c", "conda-forge", "graph-tool"]]
    )
    with worker(python, "potts_worker.py") as ask, tempfile.TemporaryDirectory() as folder:
        for n, steps in ((1_000, 300), (100_000, 30)):
            # Payoffs so small against the noise that both actions live on, which is imitation's slowest case.
            env = netgames_v0.vector_env(game=1e-4 * np.eye(2), n_agents=n)
            path = str(Path(folder) / f"{n}.npy")
            np.save(path, np.array(env.graph.edges))
            times = side_by_side(training(env, FermiImitation, steps), partial(ask, path, steps))
            rates = n * steps / np.array(times)
            yield speed_row(f"FermiImitation, {n:,} agents, against graph-tool", *rates, 2)


BENCHMARKS = [social_learners, million_matched, independent_learners, imitation]
