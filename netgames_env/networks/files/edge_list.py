"""Edge lists: SNAP, KONECT, the Network Repository, and CSV or TSV from Gephi, pandas or a spreadsheet."""

import re
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from netgames_env import checks
from netgames_env.networks.files.columns import Layout, find_layout, is_number, tidy
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import Table, problem, read_table, split, too_many
from netgames_env.networks.network import Network

_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_FLOAT = re.compile(r"-?(?:0|[1-9]\d*)\.0+|-?\d(?:\.\d+)?[eE]\+\d\d", re.ASCII)  # as pandas and NumPy write ids


def read(data: bytes, options: Options) -> Network:
    text, weight = options.text(data), options.weight
    table = read_table(text, weight)
    layout = find_layout(table)
    cells, lines = table.cells[layout.first_row :], table.lines[layout.first_row :]
    _check_widths(cells, lines, layout)
    (tails, heads), labels = _agents(cells[:, list(layout.ends)], lines)
    if layout.first_row:
        for line in lines[
            (cells[:, list(layout.ends)] == table.cells[layout.first_row - 1, list(layout.ends)]).all(axis=1)
        ]:
            raise problem(line, "the header appears again. Remove this line.")
    if labels and isinstance(labels[0], str):
        _check_comments(table)
    if any(re.match(r"%\s*bip\b", comment.text) for comment in table.comments[:1]):  # KONECT numbers each side from 1
        sides = [np.unique(ends, return_inverse=True) for ends in (tails, heads)]
        tails, heads = sides[0][1], sides[1][1] + len(sides[0][0])
        labels = [
            f"{side} {labels[node]}"
            for side, (nodes, _) in zip(("left", "right"), sides, strict=True)
            for node in nodes
        ]
    one_way = _one_way(table, layout)
    tails, heads = np.where(one_way | (tails < heads), [tails, heads], [heads, tails])
    weights = (
        None if weight is None else _weights(cells[:, _weight_column(table, layout, weight)], lines, table.separator)
    )
    network = Network.from_pairs(
        len(labels), tails, heads, weights=weights, directed=bool(np.any(one_way)), labels=labels
    )
    if weight is not None:
        network.note_missing_weights(table.without_attributes)
    network.notes += ["directed"] * bool(np.any(one_way))
    network.notes += [f"line {line} taken for a title or a header" for line in layout.skipped]
    network.notes += [f"{len(table.comments):,} comment lines"] * bool(table.comments)
    if cells.shape[1] > 2:
        unweighted = ", with no weights: the weight option names their column" * (weight is None)
        network.notes.append(
            "links from columns {} and {} of {}".format(*np.add(layout.ends, 1), cells.shape[1]) + unweighted
        )
    network.notes += _lookalikes(labels) if isinstance(labels[0], str) else []
    return network


def _lookalikes(names: list[Any]) -> list[str]:
    """Name a pair that may be one node typed in two ways. Merging them would be wrong for ids that tell case apart."""
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(name.casefold().rstrip("."), name)) != name:
            return [f"{other!r} and {name!r} taken for different nodes"]
    return []


def _agents(ends: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, list[Hashable]]:
    """Return (2, links) agents, and their labels. Whole numbers are put in order, and names kept as they come."""
    codes, found = pd.factorize(ends.ravel())
    names = list(map(tidy, found))
    for code in (code for code, name in enumerate(names) if not name):
        raise problem(lines[np.argmax(codes == code) // 2], "a link needs two nodes. Complete this row, or remove it.")
    if all(_INTEGER.fullmatch(name) or _is_whole(name) for name in names):
        numbers = [int(name) if name.isdecimal() else int(Decimal(name)) for name in names]
        labels, agent = np.unique(numbers, return_inverse=True)
    else:
        agent, labels = pd.factorize(np.array(names, object))
    return agent[codes].reshape(-1, 2).T, labels.tolist()


def _is_whole(name: str) -> bool:
    return bool(_FLOAT.fullmatch(name)) and abs(float(name)) < 1e18 and float(name).is_integer()


def _check_widths(cells: np.ndarray, lines: np.ndarray, layout: Layout) -> None:
    """Rows that run on past the header, or past others, hold a separator inside a name, or a list of neighbors."""
    for column in range(max(layout.ends) + 1, cells.shape[1]):
        filled = cells[:, column] != ""
        if not (filled.all() or (layout.header is not None and any(layout.header[column:]))):
            extra = set(cells[filled, column])
            in_words = 2 * filled.sum() <= len(filled) and not all(map(is_number, extra))
            if extra and (in_words or extra <= set(cells[:, list(layout.ends)].ravel())):
                raise too_many(lines[filled][0], column)
    if len(cells) > 1 and re.fullmatch(r"(?i)(grand )?(total|sum)s?:?", name := cells[-1, 0].strip()):
        raise problem(lines[-1], f"this may be a row of totals. Remove it, or move the link of {name!r} further up.")


def _check_comments(table: Table) -> None:
    for line, text in table.comments:
        fields = split(text, table.separator)
        is_tag = re.match(r"[#%]\w", text) and len(fields) == table.cells.shape[1]
        if is_tag and (line > table.lines[0] or (table.cells == fields[1]).any() or fields[1][:1] == text[0]):
            raise problem(
                line,
                f"this may be a comment, or a link of {fields[0]!r}. Quote the name, or put a space after {text[0]}.",
            )


def _one_way(table: Table, layout: Layout) -> np.ndarray:
    """Links are undirected unless the file says otherwise: in Gephi's column, or in SNAP's or KONECT's comment."""
    if layout.header and "type" in layout.header:
        codes, kinds = pd.factorize(table.cells[layout.first_row :, layout.header.index("type")])
        return np.array([kind.strip().lower() == "directed" for kind in kinds], bool)[codes]
    return np.array(any(re.match(r"#\s*Directed graph|%\s*asym\b", comment.text) for comment in table.comments[:5]))


def _weight_column(table: Table, layout: Layout, weight: str) -> int:
    if layout.header is None:
        if table.cells.shape[1] <= max(layout.ends) + 1:
            raise problem(table.lines[0], "there is no third column to hold the weights. Leave out the weight option.")
        return max(layout.ends) + 1
    if weight.lower() not in layout.header:
        raise ValueError(f"it has no column {weight!r}. {checks.suggestion(weight, filter(None, layout.header))}")
    return layout.header.index(weight.lower())


def _ungrouped(numbers: list[str]) -> list[str]:
    """Drop a mark between thousands, where some number shows that it is no decimal mark: 1,200.5 or 1.200.000."""
    grouped = {number: match for number in numbers if len(number) > 4 and (match := _GROUPED.fullmatch(number))}
    marks = {match[1] for match in grouped.values() if match[1] not in ".," or match[2] or match[3]}
    for mark in marks & set(".,"):
        for number in numbers:
            if mark in number and not (number in grouped and grouped[number][1] == mark):
                raise ValueError(f"{mark!r} parts thousands in some weights, but not in {number!r}. Write all alike.")
    return [n.replace(grouped[n][1], "") if n in grouped and grouped[n][1] in marks else n for n in numbers]


def _weights(column: np.ndarray, lines: np.ndarray, separator: str) -> np.ndarray:
    codes, found = pd.factorize(column)
    texts = _ungrouped([text.strip() for text in found])

    def refuse(code: int, cause: str) -> ValueError:
        return problem(lines[np.argmax(codes == code)], f"the weight {texts[code]!r} {cause}")

    for code, text in enumerate(texts):
        if not text:
            raise problem(lines[np.argmax(codes == code)], "the weight is empty. Fill it in, or remove the link.")
        if not is_number(text) or text.startswith("-"):
            raise refuse(code, "must be a number that is not negative. Correct it, or leave out the weight option.")
    # A mark before exactly three digits may part thousands, unless other weights show it to be the decimal one.
    for mark in ",." if separator == ";" or any("," in text for text in texts) else "":
        marked = [code for code, text in enumerate(texts) if mark in text]
        if marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", texts[code]) for code in marked):
            raise refuse(marked[0], f"may be a fraction or thousands. Remove the {mark!r}, or add a fourth decimal.")
    return np.array([float(text.replace(",", ".")) for text in texts])[codes]
