"""A newcomer's slips are answered with what to write instead."""

import pytest

from netgames_agents import run_study
from netgames_agents.cli import main
from netgames_env import netgames_v0, sysadmin_v0


@pytest.mark.parametrize("make", [netgames_v0.vector_env, sysadmin_v0.vector_env, sysadmin_v0.env])
def test_make_needs_a_parallel_env(tmp_path, make):
    with pytest.raises(ValueError, match="parallel_env"):
        run_study({"env": {"make": make}, "learners": "random"}, tmp_path)


def test_how_to_pass_learners_of_your_own(tmp_path, capsys):
    study = tmp_path / "study.toml"
    study.write_text('learners = "RepQ"')
    command = ["run", str(study), "--out", str(tmp_path / "out")]
    assert main(command) == 2
    assert "--learner module:RepQ" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        main([*command, "--learner", "rep:RepQ", "rep:RepFermi"])
    assert "repeat the flag" in capsys.readouterr().err
    assert main(["compare", "--learners", "RepQ", "--out", str(tmp_path / "out")]) == 2
    assert "write module:RepQ" in capsys.readouterr().err
