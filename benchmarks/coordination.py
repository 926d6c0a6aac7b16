"""How well and how fast CoordinatedQ and MaxSum work, with default settings."""

import itertools
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

from measuring import Row, peak_memory, rival_python, seconds, side_by_side, time_row, worker
from netgames_agents import CoordinatedQ, MaxSum, evaluate, train
from netgames_env import games, netgames_v0

GAMES = ["prisoners_dilemma", "coordination", "stag_hunt", "climbing", "penalty"]
NETWORKS = ["random", "scale_free", "small_world", "lattice"]


def share_row(what, successes):
    result = f"{sum(successes)} of {len(successes)}"
    return Row(what, result, "", f"{np.mean(successes):.1%}", "95%", np.mean(successes) >= 0.95)


def ten_agents():
    steps = []
    for seed in range(20):
        env = netgames_v0.vector_env(5, network=NETWORKS[seed % 2], network_seed=seed)
        learner, last_wrong, (observations, _) = CoordinatedQ(env, seed=seed), np.zeros(5), env.reset()
        for step in range(1, 1_501):
            train(env, learner, 1)
            last_wrong[learner.act(observations, explore=False).any(axis=1)] = step
        steps += [*last_wrong + 1]
    median = np.median(steps)
    yield Row(
        "10 agents, steps until optimal for good (median)", f"{median:g}", "", f"{median:g}", "100", median <= 100
    )


def random_games():
    rng = np.random.default_rng(0)
    for n_actions in (2, 3):
        found = []
        for seed in range(100):
            game, n = rng.normal(size=(n_actions, n_actions, 2)), int(rng.integers(8, 13))
            env = netgames_v0.parallel_env(game=game, network=NETWORKS[seed % 3], n_agents=n, network_seed=seed)
            learner = CoordinatedQ(env, seed=seed)
            train(env, learner, 3_000)
            every, totals = np.indices([n_actions] * n, np.int8).reshape(n, -1), game.sum(axis=2)
            best = sum(totals[every[i], every[j]] for i, j in env.graph.edges).max() / (2 * env.graph.size())
            found.append(evaluate(env, learner).payoff >= best - 1e-9)
        yield share_row(f"8 to 12 agents, random {n_actions}-action games, optimal after 3,000 steps", found)


def thousand_agents():
    near = []
    for game, network, seed in itertools.product(GAMES, NETWORKS, range(3)):
        network_seed = 0 if network == "lattice" else seed
        env = netgames_v0.vector_env(2, game=game, network=network, n_agents=1_000, network_seed=network_seed)
        learner = CoordinatedQ(env, seed=seed)
        train(env, learner, 2_000)
        score = evaluate(env, learner)
        near += list(score.payoff >= 0.99 * score.upper_bound)
    yield share_row("1,000 agents, 5 games × 4 networks, within 1% after 2,000 steps", near)


def hundred_thousand_agents():
    code = """
import netgames_agents as a, netgames_env as e
env = e.netgames_v0.parallel_env(n_agents=100_000)
learner = a.CoordinatedQ(env, seed=0)
a.train(env, learner, 1_000)
score = a.evaluate(env, learner)
print(score.payoff / score.optimum)"""
    printed, peak = peak_memory(code)
    share, memory = float(printed), peak / 1e9
    yield Row("100,000 agents, share of the optimum after 1,000 steps", "", "", f"{share:.1%}", "99%", share >= 0.99)
    yield Row("100,000 agents, peak memory", "", "", f"{memory:.2f} GB", "1 GB", memory < 1)


def seeds_row(what, shares, bar):
    reached = int(np.sum(np.array(shares) >= bar))
    return Row(what, f"median {np.median(shares):.1%}", "", f"{reached} of {len(shares)}", "9 of 10", reached >= 9)


def tasks_with_state():
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from stateful_tasks import Polymatrix, SensorChain, SysAdminRing

    tasks = {
        "Polymatrix": Polymatrix,
        "SysAdminRing": SysAdminRing,
        "SensorChain": SensorChain,
        "Polymatrix, 25 agents": lambda: Polymatrix(25, seed=77),
        "SysAdminRing, less contagious": lambda: SysAdminRing(3, (0, 0.1, 0.45)),
        "SensorChain, 4 sensors and a faster target": lambda: SensorChain(4, 0.9),
    }
    for name, make in tasks.items():
        shares = {5_000: [], 200_000: []}
        for seed in range(100, 110):
            task = make()
            learner = CoordinatedQ(task, graph=task.graph, seed=seed)
            for steps, found in shares.items():
                train(task, learner, steps - learner.steps, seed=seed + steps)
                found.append(task.share_of_optimum(learner))
        for steps, found in shares.items():
            yield seeds_row(f"{name}: 98% of the optimum after {steps:,} steps", found, 0.98)


def shares_of_optimum(steps, options, **arguments):
    env = netgames_v0.vector_env(10, **arguments)
    learner = CoordinatedQ(env, seed=1, **options)
    train(env, learner, steps, seed=1)
    score = evaluate(env, learner, episodes=2)
    return score.payoff / score.optimum if score.optimum else 1 + score.payoff


def hard_rewards():
    team = shares_of_optimum(30_000, {}, game="climbing", n_agents=200, reward="team")
    yield seeds_row("Climbing, a team of 200: the optimum after 30,000 steps", team, 1 - 1e-9)
    star = shares_of_optimum(30_000, {}, network="star", n_agents=30, interaction="matching")
    yield seeds_row("A star of 30 under matching: all cooperate after 30,000 steps", star, 1 - 1e-9)


def discounts():
    for horizon, gamma in itertools.product((1, 2), (0, 0.9, 0.99)):
        options = {"horizon": horizon, "gamma": gamma}
        near = [shares_of_optimum(30_000, options, game=game, n_agents=20) >= 0.98 for game in games.GAMES]
        yield share_row(f"Every game, 20 agents, horizon {horizon}, γ = {gamma}: within 2%", np.ravel(near))


def install_pgmax(folder):
    packages = ["pgmax==0.6.1", "jax==0.4.30", "jaxlib==0.4.30"]
    return [[sys.executable, "-m", "venv", folder], [folder / "bin" / "pip", "install", "-q", *packages]]


def against_pgmax():
    with (
        worker(rival_python("pgmax", install_pgmax), "pgmax_worker.py") as ask,
        tempfile.TemporaryDirectory() as folder,
    ):

        def problem(n, m, seed):
            graph = nx.barabasi_albert_graph(n, m, seed=seed)
            links, path = np.array(graph.edges), str(Path(folder) / f"{n}-{m}-{seed}.npz")
            tables = np.random.default_rng(seed).normal(size=(len(links), 2, 2))
            np.savez(path, links=links, tables=tables)
            return graph, links, tables, path

        def learning_step(n):
            graph, _, _, path = problem(n, 2, 0)
            env = netgames_v0.vector_env(network=graph)
            learner = CoordinatedQ(env, seed=0)
            times = side_by_side(
                lambda: seconds(lambda: train(env, learner, 200)) / 200, lambda: ask(path, 100)["seconds"] / 100
            )
            return time_row(f"A learning step, {n:,} agents, against a PGMax iteration", *times, 2 if n > 1_000 else 1)

        def solve(what, m, iterations, target):
            gaps = []
            for seed in range(5):
                _, links, tables, path = problem(10_000, m, seed)
                solver = MaxSum(links, [2] * 10_000)
                solution = solver.solve(tables)
                assert solution.exact == (m == 1)
                gaps.append(solution.value / ask(path, iterations)["value"] - 1)
            times = side_by_side(
                lambda: seconds(lambda: solver.solve(tables)), lambda: ask(path, iterations)["seconds"]
            )
            yield time_row(f"MaxSum.solve, {what}, against {iterations} PGMax iterations", *times, target)
            yield Row(
                "  its value against PGMax's, worst of 5", "", "", f"{min(gaps):+.3%}", "−0.01%", min(gaps) >= -1e-4
            )

        yield from map(learning_step, (1_000, 10_000))
        yield from solve("tree of 10,000", 1, 40, 10)
        yield from solve("scale-free 10,000", 2, 100, 2)


BENCHMARKS = [
    ten_agents,
    random_games,
    thousand_agents,
    hundred_thousand_agents,
    tasks_with_state,
    hard_rewards,
    discounts,
    against_pgmax,
]
