"""`sensors_v0` and `sysadmin_v0`: the speed of a step against JAX, and what default learners reach."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from measuring import Row, seconds, side_by_side, speed_row
from netgames_agents import CoordinatedQ, IndependentQ, train
from netgames_env import sensors_v0, sysadmin_v0

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from task_oracles import RingOfThree, mean_rewards, scan_where_seen

STEPS = 15_000


def steps_of_tasks():
    """The rival is the faster of one JAX call for each step, and one scan over all of them."""
    from rivals import jax_tasks

    for module, make_rival in (
        (sensors_v0, partial(jax_tasks.sensors, n_targets=200)),
        (sysadmin_v0, jax_tasks.sysadmin),
    ):
        env = module.vector_env(64, n_agents=1_000)
        env.reset(seed=0)
        actions = np.random.default_rng(0).integers(env.description.n_actions, size=(100, 64, 1_000), dtype=np.int32)
        rival = make_rival(env.graph, 64)
        stepping = jax_tasks.stepping(*rival, actions)
        scanning = jax_tasks.scanning(*rival, actions)
        ours = np.mean([env.step(joint)[1].mean() for joint in actions])
        theirs = float(scanning()[1].mean())
        assert abs(ours - theirs) < 0.002, f"The rival plays another task: it pays {theirs}, and ours {ours}."

        def play(env=env, actions=actions):
            for joint in actions:
                env.step(joint)

        pairs = [side_by_side(partial(seconds, play), partial(seconds, form)) for form in (stepping, scanning)]
        rates = actions.size / np.array(min(pairs, key=lambda pair: pair[1]))
        yield speed_row(f"{env.metadata['name']}, vector_env.step, 1,000 × 64, against JAX", *rates, 2)


def learned_rewards(env, kind, rounds):
    learner = kind(env, seed=1)
    train(env, learner, STEPS, seed=1)
    return mean_rewards(env, partial(learner.act, explore=False), rounds)


def ratio_row(what, ours, rival, least):
    """Compare mean rewards per agent and round. The target holds for every run."""
    ratios = ours / rival
    result = f"{ours.mean() / rival.mean():.3f}×, at least {ratios.min():.3f}× in {len(ratios)} runs"
    return Row(what, f"{ours.mean():.4f}", f"{rival.mean():.4f}", result, f"{least:g}×", bool(ratios.min() >= least))


def learning_sensors(sizes=((25, 10, 2_000), (2_500, 1, 200))):
    for agents, runs, rounds in sizes:
        for battery in (None, 3):
            env = sensors_v0.vector_env(runs, n_agents=agents, battery=battery)
            ours = learned_rewards(env, CoordinatedQ, rounds)
            what = f"CoordinatedQ, {agents:,} sensors, battery={battery}, {STEPS:,} steps, against"
            scripted = mean_rewards(env, scan_where_seen(env), rounds)
            yield ratio_row(f"{what} scanning where a target is seen", ours, scripted, 1 if battery else 0.95)
            if battery:
                alone = learned_rewards(env, IndependentQ, rounds)
                yield ratio_row(f"{what} the best run of IndependentQ", ours, alone.max(), 1)


def learning_sysadmin():
    for agents, runs, rounds in ((12, 10, 20_000), (1_000, 2, 1_000)):
        env = sysadmin_v0.vector_env(runs, n_agents=agents)
        ours, alone = (learned_rewards(env, kind, rounds) for kind in (CoordinatedQ, IndependentQ))
        yield ratio_row(f"CoordinatedQ, {agents:,} machines, {STEPS:,} steps, against IndependentQ", ours, alone, 1)
    env = sysadmin_v0.vector_env(10, n_agents=3)
    ring = RingOfThree()
    learner = CoordinatedQ(env, seed=1)
    train(env, learner, STEPS, seed=1)
    values = ring.shares_of_optimum(learner, 10) * ring.optimum
    yield ratio_row(f"CoordinatedQ, 3 machines, {STEPS:,} steps, against value iteration", values, ring.optimum, 0.98)


BENCHMARKS = [steps_of_tasks, learning_sensors, learning_sysadmin]
