"""The states, the exploration and the targets of the independent Q-learners."""

import copy
import math
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from numpy.testing import assert_allclose, assert_array_equal

from loops import dict_loop, vector_loop
from netgames_agents import HystereticQ, IndependentQ, Linear, evaluate, train
from netgames_agents.core.tables import _exp
from netgames_agents.rules import degree_of, last_round, share_before
from netgames_env import netgames_v0

pytestmark = pytest.mark.slow

WITH_HUB = nx.disjoint_union(nx.wheel_graph(8), nx.path_graph(3))
WITH_HUB.add_node(11)  # it has no link
WEIGHTED = nx.path_graph(5)
nx.set_edge_attributes(WEIGHTED, {link: 0.3 + link[0] for link in WEIGHTED.edges}, "w")
SETTINGS = {
    "hub": {"network": WITH_HUB},
    "three actions": {"network": WITH_HUB, "game": "rock_paper_scissors"},
    "groups": {"network": WITH_HUB, "game": "public_goods"},
    "weighted matching": {"network": WEIGHTED, "weight": "w", "interaction": "matching"},
}


def name_of_state(env, kind, agent, observation, actions):
    """Work a state's name out from the last round's actions, which are None at an episode's start."""
    names, is_matching = env.description.actions, env.description.has_roles
    role = ["row: ", "column: "][int(observation[-1])] if is_matching else ""
    if actions is None:
        return role + "start"
    played = f"played {names[actions[agent]]}"
    if kind == "own_action":
        return role + played
    shares = observation[len(names) : 2 * len(names)]
    met = np.flatnonzero(shares).tolist() if is_matching else [actions[other] for other in env.graph[agent]]
    if not met:
        return role + "start"
    counts = "met " + ", ".join(f"{met.count(action)} {name}" for action, name in enumerate(names[:-1]))
    return role + (counts if kind == "opponent_counts" else f"{played}, {counts}")


def assert_has_values(learner, expected):
    q, visited, states = learner.q[0], learner.visited[0], learner.states
    assert len(set(states)) == len(states) == q.shape[1]
    for agent, table in enumerate(expected):
        assert {states[state] for state in np.flatnonzero(visited[agent])} == set(table)
        assert_allclose(q[agent], [table.get(name, table.default_factory()) for name in states], atol=1e-12)


@pytest.mark.parametrize(
    ("kind", "setting", "max_cells"),
    [
        ("opponent_counts", "hub", 10**6),
        ("opponent_counts", "groups", 10**6),
        ("own_action", "hub", 10**6),
        ("both", "three actions", 10**6),
        ("both", "three actions", 3_000),  # too few for a row for every state
        ("both", "weighted matching", 10**6),
    ],
)
def test_the_values_are_those_of_a_plain_python_learner(kind, setting, max_cells):
    env = netgames_v0.parallel_env(max_cycles=9, **SETTINGS[setting])
    start = np.linspace(1, 2, env.description.n_actions)
    learner = IndependentQ(env, state=kind, epsilon=0.7, initial_q=start, max_cells=max_cells, seed=0)
    assert (learner.state.store is None) == (max_cells == 10**6)
    expected = [defaultdict(start.copy) for _ in env.possible_agents]
    env.reset(seed=0)
    for _ in range(12):
        (observations, _), last = env.reset(), None
        while env.agents:
            greedy, actions = learner.act(observations, explore=False), learner.act(observations)
            after, rewards, terminations, truncations, _ = env.step(actions)
            learner.update(observations, actions, rewards, after, terminations, truncations)
            joint = list(actions.values())
            for agent, name in enumerate(actions):
                if not env.description.has_roles or observations[name][-2]:
                    row = expected[agent][name_of_state(env, kind, agent, observations[name], last)]
                    future = expected[agent].get(name_of_state(env, kind, agent, after[name], joint), start).max()
                    assert row[greedy[name]] >= row.max() - 1e-9
                    row[joint[agent]] += 0.1 * (rewards[name] + 0.9 * future - row[joint[agent]])
            observations, last = after, joint
    assert_has_values(learner, expected)


@pytest.mark.parametrize("max_cells", [10**6, 3_000])
def test_sarsa_learns_from_the_action_that_is_played_next(max_cells):
    """The actions are not the learner's own, so no draw of its own could stand in for them."""
    env, rng = netgames_v0.parallel_env(max_cycles=None, **SETTINGS["three actions"]), np.random.default_rng(0)
    start = np.array([1.0, 3.0, 2.0])
    learner = HystereticQ(env, state="both", target="sarsa", initial_q=start, max_cells=max_cells, seed=0)
    expected = [defaultdict(start.copy) for _ in env.possible_agents]
    for _ in range(3):
        (observations, _), last, script = env.reset(), None, rng.integers(3, size=(20, 12)).tolist()
        for step, joint in enumerate(script):
            actions, ends = dict(zip(env.agents, joint, strict=True)), step == len(script) - 1
            after, rewards, _, truncations, _ = env.step(actions)
            learner.update(observations, actions, rewards, after, dict.fromkeys(actions, ends), truncations)
            for agent, name in enumerate(actions):
                row = expected[agent][name_of_state(env, "both", agent, observations[name], last)]
                next_row = expected[agent].get(name_of_state(env, "both", agent, after[name], joint), start)
                error = rewards[name] + (0 if ends else 0.9 * next_row[script[step + 1][agent]]) - row[joint[agent]]
                row[joint[agent]] += (0.1 if error > 0 else 0.01) * error
            observations, last = after, joint
        assert_has_values(learner, expected)


@pytest.mark.parametrize("max_cycles", [None, 2])
def test_sarsa_finds_the_values_of_its_own_policy_also_across_truncations(max_cycles):
    """Action a pays a, and both are played equally often, so Q(s, a) = a + γ / (2 (1 − γ)) in every state."""
    env = netgames_v0.vector_env(20, game=[[0, 0], [1, 1]], reward="mean", max_cycles=max_cycles)
    learner = IndependentQ(env, state="own_action", target="sarsa", epsilon=1, gamma=0.5, initial_q=-5, seed=0)
    train(env, learner, 3_000, seed=0)
    if max_cycles is None:  # the start is met only once
        assert_allclose(learner.q[:, :, 1:].mean(axis=(0, 1)), [[0.5, 1.5]] * 2, atol=0.03)
    else:
        assert_allclose(learner.q.mean(axis=(0, 1)), [[0.5, 1.5]] * 3, atol=0.03)


def test_counts_are_exact_at_a_large_hub():
    env = netgames_v0.vector_env(1, network="star", n_agents=30_001, max_cycles=None)
    learner, (observations, _) = IndependentQ(env, state="opponent_counts", agents=[0]), env.reset()
    for cooperators in (29_999, 10_001, 7, 0):
        actions = (np.arange(30_001) > cooperators).astype(int)[None]
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        observations = after
    assert learner.states == ["start", "met 7 cooperate", "met 10001 cooperate", "met 29999 cooperate"]
    assert learner.visited.sum() == learner.visited[0, 0].sum() == 4


def test_the_exponential_of_softmax_is_as_exact_as_it_says():
    for x in [*np.linspace(-60, 0, 6_001), -math.inf]:
        assert _exp(x) == pytest.approx(math.exp(x), abs=1e-12, rel=0)


@pytest.mark.parametrize("cooperate", [0, 1])
def test_boltzmann_learners_cooperate_in_the_donation_game_as_the_closed_form_says(cooperate):
    """With k neighbors and the cost c, the chance is 1 / (1 + exp(k c / T))."""
    order = [cooperate, 1 - cooperate]
    game = np.array([[2, -1], [3, 0]])[np.ix_(order, order)]
    env = netgames_v0.vector_env(1, game=game, network="lattice", n_agents=400, max_cycles=None)
    learner = IndependentQ(env, temperature=4, gamma=0, alpha=0.005, seed=0)
    shares = train(env, learner, 12_000, seed=0).action_shares[0, -4_000:, cooperate]
    assert shares.mean() == pytest.approx(1 / (1 + math.exp(4 / 4)), abs=0.003)


@pytest.mark.parametrize("favorite", [0, 1])
@pytest.mark.parametrize("temperature", [1, 3])
def test_boltzmann_learners_coordinate_as_the_mean_field_says(temperature, favorite):
    """The majority has (1 + m) / 2, where m = tanh(k m / 2T)."""
    m = 1
    for _ in range(200):
        m = math.tanh(4 * m / (2 * temperature))
    env = netgames_v0.vector_env(1, game="coordination", network="lattice", n_agents=400, max_cycles=None)
    learner = IndependentQ(env, temperature=temperature, gamma=0, alpha=0.01, initial_q=4 * np.eye(2)[favorite], seed=0)
    shares = train(env, learner, 20_000, seed=0).action_shares[0, -5_000:, favorite]
    assert shares.mean() == pytest.approx((1 + m) / 2, abs=0.003)


def test_a_temperature_follows_schedules_and_arrays_and_is_greedy_at_zero():
    env = netgames_v0.vector_env(5_000, game=np.zeros((3, 3)), n_agents=2, network="complete")
    learner = IndependentQ(env, temperature=Linear(2, 1, 1), alpha=0, initial_q=[0, 2, 1], seed=0)

    def shares(agent):
        return np.bincount(learner.act(env.reset()[0])[:, agent], minlength=3) / 5_000

    def boltzmann(temperature):
        weights = np.exp(np.array([0, 2, 1]) / temperature)
        return pytest.approx(weights / weights.sum(), abs=0.025)

    assert shares(0) == boltzmann(2)
    vector_loop(env, learner, 1, 0)
    assert shares(0) == boltzmann(1)
    learner.temperature = [0, 5]
    assert shares(0).tolist() == [0, 1, 0]
    assert shares(1) == boltzmann(5)


@pytest.mark.parametrize("interaction", ["all_neighbors", "matching"])
def test_a_horizons_states_have_the_same_names_and_values_however_they_are_stored(interaction):
    tables = []
    for max_cells in (10**6, 900):
        env = netgames_v0.parallel_env(interaction=interaction, max_cycles=9)
        learner = IndependentQ(env, horizon=3, epsilon=1, max_cells=max_cells, seed=0)
        dict_loop(env, learner, 40, 0)
        assert (learner.state.store is None) == (max_cells == 10**6)
        places = np.argwhere(learner.visited[0])
        tables.append({(agent, learner.states[state]): learner.q[0, agent, state] for agent, state in places})
        assert not learner.q[~learner.visited].any()
    np.testing.assert_equal(*tables)


def test_a_history_is_named_newest_first():
    env = netgames_v0.parallel_env(network="complete", n_agents=2)
    learner, (observations, _) = IndependentQ(env, horizon=3), env.reset()
    for joint in [(0, 1), (1, 1), (0, 0)]:
        actions = dict(zip(env.agents, joint, strict=True))
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        observations = after
    first = "played cooperate, met mostly defect"
    expected = ["start", first, f"played defect, met mostly defect; before that {first}"]
    assert np.array(learner.states)[learner.visited[0, 0]].tolist() == expected


def test_without_a_state_there_is_one_row_for_each_role():
    env = netgames_v0.parallel_env(n_agents=4, network="ring")
    learner = IndependentQ(env, agents=[1])
    assert (learner.states, learner.visited.any()) == (["always"], False)
    observations, _ = env.reset()
    actions = dict.fromkeys(env.agents, 0)
    after, rewards, *ends, _ = env.step(actions)
    learner.update(observations, actions, rewards, after, *ends)
    assert learner.visited.tolist() == [[[False], [True], [False], [False]]]
    assert IndependentQ(netgames_v0.parallel_env(interaction="matching")).states == ["row", "column"]


def test_files_of_format_1_tell_their_visited_states():
    for name, arguments in [("format-1-q-roles.npz", {"interaction": "matching"}), ("format-1-q-horizon.npz", {})]:
        env = netgames_v0.vector_env(2, **arguments)
        learner = IndependentQ.load(Path(__file__).parent / "saved" / name, env)
        assert learner.visited.any()
        assert_array_equal(learner.visited, learner.q.any(axis=-1))


class Counting(IndependentQ):
    state_names = ("start", "0", "1", "2")

    def state_of(state, turn, lane):
        return 0 if last_round(turn, lane)[0] < 0 else 1 + round(2 * share_before(turn, lane, 0))


def test_a_users_state_learns_is_scored_and_is_saved_as_ours_is(tmp_path):
    env = netgames_v0.vector_env(3, network="ring", mean_degree=2, max_cycles=9)
    ours, theirs = IndependentQ(env, state="opponent_counts", seed=0), Counting(env, seed=0)
    train(env, ours, 200, seed=0)
    train(env, theirs, 200, seed=0, threads=2)
    theirs.save(tmp_path / "theirs.npz")
    theirs = Counting.load(tmp_path / "theirs.npz", env)
    assert_allclose(evaluate(env, theirs).payoff, evaluate(env, ours).payoff, rtol=1e-12)
    assert_array_equal(theirs.q, ours.q)
    assert theirs.states == list(Counting.state_names)
    with pytest.raises(ValueError, match="Leave state and horizon out"):
        Counting(env, state="both")


def test_a_state_that_does_not_exist_is_an_error():
    class TooFew(Counting):
        state_names = ("start",)

    env = netgames_v0.vector_env(3, network="ring", mean_degree=2)
    with pytest.raises(ValueError, match="state_of returned a state that does not exist"):
        train(env, TooFew(env), 5)


def test_a_users_state_need_exist_only_for_the_agents_that_it_controls():
    class OfLeaves(IndependentQ):
        state_names = ("isolated", "leaf")

        def state_of(state, turn, lane):
            return degree_of(turn, lane)

        def __init__(self, env, **options):
            super().__init__(env, temperature=1, **options)

    env = netgames_v0.parallel_env(network="star")
    learner = OfLeaves(env, agents=range(1, 10))
    assert len(learner.act(env.reset()[0])) == 9
    with pytest.raises(AttributeError, match="epsilon"):
        learner.epsilon = 0


@pytest.mark.parametrize("field", ["row", "action", "next_state"])
def test_a_file_whose_last_step_points_outside_the_table_is_refused(field, tmp_path):
    env = netgames_v0.parallel_env()
    learner = IndependentQ(env, state="own_action", target="sarsa")
    getattr(learner.state.parts.last_step, field)[3] = 3
    learner.save(tmp_path / "damaged.npz")
    with pytest.raises(ValueError, match="points outside"):
        IndependentQ.load(tmp_path / "damaged.npz", env)


def test_a_store_has_no_states_before_it_has_learned():
    learner = IndependentQ(netgames_v0.vector_env(3), horizon=9)
    assert (learner.states, learner.q.shape, learner.visited.shape) == ([], (3, 10, 0, 2), (3, 10, 0))


def test_scoring_follows_the_states():
    env = netgames_v0.parallel_env(network="ring", mean_degree=2)
    learner = IndependentQ(env, state="opponent_counts", seed=0)
    learner.state.q[:] = np.array([[1, 0], [1, 0], [0, 0], [0, 1]])[..., None]  # defect only after two cooperated
    before = copy.deepcopy(learner.state)
    score = evaluate(env, learner)
    assert (score.payoff, score.estimated) == (pytest.approx((3 + 1) / 2), False)
    np.testing.assert_equal(learner.state, before)
    with pytest.raises(ValueError, match="another network"):
        evaluate(netgames_v0.parallel_env(network="complete"), learner)


def test_no_observation_of_a_wrapper_leads_outside_the_table():
    class Garbled(VectorWrapper):
        def step(self, actions):
            observations, *rest = self.env.step(actions)
            return rng.choice([np.nan, np.inf, -3, 0.9, 7], observations.shape).astype(np.float32), *rest

    rng, env = np.random.default_rng(0), Garbled(netgames_v0.vector_env(2, **SETTINGS["three actions"]))
    learner = IndependentQ(env, state="both", seed=0)
    train(env, learner, 50, seed=0)
    leaf = np.array(learner.states)[learner.visited[0, 8]]
    possible = {"start", "met 0 rock, 0 paper", "met 0 rock, 1 paper", "met 1 rock, 0 paper"}
    assert {name.split(", ", 1)[-1] for name in leaf} <= possible


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({}, {"state": "opponent_count"}, "Did you mean 'opponent_counts'"),
        ({}, {"state": "both", "horizon": 2}, "either state or horizon"),
        ({"interaction": "random_neighbor"}, {"state": "both"}, "how many opponents"),
        ({"network": WEIGHTED, "weight": "w"}, {"state": "opponent_counts"}, "shares of weight"),
        ({"game": np.eye(40), "network": "star", "n_agents": 99}, {"state": "both"}, "too many ways"),
        ({}, {"temperature": 1, "epsilon": 0.1}, "Give only one"),
        ({}, {"temperature": -1}, "temperature must be at least 0"),
        ({}, {"target": "SARSA"}, "Did you mean 'sarsa'"),
        ({}, {"initial_q": [1, 2, 3]}, "each of the 2 actions"),
        ({}, {"initial_q": math.nan}, "finite"),
    ],
)
def test_what_cannot_be_honored_is_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        IndependentQ(netgames_v0.parallel_env(**arguments), **options)


def test_a_learner_keeps_its_way_to_explore_and_its_target():
    class OwnRules(IndependentQ):
        def choose(state, turn, lane):
            return 0

    env = netgames_v0.parallel_env()
    with pytest.raises(AttributeError, match="epsilon cannot be changed"):
        IndependentQ(env, temperature=1).epsilon = 0
    with pytest.raises(AttributeError, match="temperature cannot be changed"):
        IndependentQ(env).temperature = 1
    for option, value in [("temperature", 1), ("target", "sarsa")]:
        with pytest.raises(ValueError, match=f"Leave {option} out"):
            OwnRules(env, **{option: value})
