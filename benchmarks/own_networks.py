"""What a network for each replica costs in the compiled loop, and what it saves in a study."""

import tempfile
from functools import partial
from unittest import mock

from measuring import Row, cost_row, duration, seconds, side_by_side
from netgames_agents import run_study
from netgames_agents.studies import joining
from netgames_env import netgames_v0
from q_options import training_time

SETTINGS = [(10, 64, 50_000), (100, 64, 5_000), (1_000, 16, 2_000)]  # agents, replicas, steps
MOST = 2  # times the time on one network


def cost_of_own_networks():
    for agents, replicas, steps in SETTINGS:
        make = partial(netgames_v0.vector_env, replicas, network="scale_free", n_agents=agents, max_cycles=None)
        timed = partial(training_time, steps=steps, threads=1)
        taken, usual = side_by_side(partial(timed, make(network_seed=range(replicas))), partial(timed, make()))
        what = f"a network for each replica, scale_free of {agents:,} × {replicas}, against one for all"
        yield cost_row(what, agents * replicas * steps, taken, usual, MOST)


def study_time(steps, most_agents):
    study = {"runs": 200, "steps": steps, "env": {"network": "random", "n_agents": 100}, "learners": "independent_q"}
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(joining, "MOST_AGENTS", most_agents):
        return seconds(lambda: run_study(study, folder, workers=1))


def studies_on_random_networks():
    for steps in (1_000, 10_000):
        together, apart = side_by_side(partial(study_time, steps, joining.MOST_AGENTS), partial(study_time, steps, 0))
        what = f"A study of 200 runs of {steps:,} steps on random networks of 100, against one batch for each run"
        yield Row(what, duration(together), duration(apart), f"{apart / together:.2f}×", "≥ 1×", together <= apart)


BENCHMARKS = [cost_of_own_networks, studies_on_random_networks]
