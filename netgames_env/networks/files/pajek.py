"""Pajek's networks (.net) and projects (.paj)."""

import csv
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from netgames_env.networks.files import sheets
from netgames_env.networks.files.listing import are_names, is_from_1_to, number, position
from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network, check_size

_Link = tuple[int, int, float]  # tail, head, and value, which is NaN where the file gives none
_LINK_SECTIONS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")
_OTHER_OBJECTS = ("partition", "vector", "permutation", "cluster", "hierarchy")  # of a project
_HEADING = re.compile(r"\*\s*(\w*)\s*(.*)")
_PREFIX = re.compile(r"([0-9]+) *:")
_RELATION = re.compile(r':\s*([0-9]+)\s*"?([^"]*)')
# What may follow a link's ends in place of a value: how to draw it, or when it exists.
_NO_VALUE = re.compile(r"(?:[wcpsal]|ap|l[prca]|lphi|fos|font|[hak][12])$|[\[%#]", re.IGNORECASE)


@dataclass
class _Section:
    keyword: str
    arguments: str
    line: int
    body: list[str]

    def rows(self) -> Iterator[tuple[int, str]]:
        """Yield the lines under the heading with their numbers, without comments and blank lines."""
        for line, text in enumerate(self.body, self.line + 1):
            if text and text[0] not in "%#":
                yield line, text


@dataclass
class _Relation:
    name: str = ""
    declared: bool = False  # by a heading, and not only by a number in front of links
    tables: list[np.ndarray] = field(default_factory=list)  # each (links, 3) and not empty, with a _Link to a row

    def add(self, links: np.ndarray | list[_Link]) -> None:
        if len(links):
            self.tables.append(np.asarray(links, float))


class _Graph:
    """One network of a file, with its links by relation. Links outside any relation have relation 0."""

    def __init__(self, name: str, vertices: _Section, weighted: bool) -> None:
        counts = vertices.arguments.partition("%")[0].split() or [str(len(list(vertices.rows())))]
        if not counts[0].isdecimal():
            raise ValueError(f"line {vertices.line}: the number of vertices is missing. Add it, as in '*Vertices 10'.")
        self.name = name
        self.weighted = weighted
        self.n = int(counts[0])
        self.first_mode = int(counts[1]) if len(counts) > 1 and counts[1].isdecimal() else 0
        check_size(self.n, 0)
        self.labels: list[str | int] = list(range(1, self.n + 1))
        self.positions = np.full((self.n, 2), np.nan)
        self.relations: dict[int, _Relation] = {}
        self._matrices = 0
        for line, text in vertices.rows():
            try:
                self._add_vertex(next(csv.reader([text], delimiter=" ", skipinitialspace=True)))
            except (ValueError, csv.Error) as error:
                raise _bad_line(line, text, error) from None

    def add_links(self, section: _Section) -> None:
        heading = _RELATION.match(section.arguments)
        key = int(heading[1]) if heading else 0
        if section.keyword == "matrix" and not heading:  # each matrix is a whole relation
            key = max(self.relations) + 1 if self._matrices else 0
            self._matrices += 1
        relation = self.relations.setdefault(key, _Relation())
        if heading or section.keyword == "matrix":
            relation.declared = True
        if heading and heading[2].strip():
            relation.name = heading[2].strip()
        if section.keyword == "matrix":
            relation.add(self._matrix(section))
        elif (table := self._plain_table(section)) is not None:
            relation.add(table)
        else:
            for own_key, links in self._line_by_line(section, key).items():
                self.relations.setdefault(own_key, _Relation()).add(links)

    def network(self, relations: list[_Relation]) -> Network:
        tables = [table for relation in relations for table in relation.tables]
        tails, heads, values = np.concatenate([np.empty((0, 3)), *tables]).T
        missing = np.isnan(values)
        network = Network.from_pairs(
            self.n,
            tails.astype(int),
            heads.astype(int),
            weights=np.where(missing, 1, values) if self.weighted else None,
            directed=True,
            labels=self.labels if are_names(self.labels) else range(1, self.n + 1),
        )
        if self.weighted:
            network.note_missing_weights(int(missing.sum()))
        network.place(self.positions)
        return network

    def _add_vertex(self, fields: list[str]) -> None:
        vertex = self._vertex(fields[0])
        if len(fields) > 1:
            self.labels[vertex] = fields[1]
        if len(fields) > 3:
            self.positions[vertex] = position(fields[2], fields[3], y_down=True)

    def _plain_table(self, section: _Section) -> np.ndarray | None:
        """Return a section's links at once if all are two vertices, or two and a value, as in most large files."""
        if section.keyword.endswith("list") or next(section.rows(), None) is None:
            return None
        try:
            table = np.loadtxt(section.body, comments="%", ndmin=2)
        except ValueError:
            return None
        ends = table[:, :2]
        if table.shape[1] not in (2, 3) or not is_from_1_to(ends, self.n).all() or np.isnan(table).any():
            return None
        values = table[:, 2] if table.shape[1] == 3 else np.full(len(table), np.nan)
        if section.keyword != "arcs":
            ends = np.sort(ends, axis=1)
        return np.column_stack([ends - 1, values])

    def _line_by_line(self, section: _Section, key: int) -> dict[int, list[_Link]]:
        """Return a section's links by relation: the section's own, or that whose number begins the line."""
        links: dict[int, list[_Link]] = {}
        for line, text in section.rows():
            prefix = _PREFIX.match(text)
            own_key = int(prefix[1]) if prefix else key
            rest = text[prefix.end() :] if prefix else text
            try:
                found = self._links(section.keyword, rest.split())
            except (ValueError, IndexError) as error:
                raise _bad_line(line, text, error) from None
            links.setdefault(own_key, []).extend(found)
        return links

    def _links(self, keyword: str, fields: list[str]) -> list[_Link]:
        tail = self._vertex(fields[0])
        value = np.nan
        if keyword.endswith("list"):
            heads = [self._vertex(head) for head in fields[1:]]
        else:
            heads = [self._vertex(fields[1])]
            if self.weighted and len(fields) > 2 and not _NO_VALUE.match(fields[2]):
                value = _value(fields[2])
        directed = keyword.startswith("arcs")
        return [(tail, head, value) if directed or tail < head else (head, tail, value) for head in heads]

    def _matrix(self, section: _Section) -> np.ndarray:
        values = []
        for line, text in section.rows():  # a long row may go on over several lines
            try:
                values += [_value(entry) for entry in text.split()]
            except ValueError as error:
                raise _bad_line(line, text, error) from None
        two_mode = 0 < self.first_mode < self.n and len(values) != self.n**2
        first_column = self.first_mode if two_mode else 0
        rows = self.first_mode if two_mode else self.n
        columns = self.n - first_column
        if len(values) != rows * columns:
            raise ValueError(
                f"line {section.line}: the matrix must have {rows} rows of {columns} numbers, "
                f"but has {len(values):,} numbers in all. Correct it, or get a whole copy."
            )
        matrix = np.reshape(values, (rows, columns))
        if not two_mode and np.allclose(matrix, matrix.T, rtol=1e-6, atol=0):
            matrix = np.triu(matrix)
        tails, heads = np.nonzero(matrix)
        return np.column_stack([tails, heads + first_column, matrix[tails, heads]])

    def _vertex(self, text: str) -> int:
        vertex = int(text) if text.isdecimal() else 0
        if not 1 <= vertex <= self.n:
            raise ValueError(f"{text!r} is not a vertex from 1 to {self.n}")
        return vertex - 1


class _Part(NamedTuple):
    """One relation of one network, of which a file may have several."""

    graph: _Graph
    key: int
    relation: _Relation

    def name(self, among_graphs: bool) -> str:
        own = self.relation.name
        if self.key and not own:
            own = f":{self.key}"
        return f"{self.graph.name} {own}".strip() if among_graphs or not own else own


def read(data: bytes, options: Options) -> Network:
    graphs = _graphs(options.text(data), weighted=options.weight is not None)
    parts = [_Part(graph, key, relation) for graph in graphs for key, relation in _relations(graph)]
    names = [part.name(among_graphs=len(graphs) > 1) for part in parts]
    kind = "relation" if len(graphs) == 1 else "network"
    sheet = options.sheet
    if sheet is None and len(graphs) == 1 and _only_marks_links([part.relation for part in parts]):
        sheet = sheets.ALL
    chosen = sheets.choose(kind, names, sheet, can_merge=len(graphs) == 1)
    graph = parts[chosen[0]].graph
    network = graph.network([parts[place].relation for place in chosen])
    network.notes += sheets.notes(kind, names, chosen)
    return network


def _sections(text: str) -> Iterator[_Section]:
    lines = [line.strip() for line in text.replace("\t", " ").split("\n")]
    starts = [place for place, line in enumerate(lines) if line.startswith("*")]
    for start, end in itertools.pairwise([*starts, len(lines)]):
        keyword, arguments = _HEADING.findall(lines[start])[0]
        yield _Section(keyword.lower(), arguments, start + 1, lines[start + 1 : end])


def _graphs(text: str, weighted: bool) -> list[_Graph]:
    graphs: list[_Graph] = []
    graph = None  # that which the next links belong to
    name = ""
    in_other_object = False
    for section in _sections(text):
        if section.keyword == "network" or section.keyword in _OTHER_OBJECTS:
            in_other_object = section.keyword != "network"
            name = section.arguments.strip('"')
            graph = graph if in_other_object else None
        elif section.keyword == "vertices":
            if not in_other_object:
                graph = _Graph(name, section, weighted)
                graphs.append(graph)
            name = ""
            in_other_object = False
        elif section.keyword in _LINK_SECTIONS and graph is not None:
            graph.add_links(section)
        else:
            cause = "needs *Vertices above it" if section.keyword in _LINK_SECTIONS else "cannot be read"
            raise ValueError(f"line {section.line}: a *{section.keyword} section {cause}. Correct or remove it.")
    if not graphs:
        raise ValueError("it has no Pajek network, which begins with *Vertices. Choose the .net file.")
    return graphs


def _relations(graph: _Graph) -> list[tuple[int, _Relation]]:
    """Return the relations in the order of their numbers. Empty ones keep their places where there is a choice."""
    relations = sorted(graph.relations.items())
    filled = [(key, relation) for key, relation in relations if relation.tables]
    if len(filled) > 1:
        return [(key, relation) for key, relation in relations if relation.tables or relation.declared]
    return filled or [(0, _Relation())]


def _only_marks_links(relations: list[_Relation]) -> bool:
    """Whether the relations are only numbers in front of links, and no two of them join the same pair."""
    if len(relations) == 1 or any(relation.declared for relation in relations):
        return False
    pairs = [{frozenset(ends) for table in relation.tables for ends in table[:, :2].tolist()} for relation in relations]
    return sum(map(len, pairs)) == len(set().union(*pairs))


def _value(text: str) -> float:
    value = number(text)
    if math.isnan(value):
        raise ValueError(f"{text!r} is not a number")
    return value


def _bad_line(line: int, text: str, error: Exception) -> ValueError:
    cause = "a field is missing" if isinstance(error, IndexError) else error
    return ValueError(f"line {line}: {cause}. Correct or remove {text!r:.60}.")
