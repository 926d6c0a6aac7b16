"""What the environment's options cost in the compiled loop."""

from functools import partial

import numpy as np

from measuring import cost_row, side_by_side
from netgames_env import Game, games, netgames_v0
from q_options import SETTINGS, training_time

COINS = Game.stochastic([[{0: 0.5, 1: 0.5}] * 2] * 2, name="one game with chance")
OPTIONS = [  # each with a plain game of as many actions
    ("prosocial", 0.5, "prisoners_dilemma"),
    ("action_noise", 0.02, "prisoners_dilemma"),
    ("game", "random_polymatrix", "climbing"),
    ("game", "chain_0101", COINS),
]
MOST = 2  # times the plain game's time


def unequal_polymatrix(graph):
    """Return a game in which each agent has 2 or 3 actions."""
    rng = np.random.default_rng(0)
    counts = dict(zip(graph, rng.integers(2, 4, len(graph)), strict=True))
    tables = {(row, column): rng.random((counts[row], counts[column], 2)) for row, column in graph.edges}
    return games.polymatrix(tables)


def cost_of_env_options():
    for network, agents, replicas, steps in SETTINGS:
        make = partial(netgames_v0.vector_env, replicas, network=network, n_agents=agents, max_cycles=None)
        timed = partial(training_time, steps=steps, threads=1)
        unequal = unequal_polymatrix(make().graph)
        for option, value, plain in [*OPTIONS, ("game", unequal, "climbing")]:
            taken, usual = side_by_side(partial(timed, make(**{option: value})), partial(timed, make(game=plain)))
            name = getattr(plain, "name", plain)
            shown = "a polymatrix of 2 or 3 actions" if value is unequal else value
            what = f"{option}={shown}, {network} of {agents:,} × {replicas}, against {name}"
            yield cost_row(what, agents * replicas * steps, taken, usual, MOST)


BENCHMARKS = [cost_of_env_options]
