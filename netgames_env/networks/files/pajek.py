"""Pajek files. networkx's reader drops most of an `*Edgeslist` in silence, and merges vertices with one label."""

import csv

import numpy as np

from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network, check_size

_Link = tuple[int, int, float, bool]  # tail, head, weight, and whether the file left the weight out
_LINK_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")


def read(data: bytes, options: Options) -> Network:
    text, weight = options.text(data), options.weight
    labels: list[str | int] = []
    links: list[_Link] = []
    section, matrix_row = "", 0
    for number, line in enumerate(text.replace("\t", " ").split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("%"):
            continue
        fields = next(csv.reader([line.strip()], delimiter=" ", skipinitialspace=True))
        try:
            if fields[0].startswith("*"):
                section, matrix_row = fields[0].lower(), 0
                if section == "*vertices" and not labels:
                    check_size(int(fields[1]), 0)
                    labels = list(range(1, int(fields[1]) + 1))
                elif section not in (*_LINK_SECTIONS, "*network"):
                    raise ValueError(f"a {fields[0]} section is not part of one network")
            elif section == "*vertices":
                vertex = _vertex(fields[0], len(labels))
                labels[vertex] = fields[1] if len(fields) > 1 else labels[vertex]
            elif section in _LINK_SECTIONS:
                matrix_row += 1
                links += _links(section, fields, matrix_row, len(labels))
        except (ValueError, IndexError) as error:
            cause = "a field is missing" if isinstance(error, IndexError) else error
            raise ValueError(f"line {number}: {cause}. Correct or remove {line.strip()!r:.60}.") from None
    tails, heads, weights, missing = np.array(links).reshape(-1, 4).T
    names = labels if len(set(labels)) == len(labels) else range(1, len(labels) + 1)
    chosen = None if weight is None else weights
    network = Network.from_pairs(
        len(labels), tails.astype(int), heads.astype(int), weights=chosen, directed=True, labels=names
    )
    if weight is not None:
        network.note_missing_weights(int(missing.sum()))
    return network


def _links(section: str, fields: list[str], matrix_row: int, n: int) -> list[_Link]:
    if section == "*matrix":
        if len(fields) != n or matrix_row > n:
            raise ValueError(f"the matrix must have {n} rows of {n} numbers")
        return [(matrix_row - 1, head, float(value), False) for head, value in enumerate(fields) if float(value)]
    tail = _vertex(fields[0], n)
    is_list = section.endswith("list")
    heads = [_vertex(field, n) for field in (fields[1:] if is_list else [fields[1]])]
    missing = is_list or len(fields) == 2 or fields[2].isalpha()
    value = 1.0 if missing else float(fields[2])
    ends = [(tail, head) if "arcs" in section else (min(tail, head), max(tail, head)) for head in heads]
    return [(*pair, value, missing) for pair in ends]


def _vertex(field: str, n: int) -> int:
    if not (field.isdecimal() and 1 <= int(field) <= n):
        raise ValueError(f"{field!r} is not a vertex from 1 to {n}")
    return int(field) - 1
