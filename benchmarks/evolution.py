"""Evolutionary dynamics under sequential updating, against a tuned C program. It needs a C compiler, `cc`."""

import resource
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np

from measuring import HERE, Row, limit_row, rate, run_python, seconds, side_by_side, speed_row, time_row
from netgames_agents import DeathBirth, FermiImitation, critical_ratio, fixation, read_study, train
from netgames_agents.learners.registry import LEARNERS
from netgames_env import games, netgames_v0

SIDE = 100
NOISE = 0.1
SWEEPS = 10_000
LOWEST, HIGHEST = 1.0, 1.03  # temptations at which both actions survive

STUDY = """
update = "sequential"
runs = 1
steps = {sweeps}
final_steps = {half}
learners = {{ learner = "fermi", noise = {noise} }}

[env]
network = "lattice"
n_agents = {agents}
game = {{ name = "weak_dilemma", temptation = {temptations} }}
"""


@contextmanager
def c_program(name):
    """Compile one of the rivals, and yield a function that runs it and returns the numbers that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / name
        subprocess.run(["cc", "-O3", "-march=native", HERE / "rivals" / f"{name}.c", "-o", program, "-lm"], check=True)

        def run(*arguments, given=None):
            command = [program, *map(str, arguments)]
            printed = subprocess.run(command, input=given, check=True, capture_output=True, text=True)
            return [float(number) for number in printed.stdout.split()]

        yield run


def on_the_processor(function, *arguments):
    """Return its result, and the processor's seconds in all the programs that it ran."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = function(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def our_sweep(temptations, steps):
    """Return each cell's share of cooperators over the last half of its run, as the C program does."""
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder) / "sweep.toml"
        out = Path(folder) / "out"
        text = STUDY.format(sweeps=steps, half=steps // 2, noise=NOISE, agents=SIDE**2, temptations=temptations)
        study.write_text(text)
        run_python("-m", "netgames_agents", "run", study, "--out", out, "--workers", "1")
        return read_study(out).share_0.tolist()


def c_sweep(monte_carlo, temptations, steps):
    return [monte_carlo("dilemma", SIDE, b, NOISE, steps, seed)[0] for seed, b in enumerate(temptations)]


def sweeps(steps=SWEEPS):
    """The whole command on one core, from its start to its table, against the C program once for each cell."""
    our_sweep([LOWEST, HIGHEST], 10)  # which compiles the kernels
    with c_program("monte_carlo") as monte_carlo:
        for cells, target in ((64, 3), (441, 6)):
            temptations = np.linspace(LOWEST, HIGHEST, cells).tolist()
            shares, ours = on_the_processor(our_sweep, temptations, steps)
            rivals_shares, rival = on_the_processor(c_sweep, monte_carlo, temptations, steps)
            what = f"{cells} cells of sequential Fermi, {SIDE} × {SIDE}, {steps:,} sweeps"
            yield time_row(f"netgames run, {what}", ours, rival, target)
            share, rivals_share = np.mean(shares), np.mean(rivals_shares)
            miss = abs(share - rivals_share)
            yield Row(
                "Their mean share of cooperators",
                f"{share:.3f}",
                f"{rivals_share:.3f}",
                f"{miss:.3f}",
                "0.02",
                miss < 0.02,
            )


def one_run(env, make, steps):
    """Return the seconds for each attempt, on one thread."""
    learner = make(env, seed=0)
    taken = seconds(lambda: train(env, learner, steps, seed=0, update="sequential", threads=1))
    return taken / (steps * env.n_agents)


def one_run_in_c(monte_carlo, *arguments):
    """Return the seconds for each attempt."""
    _, attempts_a_second = monte_carlo(*arguments)
    return 1 / attempts_a_second


def single_runs(side=200, steps=2_000):
    cases = [
        ("dilemma", games.weak_dilemma(temptation=1.02), 1.02, 0.1),
        ("public_goods", games.public_goods(r=4), 4, 0.5),
    ]
    with c_program("monte_carlo") as monte_carlo:
        for model, game, number, noise in cases:
            env = netgames_v0.parallel_env(game=game, network="lattice", n_agents=side**2, max_cycles=None)
            ours = partial(one_run, env, partial(FermiImitation, noise=noise), steps)
            rival = partial(one_run_in_c, monte_carlo, model, side, number, noise, steps, 1)
            rates = 1 / np.array(side_by_side(ours, rival, 7))
            yield speed_row(f"One run of sequential Fermi, {model}, {side} × {side}, against C", *rates, 0.6)


def against_egttools(side=200, steps=20):
    from egttools.games import NormalFormNetworkGame
    from egttools.numerical import NetworkEvolver
    from egttools.numerical.structure import Network

    game = games.weak_dilemma(temptation=1.02)
    env = netgames_v0.parallel_env(game=game, network="lattice", n_agents=side**2, max_cycles=None)
    theirs = NormalFormNetworkGame(1, game.payoffs[..., 0].copy())
    network = Network(2, 1 / NOISE, 0.0, {agent: list(env.graph[agent]) for agent in env.graph}, theirs)
    attempts = steps * side**2  # it calls each a generation

    def rival():
        return seconds(lambda: NetworkEvolver.evolve(attempts, network)) / attempts

    rates = 1 / np.array(side_by_side(partial(one_run, env, FermiImitation, 100 * steps), rival, 3))
    yield speed_row("The same dilemma, against EGTtools", *rates, 50)


def fixations():
    with c_program("fixation") as plain:
        for n_agents, runs, target in ((100, 1_000_000, 1), (2_000, 50_000, None)):
            game = games.donation(benefit=5, cost=1)
            env = netgames_v0.parallel_env(game=game, network="regular", n_agents=n_agents, reward="mean")
            neighbors = " ".join(str(other) for agent in range(n_agents) for other in env.graph[agent])
            ours = partial(fixation, env, DeathBirth(env), mutant="cooperate", runs=runs, seed=0, threads=1)
            rival = partial(plain, 5, 1, 0.01, runs, 1, given=f"{n_agents} {neighbors}")
            times = side_by_side(partial(seconds, ours), partial(seconds, rival), 1)
            row = time_row(f"{runs:,} fixations, {n_agents:,} agents, against C", *times, 1)
            yield row if target else row._replace(target="", met=None)


def critical_ratios():
    for name, network in (("scale-free", "scale_free"), ("a path", nx.path_graph(2_000))):
        env = netgames_v0.parallel_env(network=network, n_agents=2_000, reward="mean")
        yield limit_row(f"critical_ratio, 2,000 agents, {name}", seconds(partial(critical_ratio, env)), 10)


def every_rule(n_agents=10_000, steps=200):
    """Mutation keeps all the actions alive, so that no run stops by itself."""
    weighted = netgames_v0.parallel_env(n_agents=n_agents).graph.copy()
    weights = np.random.default_rng(0).random(weighted.number_of_edges()) + 0.5
    nx.set_edge_attributes(weighted, dict(zip(weighted.edges, weights, strict=True)), "w")
    settings = {
        "lattice": {"network": "lattice"},
        "scale-free": {},
        "weighted": {"network": weighted, "weight": "w"},
        "3 actions": {"game": games.coordination(n_actions=3)},
        "5 actions": {"game": games.coordination(n_actions=5)},
    }
    rules = ["fermi", "proportional_imitation", "death_birth", "best_imitation", "best_response", "independent_q"]
    for name in rules:
        for setting, arguments in settings.items():
            env = netgames_v0.parallel_env(
                **{"game": "snowdrift", "n_agents": n_agents, "max_cycles": None} | arguments
            )
            each = min(one_run(env, partial(LEARNERS[name], epsilon=0.05), steps) for _ in range(3))
            yield Row(f"Sequential {name}, {setting}", rate(1 / each))


BENCHMARKS = [single_runs, against_egttools, sweeps, fixations, critical_ratios, every_rule]
