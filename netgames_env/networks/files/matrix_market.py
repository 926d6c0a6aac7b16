"""Matrix Market files."""

import io
import re

from scipy import io as formats
from scipy import sparse

from netgames_env.networks.files.options import Options
from netgames_env.networks.graphs import from_adjacency
from netgames_env.networks.network import Network, check_size


def read(data: bytes, options: Options) -> Network:
    weight = options.weight
    # The Network Repository's files often begin with a single %.
    data = re.sub(rb"\A\s*%+\s*MatrixMarket", b"%%MatrixMarket", data, flags=re.IGNORECASE)
    try:
        rows, _, entries, _, field, _ = formats.mminfo(io.BytesIO(data))
        check_size(rows, entries // 2)
        matrix = sparse.coo_array(formats.mmread(io.BytesIO(data)))
    except (ValueError, OverflowError) as error:
        raise ValueError(f"it cannot be read as Matrix Market: {error} Correct that, or export it again.") from None
    network = from_adjacency(matrix, weight is not None, labels=range(1, rows + 1))
    if weight is not None and field == "pattern":  # it has no values
        network.note_missing_weights(entries)
    return network
