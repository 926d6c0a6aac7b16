"""Every learner and kind of input through every interface, in nanoseconds per agent-step.

Each case differs in one way from its base: independent Q-learners in the prisoner's dilemma on a scale-free network.
"""

import os
import tempfile
import time

import networkx as nx
import numpy as np

from measuring import Row, duration, limit_row, peak_memory, run_python, seconds, side_by_side, speed_row
from netgames_agents import IndependentQ, evaluate, train
from netgames_agents.learners.registry import LEARNERS
from netgames_env import games, netgames_v0

SIZES = (10, 1_000, 100_000)


def weighted(n):
    graph = netgames_v0.parallel_env(n_agents=n).graph
    nx.set_edge_attributes(graph, dict(zip(graph.edges, np.linspace(0.1, 2, graph.size()), strict=True)), "w")
    return {"network": graph, "weight": "w"}


CASES = {
    **{name: lambda n, name=name: {"learner": name} for name in LEARNERS},
    **{name: lambda n, name=name: {"interaction": name} for name in ("matching", "random_neighbor")},
    **{
        name: lambda n, name=name: {"game": name}
        for name in ("battle_of_the_sexes", "fully_stochastic_climbing", "public_goods")
    },
    **{f"{a} actions": lambda n, a=a: {"game": games.coordination(n_actions=a)} for a in (3, 5, 16)},
    **{f"{r} replicas": lambda n, r=r: {"num_envs": r} if n * r <= 10**6 else None for r in (3, 100)},
    "weighted": weighted,
    "dense": lambda n: {"network": "random", "mean_degree": min(n - 1, 40)},
    "star": lambda n: {"network": "star"},
    "memory=4": lambda n: {"memory": 4},
    "horizon=3": lambda n: {"horizon": 3},
    "les_miserables": lambda n: {"network": "les_miserables", "n_agents": None} if n == 10 else None,
}


def each_call(function, budget=0.05):
    """Return the seconds per call, after one to warm up."""
    function()
    calls, start = 0, time.perf_counter()
    while not calls or time.perf_counter() - start < budget:
        function()
        calls += 1
    return (time.perf_counter() - start) / calls


def standard_step(env, learner):
    state = [env.reset(seed=0)[0]]

    def step():
        actions = learner.act(state[0])
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(state[0], actions, rewards, after, terminations, truncations)
        state[0] = after

    return step


def measure(n, arguments):
    """Return the seconds per agent-step through train, the vector API and the dict API, and those of the set-up."""
    make, options = LEARNERS[arguments.pop("learner", "independent_q")], {}
    if "horizon" in arguments:
        options["horizon"] = arguments.pop("horizon")
    replicas, arguments = arguments.pop("num_envs", 1), {"n_agents": n, "max_cycles": 10**9} | arguments
    start, env = time.perf_counter(), netgames_v0.vector_env(replicas, **arguments)
    learner, made = make(env, seed=0, **options), time.perf_counter() - start
    lanes = env.n_agents * replicas
    steps = max(3, (2_000_000 if learner._vectorised else 200_000) // lanes)
    compiled = each_call(lambda: train(env, learner, steps)) / steps / lanes
    vector, by_dicts = each_call(standard_step(env, learner)) / lanes, None
    if replicas == 1:
        single = netgames_v0.parallel_env(**arguments)
        by_dicts = each_call(standard_step(single, make(single, seed=0, **options))) / lanes
    return (compiled, vector, by_dicts), (
        made,
        each_call(env.reset),
        seconds(lambda: evaluate(env, learner, rounds=10)),
    )


def whole_grid():
    print("| Case | " + " | ".join(f"{n:,} agents" for n in SIZES) + " | Make, reset, score at the largest size |")
    print("|---" * (len(SIZES) + 2) + "|")
    for name, case in CASES.items():
        measured = [arguments is not None and measure(n, arguments) for n in SIZES for arguments in [case(n)]]
        cells = [" / ".join(f"{float(f'{t * 1e9:.2g}'):,g}" if t else "–" for t in m[0]) if m else "" for m in measured]
        set_up = ", ".join(map(duration, next(m for m in reversed(measured) if m)[1]))
        print(f"| {name} | {' | '.join(cells)} | {set_up} |", flush=True)
    return []


def command_line():
    yield limit_row(
        "netgames --help", min(seconds(lambda: run_python("-m", "netgames_agents", "--help")) for _ in range(3)), 0.3
    )
    for n, steps in zip(SIZES, (1_000_000, 50_000, 500), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            options = f"--game prisoners_dilemma --network scale_free --learners independent_q --runs 2 --agents {n}"
            arguments = ["compare", *options.split(), "--steps", str(steps), "--out", folder]
            code = f"from netgames_agents.cli import main; main({arguments})"
            start, (_, memory) = time.perf_counter(), peak_memory(code)
        what = f"netgames compare, 2 runs of {steps:,} steps, {n:,} agents"
        yield Row(what, duration(time.perf_counter() - start), "", f"{memory / 1e9:.2f} GB", "", None)


def cold_cache():
    code = """
import time, netgames_agents as a, netgames_env as e
a.train, start = a.train, time.perf_counter()
env = e.netgames_v0.parallel_env({})
a.train(env, a.{}(env), 1)
print(time.perf_counter() - start)
"""
    for learner, arguments in [
        ("IndependentQ", ""),
        ("IndependentQ", "game=e.games.coordination(n_actions=16)"),
        ("JointActionLearner", "game='climbing', interaction='matching'"),
        ("CoordinatedQ", ""),
        ("CoordinatedQ", "n_agents=1000"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            taken = float(
                run_python("-c", code.format(arguments, learner), env={**os.environ, "NUMBA_CACHE_DIR": folder})
            )
        yield limit_row(
            f"Compiling from nothing: {learner}, {arguments.replace('e.games.', '') or 'defaults'}", taken, 10
        )


def matrax_scan(replicas, steps):
    """Return a function that plays Matrax's two-player game in one compiled scan, with observations."""
    import jax
    import matrax

    env = matrax.MatrixGame(payoff_matrix=jax.numpy.array([[[3, 0], [5, 1]], [[3, 5], [0, 1]]]), keep_state=True)
    states, _ = jax.vmap(env.reset)(jax.random.split(jax.random.PRNGKey(0), replicas))
    actions = jax.random.randint(jax.random.PRNGKey(1), (steps, replicas, 2), 0, 2)

    def step(states, actions):
        states, seen = jax.vmap(env.step)(states, actions)
        return states, (seen.observation.agent_obs, seen.reward)

    scan = jax.jit(lambda states, actions: jax.lax.scan(step, states, actions)[1])
    return lambda: jax.block_until_ready(scan(states, actions))


def vector_steps():
    env, rival = netgames_v0.vector_env(64, n_agents=1_000), matrax_scan(32_000, 100)
    actions, _ = np.random.default_rng(0).integers(2, size=(100, 64, 1_000)), env.reset()

    def play():
        for joint in actions:
            env.step(joint)

    rates = actions.size / np.array(side_by_side(lambda: seconds(play), lambda: seconds(rival)))
    yield speed_row("vector_env.step, 1,000 × 64, against Matrax's scan", *rates, 1)


def dict_learner():
    from open_spiel.python.algorithms.tabular_qlearner import QLearner

    from main_job import open_spiel_dilemma

    spiel, players = open_spiel_dilemma(), [QLearner(player, 2) for player in range(2)]
    env = netgames_v0.parallel_env(n_agents=100, max_cycles=10**9)
    step = standard_step(env, IndependentQ(env, seed=0))

    def episode():
        seen = spiel.reset()
        while not seen.last():
            seen = spiel.step([player.step(seen).action for player in players])
        for player in players:
            player.step(seen)

    rates = 1 / np.array(side_by_side(lambda: each_call(step) / 100, lambda: each_call(episode) / 200))
    yield speed_row("IndependentQ in the dict loop, 100 agents, against OpenSpiel's", *rates, 30)


BENCHMARKS = [vector_steps, dict_learner, command_line, cold_cache, whole_grid]
