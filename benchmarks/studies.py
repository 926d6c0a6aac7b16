"""Studies and the reproductions."""

import tempfile
from pathlib import Path

from measuring import Row, duration, limit_row, run_python, seconds
from netgames_agents import run_study
from netgames_agents.studies import runs


def reproductions():
    for paper, limit in (("hao2013", 30), ("oudah2012", 120)):
        with tempfile.TemporaryDirectory() as folder:
            command = ("-m", "netgames_agents", "reproduce", paper, "--out", folder)
            yield limit_row(f"netgames reproduce {paper}", seconds(lambda command=command: run_python(*command)), limit)


def bookkeeping():
    """All the time that a study spends outside making and scoring its runs, on one worker."""
    make_runs, inside = runs._run, []

    def timed(*arguments):
        results = []
        inside.append(seconds(lambda: results.extend(make_runs(*arguments))))
        return results

    runs._run = timed
    try:
        for what, count, alphas in [
            ("one cell", 10_000, [0.1]),
            ("10,000 cells", 1, [n / 10_000 for n in range(10_000)]),
        ]:
            study = {"steps": 10, "runs": count, "learners": {"learner": "independent_q", "alpha": alphas}}
            with tempfile.TemporaryDirectory() as folder:
                inside.clear()
                total = seconds(lambda study=study, folder=folder: run_study(study, folder, workers=1))
            yield limit_row(f"Bookkeeping per run, 10,000 tiny runs in {what}", (total - sum(inside)) / 10_000, 1e-3)
    finally:
        runs._run = make_runs


def two_workers():
    study = {"steps": 30_000, "runs": 150, "learners": "coordinated_q"}
    with tempfile.TemporaryDirectory() as folder:
        run_study(study | {"runs": 1}, Path(folder) / "warm-up")
        one, two = (seconds(lambda n=n: run_study(study, Path(folder) / str(n), workers=n)) for n in (1, 2))
    yield Row(
        "A study on two workers, against one",
        duration(two),
        duration(one),
        f"{one / two:.2f}×",
        "1.7×",
        one / two >= 1.7,
    )


BENCHMARKS = [reproductions, bookkeeping, two_workers]
