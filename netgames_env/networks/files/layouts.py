"""Whether a table is a list of links or an adjacency matrix."""

from netgames_env.networks.files import adjacency, edge_list
from netgames_env.networks.files.columns import named_header
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import Table, simple
from netgames_env.networks.network import Network


def network_in(table: Table, options: Options) -> Network:
    if options.columns is not None and options.layout not in (None, "edgelist"):
        raise ValueError("the option columns has no use in a matrix. Leave it out.")
    if _may_be_matrix(table, options):
        network = adjacency.from_table(table, options)
        if network is not None:
            return network
    return edge_list.from_table(table, options)


def _may_be_matrix(table: Table, options: Options) -> bool:
    if options.layout is not None or options.columns is not None:
        return options.layout in ("matrix", "two-mode")
    height, width = table.cells.shape
    if width < 3 or table.ends_first:
        return False
    header = named_header(table, options)
    if header is None:
        return True
    # Nodes such as `u` and `v` may head a square matrix.
    return height - header.first_row == width and not {"source", "from"} & set(map(simple, header.names or ()))
