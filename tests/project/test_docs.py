"""The manual's code and the examples run, and the manual's links lead somewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from netgames_agents.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(page for page in (ROOT / "docs").glob("*.md") if page.stem != "trainers")]
EXAMPLES = {
    "random_policy": "earns 2.",
    "independent_q": "payoff per game 1, optimum 3, Nash gap 0",
    "coordinated_q": "payoff per game 3, optimum 3",
    "own_learner": "compiled: payoff per game 1,",
    "social_learning": "JointActionLearner: 20 of 20",
    "reading_neighbors": "Temptation 2.1: 0% cooperate",
    "tensorboard_log": "Logged 2,000 steps",
    "lattice_q_learning": "Saved lattice_q_learning.pdf",
    "stubborn_hubs": "With defectors on the hubs",
    "time_to_convention": "Wrote results/conventions.pdf",
    "cooperation_by_degree": "Wrote results/hubs.pdf",
    "channel_assignment": "25 of 217 links clash\nCoordinatedQ: 4 of 217 links clash\nThe fewest possible: 4",
    "sensor_network": "Coordinated learners earn 1.1",
    "graph_coloring": "5 colors: 0 clashes",
}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_and_its_links_exist(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, names)
        if language == "text" and page.stem == "tutorial":  # it shows what the code above prints
            assert " ".join(code.split()) in " ".join(capsys.readouterr().out.split())
        if language == "toml":
            Path("study.toml").write_text(code, encoding="utf-8")
        for command in re.findall(r"^netgames (.*)", code, re.MULTILINE) if language == "sh" else []:
            assert main(shlex.split(command, comments=True)) == 0
    for target in re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)#"]+)', text):
        assert (page.parent / target).exists()


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_examples(script, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script), run_name="__main__")
    assert EXAMPLES[script.stem] in capsys.readouterr().out


def test_every_example_has_its_command_and_picture_in_the_gallery():
    gallery = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")
    scripts = list((ROOT / "examples").rglob("*.py"))
    assert set(re.findall(r"python (examples/\S+)`", gallery)) == {s.relative_to(ROOT).as_posix() for s in scripts}
    assert set(re.findall(r"\(images/(\w+)\.png\)", gallery)) == {script.stem for script in scripts}
