"""Turning the names in a file into agents and their labels."""

import re
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from unicodedata import normalize

import numpy as np
import pandas as pd

from netgames_env.networks.files.table import tidy

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_FLOAT = re.compile(r"-?(?:0|[1-9]\d*)\.0+|-?\d(?:\.\d+)?[eE]\+\d\d", re.ASCII)  # as pandas and NumPy write ids


def agents_of(cells: np.ndarray | Sequence[str]) -> tuple[np.ndarray, list[Hashable]]:
    """Return each cell's agent, and the agents' labels. Whole numbers are put in order, and names kept as they come."""
    codes, found = pd.factorize(np.asarray(cells, object))
    names = list(map(tidy, found))
    if all(_INTEGER.fullmatch(name) or _is_whole(name) for name in names):
        numbers = [int(name) if name.isdecimal() else int(Decimal(name)) for name in names]
        labels, agent = np.unique(np.array(numbers, np.int64), return_inverse=True)
    else:
        agent, labels = pd.factorize(np.array(names, object))
    return agent[codes], labels.tolist()


def _is_whole(name: str) -> bool:
    return bool(_FLOAT.fullmatch(name)) and abs(float(name)) < 1e18 and float(name).is_integer()


def two_sides(left: Iterable[Hashable], right: Iterable[Hashable]) -> list[Hashable]:
    """Label the nodes of a two-mode network whose sides may use the same names."""
    return [*(f"left {node}" for node in left), *(f"right {node}" for node in right)]


def lookalikes(labels: list[Hashable]) -> list[str]:
    """Name a pair that may be one node typed in two ways. Merging them would be wrong for ids that tell case apart."""
    first_spellings: dict[str, str] = {}
    for name in labels:
        if not isinstance(name, str):
            break
        folded = normalize("NFKC", name).casefold().rstrip(".")
        other = first_spellings.setdefault(folded, name)
        if other != name:
            return [f"{other!r} and {name!r} taken for different nodes"]
    return []
