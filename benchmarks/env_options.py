"""What the environment's options cost in the compiled loop."""

from functools import partial

from measuring import Row, rate, side_by_side
from netgames_env import Game, netgames_v0
from q_options import SETTINGS, training_time

COINS = Game.stochastic([[{0: 0.5, 1: 0.5}] * 2] * 2, name="one game with chance")
OPTIONS = [  # each with a plain game of as many actions
    ("prosocial", 0.5, "prisoners_dilemma"),
    ("action_noise", 0.02, "prisoners_dilemma"),
    ("game", "random_polymatrix", "climbing"),
    ("game", "chain_0101", COINS),
]
MOST = 2  # times the plain game's time


def cost_of_env_options():
    for network, agents, replicas, steps in SETTINGS:
        make = partial(netgames_v0.vector_env, replicas, network=network, n_agents=agents, max_cycles=None)
        timed = partial(training_time, steps=steps, threads=1)
        for option, value, plain in OPTIONS:
            taken, usual = side_by_side(partial(timed, make(**{option: value})), partial(timed, make(game=plain)))
            rates = [rate(agents * replicas * steps / time) for time in (taken, usual)]
            name = getattr(plain, "name", plain)
            what = f"{option}={value}, {network} of {agents:,} × {replicas}, against {name}"
            yield Row(what, *rates, f"{taken / usual:.2f}× the time", f"≤ {MOST}×", taken <= MOST * usual)


BENCHMARKS = [cost_of_env_options]
