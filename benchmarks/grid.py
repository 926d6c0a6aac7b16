"""Every learner, interaction, kind of game, schedule and task, at three sizes, through every interface.

    python benchmarks/grid.py FILE.csv [WORD ...]

This measures the cells that the file lacks, or anew those that have all the words. It then prints the file in
short, and the cells that are over three times as slow as their neighbors.
"""

import io
import itertools
import json
import sys
import tempfile
import tracemalloc
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from measuring import each_call, seconds, standard_step
from netgames_agents import evaluate, train
from netgames_agents.cli import main as command
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.rules import StrategyLearner
from netgames_agents.studies.values import make_game
from netgames_env import netgames_v0, sensors_v0, sysadmin_v0
from netgames_env.mechanisms.registry import interactions
from netgames_env.networks.sources import REAL_NETWORKS

SIZES = (10, 1_000, 100_000)
GAMES = {
    "symmetric": "prisoners_dilemma",
    "bimatrix": "battle_of_the_sexes",
    "stochastic": "fully_stochastic_climbing",
    "group": "public_goods",
}
INPUTS = {  # each changes the plain cell of one learner from each family
    **{f"{count} actions": {"game": {"name": "coordination", "n_actions": count}} for count in (3, 5, 16)},
    **{f"{count} replicas": {"replicas": count} for count in (3, 100)},
    "weighted": {"weight": "weight"},
    "dense": {"network": "random", "mean_degree": 40},
    "star": {"network": "star"},
    "memory=4": {"memory": 4},
    "horizon=3": {"horizon": 3},
    "state": {"state": "opponent_counts"},
    "temperature": {"temperature": 1.0},
    "sequential": {"update": "sequential"},
    "self_play": {"self_play": True},
    "action_noise": {"action_noise": 0.02},
    "prosocial": {"prosocial": 0.5},
    "own networks": {"replicas": 3, "network_seed": [0, 1, 2]},
    **{name: {"game": name} for name in ("random_polymatrix", "chain_0101", "public_goods_with_loners")},
    **{name: {"name": name} for name in ("sensors", "sysadmin")},
    **{name: {"network": name} for name in REAL_NETWORKS},
}
OF_THE_LEARNER = ("horizon", "state", "temperature")
MODULES = {"netgames": netgames_v0, "sensors": sensors_v0, "sysadmin": sysadmin_v0}
FAMILIES = ("independent_q", "coordinated_q", "joint_action", "fermi")
AXES = ["learner", "interaction", "game", "input"]
MEASURES = {  # their units, all per agent and replica
    "train": "ns a step",
    "vector": "ns a step",
    "dict": "ns a step",
    "command": "ns a step",
    "make": "ns",
    "reset": "ns",
    "evaluate": "ns",
    "memory": "bytes",
}
MOST_LANES = 10**6


class Cell(NamedTuple):
    learner: str
    interaction: str
    game: str
    input: str
    agents: int


def cells():
    for learner, interaction, game, agents in itertools.product(LEARNERS, interactions(), GAMES, SIZES):
        if game != "group" or interaction == "all_neighbors":
            yield Cell(learner, interaction, game, "plain", agents)
    for learner, name, agents in itertools.product(FAMILIES, INPUTS, SIZES):
        too_large = (
            agents > SIZES[0] if name in REAL_NETWORKS else agents * INPUTS[name].get("replicas", 1) > MOST_LANES
        )
        if not too_large:
            yield Cell(learner, "all_neighbors", "symmetric", name, agents)


def settings_of(cell, folder):
    """Return the environment's arguments as a study states them, the learner's options, and the replicas."""
    arguments = {"game": GAMES[cell.game], "interaction": cell.interaction, "n_agents": cell.agents, "network_seed": 0}
    arguments |= INPUTS.get(cell.input, {})
    if "mean_degree" in arguments:
        arguments["mean_degree"] = min(arguments["mean_degree"], cell.agents - 1)
    if cell.input in REAL_NETWORKS:
        del arguments["n_agents"]
    if cell.input == "weighted":
        links = netgames_v0.parallel_env(n_agents=cell.agents).description.network.links
        table = pd.DataFrame({"source": links[0], "target": links[1], "weight": np.linspace(0.1, 2, links.shape[1])})
        arguments["network"] = str(folder / "links.csv")
        table.to_csv(arguments["network"], index=False)
    if "name" in arguments:
        arguments = {"name": arguments["name"], "n_agents": cell.agents}
    if cell.input == "sensors":  # on its lattice
        arguments["n_agents"] = round(cell.agents**0.5) ** 2
    options = {key: arguments.pop(key) for key in OF_THE_LEARNER if key in arguments}
    if issubclass(LEARNERS[cell.learner], StrategyLearner):
        options["epsilon"] = 0.01  # or a run would stop by itself, and seem to cost nothing
    return arguments, options, arguments.pop("replicas", 1)


def measure(cell, folder):
    stated, options, replicas = settings_of(cell, folder)
    update = stated.pop("update", "synchronous")
    training = partial(train, update=update)
    arguments = stated | {"max_cycles": None}
    module = MODULES[arguments.pop("name", "netgames")]
    if "game" in arguments:
        arguments["game"] = make_game(stated["game"])

    def make(with_dicts=False):
        env = module.parallel_env(**arguments) if with_dicts else module.vector_env(replicas, **arguments)
        return env, LEARNERS[cell.learner](env, seed=0, **options)

    def whole_job():
        env, learner = make()
        training(env, learner, 3, seed=0)
        standard_step(env, learner)()
        evaluate(env, learner, rounds=10, episodes=2)
        return env, learner

    if cell.agents < SIZES[-1]:
        whole_job()  # loads the kernels, whose memory would swamp a small cell's
    tracemalloc.start()  # kernels allocate nothing, so it sees everything
    env, learner = whole_job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    lanes = env.n_agents * replicas
    trial = 1 + 10**5 // lanes
    steps = int(np.clip(0.03 * trial / best(lambda: training(env, learner, trial)), 10, 10**6))
    taken = {
        "train": best(lambda: training(env, learner, steps)) / steps,
        "vector": best(standard_step(env, learner)),
        "dict": best(standard_step(*make(with_dicts=True))) if replicas == 1 else np.nan,
        "make": best(make),
        "reset": best(env.reset),
        "evaluate": best(lambda: evaluate(env, learner, rounds=10, episodes=2)),
    }
    if cell.input == "own networks":  # which is what a study's runs have anyway
        del stated["network_seed"]
    study = {"steps": 10 * steps, "runs": replicas, "update": update, "env": stated}
    study["learners"] = {"learner": cell.learner, **options}
    taken["command"] = through_the_command(study, folder) / study["steps"]
    return {key: value / lanes * 1e9 for key, value in taken.items()} | {"memory": peak / lanes}


def best(function):
    """Return the seconds per call in the best of three short spells, or in the second call where one is long."""
    first = seconds(function)
    return seconds(function) if first > 0.2 else min(each_call(function, 0.01) for _ in range(3))


def through_the_command(study, folder):
    """Time `netgames run`, with its checks, set-up, scoring and files, but without starting Python."""

    def toml(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + "}"
        return json.dumps(value)

    def run(out):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
            if command(["run", str(folder / "study.toml"), "--out", str(folder / out)]):
                raise ValueError(errors.getvalue())

    (folder / "study.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in study.items()))
    return min(seconds(lambda out=out: run(out)) for out in ("first", "second"))


def slow_cells(table):
    """Compare each cell with the median of those that differ from it only along one axis."""
    for axis in AXES:
        others = [key for key in Cell._fields if key != axis]
        ratios = table[list(MEASURES)] / table.groupby(others)[list(MEASURES)].transform("median")
        slow = pd.concat([table[[axis]], ratios.where(ratios > 3)], axis=1).groupby(axis, sort=False).max()
        print(f"\nThe worst ratio to the neighbors along {axis}, where it is over 3:\n")
        print(slow.dropna(how="all").to_string(na_rep="", float_format="{:.1f}".format))


def in_short(table):
    """Print the median of each learner's, interaction's and game's plain cells, and each input under IndependentQ."""
    print(f"\nAt {' / '.join(f'{size:,}' for size in SIZES)} agents:\n")
    print("| | " + " | ".join(f"{key}, {unit}" for key, unit in MEASURES.items()) + " |\n" + "|---" * 9 + "|")
    for axis in AXES:
        chosen = table[
            (table.input != "plain") & (table.learner == FAMILIES[0]) if axis == "input" else table.input == "plain"
        ]
        for name, group in chosen.groupby(axis, sort=False):
            medians = group.groupby("agents")[list(MEASURES)].median()
            print(f"| {name} | " + " | ".join(" / ".join(map(short, medians[key].dropna())) for key in MEASURES) + " |")


def short(value):
    rounded = float(f"{value:.2g}")
    return f"{rounded / 1e3:g}k" if rounded >= 1e3 else f"{rounded:g}"


def main(file, *words):
    rows = {Cell(*row[:5]): row[5:] for row in pd.read_csv(file).itertuples(False)} if Path(file).exists() else {}
    for cell in cells():
        if set(words) <= set(map(str, cell)) and (words or cell not in rows):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    measured = measure(cell, Path(folder))
                except (ValueError, TypeError, MemoryError) as error:
                    measured = dict.fromkeys(MEASURES, np.nan)
                    print("Refused:", error, file=sys.stderr)
            rows[cell] = [measured[key] for key in MEASURES]
            print(*cell, *map(short, rows[cell]), file=sys.stderr, flush=True)
            table_of(rows).to_csv(file, index=False)
    in_short(table_of(rows))
    slow_cells(table_of(rows))


def table_of(rows):
    return pd.DataFrame([(*cell, *row) for cell, row in rows.items()], columns=[*Cell._fields, *MEASURES])


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
