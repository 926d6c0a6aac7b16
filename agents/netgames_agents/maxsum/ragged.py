"""Lists of lists of integers, as two flat arrays."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """List k is `items[start[k] : start[k + 1]]`."""

    start: np.ndarray
    items: np.ndarray


def starts(lengths: np.ndarray) -> np.ndarray:
    start = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=start[1:])
    return start


def from_lists(lists: Sequence[Sequence[int]]) -> Ragged:
    return Ragged(starts(np.fromiter(map(len, lists), np.int64)), np.fromiter(chain.from_iterable(lists), np.int64))


def from_rows(rows: np.ndarray) -> Ragged:
    return Ragged(np.arange(len(rows) + 1) * rows.shape[1], rows.ravel().astype(np.int64))


def from_owners(owner: np.ndarray, items: np.ndarray, count: int) -> Ragged:
    """Put each item into its owner's list, keeping their order."""
    return Ragged(starts(np.bincount(owner, minlength=count)), items[np.argsort(owner, kind="stable")])


def to_lists(lists: Ragged) -> list[tuple[int, ...]]:
    items = lists.items.tolist()
    start = lists.start.tolist()
    return [tuple(items[first:last]) for first, last in pairwise(start)]


def count(lists: Ragged) -> int:
    return len(lists.start) - 1


def lengths(lists: Ragged) -> np.ndarray:
    return lists.start[1:] - lists.start[:-1]


def owners(lists: Ragged) -> np.ndarray:
    """Return the list that each item is in."""
    return np.repeat(np.arange(count(lists)), lengths(lists))


def places(lists: Ragged, chosen: np.ndarray) -> Ragged:
    """Return where the items of the chosen lists stand in `lists.items`."""
    length = lengths(lists)[chosen]
    start = starts(length)
    return Ragged(start, np.arange(start[-1]) + np.repeat(lists.start[chosen] - start[:-1], length))


def take(lists: Ragged, chosen: np.ndarray) -> Ragged:
    start, place = places(lists, chosen)
    return Ragged(start, lists.items[place])


def keep(lists: Ragged, kept: np.ndarray) -> Ragged:
    """Drop the items whose flag is false."""
    return Ragged(starts(kept)[lists.start], lists.items[kept])


def join(*parts: Ragged) -> Ragged:
    return Ragged(starts(np.concatenate([lengths(part) for part in parts])), np.concatenate([p.items for p in parts]))


def sort_each(lists: Ragged) -> Ragged:
    width = int(lists.items.max(initial=0)) + 1
    return Ragged(lists.start, np.sort(owners(lists) * width + lists.items) % width)


def distinct(lists: Ragged) -> tuple[Ragged, np.ndarray]:
    """Return the different lists, and which of them each list is."""
    length = lengths(lists)
    label = np.zeros(count(lists), np.int64)
    width = int(lists.items.max(initial=0)) + 1
    for place in range(length.max(initial=0)):
        longer = np.flatnonzero(length > place)
        prefix = label[longer] * width + lists.items[lists.start[longer] + place]
        label[longer] = label.max() + 1 + np.unique(prefix, return_inverse=True)[1]
    _, first, which = np.unique(label, return_index=True, return_inverse=True)
    return take(lists, first), which


def products(lists: Ragged) -> np.ndarray:
    """Return the product of each list, as floats, which do not wrap around."""
    product = np.ones(count(lists))
    with np.errstate(over="ignore"):
        np.multiply.at(product, owners(lists), lists.items.astype(float))
    return product


def table_cells(scopes: Ragged, sizes: np.ndarray) -> np.ndarray:
    """Return the cells in each scope's table, as floats."""
    return products(Ragged(scopes.start, sizes[scopes.items]))


def strides_after(scopes: Ragged, sizes: np.ndarray) -> np.ndarray:
    """Return each item's stride in its scope's table, in C order."""
    stride = np.ones(len(scopes.items), np.int64)
    length = lengths(scopes)
    for back in range(2, length.max(initial=0) + 1):
        place = scopes.start[1:][length >= back] - back
        stride[place] = stride[place + 1] * sizes[scopes.items[place + 1]]
    return stride


def compact(lists: Ragged) -> Ragged:
    """Return the lists as kernels want them: unsigned, so that no index is tested for its sign."""
    return Ragged(lists.start.astype(np.uint32), lists.items.astype(np.uint32))
