"""Adjacency matrices in a table, with or without labels. A two-mode matrix has other nodes in its columns."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from netgames_env.networks.files.labels import agents_of, two_sides
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import Table, counts_up, is_number, problem, simple, tidy
from netgames_env.networks.files.weights import read_weights
from netgames_env.networks.graphs import from_adjacency
from netgames_env.networks.network import Network

_MARKS = {"": "0", "-": "0", ".": "0", "false": "0", "true": "1", "x": "1"}
_MISSING = ("na", "nan")
_TITLES = 5  # rows that may stand above a matrix
_SMALL = 5  # up to this width, a square of numbers may well be a list of links
_MANY_ZEROS = 0.25  # a share of the values that a list of links seldom has


class _Matrix(NamedTuple):
    """One way to cut a table into labels and values."""

    top: int  # the first row of values
    rows: list[str] | None
    columns: list[str] | None
    cells: np.ndarray
    values: np.ndarray

    @property
    def is_square(self) -> bool:
        return self.values.shape[0] == self.values.shape[1]

    @property
    def is_binary(self) -> bool:
        return bool(((self.values == 0) | (self.values == 1)).all())

    @property
    def has_many_zeros(self) -> bool:
        return bool((self.values == 0).mean() > _MANY_ZEROS)

    @property
    def has_same_labels(self) -> bool:
        """Whether the columns repeat the rows' labels. R turns `1` into `X1`, and a space into a dot."""
        if self.rows is None or self.columns is None or not self.is_square:
            return False
        pairs = zip(map(simple, self.rows), map(simple, self.columns), strict=True)
        return set(self.rows) == set(self.columns) or all(column in (row, f"x{row}") for row, column in pairs)

    @property
    def looks_one_mode(self) -> bool:
        """Whether the values alone show an adjacency matrix."""
        if not self.is_square or len(self.values) < 2:
            return False
        is_symmetric = np.allclose(self.values, self.values.T)
        no_loops = not self.values.diagonal().any()
        if len(self.values) > _SMALL:
            return is_symmetric or no_loops
        return (no_loops and is_symmetric) or (self.is_binary and (no_loops or is_symmetric))


def from_table(table: Table, options: Options) -> Network | None:
    """Read a table as a matrix. Return None if no format was stated, and it does not look like one."""
    if options.layout is None and _is_long_list(table, options):
        return None
    cuts = _cuts(table, options)
    if not any(cut.top <= 1 for cut in cuts):  # a row with a mistyped value must not pass for the header
        _check_values(table)
    is_framed = any(cut.has_same_labels and cut.top == 1 and len(cut.values) > 2 for cut in cuts)
    if is_framed and is_number(table.cells[0, 0]) and options.header is None:
        raise table.ask("the first row and column may be labels, or links.", {"header": True}, {"header": False})
    found = _recognized(cuts) if options.layout is None else _stated(table, cuts, options)
    if found is None:
        _ask_if_like_a_matrix(table, cuts)
        return None
    matrix, two_mode = found
    weighted = options.weight is not None
    values = _weights(table, matrix) if weighted else matrix.values
    if two_mode:
        network = from_two_mode(sparse.coo_array(values), weighted, matrix.rows, matrix.columns)
    else:
        network = _one_mode(matrix, values, weighted)
    network.notes += table.notes_above(matrix.top)
    is_missing = np.isin(matrix.cells, ["NA", "NaN", "nan"])
    n_missing = is_missing.sum() if two_mode else is_missing.sum() - is_missing.trace()
    if n_missing:
        network.notes.append(f"{n_missing:,} missing values taken for no link")
    return network


def _weights(table: Table, matrix: _Matrix) -> np.ndarray:
    """Read the values again as weights, which have stricter rules for decimal commas and thousands."""
    linked = matrix.values != 0
    lines = np.repeat(table.lines[matrix.top :], linked.shape[1])[linked.ravel()]
    texts = [_MARKS.get(cell.strip().lower(), cell) for cell in matrix.cells[linked]]
    weights = np.zeros(linked.shape)
    weights[linked] = read_weights(np.array(texts, object), lines, table.separator)
    return weights


def _is_long_list(table: Table, options: Options) -> bool:
    """Tell from a few rows that a long table has too few zeros to be a two-mode matrix."""
    height, width = table.cells.shape
    if height < 100 * width:
        return False
    sample = np.concatenate([table.cells[:10], table.cells[10 :: height // 100]])
    cuts = _cuts(table._replace(cells=sample), options)
    return not any(cut.is_binary or cut.has_many_zeros for cut in cuts)


def _check_values(table: Table) -> None:
    """Point to the word among the numbers of a table whose labels show it to be a matrix."""
    cells = table.cells
    if len(cells) > 3 and set(cells[0, 1:]) == set(cells[1:, 0]):
        for line, row in zip(table.lines[1:], cells[1:, 1:], strict=True):
            if words := [cell for cell in row if np.isnan(_value(cell))]:
                raise problem(line, f"{words[0]!r} is not a number, as a matrix's values must be. Correct it.")


def _cuts(table: Table, options: Options) -> list[_Matrix]:
    """Return the ways to cut the table that leave only numbers as values."""
    used = [column for column in range(table.cells.shape[1]) if table.cells[:, column].any()]
    cells = table.cells[:, used[0] :]
    if is_number(cells[0, 0]) and cells[:, :2].all() and not cells[:, -1].all() and options.layout is None:
        return []  # rows of several lengths, each a node and its neighbors
    codes, found = pd.factorize(cells.ravel())
    numbers = np.array([_value(cell) for cell in found])[codes].reshape(cells.shape)
    cuts = []
    for left in (0, 1):  # without a column of labels, and with one
        rows_with_words = np.flatnonzero(np.isnan(numbers[:, left:]).any(axis=1))
        below_words = int(rows_with_words[-1]) + 1 if len(rows_with_words) else 0
        has_header = below_words > 0 and cells[below_words - 1, left:].all()
        n_tops = 1 if has_header else 2  # the first row of numbers may be a header too
        for top in range(below_words, min(below_words + n_tops, _TITLES + 1, len(cells) - 1)):
            rows = [tidy(cell) for cell in cells[top:, 0]] if left else None
            columns = [tidy(cell) for cell in cells[top - 1, left:]] if top else None
            are_labels = all(_are_labels(names) for names in (rows, columns) if names)
            if are_labels and options.header in (None, bool(top)) and cells.shape[1] - left > 1:
                cuts.append(_Matrix(top, rows, columns, cells[top:, left:], numbers[top:, left:]))
    if not cells[0, 0].strip():  # an empty corner speaks for labels on both sides, so those cuts come first
        cuts.sort(key=lambda cut: not (cut.rows and cut.columns))
    return cuts


def _are_labels(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _value(cell: str) -> float:
    """Return a cell's number, or NaN for a word. Of `1,200.5` it only matters here that it is a link."""
    text = cell.strip().lower()
    text = "0" if text in _MISSING else _MARKS.get(text, text)
    if is_number(text):
        return float(text.replace(",", "."))
    has_thousands = "," in text and re.fullmatch(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+(?:[.,]\d+)?", text)
    return 2.0 if has_thousands else np.nan


def _recognized(cuts: list[_Matrix]) -> tuple[_Matrix, bool] | None:
    """Return the cut that is a matrix beyond doubt, if any, and whether it is two-mode."""
    for cut in cuts:
        if cut.has_same_labels and (not cut.rows or not is_number(cut.rows[0]) or len(cut.rows) > 2):
            return cut, False
    for cut in cuts:
        numbered = [re.sub(r"^\D+", "", name) for name in cut.columns or ()]
        is_anonymous = not (cut.rows and cut.columns) or counts_up(numbered) or counts_up(cut.rows)
        if is_anonymous and cut.looks_one_mode and (len(cut.values) > 2 or cut.rows) and cut.values.any():
            return cut, False
    for cut in cuts:
        if cut.rows and cut.columns and not set(cut.rows) & set(cut.columns) and not cut.looks_one_mode:
            is_sparse = cut.is_binary or (cut.has_many_zeros and cut.values.shape[1] > _SMALL)
            has_names = not all(map(is_number, cut.rows)) or cut.values.shape[1] > 2
            if is_sparse and has_names and not all(map(is_number, cut.rows + cut.columns)):
                return cut, True
    return None


def _ask_if_like_a_matrix(table: Table, cuts: list[_Matrix]) -> None:
    for cut in cuts:
        height, width = cut.values.shape
        has_zeros = (cut.values[:, 2:] == 0).any()
        is_wide = width > _SMALL and (cut.is_square or cut.has_many_zeros)
        is_named = cut.rows and cut.columns and not table.cells[cut.top - 1, 0] and not counts_up(cut.rows)
        is_square = cut.is_square and not cut.rows and (has_zeros or np.allclose(cut.values, cut.values.T))
        is_binary = cut.is_binary and height > 2
        if is_wide or (width > 2 and (is_square or is_binary)) or (is_named and has_zeros):
            layouts = ["two-mode", "edgelist"]
            if cut.is_square or (cut.rows and cut.columns):
                layouts.insert(0, "matrix")
            if not table.cells[:, -1].all():
                layouts.append("adjlist")
            raise table.ask(
                f"it may be a matrix of {height:,} rows and {width:,} columns, whose rows and columns are the same "
                "nodes or two kinds of node, or it may be a list of links.",
                *({"format": layout} for layout in layouts),
            )


def _stated(table: Table, cuts: list[_Matrix], options: Options) -> tuple[_Matrix, bool]:
    """Return the cut that fits the stated format, and whether it is two-mode."""
    if not cuts:
        raise ValueError(
            "it is not a matrix. That has a number in every cell, and may have one row and one column of labels, "
            "which must all differ."
        )
    if options.layout == "two-mode":
        first = cuts[0]
        if options.header is None and first.columns is None and counts_up(first.cells[0]) and len(first.cells[0]) > 2:
            raise table.ask("the first row may number the columns.", {"header": True}, {"header": False})
        return first, True
    fitting = [cut for cut in cuts if cut.has_same_labels] or [cut for cut in cuts if cut.is_square]
    fitting += [cut for cut in cuts if cut.rows and cut.columns and set(cut.rows) & set(cut.columns)]
    if not fitting:
        height, width = cuts[0].values.shape
        raise table.ask(f"a matrix of {height:,} rows and {width:,} columns is not square.", {"format": "two-mode"})
    return fitting[0], False


def _one_mode(matrix: _Matrix, values: np.ndarray, weighted: bool) -> Network:
    rows = matrix.rows or []
    columns = matrix.columns or []
    is_renamed = matrix.has_same_labels and set(rows) != set(columns)  # as R renames columns
    if is_renamed or not set(rows) & set(columns):  # then column k is the node of row k
        rows = rows or columns or [str(node) for node in range(len(values))]
        columns = rows
    agents, labels = agents_of(rows + columns)
    row, column = values.nonzero()
    tails = agents[row]
    heads = agents[len(rows) + column]
    entries = sparse.coo_array((values[row, column], (tails, heads)), shape=(len(labels), len(labels)))
    network = from_adjacency(entries, weighted, labels)
    network.notes.append("from an adjacency matrix")
    if lone := len(set(rows) ^ set(columns)):
        network.notes.append(f"{lone:,} nodes have only a row or only a column")
    return network


def from_two_mode(
    entries: Any, weighted: bool, rows: list[str] | None = None, columns: list[str] | None = None
) -> Network:
    """The rows' nodes come first, and are the row players. `entries` is a SciPy COO array."""
    height, width = entries.shape
    labels: list[Hashable] = [*(rows or ()), *(columns or ())]
    if len(set(labels)) < height + width:
        labels = two_sides(rows or range(1, height + 1), columns or range(1, width + 1))
    square = sparse.coo_array((entries.data, (entries.row, entries.col + height)), (height + width,) * 2)
    network = from_adjacency(square, weighted, labels)
    network.notes.append(f"from a two-mode matrix of {height:,} rows and {width:,} columns")
    return network
