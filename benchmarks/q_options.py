"""What the Q-learners' options cost, and Q-learning on a lattice against JAX."""

from functools import partial

import numpy as np

from measuring import cost_row, seconds, side_by_side, speed_row
from netgames_agents import IndependentQ, train
from netgames_env import games, netgames_v0

OPTIONS = [  # each with the most that it may cost, as a multiple of the plain learner's time
    ({"state": "opponent_counts"}, 2),
    ({"state": "own_action"}, 2),
    ({"state": "both"}, 2),
    ({"temperature": 0.5}, 2),
    ({"horizon": 2}, None),
    ({"horizon": 3}, 3),
    ({"target": "sarsa"}, None),
]
SETTINGS = [  # network, agents, replicas, steps
    ("lattice", 10_000, 1, 1_000),
    ("scale_free", 1_000, 1, 10_000),
    ("scale_free", 1_000, 16, 1_000),
]


def training_time(env, steps, threads=None, **options):
    learner = IndependentQ(env, seed=0, **options)
    return seconds(lambda: train(env, learner, steps, seed=0, threads=threads))


def cost_of_options():
    for network, agents, replicas, steps in SETTINGS:
        env = netgames_v0.vector_env(replicas, network=network, n_agents=agents, max_cycles=None)
        plain = partial(training_time, env, steps, threads=1)  # threads that wait for each other would blur the cost
        for options, most in OPTIONS:
            taken, usual = side_by_side(partial(plain, **options), plain)
            ((option, value),) = options.items()
            what = f"{option}={value!r}, {network} of {agents:,} × {replicas}, against plain IndependentQ"
            yield cost_row(what, agents * replicas * steps, taken, usual, most)


def lattice_q():
    from rivals import jax_lattice_q

    game = games.prisoners_dilemma(reward=1, sucker=0, temptation=jax_lattice_q.TEMPTATION, punishment=0)
    for side, replicas, steps in jax_lattice_q.CASES:
        env = netgames_v0.vector_env(replicas, game=game, network="lattice", n_agents=side**2, max_cycles=None)
        ours = partial(training_time, env, steps, state="opponent_counts")
        rival = partial(seconds, jax_lattice_q.compile_run(side, replicas, steps))
        rates = side**2 * replicas * steps / np.array(side_by_side(ours, rival))
        yield speed_row(f"train, opponent_counts, {side} × {side} lattice × {replicas}, against JAX", *rates, 3)


BENCHMARKS = [cost_of_options, lattice_q]
