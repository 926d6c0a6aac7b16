"""A learner's own measures in a study, against what the study records of the same runs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from own_learners import Coin
from scipy import stats

from netgames_agents import IndependentQ, plot_study, read_study, run_study
from netgames_agents.cli import main
from netgames_agents.rules import StrategyLearner, Traits, is_surrounded, random_neighbor
from netgames_agents.studies import runs
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.source import Source

STEPS = 60
ENV = {"network": "ring", "n_agents": 6}
SMALL = {"steps": STEPS, "final_steps": STEPS, "runs": 3, "env": ENV}


class Record(NamedTuple):
    strategy: np.ndarray
    defections: np.ndarray
    rounds: np.ndarray


class Voter(StrategyLearner, traits=Traits(learns_first=True, only_copies=True)):
    stays = is_surrounded

    def learn(state, turn, lane):
        state.strategy[lane] = turn.actions[random_neighbor(turn, lane)]

    def remember(state, turn, lane):
        state.defections[lane] += turn.actions[lane]
        state.rounds[lane] += 1

    def __init__(self, env, *, agents=None, seed=None):
        super().__init__(env, agents=agents, seed=seed)
        self.state = Record(self.first_strategies(), np.zeros(self.lanes), np.zeros(self.lanes))

    def measures(self):
        rounds = self.by_agent(self.state.rounds).mean(axis=1)
        return {"defections": self.by_agent(self.state.defections), "rounds": rounds}


class Counter(Coin):
    """Counts every agent's defections, also those of the other members."""

    def __init__(self, env, *, p=0.5, as_array=False, agents=None, seed=None):
        super().__init__(env, p=p, agents=agents, seed=seed)
        self.counts = dict.fromkeys(env.possible_agents, 0)
        self.as_array = as_array

    def update(self, observations, actions, *rest):
        for agent, action in actions.items():
            self.counts[agent] += action

    def measures(self):
        return {"defections": list(self.counts.values()) if self.as_array else self.counts}


def returning(value, base=Coin):
    return type("Mine", (base,), {"measures": lambda self: value})


def cells_of(learners, **study):
    return make_grid(Source(SMALL | {"learners": learners} | study), {}).cells


def test_a_variable_goes_on_after_the_actions_have_settled():
    (cell,) = cells_of(Voter)
    results = runs._run(cell, range(8), 2, None)
    assert any(result.curve("majority_share")[-10] == 1 for result in results)
    for result in results:
        assert result.measures == pytest.approx({"defections": STEPS * result.figures["share_1"], "rounds": STEPS})


@pytest.mark.parametrize("update", ["synchronous", pytest.param("sequential", marks=pytest.mark.slow)])
def test_a_run_has_its_own_measures_among_replicas_that_stop_at_other_steps(update):
    env = ENV | {"game": {"name": "prisoners_dilemma", "temptation": [4, 5]}}
    cells = cells_of(Voter, env=env, until_consensus=1, update=update)
    batch = runs.Batch([cell for cell in cells for _ in range(5)], [*range(5)] * 2)
    for cell, outcome in zip(cells, runs.do_batch(batch, threads=2), strict=True):
        assert outcome.error is None
        assert len({result.measures["rounds"] for result in outcome.results}) > 1
        for result in outcome.results:
            assert result.measures["rounds"] == pytest.approx(result.figures["time_to_consensus"] or STEPS)
            assert result.measures == runs._run(cell, [result.run], 1, None)[0].measures


def test_in_a_mix_each_member_counts_for_its_own_agents():
    first = {"learner": Counter, "p": 0.9, "random": 1}
    second = {"learner": Counter, "p": 0.2, "as_array": True, "agents": [1, 4]}
    (cell,) = cells_of({"mix": [first, second, "constant"]}, per_agent=True)
    (result,) = runs._run(cell, [0], 1, None)
    counted = result.agents["share_1"][result.agents["member"] < 2]
    assert len(counted) == 3
    assert result.measures == pytest.approx({"defections": STEPS * counted.mean()})


def test_measures_reach_the_tables_and_figures_of_a_resumed_folder(tmp_path):
    env = ENV | {"n_agents": [4, 6]}
    study = SMALL | {"env": env, "learners": [{"learner": Counter, "p": [0.2, 0.7]}, "constant"]}
    run_study(study | {"runs": 1}, tmp_path, workers=1)
    run_study(study, tmp_path, workers=1)
    table = pd.read_csv(tmp_path / "runs.csv")
    assert table.query("learner == 'constant'").defections.isna().all()
    counted = table.query("learner == 'Counter'")
    assert counted.defections.tolist() == pytest.approx((STEPS * counted.share_1).tolist())
    by_cell = counted.groupby(["p", "n_agents"]).defections
    summary = pd.read_csv(tmp_path / "summary.csv").query("learner == 'Counter'").sort_values(["p", "n_agents"])
    assert summary.defections_high.tolist() == pytest.approx(
        list(by_cell.mean() + stats.t.ppf(0.975, 2) * by_cell.sem())
    )

    panel, bar = plot_study(tmp_path, y="defections", x=["n_agents", "p"]).axes
    assert panel.collections[0].get_array().filled() == pytest.approx(by_cell.mean().unstack().to_numpy())
    assert bar.get_ylabel() == "Defections at the end of a run"
    with pytest.raises(ValueError, match="no defections by step"):
        plot_study(tmp_path, y="defections", x="step")
    with pytest.raises(ValueError, match=r"choose from: .*defections"):
        plot_study(tmp_path, y="defection")


def test_a_measure_takes_the_place_of_no_other_column_and_a_gap_leaves_no_mean(tmp_path, capsys):
    class Mine(Coin):
        def measures(self):
            named_like_others = dict.fromkeys(["payoff", "p", "alpha", "majority"], 7)
            return named_like_others | {"noise": 8, "shared": 9, "rare": np.nan if self.rng.random() < 0.5 else 1}

    learners = [{"learner": Mine, "p": 0}, {"learner": "independent_q", "alpha": 0.3}]
    table = run_study(SMALL | {"learners": learners, "runs": 12}, tmp_path, workers=1)
    row = read_study(tmp_path, "summary").iloc[0]
    assert row[["payoff", "p", "noise", "shared"]].tolist() == [3, 0, 8, 9]
    assert row[["measure.payoff", "measure.p", "measure.alpha", "measure.majority"]].tolist() == [7] * 4
    assert 0 < table.rare.count() < 12
    assert np.isnan(row.rare)
    assert plot_study(tmp_path, y="shared", x="learner").axes[0].get_ylim()[1] > 9
    assert main(["report", str(tmp_path), "--y", "rare"]) == 2
    assert "a run without a value" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("learners", "complaint"),
    [
        (returning([1.0]), "must return a dict"),
        (returning({"=1+1": 1}), "like a variable"),
        (returning({"<b>": 1}), "like a variable"),
        (returning({3: 1}), "like a variable"),
        (returning({"mood_low": 1}), "ends of an interval"),
        (returning({"mood": "1"}), "real numbers"),
        (returning({"mood": None}), "real numbers"),
        (returning({"mood": [[1], [1, 2]]}), "real numbers"),
        (returning({"mood": [1, 2]}), "each of all 6 agents"),
        (returning({"mood": {"agent_0": 1}}), "no mood for agent_1"),
        (returning({"mood": 1.0}, IndependentQ), r"shape \(\).*by_agent"),
        (returning({"mood": np.zeros(6)}, IndependentQ), r"shape \(6,\).*by_agent"),
        (type("Mine", (Coin,), {"measures": property(lambda self: {})}), "must be a method"),
        ({"mix": [{"learner": returning({"mood": 1}), "hubs": 1}, returning({"mood": 2})]}, "cannot be pooled"),
    ],
)
def test_a_bad_return_is_refused_before_any_run(learners, complaint):
    with pytest.raises(ValueError, match=complaint):
        cells_of(learners)


def test_what_only_a_run_can_show_fails_its_cell():
    class Late(Counter):
        def measures(self):
            return {"inverse": 1 / sum(self.counts.values())}

    def outcome(learners):
        return runs.do_batch(runs.Batch(cells_of(learners), [0]))[0]

    assert outcome({"learner": Late, "p": 1}).results[0].measures == {"inverse": 1 / (6 * STEPS)}
    assert "ZeroDivisionError" in outcome({"learner": Late, "p": 0}).error
    assert "mood is infinite" in outcome(returning({"mood": np.inf})).error


def test_a_measure_per_step_is_refused_where_runs_stop_at_a_consensus():
    class PerStep(IndependentQ):
        def measures(self):
            return {"gain": self.q.max(axis=(2, 3)) / self.steps}

    assert cells_of(PerStep)
    with pytest.raises(ValueError, match="reads steps"):
        cells_of(PerStep, until_consensus=0.9)
