"""Real processes that are interrupted, killed, starved of disk, or run two at once."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from netgames_agents import read_study

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

STUDY = """steps = 1500
runs = 12
env = { network = ["random", "ring"] }
learners = [{ learner = "independent_q" }, { learner = "Coin", pause = 0.05 }]
"""
RUNS = 48


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survival")
    (folder / "study.toml").write_text(STUDY)
    shutil.copy(Path(__file__).with_name("own_learners.py"), folder / "mine.py")
    assert finish(start(folder, "unbroken")) == 0
    return folder


def start(folder, out, *more, study="study.toml", **options):
    command = [sys.executable, "-m", "netgames_agents", "run", study, "--out", out, "--learner", "mine:Coin", *more]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes, **options)


def finish(process):
    process.said = process.communicate(timeout=300)[1]  # it returns once the workers, which share the pipe, have gone
    return process.returncode


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored(out):
    if not (out / "study.sqlite").exists():
        return 0
    with closing(sqlite3.connect(out / "study.sqlite", timeout=60)) as database:
        has_runs = database.execute("PRAGMA user_version").fetchone()[0]
        return has_runs and database.execute("SELECT count(*) FROM runs").fetchone()[0]


def assert_unbroken(out):
    for name in ("runs.csv", "summary.csv"):
        assert (out / name).read_text() == (out.parent / "unbroken" / name).read_text()
    assert read_study(out, "curves").equals(read_study(out.parent / "unbroken", "curves"))


@pytest.mark.slow
def test_it_resumes_after_ctrl_c_and_after_kill_9(folder):
    for stop, status in [(lambda p: os.killpg(p.pid, signal.SIGINT), 130), (lambda p: p.kill(), -signal.SIGKILL)]:
        before, process = stored(folder / "stopped"), start(folder, "stopped")
        wait_for(lambda before=before: stored(folder / "stopped") > before)
        stop(process)
        assert finish(process) == status, process.said
        assert before < stored(folder / "stopped") < RUNS
    assert finish(start(folder, "stopped")) == 0
    assert_unbroken(folder / "stopped")


@pytest.mark.slow
def test_it_resumes_after_a_full_disk(folder):
    import resource

    room = (folder / "unbroken" / "study.sqlite").stat().st_size * 2 // 3
    process = start(folder, "full", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert finish(process) == 2
    assert "make room" in process.said
    assert 0 < stored(folder / "full") < RUNS
    assert finish(start(folder, "full")) == 0
    assert_unbroken(folder / "full")


@pytest.mark.slow
def test_two_commands_on_one_folder(folder):
    processes = [start(folder, "twice") for _ in range(2)]
    assert [finish(process) for process in processes] == [0, 0]
    assert sum("Waiting for another command" in process.said for process in processes) == 1
    assert_unbroken(folder / "twice")


@pytest.mark.slow
def test_a_failing_cell_sets_the_exit_status(folder):
    (folder / "failing.toml").write_text('steps = 5\nruns = 2\nlearners = { learner = "Coin", p = [2, 0] }')
    process = start(folder, "failing", study="failing.toml")
    assert (finish(process), stored(folder / "failing")) == (1, 2)
    assert "p = 2: ZeroDivisionError: no such coin" in process.said


@contextmanager
def dask(folder, *arguments):
    """Start a scheduler or a worker on loopback, in a folder that has neither the study nor the learner."""
    folder.mkdir()
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([sys.executable, "-m", "dask", *arguments, *loopback], cwd=folder, stderr=log)
        try:
            yield process
        finally:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_dask_gives_the_same_numbers_though_a_worker_is_killed(folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:
        found = ["--scheduler-file", tmp_path / "scheduler.json"]
        stack.enter_context(dask(tmp_path / "scheduler", "scheduler", "--port", "0", *found))
        workers = [
            stack.enter_context(dask(tmp_path / name, "worker", *found, "--no-nanny", "--nthreads", "1"))
            for name in "ab"
        ]
        wait_for(found[1].exists)
        client = stack.enter_context(distributed.Client(scheduler_file=str(found[1]), timeout=100))
        client.wait_for_workers(2, timeout=100)
        process = start(folder, "dask", "--scheduler", client.scheduler.address)
        wait_for(lambda: stored(folder / "dask") and all(client.processing().values()))
        workers[0].kill()
        assert stored(folder / "dask") < RUNS
        assert finish(process) == 0, process.said
    assert_unbroken(folder / "dask")


@pytest.mark.slow
def test_a_scheduler_without_workers_is_named_and_so_is_its_loss(folder, tmp_path):
    pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    with dask(tmp_path / "scheduler", "scheduler", "--port", "0", "--scheduler-file", file) as scheduler:
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        process = start(folder, "lost", "--scheduler", address)
        assert any("Waiting for workers" in line for line in process.stderr)
        scheduler.kill()
        assert finish(process) == 2
    assert f"netgames run: error: Lost the Dask scheduler at {address}" in process.said
