"""Plain Python learners, played as copies."""

import threading
from types import SimpleNamespace

import gymnasium
import pytest

from netgames_env import netgames_v0
from netgames_env.policies import playing_copy


class Actor:
    action = 0

    def act(self, observations, explore=True):
        assert not explore
        return dict.fromkeys(observations, self.action)


class Alternator(Actor):
    def update(self, *step):
        self.action = 1 - self.action


class GrimTrigger(Alternator):
    def remember(self, observations, actions, rewards, next_observations, terminations, truncations):
        self.action = max(actions.values())


@pytest.mark.parametrize(
    ("learner", "rewards"), [(Actor(), [3, 3, 5, 3]), (Alternator(), [3, 0, 5, 0]), (GrimTrigger(), [3, 3, 5, 0])]
)
def test_each_episode_meets_a_new_copy_whose_memory_runs(learner, rewards):
    env = gymnasium.make("netgames/Focal-v0", n_agents=2, policy=learner)
    for _ in range(2):
        env.reset()
        assert [env.step(action)[1] for action in (0, 0, 1, 0)] == rewards
    assert vars(learner) == {}


def test_what_the_memo_names_is_not_copied():
    learner, env = Alternator(), netgames_v0.parallel_env()
    learner.env, memo = env, {id(env): env}
    first, second = (playing_copy(learner, memo)[1].__self__ for _ in range(2))
    assert first.env is second.env is env
    assert first is not second


def with_attributes(**attributes):
    learner = Alternator()
    vars(learner).update(attributes)
    return learner


def with_a_closure():
    steps = []
    return SimpleNamespace(act=Actor().act, update=lambda *step: steps.append(step))


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (with_attributes(lock=threading.Lock()), "cannot be copied.*lock.*__deepcopy__"),
        (with_attributes(act=lambda observations: {}), "must take explore=False"),
        (with_attributes(remember=lambda state, action, reward, after, done: None), "remember .* must take"),
        (with_a_closure(), "would change the original"),
    ],
)
def test_a_learner_that_cannot_play_as_a_copy_is_refused(learner, message):
    env = gymnasium.make("netgames/Focal-v0", policy=learner).unwrapped
    with pytest.raises(TypeError, match=message):
        env.reset()
    assert not env.parallel_env.agents
