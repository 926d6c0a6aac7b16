"""What belongs to no one trainer."""

import importlib
import re
import sys

import pytest

from netgames_env.adapters import needs_extra
from trainers.reference import MANUAL, ROOT, check_example_learns, manual_code


def test_plain_ppo_learns(capsys):
    check_example_learns("ppo.py", capsys)


@pytest.mark.parametrize(
    ("extra", "package"), [("sb3", "stable_baselines3"), ("torchrl", "torchrl"), ("benchmarl", "benchmarl")]
)
def test_a_missing_library_is_answered_with_its_extra(extra, package, monkeypatch):
    adapter = f"netgames_env.adapters.{extra}"
    for name in [name for name in sys.modules if name == adapter or name.startswith(f"{package}.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=rf"needs {package}.*\[{extra}\]"):
        importlib.import_module(adapter)


def test_another_missing_module_is_not_blamed_on_the_extra():
    with pytest.raises(ModuleNotFoundError, match=r"^No module named"), needs_extra("sb3", "stable_baselines3"):
        importlib.import_module("netgames_env.absent")


def test_every_example_and_section_of_the_manual_is_run_by_a_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests" / "trainers").glob("test_*.py"))
    examples = {script.name for script in (ROOT / "examples" / "trainers").glob("*.py")}
    assert set(re.findall(r'check_example_learns\("([\w.]+)"', tests)) == examples
    assert set(re.findall(r'run_manual\("([\w -]+)"', tests)) == set(manual_code())


def test_the_manuals_links_exist():
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", MANUAL.read_text(encoding="utf-8")):
        assert (MANUAL.parent / target).exists()
