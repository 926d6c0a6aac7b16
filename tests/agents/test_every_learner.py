"""What every learner must do. One that is added to the registry is tested here with no further work."""

import copy
import pickle
from collections.abc import Mapping, MutableMapping
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from loops import dict_loop, vector_loop
from netgames_agents import (
    CoordinatedQ,
    FermiImitation,
    IndependentQ,
    JointActionLearner,
    Population,
    Random,
    TitForTat,
    WinStayLoseShift,
    evaluate,
    train,
)
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.training import compiled
from netgames_env import netgames_v0
from netgames_env.engine.threads import portions
from netgames_env.kernels.lanes import arrays_in

PLAIN = {"max_cycles": 7}
MATCHING = {"interaction": "matching", "observe_degree": True, "n_agents": 9, "max_cycles": 7}


def mixed(env, seed):
    hubs, coordinated, rest = [0, 4], [1, 2, 3, 9], [5, 6, 7, 8]
    makes = [(TitForTat, hubs), (CoordinatedQ, coordinated), (partial(IndependentQ, horizon=3), rest)]
    return Population(env, [make(env, agents=agents, seed=seed) for make, agents in makes])


CASES = {
    "population": (mixed, PLAIN),
    "joint_action-complete": (
        JointActionLearner,
        MATCHING | {"network": "complete", "game": "fully_stochastic_climbing"},
    ),
    "fermi-public_goods": (partial(FermiImitation, epsilon=0.1), PLAIN | {"game": "public_goods"}),
    **{name: (learner, PLAIN) for name, learner in LEARNERS.items()},
    **{f"{name}-matching": (learner, MATCHING) for name, learner in LEARNERS.items() if name != "best_response"},
    "independent_q-horizon": (partial(IndependentQ, horizon=4), PLAIN | {"memory": 2, "reward": "mean"}),
    "independent_q-counts": (partial(IndependentQ, state="opponent_counts", temperature=2, initial_q=1), PLAIN),
    "independent_q-sarsa": (partial(IndependentQ, state="both", target="sarsa", epsilon=0.3), MATCHING),
    "independent_q-challenges": (IndependentQ, PLAIN | {"interaction": "random_neighbor", "reward": "team"}),
    "coordinated_q-horizon": (partial(CoordinatedQ, horizon=3, gamma=0.9, epsilon=0.3), PLAIN),
    "coordinated_q-acyclic": (partial(CoordinatedQ, grouping="acyclic", exploration="delegate", epsilon=0.3), PLAIN),
    "coordinated_q-unanimous": (partial(CoordinatedQ, grouping="unanimous", horizon=2, gamma=0.9, epsilon=0.3), PLAIN),
    "coordinated_q-wpl": (partial(CoordinatedQ, policy="wpl", eta=0.05, epsilon=0.3), MATCHING),
    "coordinated_q-loopy": (partial(CoordinatedQ, epsilon=0.3), PLAIN | {"n_agents": 120, "network": "regular"}),
}
every_case = pytest.mark.parametrize(("make", "arguments"), CASES.values(), ids=CASES)
STEPS = 60
FIXED = ("constant", "tit_for_tat", "win_stay_lose_shift")  # these have no learning rule, and open with a set action


def trained(make, env, seed, **options):
    return train(env, make(env, seed=seed), STEPS, seed=seed, **options).payoff


@pytest.mark.slow
@every_case
def test_the_three_loops_agree_whatever_the_replicas_and_threads(make, arguments):
    single, vector = partial(netgames_v0.parallel_env, **arguments), partial(netgames_v0.vector_env, **arguments)
    expected = np.concatenate([dict_loop(env := single(), make(env, seed=seed), STEPS, seed) for seed in (3, 4)])
    assert_array_equal(trained(make, single(), 3), expected[:1])
    assert_array_equal(vector_loop(env := vector(2), make(env, seed=[3, 4]), STEPS, [3, 4]), expected)
    many = trained(make, vector(19), 3, threads=1)
    assert_array_equal(many[:1], expected[:1])
    assert_array_equal(trained(make, vector(19), 3, threads=2), many)
    assert_array_equal(trained(make, vector(5), 3, threads=3), many[:5])


@pytest.mark.slow
@every_case
def test_training_in_pieces_with_looks_in_between_changes_nothing(make, arguments):
    env = netgames_v0.vector_env(3, **arguments)
    learner = make(env, seed=1)
    pieces = [train(env, learner, 10, seed=1, threads=2).payoff]
    for steps in (4, 0, 1, 45):
        learner.act(copy.deepcopy(env).reset()[0], explore=False)
        evaluate(env, learner)
        env, learner = pickle.loads(pickle.dumps((env, learner)))
        pieces.append(train(env, learner, steps, threads=2).payoff)
    assert_array_equal(np.hstack(pieces), trained(make, netgames_v0.vector_env(3, **arguments), 1))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in FIXED])
def test_no_action_is_favored_for_its_index(name):
    """The game treats all actions alike, so over many runs each must be played as often as any other."""
    env = netgames_v0.vector_env(1000, game="coordination", n_agents=4, network="ring")
    learner = LEARNERS[name](env, seed=0)
    shares = train(env, learner, 200, seed=0).action_shares[..., 0]
    greedy = learner.act(env.reset()[0], explore=False).mean()
    assert [shares[:, 0].mean(), shares[:, -1].mean(), greedy] == pytest.approx([0.5] * 3, abs=0.07)


@pytest.mark.slow
@pytest.mark.parametrize("make", LEARNERS.values())
def test_bad_input_changes_nothing(make):
    env = netgames_v0.parallel_env()
    learner = make(env, seed=0)
    observations, _ = env.reset()
    actions = learner.act(observations)
    after, rewards, terminations, truncations, _ = env.step(actions)
    before = pickle.dumps(learner._mind())
    for bad_actions, bad_rewards, message in [
        (actions | {"agent_9": 2}, rewards, "agent_9 must be an integer"),
        (actions, rewards | {"agent_9": np.nan}, "finite"),
        (actions, {}, "no entry for agent_0"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.update(observations, bad_actions, bad_rewards, after, terminations, truncations)
    assert pickle.dumps(learner._mind()) == before
    with pytest.raises(TypeError, match="pass the first"):
        learner.act(env.reset())
    with pytest.raises(TypeError, match="Did you mean 'seed'"):
        make(env, sed=0)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in LEARNERS if name not in (*FIXED, "random", "best_response")])
def test_an_agent_that_sat_out_learns_nothing(name):
    """Whatever it is told that it did and earned."""
    outcomes = []
    for claimed in (0, 1):
        env = netgames_v0.parallel_env(**MATCHING)
        learner, (observations, _) = LEARNERS[name](env, seed=0), env.reset(seed=0)
        while env.agents:
            actions = learner.act(observations)
            after, rewards, terminations, truncations, _ = env.step(actions)
            idle = [agent for agent, seen in observations.items() if not seen[-2]]
            actions, rewards = actions | dict.fromkeys(idle, claimed), rewards | dict.fromkeys(idle, 99.0 * claimed)
            learner.update(observations, actions, rewards, after, terminations, truncations)
            observations = after
        outcomes.append({path: array for path, array, _ in arrays_in(learner.state)})
    np.testing.assert_equal(*outcomes)


@pytest.mark.slow
@every_case
def test_saving_and_loading_changes_no_number(make, arguments, tmp_path):
    env = netgames_v0.vector_env(3, **arguments)
    learner = make(env, seed=1)
    first = train(env, learner, 23, seed=1).payoff
    learner.save(tmp_path / "learner.npz")
    second = train(env, type(learner).load(tmp_path / "learner.npz", env), STEPS - 23).payoff
    assert_array_equal(np.hstack([first, second]), trained(make, netgames_v0.vector_env(3, **arguments), 1))


DIVISIBLE = [make for make in LEARNERS.values() if make._traits.divisible]


@pytest.mark.slow
@pytest.mark.parametrize("make", [*DIVISIBLE, CASES["independent_q-counts"][0]])
def test_two_threads_that_share_a_replica_give_the_numbers_of_one(make, monkeypatch):
    sizes = []
    monkeypatch.setattr(compiled._Sharing, "is_on", property(lambda _: True, lambda *_: None), raising=False)
    monkeypatch.setattr("netgames_env.runner.portions", lambda *given: sizes.append(given[-1]) or portions(*given))

    def run(threads):
        env = netgames_v0.vector_env(1, n_agents=10_001, **PLAIN)
        if make in (TitForTat, WinStayLoseShift):  # they need someone to react to
            others = Random(env, agents=range(0, 10_001, 3), seed=0)
            learner = Population(env, [others, make(env, agents=[i for i in range(10_001) if i % 3], seed=0)])
        else:
            learner = make(env, seed=0)
        return train(env, learner, STEPS, seed=0, threads=threads).payoff, env.stats.actions

    np.testing.assert_equal(run(2), run(1))
    assert max(sizes) == 2


STEADY = ("independent_q", "coordinated_q", "individual_action", "joint_action", "hysteretic_q")
STEADY += ("giga", "giga_wolf", "wpl", "fermi", "constant")


@pytest.mark.parametrize("name", [*STEADY, "random", "tit_for_tat", "win_stay_lose_shift"])
def test_one_round_stands_for_all_unless_a_learner_reacts_or_draws(name):
    """A whole episode would give the same score, but makes a study with `greedy_curve` a hundred times slower."""
    learner = LEARNERS[name](netgames_v0.parallel_env(**MATCHING))
    assert learner._is_steady == (name in STEADY)


@pytest.mark.parametrize(
    "make",
    [
        *LEARNERS.values(),
        partial(CoordinatedQ, policy="wpl"),
        partial(CoordinatedQ, grouping="unanimous"),
    ],
)
def test_no_table_that_a_learner_hands_out_can_be_edited_in_vain(make):
    learner = make(netgames_v0.parallel_env(network="ring"))
    names = [name for name in dir(learner) if isinstance(getattr(type(learner), name, None), property)]
    for shown in (getattr(learner, name, None) for name in names if not name.startswith("_")):
        assert not isinstance(shown, MutableMapping)
        for array in shown.values() if isinstance(shown, Mapping) else [shown]:
            assert not (isinstance(array, np.ndarray) and array.flags.writeable)
