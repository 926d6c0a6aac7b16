"""Every option, changed in turn, gives another result or an error. A new option must be listed here."""

import inspect

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents import Constant, IndependentQ, Linear, Population, train
from netgames_agents.core.turn import RATES
from netgames_agents.learners.registry import LEARNERS
from netgames_agents.rules import RuleLearner
from netgames_env import netgames_v0
from netgames_env.faces.common import ARGUMENTS

ENV_CHANGES = {
    "game": "stag_hunt",
    "network": "small_world",
    "n_agents": 13,
    "mean_degree": 6,
    "network_seed": 3,
    "weight": "weight",
    "interaction": "matching",
    "reward": "mean",
    "prosocial": 0.5,
    "action_noise": 0.1,
    "memory": 2,
    "observe_degree": True,
    "self_play": True,
    "max_cycles": None,
    "render_mode": "ansi",
    "autoreset_mode": "NextStep",
}
LEARNER_CHANGES = {
    **dict.fromkeys(RATES, 0.7),
    "action": 1,
    "agents": [0, 1],
    "aspiration": -1.0,
    "losing_factor": 100.0,
    "sensitivity": 0.01,
    "exploration": "delegate",
    "graph": nx.path_graph(12),
    "grouping": "covering",
    "horizon": 2,
    "initial": [0.95, 0.05],
    "max_cells": 3,
    "n_groups": 2,
    "start": [0, 1] * 6,
    "selection": 0.14,
    "noise": 50.0,
    "observed": 0,
    "policy": "wpl",
    "seed": 1,
    "state": "both",
    "target": "sarsa",
    "temperature": 0.01,
    "initial_q": 9.0,
}
COMES_INTO_PLAY = {  # the settings in which these options can change an action
    ("independent_q", "max_cells"): {"horizon": 2},
    ("hysteretic_q", "max_cells"): {"horizon": 2},
    ("independent_q", "temperature"): {"temperature": 5.0},
    ("hysteretic_q", "temperature"): {"temperature": 5.0},
    ("coordinated_q", "gamma"): {"horizon": 2},  # without a state it changes only `q`
    ("coordinated_q", "eta"): {"policy": "giga"},
}


def options_of(make):
    return list(inspect.signature(make.__init__).parameters)[2:]


def env_outcome(**arguments):
    env = netgames_v0.vector_env(2, **arguments)
    env.reset(seed=0)
    actions = np.arange(2 * env.n_agents).reshape(2, -1) % 3 % 2
    steps = [env.step(actions)[:4] for _ in range(102)]
    return [part.tolist() for step in steps for part in step], env.render_mode and env.render()


def learner_outcome(learner, env):
    observations, _ = env.reset(seed=0)
    played = []
    for _ in range(80):
        actions = learner.act(observations)
        after, rewards, terminations, truncations, _ = env.step(actions)
        learner.update(observations, actions, rewards, after, terminations, truncations)
        played.append(actions.tolist())
        observations = after
    return played


def is_noticed(outcome, usual):
    try:
        return outcome() != usual
    except (ValueError, TypeError, MemoryError):
        return True


@pytest.mark.parametrize("network", ["scale_free", "random", "lattice", "star", "complete", "karate_club"])
@pytest.mark.parametrize("option", [*ARGUMENTS, "autoreset_mode"])
def test_every_option_of_the_environment_counts(option, network):
    base = {"network": network} | ({} if network == "karate_club" else {"n_agents": 12})
    assert is_noticed(lambda: env_outcome(**base | {option: ENV_CHANGES[option]}), env_outcome(**base))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "option"), [(name, o) for name, make in LEARNERS.items() for o in options_of(make)])
def test_every_option_of_a_learner_counts_and_so_does_assigning_it(name, option):
    make, env = LEARNERS[name], netgames_v0.vector_env(4, game="matching_pennies", n_agents=12)
    # Under uniform exploration nothing else could show.
    base = {"seed": 0} | ({"epsilon": 0.3} if "epsilon" in options_of(make) and option != "temperature" else {})
    base |= COMES_INTO_PLAY.get((name, option), {})
    changed = base | {option: LEARNER_CHANGES[option]}
    usual = learner_outcome(make(env, **base), env)
    if not (option == "seed" and "action" in options_of(make)):  # all who open alike stay alike, and draw nothing
        assert is_noticed(lambda: learner_outcome(make(env, **changed), env), usual)

    learner = make(env, **base)
    if option in (*RATES, "aspiration", "sensitivity", "losing_factor", "noise", "temperature", "selection"):
        setattr(learner, option, LEARNER_CHANGES[option])
        assert getattr(learner, option) == LEARNER_CHANGES[option]
        assert learner_outcome(learner, env) != usual
    else:
        with pytest.raises(AttributeError, match=f"{option} cannot be changed|{option}.*no setter"):
            setattr(learner, option, LEARNER_CHANGES[option])


def test_an_assigned_rate_is_as_good_as_a_stated_one_also_after_saving(tmp_path):
    env = netgames_v0.parallel_env()
    assigned = IndependentQ(env, seed=0)
    assigned.epsilon = Linear(1, 0, 50)
    with pytest.raises(ValueError, match="alpha must be from 0 to 1"):
        assigned.alpha = 2
    assigned.save(tmp_path / "assigned.npz")
    expected = train(env, IndependentQ(env, epsilon=Linear(1, 0, 50), seed=0), 100, seed=0).payoff
    for learner in (assigned, IndependentQ.load(tmp_path / "assigned.npz", env)):
        assert_array_equal(train(env, learner, 100, seed=0).payoff, expected)


def test_a_rate_that_progress_assigns_takes_effect_in_that_run():
    env = netgames_v0.vector_env(1, n_agents=1_000)
    learner = IndependentQ(env, epsilon=1, seed=0)
    history = train(env, learner, 2_000, seed=0, progress=lambda steps: setattr(learner, "epsilon", 0))
    assert history.payoff[0, -1] == pytest.approx(1, abs=0.05)


def test_an_assignment_that_would_change_nothing_is_refused():
    class Mine(RuleLearner):
        def choose(state, turn, lane):
            return 0

        def __init__(self, env, *, temperature=1.0, beta=5.0):
            self.beta = beta
            super().__init__(env)
            self.temperature, self.state = temperature, ()

    env = netgames_v0.parallel_env()
    for learner, name in [
        (IndependentQ(env), "beta"),
        (IndependentQ(env), "epsilom"),
        (IndependentQ(env), "eps"),
        (Constant(env), "epsilon"),
        (Population(env, [IndependentQ(env)]), "epsilon"),
        (Mine(env), "temperature"),
        (Mine(env), "beta"),
    ]:
        with pytest.raises(AttributeError, match=name):
            setattr(learner, name, 0.5)
    mine = Mine(env)
    mine.label = "a note of the user's"
    assert (mine.temperature, mine.beta, mine.label) == (1, 5, "a note of the user's")
