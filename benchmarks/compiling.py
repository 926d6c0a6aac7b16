"""The first use of each learner and kind of game, from an empty cache."""

import os
import tempfile

from measuring import limit_row, run_python
from netgames_agents.learners.registry import LEARNERS

FIRST_USE = """
import time
from netgames_agents import {learner}, train
from netgames_env import games, netgames_v0
start = time.perf_counter()
env = netgames_v0.parallel_env({arguments})
train(env, {learner}(env, {options}), 1)
print(time.perf_counter() - start)
"""
CASES = [  # the learner, the environment's arguments, and the learner's options
    *((learner.__name__, "", "") for learner in LEARNERS.values()),
    *(("IndependentQ", f"game=games.coordination(n_actions={count})", "") for count in (3, 5, 16, 64)),
    ("IndependentQ", "game='public_goods'", ""),
    ("IndependentQ", "", "horizon=3"),
    ("JointActionLearner", "game='fully_stochastic_climbing', interaction='matching'", ""),
    ("CoordinatedQ", "n_agents=1000", ""),
    ("CoordinatedQ", "n_agents=1000, interaction='matching'", "horizon=2"),
]


def cold_cache():
    for learner, arguments, options in CASES:
        program = FIRST_USE.format(learner=learner, arguments=arguments, options=options)
        with tempfile.TemporaryDirectory() as folder:
            taken = float(run_python("-c", program, env={**os.environ, "NUMBA_CACHE_DIR": folder}))
        yield limit_row(f"Compiling {learner}({options}) {arguments}", taken, 10)


BENCHMARKS = [cold_cache]
