"""The training loop, the dict and vector APIs, and the command line."""

import os
import statistics
import tempfile
from functools import partial

import networkx as nx
import numpy as np
from pettingzoo.utils import BaseParallelWrapper

from measuring import Row, duration, each_call, limit_row, run_python, seconds, side_by_side, speed_row, standard_step
from netgames_agents import IndependentQ, train
from netgames_env import netgames_v0


def independent_q():
    from rivals import jax_q

    def compare(agents, replicas, steps):
        graph = nx.barabasi_albert_graph(agents, 2, seed=0)
        env, rival = netgames_v0.vector_env(replicas, network=graph), jax_q.compile_run(graph, replicas, steps)

        def ours():
            learner = IndependentQ(env, seed=0)
            return seconds(lambda: train(env, learner, steps, seed=0))

        rates = agents * replicas * steps / np.array(side_by_side(ours, lambda: seconds(rival), 15))
        return speed_row(
            f"train, IndependentQ, {agents:,} × {replicas}, against JAX", *rates, 3 if agents != 1_000 else 2
        )

    return [compare(*case) for case in jax_q.CASES]


class OnlyDicts:
    """The least that any ParallelEnv does in a step."""

    def __init__(self, agents):
        self.agents, self.observations, self.rewards = (
            agents,
            np.zeros((len(agents), 4), np.float32),
            np.ones(len(agents)),
        )

    def step(self, actions):
        return (
            dict(zip(self.agents, self.observations.copy(), strict=True)),
            dict(zip(self.agents, self.rewards.tolist(), strict=True)),
            dict.fromkeys(self.agents, False),
            dict.fromkeys(self.agents, False),
            {agent: {} for agent in self.agents},
        )


def open_spiel_dilemma():
    from open_spiel.python import rl_environment

    return rl_environment.Environment("repeated_game(stage_game=matrix_pd(),num_repetitions=100)")


def dict_steps():
    env, spiel, rng = netgames_v0.parallel_env(n_agents=100), open_spiel_dilemma(), np.random.default_rng(0)
    episode = [dict(zip(env.possible_agents, row, strict=True)) for row in rng.integers(2, size=(100, 100)).tolist()]

    def episodes(reset, step, rounds):
        def play():
            for _ in range(20):
                reset()
                for actions in rounds:
                    step(actions)

        return lambda: seconds(play) / (20 * len(rounds) * len(rounds[0]))

    ours = episodes(env.reset, env.step, episode)
    for name, rival, target in [
        ("OpenSpiel", episodes(spiel.reset, spiel.step, rng.integers(2, size=(100, 2)).tolist()), 10),
        ("building the five dicts", episodes(lambda: None, OnlyDicts(env.possible_agents).step, episode), 0.9),
    ]:
        rates = 1 / np.array(side_by_side(ours, rival))
        yield speed_row(f"parallel_env.step, 100 agents, against {name}", *rates, target)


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


def in_python():
    """What the loop in Python costs at 100 agents: reading observations, and a wrapper that changes nothing."""

    def dict_loop(**options):
        env = netgames_v0.parallel_env(n_agents=100, max_cycles=None)
        return partial(each_call, standard_step(env, IndependentQ(env, seed=0, **options)))

    reading, blind = side_by_side(dict_loop(horizon=2), dict_loop(), 15)
    what = "The dict loop with a learner that reads observations, over one that does not"
    yield Row(what, duration(reading), duration(blind), f"{reading / blind:.2f}×", "1.5×", reading <= 1.5 * blind)
    wrapped = BaseParallelWrapper(netgames_v0.parallel_env(n_agents=100, max_cycles=None))
    training = partial(train, wrapped, IndependentQ(wrapped, seed=0), 1_000)
    taken = statistics.median(each_call(training) for _ in range(15)) / 1_000
    yield limit_row("A step of train under a wrapper that changes nothing, 100 agents", taken, 27e-6)


def start_up():
    first_step = "from netgames_env import netgames_v0 as v; e = v.parallel_env(); e.reset(); "
    first_step += "e.step(dict.fromkeys(e.agents, 0))"
    with tempfile.TemporaryDirectory() as folder:
        options = {"env": {**os.environ, "NUMBA_CACHE_DIR": folder}, "cwd": folder}

        def times(repeats, *arguments):
            return statistics.median(seconds(lambda: run_python(*arguments, **options)) for _ in range(repeats))

        yield limit_row("netgames --help", times(3, "-m", "netgames_agents", "--help"), 0.3)
        yield limit_row("netgames compare, cold cache", times(1, "-m", "netgames_agents", "compare"), 30)
        yield limit_row("netgames compare, warm cache", times(3, "-m", "netgames_agents", "compare"), 5)
        yield limit_row("From starting Python to the first step", times(5, "-c", first_step), 1.5)


def rendering():
    def frames(n_agents, count):
        env = netgames_v0.parallel_env(n_agents=n_agents, render_mode="rgb_array")
        env.reset()
        actions = dict.fromkeys(env.agents, 0)
        return [seconds(lambda: (env.step(actions), env.render())) for _ in range(count)]

    yield limit_row("A step and a frame, 100 agents", statistics.median(frames(100, 99)), 1 / 30)
    yield limit_row("The first frame, 10,000 agents", frames(10_000, 1)[0], 3)


BENCHMARKS = [independent_q, dict_steps, vector_steps, dict_learner, in_python, start_up, rendering]
