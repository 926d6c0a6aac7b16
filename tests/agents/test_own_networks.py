"""A replica on a network of its own gives the numbers of an environment that has only that network."""

import copy
import pickle

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.vector import VectorWrapper
from numpy.testing import assert_array_equal

from loops import vector_loop
from netgames_agents import (
    BestResponse,
    CoordinatedQ,
    FermiImitation,
    IndependentQ,
    IndividualActionLearner,
    Population,
    ProportionalImitation,
    evaluate,
    train,
)
from netgames_agents.measures import link_shares
from netgames_env import GroupGame, games, netgames_v0, sensors_v0, sysadmin_v0

pytestmark = pytest.mark.slow

NETWORK_SEEDS, SEEDS = [4, 0, 9], [1, 2, 3]
USUAL = {"network": "random", "n_agents": 14, "mean_degree": 3, "max_cycles": 9}


def together_and_alone(**arguments):
    arguments = USUAL | arguments
    together = netgames_v0.vector_env(3, network_seed=NETWORK_SEEDS, **arguments)
    return together, [netgames_v0.vector_env(1, network_seed=seed, **arguments) for seed in NETWORK_SEEDS]


def check_training(together, alone, make, steps=60, **options):
    learner = make(together, seed=SEEDS)
    history = train(together, learner, steps, seed=SEEDS, record=["actions", "rewards"], **options)
    score = evaluate(together, learner, episodes=2)
    for replica, env in enumerate(alone):
        learner = make(env, seed=[SEEDS[replica]])
        own = train(env, learner, steps, seed=[SEEDS[replica]], record=["actions", "rewards"], **options)
        for name in ("payoff", "games", "action_shares", "stopped_at"):
            assert_array_equal(getattr(history, name)[replica], getattr(own, name)[0])
        assert_array_equal(history.records["rewards"][replica], own.records["rewards"][0])
        assert_array_equal(together.unwrapped.stats.actions[replica], env.stats.actions[0])
        own_score = evaluate(env, learner, episodes=2)
        for name in ("payoff", "nash_gap", "optimum", "upper_bound", "proved"):
            assert getattr(score, name)[replica] == np.ravel(getattr(own_score, name))[0]
    return history


@pytest.mark.parametrize(
    "arguments",
    [
        {"observe_degree": True, "reward": "mean", "memory": 2},
        {"game": "battle_of_the_sexes", "reward": "team"},
        {"prosocial": 0.5, "observe_degree": True},
        {"interaction": "matching"},
        {"game": "public_goods"},
    ],
)
def test_steps_and_training_are_those_of_each_network_alone(arguments):
    together, alone = together_and_alone(**arguments)
    seen = [env.reset(seed=[seed])[0] for env, seed in zip(alone, SEEDS, strict=True)]
    assert_array_equal(together.reset(seed=SEEDS)[0], np.concatenate(seen))
    for step, actions in enumerate(np.random.default_rng(0).integers(2, size=(20, 3, 14))):
        if step == 5:
            together = pickle.loads(pickle.dumps(together))
        results = [env.step(own[None])[:2] for env, own in zip(alone, actions, strict=True)]
        for whole, parts in zip(together.step(actions), zip(*results, strict=True), strict=False):
            assert_array_equal(whole, np.concatenate(parts))
        assert_array_equal(together.stats.payoff, [env.stats.payoff[0] for env in alone])
    for threads in (1, 2):
        check_training(together, alone, IndependentQ, threads=threads)


def counting(env, seed):
    return IndependentQ(env, state="opponent_counts", seed=seed)


@pytest.mark.parametrize("make", [counting, ProportionalImitation, BestResponse, IndividualActionLearner])
def test_a_learner_looks_at_the_neighbors_in_its_own_replica(make):
    together, alone = together_and_alone(game="snowdrift")
    history = check_training(together, alone, make, threads=2)
    assert_array_equal(vector_loop(together, make(together, seed=SEEDS), 60, SEEDS), history.payoff)


@pytest.mark.parametrize("update", ["synchronous", "sequential"])
def test_runs_stop_as_they_would_alone(update):
    together, alone = together_and_alone(game="stag_hunt", network="scale_free")
    history = check_training(together, alone, FermiImitation, update=update, until_consensus=0.9, threads=2)
    assert len(set(history.stopped_at.tolist())) > 1
    check_training(together, alone, FermiImitation, update=update)


def test_given_networks_may_have_weights_and_games_of_their_own():
    graphs = [nx.path_graph(6), nx.star_graph(5), nx.gnm_random_graph(6, 9, seed=0)]
    for graph in graphs:
        nx.set_edge_attributes(graph, {link: 0.1 + sum(link) / 7 for link in graph.edges}, "w")
    own_games = [games.weak_dilemma(temptation=temptation) for temptation in (1.1, 1.5, 1.9)]
    together = netgames_v0.vector_env(3, network=graphs, game=own_games, weight="w")
    pairs = zip(graphs, own_games, strict=True)
    alone = [netgames_v0.vector_env(1, network=graph, game=game, weight="w") for graph, game in pairs]
    check_training(together, alone, IndependentQ)
    assert_array_equal(together.edge_index, np.hstack([env.edge_index + 6 * k for k, env in enumerate(alone)]))
    for (tail, head), weight in zip(together.edge_index.T, together.edge_weight, strict=True):
        assert graphs[tail // 6].edges[tail % 6, head % 6]["w"] == weight
    assert all(map(nx.utils.graphs_equal, together.graphs, graphs))


def test_each_replica_is_drawn_and_measured_on_its_own_network():
    together, alone = together_and_alone(render_mode="rgb_array")
    actions = np.random.default_rng(0).integers(2, size=(3, 14))
    together.reset(seed=0)
    together.step(actions)
    for replica, env in enumerate(alone):
        env.reset(seed=0)
        env.step(actions[replica][None])
        assert_array_equal(together.render()[replica], env.render()[0])
        assert_array_equal(link_shares(together, actions)[replica], link_shares(env, actions[replica]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network_seed": [0, 1]}, "one for each replica, so 3, not 2"),
        ({"network_seed": range(10**30)}, "so 3, not more"),
        ({"network_seed": [0, 1, -1]}, "network_seed"),
        ({"network": "ring", "network_seed": [0, 0, 0]}, "not drawn at random"),
        ({"network": [nx.path_graph(n) for n in (4, 4, 5)]}, "networks 0 and 2 have 4 and 5"),
        ({"network": [(0, 1), (1, 2), (2, 0)]}, "Wrap a list of links"),
        ({"network": ["ring", "star", "complete"]}, "only one is 'complete'"),
    ],
)
def test_refused_lists(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        netgames_v0.vector_env(3, **arguments)


def test_what_needs_one_network_says_so():
    together, _ = together_and_alone()
    with pytest.raises(AttributeError, match=r"Use env\.graphs"):
        _ = together.graph
    with pytest.raises(ValueError, match="same groups in all replicas"):
        CoordinatedQ(together)
    with pytest.raises(ValueError, match="one network for all replicas"):
        BestResponse(together_and_alone(game="public_goods")[0])


@pytest.mark.parametrize("make", [netgames_v0.parallel_env, netgames_v0.env])
def test_a_reset_to_a_new_network_equals_an_environment_made_with_it(make):
    arguments = USUAL | {"game": "random_polymatrix", "observe_degree": True, "render_mode": "rgb_array"}
    env, made = make(**arguments), make(network_seed=7, **arguments)
    env.reset(seed=0)
    env.render()
    assert not nx.utils.graphs_equal(env.graph, made.graph)
    env.reset(seed=1, options={"network_seed": 7})
    env.reset()  # the network stays
    made.reset(seed=1)
    assert nx.utils.graphs_equal(env.graph, made.graph)
    assert_array_equal(env.edge_index, made.edge_index)
    assert_array_equal(env.state(), made.state())
    assert_array_equal(env.render(), made.render())
    if make is netgames_v0.parallel_env:
        assert evaluate(env, lambda seen: dict.fromkeys(seen, 1)) == evaluate(made, lambda seen: dict.fromkeys(seen, 1))


@pytest.mark.parametrize(("first", "second"), [(0, NETWORK_SEEDS), (NETWORK_SEEDS, 5), (SEEDS, NETWORK_SEEDS)])
def test_the_random_stream_goes_on_across_a_new_network(first, second):
    env, made = (netgames_v0.vector_env(3, interaction="matching", network_seed=seed) for seed in (first, second))
    for each in (env, made):
        each.max_cycles = 7
        train(each, IndependentQ(each, seed=0), 10, seed=0)
    assert_array_equal(env.reset(options={"network_seed": second})[0], made.reset()[0])
    assert_array_equal(*(train(each, IndependentQ(each, seed=0), 30).payoff for each in (env, made)))


def test_a_task_takes_a_new_network_if_its_spaces_stay():
    env, made = (sysadmin_v0.vector_env(2, network="random", network_seed=seed) for seed in (0, 7))
    env.reset(seed=1, options={"network_seed": 7})
    made.reset(seed=1)
    for _ in range(50):
        assert_array_equal(*(each.step(np.zeros((2, 12), int))[0] for each in (env, made)))
    with pytest.raises(ValueError, match="spaces cannot change"):
        sensors_v0.parallel_env(network="random").reset(options={"network_seed": 1})
    with pytest.raises(ValueError, match="share one network"):
        env.reset(options={"network_seed": [1, 2]})


def test_a_pickled_copy_that_has_lost_its_payoff_function_says_so():
    env = netgames_v0.vector_env(2, game=GroupGame.of_counts(lambda action, counts: counts[0], actions=["a", "b"]))
    copy.deepcopy(env).reset(options={"network_seed": 1})
    with pytest.raises(ValueError, match="payoff function"):
        pickle.loads(pickle.dumps(env)).reset(options={"network_seed": 1})


def test_a_refused_reset_changes_nothing():
    with pytest.raises(ValueError, match="not drawn at random"):
        netgames_v0.parallel_env(network="ring").reset(options={"network_seed": 0})
    env = netgames_v0.vector_env(2)
    before = env.edge_index
    for seed, network_seed in ((-1, 1), (0, [1, 2, 3]), (0, None), (0, 1.5)):
        with pytest.raises((ValueError, TypeError), match="seed"):
            env.reset(seed=seed, options={"network_seed": network_seed})
    assert_array_equal(env.edge_index, before)


@pytest.mark.parametrize("make", [CoordinatedQ, FermiImitation, counting])
def test_a_tied_learner_refuses_a_new_network(make, tmp_path):
    env = netgames_v0.vector_env(2)
    learner = make(env, seed=0)
    learner.save(tmp_path / "learner")
    seen, _ = env.reset(seed=0, options={"network_seed": 7})
    actions = np.zeros((2, 10), int)
    step = seen, actions, *env.step(actions)[1::-1], np.zeros(2, bool), np.zeros(2, bool)
    for refused in (
        lambda: learner.act(seen),
        lambda: learner.update(*step),
        lambda: Population(env, [learner]).act(seen),
        lambda: train(env, learner, 1),
        lambda: evaluate(env, learner),
        lambda: type(learner).load(tmp_path / "learner", env),
    ):
        with pytest.raises(ValueError, match=r"another network|its network had other links"):
            refused()
    evaluate(netgames_v0.vector_env(2), copy.deepcopy(learner))
    env.reset(options={"network_seed": 0})
    assert learner.act(seen).shape == (2, 10)


class NewNetworks(VectorWrapper):
    episodes = 0

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        return self.env.reset(seed=seed, options={"network_seed": self.episodes})


def test_a_wrapper_may_draw_a_network_for_each_episode():
    env = NewNetworks(netgames_v0.vector_env(2, max_cycles=3, autoreset_mode="Disabled"))
    with pytest.raises(ValueError, match="another network"):
        train(env, FermiImitation(netgames_v0.vector_env(2)), 5)
    learner = IndependentQ(env, seed=0)
    history = train(env, learner, 8, seed=0)
    assert env.episodes == 4
    assert_array_equal(history.payoff[:, -1], env.unwrapped.stats.payoff)
    with pytest.raises(ValueError, match="a wrapper draws another"):
        evaluate(env, learner)


class NewNetworksInStep(NewNetworks):
    def step(self, actions):
        observations, *rest, truncations, infos = self.env.step(actions)
        return self.reset()[0] if truncations.any() else observations, *rest, truncations, infos


@pytest.mark.parametrize("wrapper", [NewNetworks, NewNetworksInStep])
@pytest.mark.parametrize("max_cycles", [1, 3])
def test_the_last_round_on_each_network_is_written_down(wrapper, max_cycles):
    env = wrapper(netgames_v0.vector_env(2, max_cycles=max_cycles, autoreset_mode="Disabled"))
    called = []
    history = train(
        env, IndependentQ(env, seed=0), 6, seed=0, record="actions", callback=lambda _, stats: called.append(stats)
    )
    for step, stats in enumerate(called):
        alone = netgames_v0.vector_env(2, network_seed=1 + step // max_cycles)
        alone.reset()
        alone.step(history.records["actions"][:, step])
        assert_array_equal(history.payoff[:, step], alone.stats.payoff)
        assert_array_equal(history.action_shares[:, step], alone.stats.action_shares)
        assert_array_equal(stats.payoffs, alone.stats.payoffs)
    assert len(called) == 6


def test_a_run_that_stops_just_before_a_new_network_keeps_its_last_round():
    env = NewNetworks(netgames_v0.vector_env(1, max_cycles=1, autoreset_mode="Disabled"))
    defector = IndependentQ(env, epsilon=0, initial_q=[0, 1], seed=0)
    history = train(env, defector, 4, seed=0, until_consensus=1, record="actions")
    assert history.stopped_at.tolist() == [1]
    assert (history.payoff == 1).all()
    assert (history.records["actions"] == 1).all()


@pytest.mark.parametrize("max_cycles", [1, 3])
def test_stopped_runs_cannot_follow_the_others_to_a_new_network(max_cycles):
    env = NewNetworks(netgames_v0.vector_env(2, max_cycles=max_cycles, autoreset_mode="Disabled"))
    learner = IndependentQ(env, alpha=0, epsilon=0, seed=0)
    values = np.zeros_like(learner.q)
    values[..., 1] = 1
    values[1, 0, :, 0] = 2  # so the second run never agrees
    learner.q = values
    with pytest.raises(ValueError, match="Some runs have stopped"):
        train(env, learner, 9, seed=0, until_consensus=1)


def test_a_learner_that_has_gone_on_to_a_new_network_loads_there(tmp_path):
    env = netgames_v0.vector_env(2)
    learner = IndependentQ(env, seed=0)
    env.reset(seed=0, options={"network_seed": 7})
    train(env, learner, 20)
    learner.save(tmp_path / "learner")
    for known in (env, netgames_v0.vector_env(2)):
        assert_array_equal(IndependentQ.load(tmp_path / "learner", known).q, learner.q)
    with pytest.raises(ValueError, match="its network had other links"):
        IndependentQ.load(tmp_path / "learner", netgames_v0.vector_env(2, network_seed=8))


def test_a_focal_agent_cannot_take_a_tied_policy_to_a_new_network():
    env = gymnasium.make("netgames/Focal-v0", policy=CoordinatedQ(netgames_v0.parallel_env())).unwrapped
    for refused in (lambda: env.reset(options={"network_seed": 7}), lambda: env.step(0)):
        with pytest.raises(ValueError, match="another network"):
            refused()
    env.reset(options={"network_seed": 0})
    env.step(0)
