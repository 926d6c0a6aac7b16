"""Lattices that wrap around. Agents fill a grid row by row, and the degree decides which cells are linked."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from netgames_env.networks.network import Network, check_size

HONEYCOMB = 3
SQUARE = 4
TRIANGULAR = 6
MOORE = 8
_STEPS = {  # (down, right) from a cell to the neighbors that it links to. The others link to it.
    HONEYCOMB: [(0, 1), (1, 0)],
    SQUARE: [(0, 1), (1, 0)],
    TRIANGULAR: [(0, 1), (1, 0), (1, 1)],
    MOORE: [(0, 1), (1, 0), (1, 1), (1, -1)],
}


def lattice(n: int, degree: float, rng: Generator) -> Network:
    """A honeycomb (degree 3), a square grid (4), a triangular one (6) or Moore's neighborhoods (8)."""
    if degree not in _STEPS:
        raise ValueError(
            f"A lattice's mean_degree is 3 (honeycomb), 4, 6 (triangular) or 8 (Moore), not {degree:g}. "
            "For another degree, use network='regular'."
        )
    degree = int(degree)
    check_size(n, n * degree // 2)
    if rows := _rows(n, degree):
        return _torus(rows, n // rows, degree)
    if degree == SQUARE:
        return _torus(2, 2, SQUARE) if n == 4 else _helix(n)
    sizes = [_first_size(range(n, 0, -1), degree), _first_size(itertools.count(n), degree)]
    sides = "even sides" if degree == HONEYCOMB else "sides"
    raise ValueError(
        f"A lattice of degree {degree} needs a rectangle near a square, with {sides} of 3 or more, and none holds "
        f"{n} agents. Use n_agents={' or '.join(filter(None, sizes))}."
    )


def _rows(n: int, degree: int) -> int | None:
    """Return the rows of the squarest rectangle that can have this degree, if it is near a square."""
    side = math.isqrt(n)
    for rows in range(side, max(3, math.ceil(side / 2)) - 1, -1):
        columns, left_over = divmod(n, rows)
        if not left_over and (degree != HONEYCOMB or rows % 2 == columns % 2 == 0):
            return rows
    return None


def _first_size(sizes: Iterable[int], degree: int) -> str | None:
    for n in sizes:
        if rows := _rows(n, degree):
            return f"{n} ({rows} × {n // rows})"
    return None


def _torus(rows: int, columns: int, degree: int) -> Network:
    row, column = np.divmod(np.arange(rows * columns), columns)
    tails = []
    heads = []
    for down, right in _STEPS[degree]:
        # A honeycomb is a brick wall, in which every other cell links downwards.
        linked = (row + column) % 2 == 0 if degree == HONEYCOMB and down else slice(None)
        other_row = (row + down) % rows
        other_column = (column + right) % columns
        tails.append((row * columns + column)[linked])
        heads.append((other_row * columns + other_column)[linked])
    network = Network.from_pairs(rows * columns, np.concatenate(tails), np.concatenate(heads))
    network.columns = columns
    return network


def _helix(n: int) -> Network:
    """A square grid for any number of agents, in which each row runs on into the next."""
    agents = np.arange(n)
    columns = math.isqrt(n)
    network = Network.from_pairs(n, np.tile(agents, 2), np.concatenate([agents + 1, agents + columns]) % n)
    network.columns = columns
    return network
