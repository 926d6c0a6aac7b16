"""`read_network`: its options, matrices, workbooks, arrays, and the formats that list neighbors."""

import io
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from netgames_env import netgames_v0, read_network
from netgames_env.networks.files.options import OptionNeeded


@pytest.fixture
def read(tmp_path):
    def read(content, name="network.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network(tmp_path / name, **options)

    return read


def links(network):
    """Return the links as text, such as 'a-b b-c:2', with any weight that is not 1."""
    ends = [[network.labels[agent] for agent in link] for link in network.links.T]
    weights = ["" if weight == 1 else f":{weight:g}" for weight in network.link_weights]
    return " ".join(f"{a}-{b}{weight}" for (a, b), weight in zip(ends, weights, strict=True))


def saved(save, *arguments, **named):
    buffer = io.BytesIO()
    save(buffer, *arguments, **named)
    return buffer.getvalue()


def workbook(**sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return buffer.getvalue()


PATH = np.array([[0, 2, 0], [2, 0, 1], [0, 1, 0]])
PLAIN = [
    ("a.csv", ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "a-b b-c"),
    ("a.csv", ",c,a,b\na,,,x\nb,x,x,\nc,,,x\n", "a-b b-c"),
    ("a.csv", "Who likes whom,,\n,a,b\na,0,1\nb,0,0\n", "a-b"),
    ("a.csv", '"","X7","X8","X9"\n"7",0,1,0\n"8",1,0,1\n"9",0,1,0\n', "7-8 8-9"),
    ("a.csv", '"","V1","V2","V3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n', "1-2 2-3"),
    ("a.csv", "id1,id2,id3,id4\n0,1,0,0\n1,0,1,0\n0,1,0,0\n0,0,0,0\n", "id1-id2 id2-id3"),
    ("a.txt", '"a" "b" "c"\n"a" 0 1 0\n"b" 1 0 1\n"c" 0 1 0\n', "a-b b-c"),
    ("a.txt", "0 1 1\n1 0 1\n1 1 0\n", "0-1 0-2 1-2"),
    ("a.txt", "NA,1,0,1\n1,NA,1,0\n0,1,NA,1\n1,0,1,NA\n", "0-1 0-3 1-2 2-3"),
    ("a.csv", ",E1,E2,E3\nann,1,0,1\nbo,0,1,1\n", "ann-E1 ann-E3 bo-E2 bo-E3"),
    ("a.txt", "(0, 0) (1, 0) {}\n(0, 0) (0, 1) {}\n", "(0, 0)-(1, 0) (0, 0)-(0, 1)"),
    ("out.a", "% asym dynamic\n1 2 -1 130\n1 2 +1 100\n1 3 +1 110\n2 3 +1 120\n", "1-3 2-3"),
    ("a.csv", "calls,to,from\n1,2,1\n2,3,2\n3,1,3\n", "1-2 1-3 2-3"),
    ("a.txt", "1 501 1\n2 501 1\n2 502 1\n", "1-501 2-501 2-502"),
    ("a.tsv", "a\tb\tgap\tJSH\t2\nb\tc\tgap\t\t1\nc\ta\tsend\tN2U\t1\n", "a-b a-c b-c"),
    ("a.txt", '"Red Fox" E1 {}\n"Grey Owl" E1 {}\n', "Red Fox-E1 E1-Grey Owl"),
    ("a.adjlist", "a b c\nb c\nd\n", "a-b a-c b-c"),
    ("a.sif", "a likes b c\nb fears c\nd\n", "a-b a-c b-c"),
    ("a.sif", "a\tlikes\tb\nb likes c\n", "a-b b-c"),
    ("a.sif", "red fox\tlikes\tgrey owl\n", "red fox-grey owl"),
    ("a.txt", "c a path\np edge 4 2\ne 1 2\ne 3 2\n", "1-2 2-3"),
    ("a.gr", "p sp 3 1\na 3 1 5\n", "3-1"),
    ("a.npz", saved(sparse.save_npz, sparse.csr_array(PATH)), "0-1 1-2"),
    ("a", saved(np.save, PATH), "0-1 1-2"),
    ("a", workbook(Nodes=[["id"], ["a"]], Links=[["from", "to"], ["a", "NA"]], Empty=[]), "a-NA"),
]
ASKED = [  # the file, the option that the refusal offers, and the links that this gives
    ("40 11 12\n40 13 14\n60 11 12\n80 12 13\n", {"columns": (2, 3)}, "11-12 12-13 13-14"),
    ("40 11 12 red blue\n40 13 14 blue red\n80 12 13 blue blue\n", {"columns": (2, 3)}, "11-12 12-13 13-14"),
    ("t0,t1,caller,callee\n0.5,1.5,1,2\n1.5,2.5,2,3\n", {"columns": (3, 4)}, "1-2 2-3"),
    ("caller,callee,from,to\n1,2,5,7\n2,3,7,9\n3,1,5,9\n", {"columns": (1, 2)}, "1-2 1-3 2-3"),
    ("firm,owner,from,to\na,x,1999,2003\nb,x,2003,\nb,y,2001,2004\n", {"columns": (1, 2)}, "a-x x-b b-y"),
    ("firm,owner,from,to\na,x,2001-01-02,2003-01-01\nb,x,2002-01-02,2004-01-01\n", {"columns": (1, 2)}, "a-x x-b"),
    ("ann,knows,x\nann,likes,y\nbo,likes,y\n", {"columns": (1, 3)}, "ann-x ann-y y-bo"),
    ("factor,target,source\na,b,book\nb,c,paper\n", {"columns": (1, 2)}, "a-b b-c"),
    ("source target\n1 5 6\n2 6 7\n3 5 7\n", {"columns": (2, 3)}, "5-6 5-7 6-7"),
    ("ego,alter,knows\n1,2,1\n1,3,0\n2,3,1\n3,1,0\n", {"weight": "knows"}, "1-2 2-3"),
    ("ego,alter,knows\n1,2,1\n1,3,0\n2,3,1\n3,1,0\n", {"columns": (1, 2)}, "1-2 1-3 2-3"),
    ("0,1\n1,5\n5,2\n", {"header": True}, "1-5 2-5"),
    ("0,1\n1,5\n5,2\n", {"header": False}, "0-1 1-5 2-5"),
    ("7\n1,2\n2,4\n", {"header": True}, "1-2 2-4"),
    ("0,4,5,6\n4,0,1,0\n5,1,0,1\n6,0,1,0\n", {"header": True}, "4-5 5-6"),
    ("1 2 3\n2 3\n3 4\n4 1\n", {"format": "adjlist"}, "1-2 1-3 1-4 2-3 3-4"),
    ("id,first,second\n1,2,3\n2,3,\n3,4,2\n4,,\n", {"format": "adjlist"}, "1-2 1-3 2-3 3-4"),
    (",b,c,d\na,1,0,0\nb,0,1,0\nc,0,0,1\n", {"format": "matrix"}, "a-b b-c c-d"),
    ("1 0 0 1\n0 1 0 0\n0 0 0 0\n", {"format": "two-mode"}, "left 1-right 1 left 1-right 4 left 2-right 2"),
    ("Zoë,bo\nbo,cy\n".encode("cp1252"), {"encoding": "cp1252"}, "Zoë-bo bo-cy"),
    ("from\tto\nZoë\tbo\n".encode("utf-16"), {"encoding": "utf-16"}, "Zoë-bo"),
    (saved(np.save, [[0, 1, 2, 3], [1, 2, 3, 0]]), {"format": "edgelist"}, "0-1 0-3 1-2 2-3"),
    (saved(np.savez, first=np.ones((4, 4)), second=PATH), {"sheet": 2}, "0-1 1-2"),
    (workbook(work=[[1, 2]], play=[[3, 4]]), {"sheet": 2}, "3-4"),
]


@pytest.mark.parametrize(("name", "content", "expected"), PLAIN, ids=range(len(PLAIN)))
def test_what_is_plain_needs_no_option(read, name, content, expected):
    assert links(read(content, name)) == expected


@pytest.mark.parametrize(("content", "option", "expected"), ASKED, ids=range(len(ASKED)))
def test_a_refusal_offers_an_option_that_works(read, content, option, expected):
    with pytest.raises(OptionNeeded) as refusal:
        read(content)
    assert option in refusal.value.choices
    assert links(read(content, **option)) == expected


@pytest.mark.parametrize("separator", ", \t")
def test_it_says_that_a_first_link_may_be_pandas_header(read, separator):
    content = pd.DataFrame([[0, 5], [5, 2], [2, 1]]).to_csv(sep=separator, index=False)
    assert "line 1 taken for a link, not for pandas's column names" in str(read(content))
    assert links(read(content, header=True)) == "0-5 1-2 2-5"
    assert "pandas" not in str(read(content, header=False))


def test_matrix_market_without_its_first_line_is_not_taken_for_an_edge_list(read):
    with pytest.raises(OptionNeeded, match=r"%%MatrixMarket.*format='edgelist'"):
        read("2 3 3\n1 1 0.5\n1 2 2\n2 3 1\n", "a.mtx")
    assert links(read("1 2\n2 3\n", "a.mtx", format="edgelist")) == "1-2 2-3"


def test_a_tall_two_mode_matrix(read):
    network = read("who,E1,E2\n" + "".join(f"p{row},{row % 2},1\n" for row in range(1_000)))
    assert (network.n_agents, network.n_links) == (1_002, 1_500)


def test_the_pair_that_shares_most_nodes_is_offered_first(read):
    rows = [f"{900 + node} {node} {node + 1} {'abc'[node % 3]} {'bca'[node % 3]}" for node in range(9)]
    with pytest.raises(OptionNeeded) as refusal:
        read("\n".join(rows))
    assert refusal.value.choices[0] == {"columns": (2, 3)}


def test_dates_are_not_offered_first(read):
    with pytest.raises(OptionNeeded) as refusal:
        read("firm,owner,from,to\na,x,2001-01-02,2003-01-01\nb,x,2002-01-02,2004-01-01\n")
    assert refusal.value.choices[0] == {"columns": (1, 2)}


def test_a_refusal_shows_the_rows_and_keeps_the_options_given(read):
    with pytest.raises(ValueError, match=r"40 \| 11 \| 12(?s:.*)read_network\(path, header=False, columns=\(2, 3\)\)"):
        read("40 11 12\n60 12 13\n", header=False)


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.csv", "My class\nn,Who,Whom\n3,a,b\n", {"columns": ("who", "Whom"), "weight": "n"}, "a-b:3"),
        ("a.csv", "who,whom,calls\n1,2,3\n2,3,1\n1,3,2\n", {"weight": "calls"}, "1-2:3 1-3:2 2-3"),
        ("a.txt", "3 a b\n4 b c\n", {"columns": (2, 3), "weight": 1}, "a-b:3 b-c:4"),
        ("a.csv", ";a;b\na;0;2,5\nb;2,5;0\n", {"weight": "w"}, "a-b:2.5"),
        ("a.csv", ",a,b\na,0,2\nb,3,0\n", {"weight": "w"}, "a-b:5"),
        ("a.npy", saved(np.save, PATH), {"weight": "w"}, "0-1:2 1-2"),
        ("a.col", "p edge 3 2\ne 1 2 4\ne 2 3\n", {"weight": "w"}, "1-2:4 2-3"),
        ("a.sif", "a likes b\nb fears c\n", {"sheet": "fears"}, "b-c"),
        ("a.lgl", "1 2\n", {"format": "edgelist"}, "1-2"),
        ("a.xlsx", workbook(a=[[1, 2]], b=[[0, 1], [1, 0]]), {"sheet": "b", "format": "matrix"}, "0-1"),
    ],
    ids=range(10),
)
def test_options(read, name, content, options, expected):
    assert links(read(content, name, **options)) == expected


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "graph pets {\n graph [size=2];\n 1 -- 2;\n}\n", {}, "Graphviz DOT"),
        ("a.txt", "DL\nN=2\nDATA:\n0 1\n1 0\n", {}, "UCINET DL"),
        ("a.txt", "# 1\n2 5\n3 7\n# 2\n3 5\n", {}, "LGL"),
        ("a.txt", "Red Fox E1 {}\nGrey Owl E1 {}\n", {}, "names hold the separator.*double quotes"),
        ("a.npy", saved(np.save, np.array([[{}]])), {}, "Python objects"),
        ("a.npy", saved(np.save, PATH * np.nan), {}, "NaN"),
        ("a.npz", saved(np.savez, PATH)[:-30], {}, "not a whole NumPy file"),
        ("a.csv", ",a,b,c\na,0,1,0\nb,1,0,?\nc,0,1,0\n", {}, "line 3: '.' is not a number"),
        ("a.csv", ",a,b,c\na,n/a,1,0\nb,1,0,1\nc,0,1,0\n", {}, "line 2: 'n/a' is not a number"),
        ("a.csv", ",a,b,c\na,?,1,0\nb,1,0,1\nc,0,1,0\n", {"format": "matrix"}, "line 2: '.' is not a number"),
        ("a.xlsx", "1,2\n", {}, "not a whole .xlsx"),
        ("a.col", "p edge 3 3\ne 1 2\n", {}, "1 of the 3 links"),
        ("a.col", "p edge 3 1\ne 0 2\n", {}, "line 2: the nodes must be from 1 to 3"),
        ("a.sif", "a likes b\n", {"weight": "w"}, "no weights"),
        ("a.sif", "a likes b\n", {"columns": (1, 3)}, "columns has no use"),
        ("a.txt", "1 2\n", {"sheet": 1}, "sheet has no use"),
        ("a.npy", saved(np.save, PATH), {"encoding": "cp1252"}, "encoding has no use"),
        ("a.txt", "0 1\n1 0\n", {"format": "matrix", "columns": (1, 2)}, "columns has no use"),
        ("a.txt", "1 2\n", {"columns": (0, 1)}, "counts from 1"),
        ("a.txt", "1 2\n", {"columns": (1, 3)}, "no column 3"),
        ("a.txt", "1 2\n", {"columns": (1, 1)}, "two different columns"),
        ("a.txt", "1 2 3\n", {"columns": (1, 2), "weight": 2}, "both nodes and weights"),
        ("a.txt", "1 2 7\n2 3 8\n", {"weight": 2}, "both nodes and weights"),
        ("a.txt", "1 2\n", {"format": "edge list"}, "Did you mean 'edgelist'"),
        ("a.txt", "1 2\n", {"encoding": "utf-9"}, "Unknown encoding"),
    ],
    ids=range(25),
)
def test_refusals(read, name, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, name, **options)


def test_the_weight_is_given_to_read_network(read):
    content = "source,target,hours,days\nann,bo,2,5\n"
    network = pickle.loads(pickle.dumps(read(content, weight="hours")))
    for weight in (None, "hours"):
        graph = netgames_v0.parallel_env(network=network, weight=weight).graph
        assert nx.get_edge_attributes(graph, "hours") == {("ann", "bo"): 2}
    with pytest.raises(ValueError, match="read with weight='hours', not 'days'"):
        netgames_v0.parallel_env(network=network, weight="days")
    with pytest.raises(ValueError, match="read without weights"):
        netgames_v0.parallel_env(network=read(content), weight="hours")


CONTACTS = "40 11 12\n40 13 14\n60 11 12\n60 12 11\n80 12 13\n80 14 13\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CONTACTS, {"columns": (2, 3)}),
        (CONTACTS.replace("\n", " NUR PAT\n"), {"columns": (2, 3)}),
        ("time source target\n" + CONTACTS, {}),
        ("".join(line[3:] for line in CONTACTS.splitlines(keepends=True)), {}),
    ],
)
def test_contacts_are_weighted_by_their_number_of_rows(read, content, options):
    network = read(content, weight="rows", **options)
    assert links(network) == "11-12:3 12-13 13-14:2"
    assert "weighted by its number of rows" in str(network)


def test_a_column_called_rows_is_not_counted(read):
    assert links(read("source,target,Rows\na,b,5\na,b,2\n", weight="rows")) == "a-b:7"


def test_counting_rows_settles_no_doubt_about_the_ends(read):
    with pytest.raises(OptionNeeded, match=r"weight='rows', columns=\(2, 3\)"):
        read(CONTACTS, weight="rows")


def test_a_contact_list_without_weights_suggests_counting_rows(read):
    with pytest.raises(OptionNeeded, match=r"Use read_network\(path, columns=\(2, 3\), weight='rows'\)"):
        read(CONTACTS, columns=(2, 3), weight="contacts")


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_a_row_that_starts_with_a_spreadsheets_error_is_not_dropped_as_a_comment(error, tmp_path):
    file = tmp_path / "contacts.csv"
    file.write_text(f"time,a,b\n20,ann,bo\n{error},bo,cy\n60,cy,di\n", encoding="utf-8")
    with pytest.raises(ValueError, match="line 3: its first cell is the spreadsheet error"):
        read_network(file, columns=("a", "b"))
