import gzip
import io

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import mmwrite

from netgames_env import netgames_v0

LINKS = [(0, 1, 2.5), (0, 2, 1.0), (1, 2, 4.0), (2, 3, 0.25), (3, 4, 7.0), (1, 4, 3.0), (4, 5, 1.5)]
NAMES = {
    "from 0": [0, 1, 2, 3, 4, 5],
    "from 1": [1, 2, 3, 4, 5, 6],
    "with gaps": [3, 20, 100, 101, 5000, 10**12],
    "awkward": ["Zoë Ng", "Smith, J.", "NA", "null", "007", "7"],
    "plain": ["ann", "bo", "cy", "di", "ed", "flo"],
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def read(content, name="network.txt", **arguments):
        path = tmp_path_factory.mktemp("files") / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return netgames_v0.parallel_env(network=str(path), **arguments)

    return read


def links(env, weight="weight"):
    number = {node: agent for agent, node in enumerate(env.graph)}
    return sorted((*sorted((number[a], number[b])), value) for a, b, value in env.graph.edges(data=weight, default=1))


@pytest.mark.slow
@pytest.mark.parametrize("names", NAMES.values(), ids=NAMES)
@pytest.mark.parametrize("separator", [",", ";", "\t", " ", ", ", "   "])
@given(
    header=st.sampled_from([None, "source target weight", "Source Target Weight", "FROM TO WEIGHT", "who whom weight"]),
    above=st.sampled_from(
        ["", "# a comment, with commas\n% another\n", "My network\n\n", "Friends in the class of 2019\n"]
    ),
    extra=st.sampled_from(["", "index", "note"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    zipped=st.booleans(),
)
def test_the_same_network_however_it_is_saved(read, names, separator, header, above, extra, newline, mark, zipped):
    def cell(value):
        return f'"{value}"' if " " in str(value) or value == "" else str(value)

    rows = [[names[a], names[b], weight] for a, b, weight in LINKS]
    rows = rows if header is None else [header.split(), *rows]
    if extra == "index" and header:
        rows = [[number - 1 if number else "", *row] for number, row in enumerate(rows)]
    if extra == "note":
        rows = [[*row, "met at work" if number or not header else "note"] for number, row in enumerate(rows)]
    data = (mark + above + "".join(separator.join(map(cell, row)) + newline for row in rows)).encode()
    env = read(gzip.compress(data) if zipped else data, "links.csv" + ".gz" * zipped, weight="weight")
    assert (list(env.graph), links(env)) == (names, sorted(LINKS))


def written(write, graph):
    buffer = io.BytesIO()
    write(graph, buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "write",
    [
        nx.write_graphml,
        nx.write_gml,
        nx.write_gexf,
        nx.write_pajek,
        nx.write_edgelist,
        nx.write_weighted_edgelist,
        lambda graph, file: mmwrite(file, nx.to_scipy_sparse_array(graph)),
        lambda graph, file: nx.to_pandas_edgelist(graph).to_csv(file),
        lambda graph, file: nx.to_pandas_edgelist(graph).to_csv(file, header=False),
        lambda graph, file: nx.to_pandas_edgelist(graph).to_csv(file, sep=";", decimal=","),
        lambda graph, file: nx.to_pandas_edgelist(graph)[["weight", "target", "source"]].to_csv(file, index=False),
    ],
)
def test_what_libraries_write(read, write):
    graph = nx.empty_graph(NAMES["plain"])
    graph.add_weighted_edges_from((NAMES["plain"][a], NAMES["plain"][b], weight) for a, b, weight in LINKS)
    for data, name in [(written(write, graph), "no-extension"), (gzip.compress(written(write, graph)), "a.gz")]:
        assert nx.is_isomorphic(read(data, name, weight="weight").graph, graph, edge_match=dict.__eq__)


@pytest.mark.parametrize(
    ("content", "nodes", "count"),
    [
        ("# FromNodeId\tToNodeId\n1\t2\n2\t1\n3\t3\n2 4\n", [1, 2, 3, 4], 2),
        ("from, to\n1 2\n2 3\n", [1, 2, 3], 2),
        ("% sym\n% 2 3 3\n1 2 1 900\n2 3 1 901\n", [1, 2, 3], 2),
        ("% bip\n1 1\n1 2\n", ["left 1", "right 1", "right 2"], 2),
        ("3 3 2\n1 2\n2 3\n", [1, 2, 3], 2),
        ("1.0,2\n2.0,3\n", [1, 2, 3], 2),
        ("1.000e+00 1.000e+01\n1.0e+01 3\n", [1, 3, 10], 2),
        (",Zoe\u0308 Ng,,bo\n,cy,,Zoë\xa0Ng\n", ["Zoë Ng", "bo", "cy"], 2),
        ("id,friend_id,weight\n1,2,9\n1,3,8\n", [1, 2, 3], 2),
        ("from\tto\n1\tann\tbo\n2\tbo\tcy\n", ["ann", "bo", "cy"], 2),
        (",index,a,b\n0,0,7,8\n1,1,8,9\n", [7, 8, 9], 2),
        ("0 1\n2 3\n", [0, 1, 2, 3], 2),
        ("a b", ["a", "b"], 1),
        ("u,v\nv,w\n", ["u", "v", "w"], 2),
        ("u,v\nx,w\n", ["x", "w"], 1),
        ("Title,,\n,,\nsource,target,\nann,bo,\n,,\nbo,cy,\n", ["ann", "bo", "cy"], 2),
        ('"from" "to"\n"1" "ann" "bo"\n"2" "bo" "cy"\n', ["ann", "bo", "cy"], 2),
        (pd.DataFrame([[5, 6], [6, 7], [7, 9], [9, 5]]).to_csv(), [5, 6, 7, 9], 4),
        ("1 2 # first\n2 3\n", [1, 2, 3], 2),
        ("0 1 5\n1 2 3\n2 3 1\n3 0 2\n", [0, 1, 2, 3], 4),
    ],
)
def test_forms_in_the_wild(read, content, nodes, count):
    graph = read(content).graph
    assert (list(graph), graph.size()) == (nodes, count)


@pytest.mark.parametrize("content", ["Source,Target,Type\n2,1,Directed\n", "% asym\n2 1\n"])
def test_the_tail_of_a_directed_link_is_the_row_player(read, content):
    assert read(content).edge_index[:, 0].tolist() == [1, 0]


def test_it_says_what_it_merged_and_dropped(read):
    assert str(read("source,target\n1,2\n2,1\n3,3\n").description.network) == (
        "3 nodes, 1 links; 1 self-loops dropped; 1 parallel or reciprocal links merged; "
        "line 1 taken for a title or a header"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0,1,2,3\n1,0,2\n2,0,1\n3,0\n", "format='adjlist'"),
        ("caller,callee,start,end\nann,bo,10,11\nbo,cy,20,25\n", r"columns=\(1, 2\).*columns=\(3, 4\)"),
        ("year,exporter,importer\n1999,fr,de\n1999,de,it\n2001,de,fr\n", r"columns=\(2, 3\).*columns=\(1, 2\)"),
        ("0,1\nann,bo\nbo,cy\n", "header of column numbers"),
        ("V1,V2\nV3,V4\nV4,V5\n", "'V1' and 'V2' may be a header"),
        ("ann bo\t1\nbo cy\t2\n", "'ann bo' and '1' may be a header"),
        ("ann bo\t1\nbo cy\t1\n", "both ends of a link"),
        ("1,2\n2,3\nTotal,2\n", "line 3: this may be a row of totals"),
        ("child,friend\nann,bo\nbo,cy\n", "line 1: 'child' and 'friend' may be a header"),
        ("0,5,6\n1,6,7\n2,5,9\n3,9,7\n", r"columns=\(2, 3\)"),
        ("3 4\n0 1\n1 2\n2 0\n1 0\n", "line 1: .* may be the counts of nodes and links"),
        ("1,2\n\n3\n2,4\n", "line 3: a link needs two nodes"),
        ("7\n1,2\n2,4\n", "line 1: this row has other fields"),
        ("1 2\n2 3 4\n3 4\n4 5\n", "line 2: this row does not have the 2 fields"),
        ("1 2 3 4\n2 3\n3 4\n4 1\n", "line 1: this row has other fields"),
        ("source,target\nann,bo\nSmith, J.,bo\nbo,cy\n", "line 3: this row has more"),
        ("1,2\n" * 300 + "1,2,3,4,5\n", "line 301: this row does not have"),
        ("Jon Snow Arya Stark\nArya Stark Ned Stark\n", "Names that hold spaces must be in double quotes"),
        ('ann,bo\n"bo,cy\ncy,ann\n', "line 2: a quotation mark"),
        ("source,target\n1,2\nsource,target\n2,3\n", "line 3: the header appears again"),
        ("ann,bo\n#tag,bo\nbo,cy\n", "line 2: this may be a comment"),
        ("source,target\n", "no links"),
        ("# nothing\n", "no links"),
        ("ann,bo\nZoë,bo\n".encode("latin-1"), "line 2: this is not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_ambiguous_or_broken_is_refused(read, content, message):
    with pytest.raises(ValueError, match=f"(?s)network.txt.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2\n2 3\n", "no third column"),
        ("source,target,weigth\n1,2,3\n", "Did you mean 'weigth'"),
        ("source,target,weight\n1,2,3\n2,3,\n", "line 3: the weight is empty. Fill it in"),
        ("1 2 3\n2 3 -1\n", "line 2: the weight '-1'"),
        ("1;2;1,250\n2;3;4\n", "line 1: the weight '1,250' may be a fraction or thousands"),
    ],
)
def test_bad_weights_are_refused(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, weight="weight")


def test_a_missing_or_cut_file(read, tmp_path):
    with pytest.raises(FileNotFoundError, match="no network file"):
        netgames_v0.parallel_env(network=tmp_path / "friends.csv")
    with pytest.raises(ValueError, match="cannot be unzipped"):
        read(gzip.compress(b"1 2\n" * 99)[:-9], "a.gz")


@pytest.mark.parametrize(
    ("typed", "weight"),
    [("1,200.5", 1200.5), ("1.200,5", 1200.5), ("1\xa0200,5", 1200.5), ("1 200", 1200), ("1,200,000", 1.2e6)],
)
def test_marks_between_thousands_are_dropped_where_they_are_no_decimal_mark(tmp_path, typed, weight):
    (tmp_path / "links.csv").write_text(f'source,target,w\nann,bo,"{typed}"\nbo,cy,2\n', encoding="utf-8")
    env = netgames_v0.parallel_env(network=tmp_path / "links.csv", weight="w")
    assert env.graph["ann"]["bo"]["w"] == weight


def test_one_weight_shows_what_a_mark_means_in_all(tmp_path):
    file = tmp_path / "links.tsv"
    file.write_text("source\ttarget\tw\na\tb\t1.200.000\nb\tc\t1.200\nc\td\t950\n")
    assert netgames_v0.parallel_env(network=file, weight="w").description.network.weights.tolist() == [1.2e6, 1200, 950]
    file.write_text(file.read_text().replace("950", "9.5"))
    with pytest.raises(ValueError, match=r"parts thousands in some weights, but not in '9\.5'"):
        netgames_v0.parallel_env(network=file, weight="w")


def test_names_that_differ_only_in_case_are_pointed_out(tmp_path):
    (tmp_path / "links.csv").write_text("source,target,hours\nann,bo,1\nBo,cy,2\n")
    said = str(netgames_v0.parallel_env(network=tmp_path / "links.csv").description.network)
    assert "'bo' and 'Bo' taken for different nodes" in said
    assert "with no weights" in said
