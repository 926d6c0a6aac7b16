"""What recording costs `train`, and what stopping at consensus saves."""

from functools import partial

from measuring import Row, duration, seconds, side_by_side
from netgames_agents import IndependentQ, train
from netgames_env import netgames_v0


def _trained(env, steps, **options):
    learner = IndependentQ(env, gamma=0, seed=0)
    return seconds(lambda: train(env, learner, steps, seed=0, **options))


def recording():
    for n_agents, runs, steps in [(10, 64, 100_000), (1_000, 64, 2_000), (100_000, 1, 1_000)]:
        env = netgames_v0.vector_env(runs, n_agents=n_agents)
        options = {"record": ["actions", "rewards"], "at": range(100, steps + 1, 100)}
        ours, without = side_by_side(partial(_trained, env, steps, **options), partial(_trained, env, steps), 21)
        what = f"Recording every 100th step, {n_agents:,} × {runs}"
        yield Row(what, duration(ours), duration(without), f"{ours / without - 1:+.1%}", "+5%", ours < 1.05 * without)


def stopping():
    env = netgames_v0.vector_env(64, game="coordination", network="complete", n_agents=1_000, interaction="matching")
    stopped = partial(_trained, env, 2_000, until_consensus=0.9)
    ours, without = side_by_side(stopped, partial(_trained, env, 2_000), 3)
    last = train(env, IndependentQ(env, gamma=0, seed=0), 2_000, seed=0, until_consensus=0.9).stopped_at.mean()
    what = f"Stopping after {last:.0f} of 2,000 steps on average"
    yield Row(what, duration(ours), duration(without), f"{ours / without:.1%}")


BENCHMARKS = [recording, stopping]
