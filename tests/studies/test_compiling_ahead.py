import pytest

from netgames_agents import run_study
from netgames_agents.studies import compiling_ahead
from netgames_agents.studies.runs import do_batch
from netgames_env.kernels.compiler import kernel

STUDY = {"steps": 50, "runs": 2, "per_agent": True, "snapshots": [10], "learners": ["independent_q", "coordinated_q"]}


@pytest.fixture
def sent(monkeypatch):
    """The batches that would go to other processes. The study is made to compile something."""
    batches = []
    listen = compiling_ahead.while_compiling

    def listen_and_compile(notify):
        with listen(notify):
            kernel(lambda: 0)()
        return listen(notify)

    monkeypatch.setattr(compiling_ahead, "while_compiling", listen_and_compile)
    monkeypatch.setattr(compiling_ahead.Processes, "submit", lambda self, job: batches.extend(job))
    return batches


def test_other_processes_take_one_step_with_the_faster_learners(sent, tmp_path):
    run_study(STUDY, tmp_path, workers=2)
    (batch,) = sent
    (cell,) = batch.cells
    assert (cell.columns["learner"], cell.protocol.steps) == ("independent_q", 1)
    (outcome,) = do_batch(batch)
    assert outcome.error is None


def test_one_worker_starts_no_process(sent, tmp_path):
    run_study(STUDY, tmp_path, workers=1)
    assert sent == []


def test_a_study_goes_on_where_no_process_can_be_started(sent, monkeypatch, tmp_path):
    def refuse(self, job):
        raise OSError("No semaphores here.")

    monkeypatch.setattr(compiling_ahead.Processes, "submit", refuse)
    assert len(run_study(STUDY, tmp_path, workers=2)) == 4
