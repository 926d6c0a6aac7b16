"""Options that stand beside a mix."""

from typing import NamedTuple

import numpy as np
import pytest
from own_learners import Coin

from netgames_agents import IndependentQ
from netgames_agents.rules import StrategyLearner
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source

HUB = {"learner": "independent_q", "hubs": 1}


class Opinions(NamedTuple):
    strategy: np.ndarray


class Passing(IndependentQ):
    def __init__(self, env, **options):
        super().__init__(env, **options)


class Whole(Coin):
    def __init__(self, env, *, p: int = 0, agents=None):
        super().__init__(env, p=p, agents=agents)


def cells_of(learners):
    return make_grid(Source({"env": {"network": "ring", "n_agents": 4}, "learners": learners}), {}).cells


def test_the_members_that_take_an_option_are_swept_together():
    mix = [{"learner": Passing, "hubs": [1, 2]}, {"learner": Coin, "random": 1}, "hysteretic_q"]
    cells = cells_of({"mix": mix, "alpha": {"from": 0.2, "to": 0.4, "points": 3}, "p": 0.9})
    assert [(cell.columns["alpha"], cell.columns["hubs"]) for cell in cells] == [
        (alpha, hubs) for alpha in (0.2, 0.3, 0.4) for hubs in (1, 2)
    ]
    for cell in cells:
        passing, coin, hysteretic = cell.make([0]).learner.learners
        assert passing.alpha == hysteretic.alpha == cell.columns["alpha"]
        assert coin.p == cell.columns["p"] == 0.9


def test_it_gives_the_runs_that_stating_it_in_each_member_does():
    (beside,) = cells_of({"mix": [HUB, "hysteretic_q"], "epsilon": 0.3})
    (within,) = cells_of({"mix": [HUB | {"epsilon": 0.3}, {"learner": "hysteretic_q", "epsilon": 0.3}]})
    assert beside.key == within.key


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"mix": [HUB, "constant"], "alpah": 0.1}, "Unknown key 'alpah'.*alpha"),
        ({"mix": [HUB, Passing], "noise": 0.1}, "Unknown key 'noise'"),
        ({"mix": [HUB, "constant"], "random": 1}, "Unknown key 'random'"),
        ({"mix": [HUB, "constant"], "seed": 1}, "Unknown key 'seed'"),
        ({"mix": [HUB | {"alpha": 0.2}, Passing], "alpha": 0.1}, "both beside the mix and in a member"),
        ({"mix": [HUB, {"learner": ["fermi", "constant"]}], "noise": [1, 2]}, "no member takes noise"),
        ({"mix": [HUB, "constant"], "alpha": 7}, "alpha must"),
        ({"mix": [HUB, "constant"], "alpha": []}, "is empty"),
        ({"mix": [HUB, "constant"], "alpha": np.full(4, 0.1)}, "there are 4 agents"),
        ({"mix": [HUB, "constant"], "alpha": {"from": 0, "to": 1, "points": 10**9}}, "past the limit"),
        ({"mix": [{"learner": Coin, "hubs": 1}, Whole], "p": {"from": 0, "to": 1, "points": 2}}, "annotations of p"),
    ],
)
def test_what_is_refused(entry, complaint):
    with pytest.raises(ValueError, match=complaint):
        cells_of(entry)


def test_a_rate_reaches_a_learner_that_takes_it_unnamed():
    class Voter(StrategyLearner):
        def __init__(self, env, **options):
            super().__init__(env, **options)
            self.state = Opinions(self.first_strategies())

    (cell,) = cells_of({"mix": [HUB, Voter], "epsilon": 0.5, "alpha": 0.3})
    assert [member.options for member in cell.player.members] == [{"epsilon": 0.5, "alpha": 0.3}, {"epsilon": 0.5}]


def test_a_learner_that_picks_the_option_out_itself_is_refused():
    class Picking(Coin):
        def __init__(self, env, **options):
            self.alpha = options.pop("alpha", 0.1)
            super().__init__(env, **options)

    with pytest.raises(ValueError, match="Picking mentions alpha"):
        cells_of({"mix": [HUB, Picking], "alpha": 0.3})
