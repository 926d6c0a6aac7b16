"""Learners for games on networks, and the tools to train and score them."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from netgames_agents.api import *  # noqa: F403
else:
    # Loading on first use lets `netgames --help` answer without importing Numba.

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            api = importlib.import_module("netgames_agents.api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
