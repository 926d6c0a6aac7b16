"""What a network for each replica costs in the compiled loop."""

from functools import partial

from measuring import Row, rate, side_by_side
from netgames_env import netgames_v0
from q_options import training_time

SETTINGS = [(10, 64, 50_000), (100, 64, 5_000), (1_000, 16, 2_000)]  # agents, replicas, steps
MOST = 2  # times the time on one network


def cost_of_own_networks():
    for agents, replicas, steps in SETTINGS:
        make = partial(netgames_v0.vector_env, replicas, network="scale_free", n_agents=agents, max_cycles=None)
        timed = partial(training_time, steps=steps, threads=1)
        taken, usual = side_by_side(partial(timed, make(network_seed=range(replicas))), partial(timed, make()))
        rates = [rate(agents * replicas * steps / time) for time in (taken, usual)]
        what = f"a network for each replica, scale_free of {agents:,} × {replicas}, against one for all"
        yield Row(what, *rates, f"{taken / usual:.2f}× the time", f"≤ {MOST}×", taken <= MOST * usual)


BENCHMARKS = [cost_of_own_networks]
