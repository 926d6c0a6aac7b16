"""Studies of environments without a payoff table: our tasks by name, and a user's through a function."""

import functools
import re
from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pettingzoo.utils import BaseParallelWrapper

from netgames_agents import plot_study, read_study, run_study
from netgames_agents.cli import main
from netgames_agents.studies.grid import make_grid
from netgames_agents.studies.runs import Batch, do_batch
from netgames_agents.studies.source import Source
from netgames_agents.studies.workers import Threads
from netgames_env import netgames_v0, sensors_v0, sysadmin_v0
from stateful_tasks import SensorChain

OF_GAMES = "optimum|nash|share|consensus|converge|cooperat|payoff per game|upper_bound"


def cells_of(study):
    return make_grid(Source({"steps": 50, "learners": ["random"]} | study), {}).cells


def figures_of(cell, runs):
    (outcome,) = do_batch(Batch([cell] * len(runs), runs))
    assert outcome.error is None
    return [result.figures for result in outcome.results]


def texts_in(figure):
    return " ".join(text.get_text().replace("\n", " ") for text in figure.findobj(lambda it: hasattr(it, "get_text")))


def scan_the_gap(observations):
    gap = observations["agent_0"]
    return {f"agent_{i}": {gap: 2, gap + 1: 1}.get(i, 0) for i in range(len(observations))}


def do_nothing(observations):
    return dict.fromkeys(observations, 0)


def chain(n_agents: int = 3, moves: float = 0.5):
    return SensorChain(n_agents, moves)


def test_a_task_from_a_file_to_its_report(tmp_path, capsys):
    (tmp_path / "study.toml").write_text(
        'steps = 200\nruns = 3\nper_agent = true\n[env]\nname = "sensors"\nnetwork = "ring"\nn_agents = 6\n'
        'n_targets = { from = 1, to = 3, points = 2 }\nbattery = ["unlimited", 2]\n'
        '[[learners]]\nlearner = "constant"\naction = "scan 1"\n'
    )
    out = tmp_path / "out"
    runs = run_study(tmp_path / "study.toml", out)
    assert set(zip(runs.n_targets, runs.battery, strict=True)) == {(1, "unlimited"), (1, 2), (3, "unlimited"), (3, 2)}
    assert (runs.env == "sensors").all()
    for table in ("runs", "summary", "curves", "agents"):
        assert not re.search(OF_GAMES, " ".join(read_study(out, table).columns))
    by_agent = read_study(out, "agents").groupby(["n_targets", "battery", "run"], sort=False)
    assert by_agent.mean_reward.mean().to_numpy() == pytest.approx(runs.payoff.to_numpy())
    assert by_agent.greedy_payoff.mean().to_numpy() == pytest.approx(runs.greedy_payoff.to_numpy())

    assert main(["report", str(out)]) == 0
    page = re.sub(r'src="[^"]*"', "", (out / "report.html").read_text(encoding="utf-8"))
    assert "reward: per agent and round" in page
    assert not re.search(OF_GAMES, page.replace("No optimum is known", ""), re.IGNORECASE)
    assert "Greedy reward" in texts_in(plot_study(out))
    assert "Greedy reward" in texts_in(plot_study(out, x="step"))
    assert "Reward per agent and round" in texts_in(plot_study(out, y="reward"))
    for lacking in ("nash_gap", "majority", "share:rest"):
        with pytest.raises(ValueError, match="choose from: reward, greedy_reward"):
            plot_study(out, y=lacking)


def test_a_run_is_the_same_in_any_batch_and_is_scored_on_its_own_episodes():
    (cell,) = cells_of({"env": "sysadmin", "learners": [{"learner": "constant", "action": "wait"}]})
    assert cell.batches_runs
    together = figures_of(cell, [0, 1, 2])
    assert together == [figures_of(cell, [run])[0] for run in range(3)]
    assert len({figures["greedy_payoff"] for figures in together}) == 3


def test_stating_a_default_gives_the_same_cell():
    stated = {"name": "sensors", "network": "lattice", "n_agents": 25, "battery": "unlimited", "max_cycles": None}
    assert cells_of({"env": stated})[0].key == cells_of({"env": "sensors"})[0].key
    assert cells_of({"env": {"name": "sensors", "n_agents": 10, "network": "ring"}})[0].key not in {
        cells_of({"env": {"name": "sensors", "network": "ring"}})[0].key,
        cells_of({"env": {"name": "sysadmin", "n_agents": 10}})[0].key,
    }
    both = cells_of({"env": [{"name": ["sensors", "sysadmin"]}, {"name": "sensors", "battery": 2, "n_agents": 9}]})
    shown = [[cell.columns.get(key) for key in ("env", "n_agents", "battery")] for cell in both]
    assert shown == [["sensors", 25, "unlimited"], ["sysadmin", 12, None], ["sensors", 9, 2]]


def test_a_trained_policy_stands_beside_coordinated_q_on_a_users_task(tmp_path):
    study = {
        "steps": 1_000,
        "final_steps": 1_000,
        "runs": 2,
        "env": {"make": chain, "moves": [0, 1]},
        "learners": [{"policy": scan_the_gap}, {"learner": "coordinated_q", "graph": nx.path_graph(3)}],
    }
    runs = run_study(study, tmp_path, workers=1)
    policy = runs[runs.learner == "scan_the_gap"].groupby("env.moves")[["payoff", "greedy_payoff"]].mean()
    assert policy.to_numpy() == pytest.approx(np.array([[8 / 3] * 2, [-2 / 3] * 2]))
    assert (runs[runs.learner == "coordinated_q"].greedy_payoff > 1).all()
    assert "0x" not in (tmp_path / "summary.csv").read_text()
    assert "Greedy reward per agent and round" in texts_in(plot_study(tmp_path, x="moves"))

    on_threads = Threads(2, 1, lambda steps: None)
    jobs = [[Batch([cell], [run])] for cell in cells_of(study) for run in range(2)]
    payoffs = [outcome.results[0].figures["payoff"] for job in on_threads.outcomes(jobs) for outcome in job]
    on_threads.close()
    assert sorted(payoffs) == sorted(runs.payoff)


def test_a_folder_takes_more_runs_and_refuses_a_changed_function(tmp_path):
    def study(moves, runs):
        def task():
            return SensorChain(3, moves * np.random.random())  # noqa: NPY002

        return {"steps": 100, "runs": runs, "env": task, "learners": [{"policy": scan_the_gap}]}

    first = run_study(study(0.5, 1), tmp_path, workers=1)
    more = run_study(study(0.5, 3), tmp_path, workers=1)
    pd.testing.assert_frame_equal(more[:1], first)
    assert more.payoff.tolist() == [figures_of(cells_of(study(0.5, 3))[0], [run])[0]["payoff"] for run in range(3)]
    assert more.greedy_payoff.nunique() == 3
    with pytest.raises(ValueError, match="that environment's code has changed"):
        run_study(study(0.6, 3), tmp_path)


def test_a_function_that_makes_a_game_is_scored_as_one():
    def wrapped(game):
        return BaseParallelWrapper(netgames_v0.parallel_env(game=game))

    study = {"env": {"make": wrapped, "game": "prisoners_dilemma"}, "per_agent": True, "snapshots": [1]}
    (cell,) = cells_of(study | {"learners": [{"learner": "constant", "action": "defect"}]})
    (figures,) = figures_of(cell, [0])
    assert [figures[name] for name in ("payoff", "optimum", "nash_gap", "share_1")] == [1, 3, 0, 1]


def test_a_function_may_wrap_a_task_and_take_a_list_whole():
    def wrapped(sizes: Sequence[int]):
        return BaseParallelWrapper(sysadmin_v0.parallel_env(n_agents=sum(sizes)))

    mix = [{"learner": "constant", "action": "reboot", "hubs": 1}, {"learner": "constant", "action": "reboot"}]
    (cell,) = cells_of({"env": {"make": wrapped, "sizes": [2, 3]}, "per_agent": True, "learners": [{"mix": mix}]})
    assert figures_of(cell, [0]) == [{"payoff": 0, "greedy_payoff": 0, "agents": 5, "links": 5}]


def test_a_policy_is_scored_in_the_environment_as_training_has_left_it():
    class Aging(BaseParallelWrapper):
        age = 0

        def step(self, actions):
            self.age += 1
            observations, rewards, *others = self.env.step(actions)
            return observations, dict.fromkeys(rewards, float(self.age > 40)), *others

    (cell,) = cells_of({"env": lambda: Aging(chain()), "learners": [{"policy": scan_the_gap}]})
    assert figures_of(cell, [0]) == [{"payoff": 1, "greedy_payoff": 1, "agents": 3}]


def test_the_files_have_the_columns_that_only_a_later_cell_has(tmp_path):
    study = {"steps": 20, "runs": 1, "env": [chain, "sysadmin"], "learners": [{"policy": do_nothing}]}
    run_study(study, tmp_path, workers=1)
    for table in ("runs", "summary"):
        written = pd.read_csv(tmp_path / f"{table}.csv")
        assert set(written.columns) == {*read_study(tmp_path, table).columns, "format_version"}
        assert written.links.fillna(0).tolist() == [0, 12]


def test_a_study_says_why_sensors_on_new_networks_compile_so_often(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("netgames_agents.studies.study.execute", lambda *arguments: None)
    for number, (more, is_told) in enumerate([({}, True), ({"network_seed": 0}, False), ({"name": "sysadmin"}, False)]):
        env = {"name": "sensors", "network": "scale_free"} | more
        run_study({"env": env, "learners": [{"policy": do_nothing}]}, tmp_path / str(number))
        assert ("each highest degree" in capsys.readouterr().out) == is_told


ONE = SensorChain()


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"env": "sensor"}, "env: Unknown environment 'sensor'"),
        ({"env": {"name": "sensors", "game": "stag_hunt"}}, "env.game: game belongs to the environment netgames"),
        ({"env": {"battery": 2}}, 'env.battery: .*name = "sensors"'),
        ({"env": {"name": "sensors", "battery": [2, 0]}}, "env.battery: battery must"),
        ({"env": {"name": "sensors", "battery": "none"}}, 'env.battery: .*"unlimited"'),
        ({"env": {"name": ["netgames", "sysadmin"]}}, "cannot share a table"),
        ({"env": "sysadmin", "snapshots": [1]}, "snapshots: "),
        ({"env": "sysadmin", "until_consensus": 0.9}, "until_consensus: "),
        ({"env": "sysadmin", "update": "sequential"}, "update: "),
        ({"env": "sysadmin", "learners": ["fermi"]}, r"learners\[1\]"),
        ({"env": {"name": chain}}, "Give your function as make"),
        ({"env": {"make": "tasks:chain"}}, "never runs code"),
        ({"env": ONE}, "Give a function that makes"),
        ({"env": lambda: BaseParallelWrapper(ONE)}, "same environment each time"),
        ({"env": sensors_v0.env}, "must return a PettingZoo ParallelEnv"),
        ({"env": sensors_v0.vector_env}, "must return a PettingZoo ParallelEnv"),
        ({"env": {"make": chain, "move": 1}}, "env.move: Unknown key"),
        ({"env": {"make": chain, "n_agents": [3, 1]}}, "env.n_agents: "),
        ({"env": [chain, functools.partial(chain, 4)], "learners": ["independent_q"]}, "Two different functions"),
        ({"env": chain, "snapshots": [1]}, "snapshots: "),
        ({"env": chain, "per_agent": True}, "per_agent: "),
        ({"env": chain, "until_consensus": 0.9}, "until_consensus: "),
        ({"env": chain, "update": "sequential", "learners": ["independent_q"]}, "update: "),
        ({"env": chain, "learners": [{"learner": "coordinated_q", "graph": nx.path_graph(4)}]}, "graph"),
        ({"env": chain, "learners": [{"mix": [{"learner": "independent_q", "hubs": 1}, "independent_q"]}]}, "hubs"),
        ({"env": chain, "learners": [{"policy": lambda seen: scan_the_gap({"agent_0": ONE.now})}]}, "makes its own"),
    ],
)
def test_what_cannot_apply_is_refused_before_anything_runs(study, message):
    with pytest.raises(ValueError, match=message):
        cells_of({"learners": [{"policy": scan_the_gap}]} | study)


def test_compare_takes_a_task(tmp_path, capsys):
    arguments = ["compare", "--learners", "constant(action=reboot)", "--steps", "50", "--runs", "2"]
    assert main([*arguments, "--env", "sysadmin", "--agents", "4", "5", "--out", str(tmp_path)]) == 0
    header, _, first, *_ = capsys.readouterr().out.splitlines()
    assert header.split() == ["env", "network", "learner", "n_agents", "greedy", "reward"]
    assert first.split() == ["sysadmin", "ring", "constant", "4", *["0.000", "±", "0.000"] * 2]
    for refused in ("--env sensors --game stag_hunt", "--env sysadmin --battery 2", "--env sensors --memory 2"):
        assert main([*arguments, *refused.split(), "--out", str(tmp_path / "other")]) == 2
        assert "means nothing in" in capsys.readouterr().err
    assert not (tmp_path / "other").exists()
