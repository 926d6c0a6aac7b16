"""Whatever networkx, pandas, NumPy or SciPy writes is read as the same graph, or refused."""

import json
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from netgames_env import netgames_v0, read_network

NAMES = {
    "from 0": lambda node: node,
    "from 1": lambda node: node + 1,
    "with gaps": lambda node: 7 * node**2 + 30,
    "letters": lambda node: "uvijabcdefghklmnopqrst"[node],
    "digits": lambda node: f"id{node + 1}",
    "spaces": lambda node: f"{['Red', 'Grey', 'Old Wild'][node % 3]} fox{node}",
    "spaced digits": lambda node: f"agent {node}",
    "commas": lambda node: f"Fox{node}, {'JKL'[node % 3]}.",
    "tuples": lambda node: divmod(node, 3),
}
GRAPHS = 4  # for each writer and kind of name


def links_of(graph):
    return nx.to_pandas_edgelist(graph)


def matrix_of(graph):
    nodes = list(map(str, graph))
    return pd.DataFrame(nx.to_numpy_array(graph), nodes, nodes)


def as_json(convert):
    return lambda graph, path: path.write_text(json.dumps(convert(graph)))


# Each writer's extension, and what it keeps: Labels, Isolated nodes and Weights.
WRITERS = {
    "edgelist": (".edgelist", "LW", nx.write_edgelist),
    "edgelist, bare": (".txt", "L", lambda g, path: nx.write_edgelist(g, path, data=False)),
    "edgelist, commas": (".csv", "LW", lambda g, path: nx.write_edgelist(g, path, delimiter=",")),
    "edgelist, tabs": (".tsv", "L", lambda g, path: nx.write_edgelist(g, path, delimiter="\t", data=False)),
    "weighted edgelist": (".txt.gz", "LW", nx.write_weighted_edgelist),
    "adjlist": (".txt", "LI", nx.write_adjlist),
    "adjlist, tabs": (".adjlist", "LI", lambda g, path: nx.write_adjlist(g, path, delimiter="\t")),
    "adjlist, commas": (".adjlist", "LI", lambda g, path: nx.write_adjlist(g, path, delimiter=",")),
    "gml": (".gml", "IW", lambda g, path: nx.write_gml(g, path, stringizer=str)),
    "graphml": (".graphml", "LIW", nx.write_graphml),
    "gexf": (".gexf", "LIW", nx.write_gexf),
    "pajek": (".net", "LIW", lambda g, path: nx.write_pajek(nx.relabel_nodes(g, str), path)),
    "node-link": (".json", "IW", as_json(nx.node_link_data)),
    "to_csv": (".csv", "LW", lambda g, path: links_of(g).to_csv(path)),
    "to_csv, no index": (".csv", "LW", lambda g, path: links_of(g).to_csv(path, index=False, sep=" ")),
    "to_csv, no header": (".csv", "LW", lambda g, path: links_of(g).to_csv(path, header=False)),
    "to_csv, neither": (".csv", "LW", lambda g, path: links_of(g).to_csv(path, header=False, index=False)),
    "to_csv, decimal comma": (".csv", "LW", lambda g, path: links_of(g).to_csv(path, sep=";", decimal=",")),
    "to_csv, numbered": (".csv", "L", lambda g, path: pd.DataFrame(list(g.edges)).to_csv(path)),
    "to_excel": (".xlsx", "LW", lambda g, path: links_of(g).to_excel(path)),
    "matrix": (".csv", "LIW", lambda g, path: matrix_of(g).to_csv(path)),
    "matrix, no index": (".csv", "LIW", lambda g, path: matrix_of(g).to_csv(path, index=False)),
    "matrix, no header": (".csv", "LIW", lambda g, path: matrix_of(g).to_csv(path, header=False)),
    "matrix, no corner": (".txt", "LIW", lambda g, path: matrix_of(g).to_csv(path, sep=" ", index_label=False)),
    "matrix, flags": (".csv", "LI", lambda g, path: (matrix_of(g) > 0).to_csv(path)),
    "matrix, to_excel": (".xlsx", "LIW", lambda g, path: matrix_of(g).to_excel(path)),
    "savetxt": (".txt", "IW", lambda g, path: np.savetxt(path, nx.to_numpy_array(g))),
    "save": (".npy", "IW", lambda g, path: np.save(path, nx.to_numpy_array(g))),
    "savez": (".npz", "IW", lambda g, path: np.savez_compressed(path, nx.to_numpy_array(g))),
    "save_npz": (".npz", "IW", lambda g, path: sparse.save_npz(path, nx.to_scipy_sparse_array(g))),
    "mmwrite": (".mtx", "IW", lambda g, path: io.mmwrite(path, nx.to_scipy_sparse_array(g))),
    "mmwrite, dense": (".mtx", "IW", lambda g, path: io.mmwrite(path, nx.to_numpy_array(g))),
}
NEVER_READ = {
    "multiline adjlist": (".adjlist", "LIW", nx.write_multiline_adjlist),
    "graph6": (".txt", "I", lambda g, path: nx.write_graph6(g, path)),
    "sparse6": (".s6", "I", lambda g, path: nx.write_sparse6(nx.convert_node_labels_to_integers(g), path)),
    "network text": (".txt", "LI", lambda g, path: nx.write_network_text(g, str(path))),
    "latex": (".tex", "LI", lambda g, path: nx.write_latex(g, path)),
    "to_json": (".json", "LW", lambda g, path: links_of(g).to_json(path)),
    "to_pickle": (".pkl", "LW", lambda g, path: links_of(g).to_pickle(path)),
    "to_html": (".html", "LW", lambda g, path: links_of(g).to_html(path)),
    "savemat": (".mat", "IW", lambda g, path: io.savemat(path, {"a": nx.to_numpy_array(g)})),
    "hb_write": (".rua", "IW", lambda g, path: io.hb_write(str(path), sparse.csc_matrix(nx.to_numpy_array(g)))),
}
MAY_BE_READ = {
    "adjacency JSON": (".json", "IW", as_json(nx.adjacency_data)),
    "Cytoscape JSON": (".json", "IW", as_json(nx.cytoscape_data)),
    "to_json, records": (".json", "W", lambda g, path: links_of(g).to_json(path, orient="records")),
    "to_string": (".txt", "LW", lambda g, path: links_of(g).to_string(path)),
}


def random_graph(seed, name):
    draw = random.Random(seed)
    n = draw.randint(3, 20)
    graph = nx.gnm_random_graph(n, draw.randint(2, 3 * n), seed=seed)
    weights = draw.choice([[1], [1, 2, 3], range(1, 20), [0.5, 2.25, 1e-5]])
    nx.set_edge_attributes(graph, {link: draw.choice(weights) for link in graph.edges}, "weight")
    return nx.relabel_nodes(graph, name)


def outcomes(folder, extension, keeps, write):
    """Yield each kind of name, and whether the file was read. What is read must be right."""
    for number, (kind, name) in enumerate(NAMES.items()):
        for seed in range(GRAPHS * number, GRAPHS * (number + 1)):
            graph = random_graph(seed, name)
            path = folder / f"{seed}{extension}"
            write(graph, path)
            weight = "weight" if "W" in keeps and seed % 2 else None
            try:
                network = read_network(path, weight=weight)
            except ValueError:
                yield kind, False
                continue
            read = netgames_v0.parallel_env(network=network).graph
            read = nx.relabel_nodes(read, str if "L" in keeps else dict(zip(read, map(str, graph), strict=False)))
            expected = nx.relabel_nodes(graph, str)
            expected.remove_nodes_from([] if "I" in keeps else list(nx.isolates(expected)))
            assert set(read) == set(expected), path
            assert weights_of(read, weight) == pytest.approx(weights_of(expected, weight)), path
            yield kind, True


def weights_of(graph, weight):
    return {frozenset((a, b)): data[weight] if weight else 1 for a, b, data in graph.edges(data=True)}


@pytest.mark.parametrize("writer", WRITERS)
def test_the_same_graph_comes_back_or_a_refusal(tmp_path, writer):
    plain = [read for kind, read in outcomes(tmp_path, *WRITERS[writer]) if kind in ("letters", "digits", "with gaps")]
    assert np.mean(plain) > 0.6


@pytest.mark.parametrize("writer", NEVER_READ | MAY_BE_READ)
def test_other_formats_are_not_taken_for_a_table(tmp_path, writer):
    read = [read for _, read in outcomes(tmp_path, *(NEVER_READ | MAY_BE_READ)[writer])]
    assert writer in MAY_BE_READ or not any(read)
