"""Whether a table is a list of links or an adjacency matrix."""

from netgames_env.networks.files import adjacency, edge_list
from netgames_env.networks.files.columns import named_header
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import Table
from netgames_env.networks.network import Network


def network_in(table: Table, options: Options) -> Network:
    if options.columns is not None and options.layout not in (None, "edgelist"):
        raise ValueError("the option columns has no use in a matrix. Leave it out.")
    is_list = options.layout == "edgelist" or options.columns is not None
    if options.layout is None and not is_list:
        is_list = table.cells.shape[1] < 3 or named_header(table, options) is not None
    network = None if is_list else adjacency.from_table(table, options)
    return network or edge_list.from_table(table, options)
