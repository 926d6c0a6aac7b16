import pytest

pytest.register_assert_rewrite("trainers.reference")


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    """Trainers leave logs where they run."""
    monkeypatch.chdir(tmp_path)
