"""Studies and the reproductions."""

import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

from measuring import limit_row, run_python, seconds, time_row
from netgames_agents import run_study
from netgames_agents.studies import runs


def reproductions():
    for paper, limit in (("hao2013", 30), ("oudah2012", 120)):
        with tempfile.TemporaryDirectory() as folder:
            command = ("-m", "netgames_agents", "reproduce", paper, "--out", folder)
            yield limit_row(f"netgames reproduce {paper}", seconds(partial(run_python, *command)), limit)


def bookkeeping():
    """All the time that a study spends outside making and scoring its runs, on one worker."""
    make_runs = runs._run
    inside = []

    def timed(*arguments):
        results = []
        inside.append(seconds(lambda: results.extend(make_runs(*arguments))))
        return results

    many_alphas = [n / 10_000 for n in range(10_000)]
    for what, count, alphas in [("one cell", 10_000, [0.1]), ("10,000 cells", 1, many_alphas)]:
        study = {"steps": 10, "runs": count, "learners": {"learner": "independent_q", "alpha": alphas}}
        inside.clear()
        with tempfile.TemporaryDirectory() as folder, mock.patch.object(runs, "_run", timed):
            total = seconds(partial(run_study, study, folder, workers=1))
        yield limit_row(f"Bookkeeping per run, 10,000 tiny runs in {what}", (total - sum(inside)) / 10_000, 1e-3)


def two_workers():
    study = {"steps": 30_000, "runs": 150, "learners": "coordinated_q"}
    with tempfile.TemporaryDirectory() as folder:
        run_study(study | {"runs": 1}, Path(folder) / "warm-up")
        one = seconds(partial(run_study, study, Path(folder) / "1", workers=1))
        two = seconds(partial(run_study, study, Path(folder) / "2", workers=2))
    yield time_row("A study on two workers, against one", two, one, 1.7)


BENCHMARKS = [reproductions, bookkeeping, two_workers]
