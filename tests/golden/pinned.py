"""The runs whose numbers are pinned in `numbers.json`. Run this file to write them down.

It adds new cases freely. It changes a number only after `RESULTS_VERSION` has been raised, and never the environment's.
"""

import json
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np

from netgames_agents import CoordinatedQ, HystereticQ, IndependentQ, evaluate, run_study, train
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies.version import RESULTS_VERSION
from netgames_env import Game, GroupGame, netgames_v0, sensors_v0, sysadmin_v0
from netgames_env.networks.generators import GENERATORS, RANDOM_NETWORKS

FILE = Path(__file__).with_name("numbers.json")
STEPS = 120

GRAPH = nx.Graph()
GRAPH.add_nodes_from(range(9))  # the last has no link
for _place, _link in enumerate([(0, 1), (0, 2), (0, 3), (0, 7), (1, 2), (2, 3), (3, 4), (4, 5), (4, 6), (5, 6)]):
    GRAPH.add_edge(*_link, w=1 + _place / 4)

PAIR_GAMES = {
    "symmetric": "prisoners_dilemma",
    "bimatrix": "battle_of_the_sexes",
    "stochastic": Game.stochastic([[{4: 0.25, 1: 0.75}, (0, 5)], [(5, 0), {(1, 2): 0.5, (2, 1): 0.5}]]),
}
INTERACTIONS = ("all_neighbors", "matching", "random_neighbor")
SETTINGS = {
    **{
        f"{kind} {interaction}": {"game": game, "interaction": interaction}
        for (kind, game), interaction in product(PAIR_GAMES.items(), INTERACTIONS)
    },
    "linear group": {"game": "public_goods"},
    "threshold group": {"game": GroupGame(lambda action, cooperators, size: 4 * (cooperators > 1) - (action == 0))},
    "weighted mean": {"weight": "w", "reward": "mean"},
    "team": {"reward": "team", "memory": 2, "observe_degree": True},
    "complete matching": {"network": "complete", "n_agents": 9, "interaction": "matching"},
    "complete random_neighbor": {"network": "complete", "n_agents": 9, "interaction": "random_neighbor"},
}
VARIANTS = {
    "independent_q horizon": (partial(IndependentQ, horizon=4), {}),
    "independent_q counts": (partial(IndependentQ, state="opponent_counts", temperature=2, initial_q=1), {}),
    "hysteretic_q sarsa": (partial(HystereticQ, state="both", target="sarsa"), {}),
    "hysteretic_q horizon": (partial(HystereticQ, horizon=2), {}),
    "independent_q three actions": (IndependentQ, {"game": "fully_stochastic_climbing"}),
    "coordinated_q horizon": (partial(CoordinatedQ, horizon=2, epsilon=0.3), {}),
    "coordinated_q acyclic": (partial(CoordinatedQ, grouping="acyclic", alpha=0.1, gamma=0.9, epsilon=0.3), {}),
    "coordinated_q delegates": (partial(CoordinatedQ, grouping="covering", exploration="delegate", epsilon=0.3), {}),
    "coordinated_q unanimous": (partial(CoordinatedQ, grouping="unanimous", horizon=2, gamma=0.9, epsilon=0.3), {}),
    "coordinated_q wpl": (partial(CoordinatedQ, policy="wpl", eta=0.05, epsilon=0.3), {}),
    "coordinated_q loopy": (partial(CoordinatedQ, epsilon=0.3), {"network": "lattice", "n_agents": 144}),
}


def make_env(arguments):
    return netgames_v0.vector_env(2, **{"network": GRAPH, "max_cycles": 25} | arguments)


def checksum(values):
    """Return a sum in which every value and its place count."""
    flat = np.ravel(values).astype(float)
    return float(flat @ (1 + np.arange(len(flat)) % 101))


def generated(name):
    seed = 5 if name in RANDOM_NETWORKS else 0
    return [checksum(netgames_v0.parallel_env(network=name, n_agents=30, network_seed=seed).edge_index)]


def scripted(arguments):
    env = make_env(arguments)
    env.reset(seed=5)
    script = np.arange(STEPS * 2 * env.n_agents).reshape(STEPS, 2, -1) ** 2 % 7 % 2
    observations, rewards, *_ = zip(*map(env.step, script), strict=True)
    return [checksum(observations), checksum(rewards)]


def scripted_task(module, **arguments):
    env = module.vector_env(2, max_cycles=25, **arguments)
    env.reset(seed=5)
    script = np.arange(STEPS * 2 * env.n_agents).reshape(STEPS, 2, -1) ** 2 % 11 % env.description.n_actions
    observations, rewards, *_ = zip(*map(env.step, script), strict=True)
    return [checksum(observations), checksum(rewards)]


def play(make, arguments):
    """Return the env, the learner, and its actions and rewards. Other tests hold `train` equal to this loop."""
    env, played, paid = make_env(arguments), [], []
    learner = make(env, seed=5)
    observations, _ = env.reset(seed=5)
    for _ in range(STEPS):
        actions = learner.act(observations)
        after, rewards, terminations, truncations, infos = env.step(actions)
        learner.update(observations, actions, rewards, infos.get("final_obs", after), terminations, truncations)
        played.append(actions)
        paid.append(rewards)
        observations = after
    return env, learner, played, paid


def learning(make, arguments):
    env, learner, played, paid = play(make, arguments)
    return [checksum(played), checksum(paid), checksum(learner.act(env.reset(seed=6)[0], explore=False))]


def scoring(make, arguments):
    score = evaluate(*play(make, arguments)[:2], rounds=10, episodes=2)
    return [checksum(score.payoff), checksum(score.nash_gap), score.optimum, checksum(score.agent_actions)]


def study():
    grid = {"network": ["scale_free", "ring"], "n_agents": 40, "interaction": ["all_neighbors", "matching"]}
    with tempfile.TemporaryDirectory() as out:
        runs = run_study({"steps": 2_000, "runs": 2, "env": grid, "learners": "independent_q"}, out, workers=1)
    return [checksum(runs[column].fillna(-1)) for column in ("payoff", "greedy_payoff", "share_0", "steps_to_converge")]


def has_best_responses(arguments):
    return arguments.get("interaction", "all_neighbors") == "all_neighbors" and arguments.get("reward") != "team"


def sweeping(make, arguments):
    env = netgames_v0.vector_env(2, n_agents=30, max_cycles=7, **arguments)
    history = train(env, make(env, seed=4), 20, seed=5, update="sequential", record="actions")
    return [checksum(history.payoff), checksum(history.records["actions"])]


CASES = {
    **{f"environment: {name}": partial(generated, name) for name in GENERATORS},
    **{f"environment: {name}": partial(scripted, arguments) for name, arguments in SETTINGS.items()},
    **{
        f"learning: {name}, {setting}": partial(learning, make, arguments)
        for (name, make), (setting, arguments) in product(LEARNERS.items(), SETTINGS.items())
        if name != "best_response" or has_best_responses(arguments)
    },
    **{f"learning: {name}": partial(learning, *variant) for name, variant in VARIANTS.items()},
    **{f"score: {name}": partial(scoring, make, {}) for name, make in LEARNERS.items()},
    **{f"score: {name}": partial(scoring, VARIANTS["hysteretic_q horizon"][0], on) for name, on in SETTINGS.items()},
    **{
        f"sequential: {name}": partial(sweeping, LEARNERS[name], {})
        for name in ("fermi", "independent_q", "death_birth")
    },
    "study": study,
    "environment: sensors_v0": partial(scripted_task, sensors_v0, battery=3),
    "environment: sysadmin_v0": partial(scripted_task, sysadmin_v0),
}


def read():
    return json.loads(FILE.read_text(encoding="utf-8"))


def agree(numbers, pinned):
    """Allow for the last bits, which differ between processors."""
    return len(numbers) == len(pinned) and np.allclose(numbers, pinned, rtol=1e-10, atol=1e-10)


def refusal(pinned, numbers, version):
    """Return why `numbers` may not replace the pinned ones under this results version, or None."""
    changed = [name for name, old in pinned["numbers"].items() if name in numbers and not agree(numbers[name], old)]
    if any(name.startswith("environment:") for name in changed):
        return f"A seed's results in an environment must not change: {changed}"
    if changed and version <= pinned["version"]:
        return f"Raise RESULTS_VERSION, and say in the changelog what has changed: {changed}"
    return None


def write():
    numbers = {name: case() for name, case in CASES.items()}
    if reason := refusal(read(), numbers, RESULTS_VERSION):
        sys.exit(reason)
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(values)}" for name, values in numbers.items())
    FILE.write_text(f'{{"version": {RESULTS_VERSION}, "numbers": {{\n{lines}\n}}}}\n', encoding="utf-8")


if __name__ == "__main__":
    write()
