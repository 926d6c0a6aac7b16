"""Which netgames made a run."""

import functools
import importlib.metadata
import platform

# Raise this with any change that alters a seed's results, so that no folder mixes runs from before and after it.
RESULTS_VERSION = 4


@functools.cache
def versions() -> dict[str, str]:
    packages = ("netgames", "numpy", "numba", "networkx", "scipy", "pettingzoo", "gymnasium")
    return {"python": platform.python_version()} | {name: importlib.metadata.version(name) for name in packages}
