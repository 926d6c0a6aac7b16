"""Excel workbooks. A sheet is a table, as a CSV file is."""

import io
import re
import warnings
import zlib
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from netgames_env.networks.files import sheets
from netgames_env.networks.files.layouts import network_in
from netgames_env.networks.files.options import Options
from netgames_env.networks.files.table import Table
from netgames_env.networks.network import Network

_OF_NODES = re.compile(r"(?i)(?:node|vertex|vertice)s?[ _]?(?:list)?")


def read(data: bytes, options: Options) -> Network:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles, which are not used
            book = pd.read_excel(io.BytesIO(data), None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    except (BadZipFile, KeyError, OSError, SyntaxError, zlib.error) as error:
        raise ValueError(f"it is not a whole .xlsx workbook ({error}). Save it again, with no password.") from None
    names = list(book)
    of_links = [name for name in names if book[name].shape[1] > 1 and not _OF_NODES.fullmatch(name)]
    sheet = of_links[0] if options.sheet is None and len(of_links) == 1 else options.sheet
    (place,) = sheets.choose("sheet", names, sheet)
    cells = book[names[place]].fillna("").to_numpy(object)
    rows = np.flatnonzero((cells != "").any(axis=1))
    if not len(rows) or cells.shape[1] < 2:
        raise ValueError(f"the sheet {names[place]!r} has no links. Give each link a row, with a column for each end.")
    network = network_in(Table(cells[rows], rows + 1, separator="\t"), options)
    network.notes += sheets.notes("sheet", names, [place])
    return network
