"""GML, GraphML, GEXF, Pajek, Matrix Market and node-link JSON."""

import io
import json
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import mmwrite

from netgames_env import netgames_v0
from netgames_env.networks.files import gexf, gml, graphml, matrix_market, node_link, pajek
from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.graphs import from_adjacency, from_graph
from netgames_env.rendering.layout import free_layout
from netgames_env.rendering.picture import Picture
from netgames_env.rendering.style import palette


def read(reader, content, **options):
    return reader.read(content if isinstance(content, bytes) else content.encode(), Options(**options))


def links(network):
    """Return each link as 'row player, column player', with its weight."""
    pairs = (f"{network.labels[row]} {network.labels[column]}" for row, column in network.links.T)
    return dict(zip(pairs, network.link_weights.tolist(), strict=True))


def in_graphml(body, keys="", direction="undirected"):
    return f'<graphml xmlns="urn:any">{keys}<graph edgedefault="{direction}">{body}</graph></graphml>'


def in_gexf(edges, nodes='<node id="a"/><node id="b"/><node id="c"/>', graph="", attributes=""):
    return f"<gexf><graph {graph}>{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges></graph></gexf>"


def in_json(nodes, ends, **more):
    return json.dumps({"nodes": nodes, "links": [{"source": a, "target": b} for a, b in ends], **more})


def written(write, graph):
    buffer = io.BytesIO()
    write(graph, buffer)
    return buffer.getvalue()


def write_json(graph, file):
    nodes = [{"id": node} for node in graph]
    edges = [{"source": a, "target": b, **attributes} for a, b, attributes in graph.edges(data=True)]
    file.write(
        json.dumps({"directed": graph.is_directed(), "multigraph": True, "nodes": nodes, "edges": edges}).encode()
    )


ABC = '<node id="a"/><node id="b"/><node id="c"/>'
GML_NODES = "node [ id 0 ] node [ id 1 ] node [ id 2 ]"
WEIGHT_KEY = '<key id="w" for="edge" attr.name="weight" attr.type="double"/>'
MTX = "%%MatrixMarket matrix "


@pytest.mark.parametrize(
    ("reader", "write"),
    [
        (gml, nx.write_gml),
        (graphml, nx.write_graphml),
        (gexf, nx.write_gexf),
        (pajek, nx.write_pajek),
        (node_link, write_json),
    ],
)
@given(
    names=st.permutations(["Zoë Ng", "Smith, J.", "7", "007", "a&b <c>", "# [x]"]),
    triples=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 1, 0.1, 0.7, 5e-05, 1e20]))),
    kind=st.sampled_from([nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]),
    weight=st.sampled_from([None, "weight"]),
)
def test_a_file_gives_the_network_of_the_graph_that_was_saved(reader, write, names, triples, kind, weight):
    graph = nx.empty_graph(names, kind)
    graph.add_weighted_edges_from((names[a], names[b], value) for a, b, value in [*triples, (4, 1, 2.5)])
    network, expected = read(reader, written(write, graph), weight=weight), from_graph(graph, weight)
    assert (network.labels, network.fingerprint, network.notes) == (names, expected.fingerprint, expected.notes)
    assert network.positions is None


@pytest.mark.parametrize("layout", [np.array, sparse.coo_array])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("weight", [None, "weight"])
def test_matrix_market_gives_the_matrix_that_was_saved(layout, symmetry, weight):
    matrix = np.random.default_rng(0).choice([0, 0, 0.5, 3], (7, 7))
    matrix = matrix + matrix.T if symmetry == "symmetric" else matrix
    data = written(lambda saved, file: mmwrite(file, saved, symmetry=symmetry), layout(matrix))
    expected = from_adjacency(sparse.coo_array(matrix), weight is not None)
    assert read(matrix_market, data, weight=weight).fingerprint == expected.fingerprint


WEIGHTED = {
    "exponent without a point": (
        gml,
        f"graph [ {GML_NODES} edge [ source 0 target 1 weight 5e-05 ] edge [ source 1 target 2 weight 2E+1 ] ]",
        {"0 1": 5e-05, "1 2": 20},
    ),
    "repeated link, comments, odd attributes": (
        gml,
        f'multigraph 1 graph # ]\n[ edge [ source 1 target 0 weight 2 a.b NaN _c "x\n]" ] {GML_NODES}'
        "edge [ source 0 target 1 weight 1] directed 0 ]",
        {"0 1": 3},
    ),
    "ids without quotes": (
        gml,
        'graph [ directed 1 node [ id A label "&#228;" ] node [ id B label "b" ] edge [ source B target A weight 2 ] ]',
        {"b ä": 2},
    ),
    "default for all": (
        graphml,
        in_graphml(
            f'{ABC}<edge source="a" target="b"><data key="w">2</data></edge><edge source="b" target="c"/>',
            '<key id="w" attr.name="weight"><default>5</default></key>',
        ),
        {"a b": 2, "b c": 5},
    ),
    "default of the nodes": (
        graphml,
        in_graphml(
            f'{ABC}<edge source="a" target="b"><data key="w">2</data></edge><edge source="b" target="c"/>',
            WEIGHT_KEY + '<key id="n" for="node" attr.name="weight"><default>5</default></key>',
        ),
        {"a b": 2, "b c": 1},
    ),
    "one id for two edges, hexadecimal": (
        graphml,
        in_graphml(ABC + '<edge id="0" source="b" target="a"><data key="w">0x1.8p+1</data></edge>' * 2, WEIGHT_KEY),
        {"a b": 6},
    ),
    "attribute with a default": (
        gexf,
        in_gexf(
            '<edge source="a" target="b"><attvalues><attvalue for="0" value="2"/><attvalue for="9" value="[x]"/>'
            '</attvalues></edge><edge source="b" target="c"/><edge source="c" target="a" type="mutual" weight="3"/>',
            attributes='<attributes class="edge"><attribute id="0" title="weight"><default>5</default></attribute>'
            "</attributes>",
        ),
        {"a b": 2, "b c": 5, "a c": 3},
    ),
    "symmetric *Matrix": (pajek, "*Vertices 3\n*Matrix\n0 2 0\n2 0\n3\n0 3 0\n", {"1 2": 2, "2 3": 3}),
    "asymmetric *Matrix": (pajek, "*Vertices 3\n*Matrix\n0 2 0\n1 0 0\n0 3 0\n", {"1 2": 3, "3 2": 3}),
    "two-mode *Matrix": (pajek, "*Vertices 4 2\n*Matrix\n1 2\n2 0\n", {"1 3": 1, "1 4": 2, "2 3": 2}),
    "colors and times": (
        pajek,
        "*Vertices 3\n*Arcs\n2 1 c Blue\n2 3 [1-4]\n1 3 2.5 [2] w 3\n",
        {"2 1": 1, "2 3": 1, "1 3": 2.5},
    ),
    "fractions as integers": (
        matrix_market,
        MTX + "coordinate integer symmetric\n3 3 2\n2 1 0.5\n3 2 2.5D+01\n",
        {"1 2": 0.5, "2 3": 25},
    ),
    "both triangles": (
        matrix_market,
        MTX + "coordinate real symmetric\r\n% c\r\n\r\n3 3 3\r\n2 1 4\r\n1 2 4\r\n2 3 1\r\n",
        {"1 2": 4, "2 3": 1},
    ),
    "pattern with values": (matrix_market, MTX + "coordinate pattern general\n2 2 1\n2 1 4\n", {"2 1": 4}),
    "not square": (
        matrix_market,
        MTX + "array real general\n1 2\n3\n4\n",
        {"left 1 right 1": 3, "left 1 right 2": 4},
    ),
    "Cytoscape": (
        node_link,
        '{"elements": {"nodes": [{"data": {"id": "a"}}, {"data": {"id": "b"}}],'
        '"edges": [{"data": {"source": "b", "target": "a", "weight": 2}}]}}',
        {"a b": 2},
    ),
    "graphology": (
        node_link,
        '{"options": {"type": "mixed"}, "nodes": [{"key": "a"}, {"key": "b"}],'
        '"edges": [{"source": "b", "target": "a", "attributes": {"weight": 2}}]}',
        {"b a": 2},
    ),
}


@pytest.mark.parametrize(("reader", "content", "expected"), WEIGHTED.values(), ids=WEIGHTED)
def test_weights_are_kept(reader, content, expected):
    assert links(read(reader, content, weight="weight")) == expected
    assert links(read(reader, content)) == dict.fromkeys(expected, 1)


PLAIN = {
    "nested and mixed GraphML": (
        graphml,
        in_graphml(
            '<node id="g"><graph edgedefault="directed"><node id="a"/><node id="b"/><edge source="b" target="a"/>'
            '</graph></node><node id="c"/><edge source="c" target="a"/><edge source="c" target="b" directed="true"/>'
        ),
        ["g", "a", "b", "c"],
        ["b a", "a c", "c b"],
    ),
    "unused attributes of any type": (
        graphml,
        in_graphml(
            '<node id="a"><data key="p">1, x</data></node><edge source="a" target="b"><data key="w">x</data></edge>',
            WEIGHT_KEY + '<key id="p" attr.name="pos" attr.type="vector_float"/>',
        ),
        ["a", "b"],
        ["a b"],
    ),
    "nested and mixed GEXF": (
        gexf,
        in_gexf(
            '<edge source="c" target="a" type="undirected"/>',
            '<node id="g"><nodes><node id="a"/><node id="b"/></nodes><edges><edge source="b" target="a"/></edges>'
            '</node><node id="c"><viz:color r="x"/></node>',
            'defaultedgetype="directed"',
        ),
        ["a", "b", "g", "c"],
        ["b a", "a c"],
    ),
    "labels that repeat": (
        gml,
        'graph [ node [ id 5 label "x" ] node [ id 3 label "x" ] edge [ source 3 target 5 ] ]',
        [5, 3],
        ["5 3"],
    ),
    "lists": (
        pajek,
        '% c\n*Vertices 4\n1 "a b"\n2 c\n*Arcs\n2 1 ?\n*Edgeslist\n4 2 3\n',
        ["a b", "c", 3, 4],
        ["c a b", "c 4", "3 4"],
    ),
    "project": (
        pajek,
        "*Partition p\n*Vertices 2\n1\n1\n*Network n\n*Vertices 2\n*Arcs\n*Edges\n1 2\n*Vector v\n*Vertices 2\n.5\n1\n",
        [1, 2],
        ["1 2"],
    ),
    "no count": (pajek, "*Vertices\n# id name\n1 a\n2 b\n*Edges\n1 2\n", ["a", "b"], ["a b"]),
    "numbers in front of links": (pajek, "*Vertices 3\n*Arcs\n1: 1 2\n2: 3 2\n", [1, 2, 3], ["1 2", "3 2"]),
    "one percent sign": (matrix_market, MTX[1:] + "coordinate pattern symmetric\n3 3 1\n2 1\n", [1, 2, 3], ["1 2"]),
    "complex": (matrix_market, MTX + "coordinate complex hermitian\n3 3 2\n2 1 0 1\n3 1 0 0\n", [1, 2, 3], ["1 2"]),
    "skew": (matrix_market, MTX + "array real skew-symmetric\n3 3\n0\n-1\n0\n", [1, 2, 3], ["1 3"]),
    "places": (node_link, in_json([{"name": "a"}, {"name": "b"}, {"name": "c"}], [(2, 0)]), list("abc"), ["a c"]),
    "places, no names": (node_link, in_json([{"name": "a"}, {"name": "a"}], [(1, 0)]), [0, 1], ["0 1"]),
    "names": (node_link, in_json([{"name": "a"}, {"name": "b"}], [("b", "a")], directed=True), ["a", "b"], ["b a"]),
    "shuffled ids": (node_link, in_json([{"id": 2}, {"id": 0}, {"id": 1}], [(2, 0)]), [2, 0, 1], ["2 0"]),
    "tuples": (
        node_link,
        in_json([{"id": [0, 0]}, {"id": [0, 1]}], [([0, 0], [0, 1])]),
        [(0, 0), (0, 1)],
        ["(0, 0) (0, 1)"],
    ),
    "nodes in links": (
        node_link,
        in_json([{"id": "a"}, {"id": "b"}], [({"id": "a"}, {"id": "b"})]),
        ["a", "b"],
        ["a b"],
    ),
}


@pytest.mark.parametrize(("reader", "content", "nodes", "expected"), PLAIN.values(), ids=PLAIN)
def test_nodes_and_directions_are_kept(reader, content, nodes, expected):
    network = read(reader, content)
    assert (list(network.labels), list(links(network))) == (nodes, expected)


def test_it_says_what_it_filled_in():
    edges = '<edge source="a" target="z"/><edge source="a" target="b" weight="2"/>'
    assert read(gexf, in_gexf(edges, ABC + '<node id="a"/>', 'mode="dynamic"'), weight="weight").notes == [
        "1 links without a weight given weight 1",
        "1 nodes added that only links name",
        "1 nodes merged with another of the same id",
        "nodes and links of all times taken together",
    ]


GRAPHS = {
    "GML": (
        gml,
        'graph [ name "likes" node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 ] ]'
        'graph [ name "owes" node [ id 2 ] node [ id 3 ] edge [ source 2 target 3 ] ]',
    ),
    "GraphML": (
        graphml,
        '<graphml><graph id="likes"><edge source="1" target="2"/></graph>'
        '<graph id="owes"><edge source="2" target="3"/></graph></graphml>',
    ),
    "project": (pajek, "*Network likes\n*Vertices 2\n*Edges\n1 2\n*Network owes\n*Vertices 3\n*Edges\n2 3\n"),
    "JSON": (node_link, f'{{"likes": {in_json([1, 2], [(1, 2)])}, "owes": {in_json([2, 3], [(2, 3)])}}}'),
}
RELATIONS = {
    "matrices": (pajek, '*Vertices 3\n*Matrix :1 "likes"\n0 1 0 1 0 0 0 0 0\n*Matrix :2 "owes"\n0 0 0 0 0 1 0 1 0\n'),
    "prefixes": (pajek, '*Vertices 3\n*Arcs :1 "likes"\n*Arcs :2 "owes"\n*Arcs\n2: 2 3\n1: 1 2\n'),
    "kinds": (gexf, in_gexf('<edge source="1" target="2" kind="likes"/><edge source="2" target="3" kind="owes"/>', "")),
    "lists": (node_link, '{"nodes": [1, 2, 3], "likes": [{"from": 1, "to": 2}], "owes": [{"from": 2, "to": 3}]}'),
}


@pytest.mark.parametrize(("reader", "content"), (GRAPHS | RELATIONS).values(), ids=GRAPHS | RELATIONS)
def test_one_of_several_graphs_or_relations_must_be_chosen(reader, content):
    for sheet in (None, 0, 3, "hates"):
        with pytest.raises(OptionNeeded, match=r"1 \('likes'\), 2 \('owes'\).*sheet=1"):
            read(reader, content, sheet=sheet)
    for sheet, expected in {1: "1 2", "likes": "1 2", 2: "2 3", "owes": "2 3"}.items():
        assert links(read(reader, content, sheet=sheet)) == {expected: 1}
    assert "2 ('owes') of 2" in str(read(reader, content, sheet=2))


@pytest.mark.parametrize(("reader", "content"), RELATIONS.values(), ids=RELATIONS)
def test_relations_are_merged_when_asked(reader, content):
    assert links(read(reader, content, sheet="all")) == {"1 2": 1, "2 3": 1}


@pytest.mark.parametrize(("reader", "content"), GRAPHS.values(), ids=GRAPHS)
def test_graphs_are_never_merged(reader, content):
    with pytest.raises(OptionNeeded, match="the sheet 'all' is not"):
        read(reader, content, sheet="all")


@pytest.mark.parametrize("body", ["*Arcs\n1: 1 2\n2: 2 1\n", "*Matrix\n0 1\n1 0\n*Matrix\n0 1\n0 0\n"])
def test_unnamed_relations_are_not_added_up_unasked(body):
    with pytest.raises(OptionNeeded, match="2 relations"):
        read(pajek, "*Vertices 2\n" + body)


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (gml, f"graph [ {GML_NODES} edge [ source 0 target 1 ]", "ends before"),
        (gml, f"graph [ {GML_NODES}\nedge [ source 0 target 1 weight 1 200 ] ]", "line 2: .*'200'"),
        (gml, f"graph [ {GML_NODES} edge [ source 0 target 1 weight 1,5 ] ]", "one number, not '1,5'"),
        (gml, f"graph [ {GML_NODES} edge [ source 0 target 1 weight 1 weight 2 ] ]", "one number"),
        (gml, f"graph [ {GML_NODES} edge [ source 0 target 1 weigth 1 ] ]", "Did you mean 'weigth'"),
        (gml, f"graph [ {GML_NODES} edge [ source 0 target 7 ] ]", "ends at 7"),
        (gml, f"graph [ {GML_NODES} edge [ source 0 ] ]", "link 1 lacks"),
        (gml, f"graph [ {GML_NODES} node [ id 0 ] ]", "two nodes have the id 0"),
        (graphml, "<graphml><graph>", "not valid GraphML.*line 1"),
        (graphml, "<html/>", "no <graph>"),
        (graphml, in_graphml(ABC + "<hyperedge/>"), "hyperedge"),
        (graphml, in_graphml('<node id="a"><locator/></node>'), "another file"),
        (graphml, in_graphml(ABC), "no links"),
        (gexf, in_gexf('<edge source="a" target="b"/>'), "weight=None"),
        (
            gexf,
            in_gexf(
                '<edge source="a" target="b"><attvalues><attvalue for="weight" value="1" start="1"/>'
                '<attvalue for="weight" value="2" start="2"/></attvalues></edge>'
            ),
            "must be one number",
        ),
        (pajek, "*Vertices 2\n*Edges\n1 3\n", "line 3: '3' is not a vertex"),
        (pajek, "*Vertices 2\n*Edges\n1 2 NaN\n", "line 3: 'NaN' is not a number"),
        (pajek, "*Vertices 2\n*Matrix\n0 1\n", "line 2: the matrix must have 2 rows"),
        (pajek, "*Vertices 2\n*Events\n", r"line 2: a \*events section"),
        (pajek, "*Vertices 99999999999\n", "past the limit"),
        (matrix_market, MTX + "coordinate pattern general\n3 3 2\n1 2\n", "promises 2 entries"),
        (matrix_market, MTX + "coordinate real general\n3 3 1\n1 2 1,5\n", "'1,5'"),
        (matrix_market, MTX + "coordinate real general\n3 3 1\n0 2 1\n", "counts from 1"),
        (matrix_market, MTX + "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 3\n", "triangles differ"),
        (matrix_market, MTX + "coordinate complex general\n2 2 1\n1 2 1 1\n", "weight=None"),
        (node_link, '{"nodes": [', "not valid JSON"),
        (node_link, '{"name": "a", "children": []}', 'no "nodes"'),
        (node_link, in_json([{"id": "a"}], [("a", "z")]), "ends at 'z'"),
        (node_link, in_json([{"id": "1"}, {"id": "0"}, {"id": "2"}], [(0, 2)]), "or their places"),
        (node_link, in_json([{"id": 2}, {"id": 1}, {"id": 0}], [(0, 1), (1, 2)], multigraph=False), "or their places"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_what_is_broken_or_ambiguous_is_refused(reader, content, message):
    with pytest.raises(ValueError, match=message):
        read(reader, content, weight="weight")


def test_text_in_another_encoding():
    content = '*Vertices 2\n1 "Žaba"\n2 "Čuk"\n*Edges\n1 2\n'.encode("cp1250")
    assert read(pajek, content, encoding="cp1250").labels == ["Žaba", "Čuk"]
    declared = '<?xml version="1.0" encoding="cp1250"?>' + in_graphml('<edge source="Žaba" target="Čuk"/>')
    assert read(graphml, declared.encode("cp1250")).labels == ["Žaba", "Čuk"]


# Each file draws its second node 4 to the right of its first, and 2 above it.
GML_LINK = "edge [ source 0 target 1 ]"
AB_LINK = '<edge source="a" target="b"/>'
DRAWN = {
    "yEd's GML": (gml, f"graph [ node [ id 0 graphics [ x 0 y 2 ] ] node [ id 1 graphics [ x 4 y 0 ] ] {GML_LINK} ]"),
    "Gephi's GML": (
        gml,
        f'graph [ Creator "Gephi" node [ id 0 graphics [ x 0 y 0 ] ] node [ id 1 graphics [ x 4 y 2 ] ] {GML_LINK} ]',
    ),
    "networkx's GML": (gml, f"graph [ node [ id 0 pos 0 pos 0 ] node [ id 1 pos 4.0 pos 2.0 ] {GML_LINK} ]"),
    "Gephi's GraphML": (
        graphml,
        in_graphml(
            f'<node id="a"/><node id="b"><data key="x">4</data><data key="y">2</data></node>{AB_LINK}',
            '<key id="x"><default>0</default></key><key id="y"><default>0</default></key>',
        ),
    ),
    "yEd's GraphML": (
        graphml,
        in_graphml(
            '<node id="a"><data key="d"><y:ShapeNode><y:Geometry x="-1" y="1" width="2" height="2"/></y:ShapeNode>'
            f'</data></node><node id="b"><data key="d"><y:Geometry x="4" y="0"/></data></node>{AB_LINK}'
        ),
    ),
    "graph-tool": (
        graphml,
        in_graphml(
            '<node id="a"><data key="pos">0x0p+0, 0x1p+1</data></node>'
            f'<node id="b"><data key="pos">0x1p+2, 0x0p+0</data></node>{AB_LINK}'
        ),
    ),
    "GEXF": (
        gexf,
        in_gexf(
            AB_LINK, '<node id="a"><viz:position x="0" y="0"/></node><node id="b"><v:position x="4" y="2"/></node>'
        ),
    ),
    "Pajek": (pajek, '*Vertices 2\n1 "a" 0 2 0.5\n2 "b" 4 0 box\n*Edges\n1 2\n'),
    "D3": (node_link, in_json([{"x": 0, "y": 2}, {"x": 4, "y": 0}], [(0, 1)])),
    "networkx's JSON": (node_link, in_json([{"id": 0, "pos": [0, 0]}, {"id": 1, "pos": [4, 2]}], [(0, 1)])),
}


@pytest.mark.parametrize(("reader", "content"), DRAWN.values(), ids=DRAWN)
def test_positions_have_y_up(reader, content):
    first, second = read(reader, content).positions
    assert (second - first).tolist() == [4, 2]


def test_a_picture_follows_the_positions(tmp_path):
    (tmp_path / "drawn.net").write_text(DRAWN["Pajek"][1])
    network = netgames_v0.parallel_env(network=tmp_path / "drawn.net").description.network
    frame = Picture(pickle.loads(pickle.dumps(network)), ["C", "D"]).draw(np.array([0, 1]), "")[:540]
    first, second = (np.argwhere((frame == color).all(axis=2)).mean(axis=0) for color in palette(2)[:2])
    down, right = second - first
    assert right > 400
    assert down == pytest.approx(-right / 2, abs=1)


@pytest.mark.parametrize(
    "vertices", ["1 a 0 0\n2 b 0 0\n3 c 0 0", "1 a 0 1\n2 b 1 0\n3 c", "1 a 0 1\n2 b 1 0\n3 c inf 0"]
)
def test_incomplete_positions_leave_the_layout_to_us(vertices):
    plain = read(pajek, "*Vertices 3\n*Edges\n1 2\n2 3\n")
    network = read(pajek, f"*Vertices 3\n{vertices}\n*Edges\n1 2\n2 3\n")
    assert np.array_equal(free_layout(network), free_layout(plain))


def test_positions_are_no_part_of_the_fingerprint():
    assert read(*DRAWN["Pajek"]).fingerprint == read(pajek, "*Vertices 2\n*Edges\n1 2\n").fingerprint
