"""Imports run one way, and the public names are those in the manual."""

import importlib
import re
from pathlib import Path

import pytest

import netgames_agents
import netgames_env
from netgames_agents import rules
from netgames_env import games, netgames_v0

ROOT = Path(__file__).parents[2]
LAYERS = {  # each may import only from those before it
    "netgames_env": [
        "checks",
        "fixed",
        "policies",
        "kernels",
        "games",
        "networks",
        "description",
        "engine",
        "rendering",
        "faces",
        "netgames_v0",
        "adapters",
    ],
    "agents/netgames_agents": [
        *("maxsum", "core", "rules", "coordination", "learners", "training", "evaluation"),
        *("studies", "api", "reporting", "reproductions", "commands", "cli"),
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


@pytest.mark.parametrize("module", [netgames_env, netgames_v0, games, netgames_agents, rules])
def test_every_public_name_is_in_the_manual(module):
    manual = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in module.__all__ if not re.search(rf"\b{name}\b", manual)] == []
    assert [name for name in module.__all__ if not getattr(module, name).__doc__] == []  # the reference skips those


def test_the_manual_and_the_examples_import_only_public_names():
    files = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").rglob("*.py")]
    for file in files:
        for module, names in re.findall(r"from (netgames_[\w.]+) import ([\w, ]+)", file.read_text(encoding="utf-8")):
            if not module.startswith("netgames_env.adapters."):  # those import their trainers
                assert set(names.replace(",", " ").split()) <= set(importlib.import_module(module).__all__), file
