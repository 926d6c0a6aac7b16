"""Games on networks. The version in this module's name rises whenever a seed's results change."""

from typing import Any

from netgames_env.faces.aec import AECNetworkGame
from netgames_env.faces.parallel import ParallelNetworkGame as parallel_env
from netgames_env.faces.vector import VectorNetworkGame as vector_env

__all__ = ["env", "parallel_env", "vector_env"]


def env(**arguments: Any) -> AECNetworkGame:
    """Return the AEC form of `parallel_env(**arguments)`."""
    return AECNetworkGame(parallel_env(**arguments))
