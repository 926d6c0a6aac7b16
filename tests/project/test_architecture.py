"""Imports run one way and through one door, and the public names are those in the manual."""

import ast
import importlib
import re
from pathlib import Path

import pytest

import netgames_agents
import netgames_env
from netgames_agents import measures, rules
from netgames_agents.learners.registry import LEARNERS
from netgames_env import games, netgames_v0, runner

ROOT = Path(__file__).parents[2]
LAYERS = {  # each may import only from those before it
    "netgames_env": [
        "checks",
        "fixed",
        "policies",
        "kernels",
        "group_tables",
        "networks",
        "polymatrix",
        "pair_game",
        "group_game",
        "games",
        "description",
        "engine",
        "mechanisms",
        "simulation",
        "sequential",
        "simulations",
        "rendering",
        "faces",
        "netgames_v0",
        "sensors_v0",
        "sysadmin_v0",
        "runner",
        "adapters",
    ],
    "agents/netgames_agents": [
        *("maxsum", "measures", "coalescence", "core", "rules", "coordination", "learners", "training", "evaluation"),
        *("studies", "reporting", "api", "reproductions", "commands", "cli"),
    ],
}


@pytest.mark.parametrize("package", LAYERS)
def test_imports_run_one_way(package):
    layers = LAYERS[package]
    for file in (ROOT / package).rglob("*.py"):
        layer, text = file.relative_to(ROOT / package).parts[0].removesuffix(".py"), file.read_text(encoding="utf-8")
        assert package != "netgames_env" or (
            "import netgames_agents" not in text and "from netgames_agents" not in text
        )
        for imported in re.findall(rf"from {Path(package).name}\.(\w+)", text):
            assert layer.startswith("__") or layers.index(imported) <= layers.index(layer), (file, imported)


def nodes_in(path):
    for file in [path] if path.is_file() else sorted(path.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            yield file.relative_to(ROOT), node


def imports_in(path):
    """Yield the file and the full name of all that it imports."""
    for file, node in nodes_in(path):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((file, prefix + alias.name) for alias in node.names)


def private_names_in(path):
    """Return the private names that are defined there, and by file those that are used as attributes or as text."""
    defined, used = set(), set()
    for file, node in nodes_in(path):
        name = getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "name", None)
        name = node.value if isinstance(node, ast.Constant) else name
        if isinstance(name, str) and re.fullmatch(r"_[A-Za-z]\w*", name):
            is_read = isinstance(node, ast.Constant) or isinstance(getattr(node, "ctx", None), ast.Load)
            is_on_another = isinstance(node, ast.Attribute) and getattr(node.value, "id", "") not in ("self", "cls")
            if is_read or is_on_another:
                used.add((file, name))
            else:
                defined.add(name)
    return defined, used


def test_the_learners_reach_the_environment_through_one_door():
    public = {f"netgames_env.{name}" for name in (*netgames_env.__all__, "description")}
    doors = public | {"netgames_env.kernels", "netgames_env.checks", "netgames_env.runner"}
    for file, name in imports_in(ROOT / "agents"):
        parts = name.split(".")
        if parts[0] == "netgames_env":
            assert ".".join(parts[:2]) in doors, (file, name)
            assert not parts[-1].startswith("_"), (file, name)
            assert parts[1] != "runner" or parts[2] in runner.__all__, (file, name)


@pytest.mark.parametrize(("one", "other"), [("agents", "netgames_env"), ("netgames_env", "agents")])
def test_neither_package_touches_a_private_name_of_the_other(one, other):
    own, used = private_names_in(ROOT / one)
    theirs = private_names_in(ROOT / other)[0] - own
    assert [(file, name) for file, name in used if name in theirs] == []


@pytest.mark.parametrize("learner", [make for make in LEARNERS.values() if issubclass(make, rules.RuleLearner)])
def test_our_per_agent_learners_use_only_the_public_kit(learner):
    for kind in learner.__mro__:
        if kind.__module__.startswith("netgames_agents.learners."):
            path = ROOT / "agents" / f"{kind.__module__.replace('.', '/')}.py"
            for _, name in imports_in(path):
                is_kit = name.removeprefix("netgames_agents.rules.") in rules.__all__
                assert is_kit or name.startswith("netgames_agents.learners.") or not name.startswith("netgames"), name
            own, used = private_names_in(path)
            assert {name for _, name in used} <= own


@pytest.mark.parametrize("module", [netgames_env, netgames_v0, games, netgames_agents, measures, rules])
def test_every_public_name_is_in_the_manual(module):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", manual)] == []
    assert [name for name in module.__all__ if not getattr(module, name).__doc__] == []  # the reference skips those


def test_the_manual_and_the_examples_import_only_public_names():
    files = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").rglob("*.py")]
    for file in files:
        for module, names in re.findall(r"from (netgames_[\w.]+) import ([\w, ]+)", file.read_text(encoding="utf-8")):
            # Adapters import their trainers, and the page on the architecture is about the inside.
            if not module.startswith("netgames_env.adapters.") and file.name != "architecture.md":
                assert set(names.replace(",", " ").split()) <= set(importlib.import_module(module).__all__), file
