"""Learners for games on networks, and the tools to train and score them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from netgames_agents.coordination.grouping import Group
    from netgames_agents.core.schedules import Exponential, Linear
    from netgames_agents.evaluation.evaluate import Score, evaluate
    from netgames_agents.learners.coordinated_q import CoordinatedQ
    from netgames_agents.learners.independent_q import IndependentQ
    from netgames_agents.maxsum.solver import MaxSum, Solution
    from netgames_agents.training.train import History, train

# Names are imported when first used, so that the command line starts without Numba.
_MODULES = {
    "coordination.grouping": ["Group"],
    "core.schedules": ["Exponential", "Linear"],
    "evaluation.evaluate": ["Score", "evaluate"],
    "learners.coordinated_q": ["CoordinatedQ"],
    "learners.independent_q": ["IndependentQ"],
    "maxsum.solver": ["MaxSum", "Solution"],
    "training.train": ["History", "train"],
}

__all__ = [
    "CoordinatedQ",
    "Exponential",
    "Group",
    "History",
    "IndependentQ",
    "Linear",
    "MaxSum",
    "Score",
    "Solution",
    "evaluate",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
