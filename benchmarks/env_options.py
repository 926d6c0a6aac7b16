"""What the environment's options cost in the compiled loop."""

from functools import partial

from measuring import Row, rate, side_by_side
from netgames_env import netgames_v0
from q_options import SETTINGS, training_time

OPTIONS = {"prosocial": 0.5, "action_noise": 0.02}
MOST = 2  # times the plain game's time


def cost_of_env_options():
    for network, agents, replicas, steps in SETTINGS:
        make = partial(netgames_v0.vector_env, replicas, network=network, n_agents=agents, max_cycles=None)
        timed = partial(training_time, steps=steps, threads=1)
        for option, value in OPTIONS.items():
            taken, usual = side_by_side(partial(timed, make(**{option: value})), partial(timed, make()))
            rates = [rate(agents * replicas * steps / time) for time in (taken, usual)]
            what = f"{option}={value}, {network} of {agents:,} × {replicas}, against the plain game"
            yield Row(what, *rates, f"{taken / usual:.2f}× the time", f"≤ {MOST}×", taken <= MOST * usual)


BENCHMARKS = [cost_of_env_options]
