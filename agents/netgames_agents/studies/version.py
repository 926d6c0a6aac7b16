"""Which netgames made a run."""

import functools
import importlib.metadata
import platform
from pathlib import Path

import netgames_agents
import netgames_env
from netgames_agents.studies.identity import digest

_COMPUTING = {
    netgames_env: "engine/* faces/* kernels/lanes kernels/randomness kernels/transposing "
    "description games networks/generators networks/network networks/sources",
    netgames_agents: "coordination/* core/* evaluation/* learners/* maxsum/* rules training/* "
    "studies/cells studies/identity studies/runs studies/statistics",
}


@functools.cache
def engine_digest() -> str:
    """Hash our own source that decides a run's numbers."""
    files = [
        file
        for package, patterns in _COMPUTING.items()
        for pattern in patterns.split()
        for file in sorted(Path(str(package.__file__)).parent.glob(f"{pattern}.py"))
    ]
    return digest([file.read_text(encoding="utf-8") for file in files])


@functools.cache
def versions() -> dict[str, str]:
    packages = ("netgames", "numpy", "numba", "networkx", "scipy", "pettingzoo", "gymnasium")
    return {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in packages}
