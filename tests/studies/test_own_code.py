"""A study must notice when any code of a user's learner has changed."""

import importlib
import sys

import pytest

from netgames_agents.studies import own_code
from netgames_agents.studies.identity import code_of

LEARNERS = {
    "itself": "class L:\n def act(self): return 1234",
    "attribute": "import kit.deep\nclass L:\n def act(self): return kit.deep.f()",
    "late import": "class L:\n def act(self):\n  from kit.deep import f\n  return f()",
    "relative import": "class L:\n def act(self):\n  from . import deep\n  return deep.f()",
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
    if installed:
        monkeypatch.setattr(own_code.sysconfig, "get_path", lambda kind: tmp_path)

    def hashed(folder, old="", new=""):
        (tmp_path / folder / "kit").mkdir(parents=True)
        for name, source in files.items():
            (tmp_path / folder / "kit" / f"{name}.py").write_text(source.replace(old, new))
        monkeypatch.syspath_prepend(tmp_path / folder)
        try:
            return code_of(importlib.import_module("kit.learner").L)
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "kit"]:
                del sys.modules[name]

    assert hashed("a") == hashed("b", "99", "98") != hashed("c", "1234", "4321")
