"""DIMACS files, for coloring, cliques, shortest paths and flows. Nodes count from 1."""

import numpy as np

from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import problem
from netgames_env.networks.network import Network, check_size

_NO_GRAPH = ("cnf", "wcnf", "sat")
_SKIPPED = ("n", "d", "v", "x")  # lines about nodes, or about how the graph was made


def read(data: bytes, options: Options) -> Network:
    n_nodes = 0
    n_links = 0
    links: list[tuple[int, int, bool]] = []  # tail, head, and whether it is an arc
    weights: list[float | None] = []
    for number, line in enumerate(options.text(data).split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith("c") or fields[0] in _SKIPPED:
            continue
        try:
            if fields[0] == "p" and not n_nodes:
                if fields[1] in _NO_GRAPH:
                    raise ValueError("this is a formula, not a graph")
                n_nodes = int(fields[2])
                n_links = int(fields[3])
                check_size(n_nodes, n_links // 2)
                continue
            tail, head, *values = fields[1:] if fields[0] in ("e", "a") else fields  # PACE leaves out the letter
            if not (1 <= int(tail) <= n_nodes and 1 <= int(head) <= n_nodes):
                raise ValueError(f"the nodes must be from 1 to {n_nodes}, as a line 'p edge NODES LINKS' above says")
            links.append((int(tail) - 1, int(head) - 1, fields[0] == "a"))
            if options.weight is not None:
                if len(values) > 1:
                    raise ValueError("the link has several values, so none is its weight")
                weights.append(float(values[0]) if values else None)
        except (ValueError, IndexError) as error:
            cause = "a field is missing" if len(fields) < 3 or isinstance(error, IndexError) else error
            raise problem(number, f"{cause}. Correct {line.strip()!r:.60}, or state another format.") from None
    if len(links) < n_links and 2 * len(links) != n_links:  # some files count each link from both ends
        raise ValueError(f"it has {len(links):,} of the {n_links:,} links that it announces. Get a whole copy.")
    tails, heads, is_arc = np.array(links, int).reshape(-1, 3).T
    given = None if options.weight is None else np.array([1.0 if value is None else value for value in weights])
    labels = range(1, n_nodes + 1)
    network = Network.from_pairs(n_nodes, tails, heads, weights=given, directed=bool(is_arc.any()), labels=labels)
    network.note_missing_weights(weights.count(None))
    return network
