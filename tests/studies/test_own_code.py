"""A study must notice when any code of a user's learner has changed."""

import importlib
import sys

import pytest

from netgames_agents import run_study
from netgames_agents.studies.identity import code_of

LEARNERS = {
    "itself": "class L:\n def act(self): return 1234",
    "attribute": "import kit.deep\nclass L:\n def act(self): return kit.deep.f()",
    "late import": "class L:\n def act(self):\n  from kit.deep import f\n  return f()",
    "relative import": "class L:\n def act(self):\n  from . import deep\n  return deep.f()",
    "getattr": "from kit import deep\nclass L:\n def act(self): return getattr(deep, 'f')()",
    "helper's helper": "from kit import front\nclass L:\n def act(self): return front.g()",
}


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize("way", LEARNERS)
def test_a_change_is_seen_in_any_module_that_the_learner_reaches(tmp_path, monkeypatch, way, installed):
    files = {
        "__init__": "",
        "learner": LEARNERS[way],
        "deep": "def f(): return 1234",
        "front": "from .deep import f\ndef g(): return f()",
        "unrelated": "x = 99",
    }

    def hashed(folder, old="", new=""):
        (tmp_path / folder / "kit").mkdir(parents=True)
        (tmp_path / folder / ("kit-1.dist-info" if installed else "kit.egg-info")).mkdir()
        for name, source in files.items():
            (tmp_path / folder / "kit" / f"{name}.py").write_text(source.replace(old, new))
        monkeypatch.syspath_prepend(tmp_path / folder)
        try:
            return code_of(importlib.import_module("kit.learner").L)
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "kit"]:
                del sys.modules[name]

    assert hashed("a") == hashed("b", "99", "98") != hashed("c", "1234", "4321")


def test_workers_run_the_code_and_values_that_are_loaded(tmp_path, monkeypatch):
    (tmp_path / "choices.py").write_text("ACTION = 0\ndef pick(): return ACTION")
    (tmp_path / "picker.py").write_text(
        "import choices\nclass Picker:\n def __init__(self, env): pass\n def update(self, *step): pass\n"
        " def act(self, seen, explore=True): return dict.fromkeys(seen, choices.pick())"
    )
    monkeypatch.syspath_prepend(tmp_path)
    study = {"steps": 3, "runs": 1, "learners": importlib.import_module("picker").Picker}
    assert run_study(study, tmp_path / "a").payoff.item() == 3
    monkeypatch.setattr("choices.ACTION", 1)
    assert run_study(study, tmp_path / "b").payoff.item() == 1
    with pytest.raises(ValueError, match="code has changed"):
        run_study(study, tmp_path / "a")


def test_a_package_arrives_whole_with_one_set_of_globals(tmp_path, monkeypatch):
    (tmp_path / "box").mkdir()
    (tmp_path / "box" / "__init__.py").write_text("")
    (tmp_path / "box" / "dial.py").write_text(
        "import functools\nACTION, SHIFT = 0, 9\ndef pick(): return ACTION + shift()\n"
        "@functools.cache\ndef shift(): return SHIFT"
    )
    (tmp_path / "box" / "learner.py").write_text(
        "import box.dial\nclass Dialled:\n def __init__(self, env, action=0): box.dial.ACTION = action\n"
        " def update(self, *step): pass\n"
        " def act(self, seen, explore=True): return dict.fromkeys(seen, box.dial.pick())"
    )
    monkeypatch.syspath_prepend(tmp_path)
    learner = {"learner": importlib.import_module("box.learner").Dialled, "action": [1, 0]}
    monkeypatch.setattr("box.dial.SHIFT", 0)
    assert run_study({"steps": 3, "runs": 1, "learners": learner}, tmp_path / "out").payoff.tolist() == [1, 3]
