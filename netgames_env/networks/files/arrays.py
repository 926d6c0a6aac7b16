"""Matrices as NumPy and SciPy save them, in `.npy` and `.npz`. Nothing is unpickled."""

import io
import zlib
from typing import Any
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from netgames_env.networks.files import edge_list, sheets
from netgames_env.networks.files.adjacency import from_two_mode
from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.files.table import Table
from netgames_env.networks.graphs import from_adjacency
from netgames_env.networks.network import Network, check_size

_SPARSE_PARTS = {"format", "shape", "data"}


def read(data: bytes, options: Options) -> Network:
    array = _load(data, options.sheet)
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {array.dtype} of shape {array.shape}. Save one matrix of real numbers.")
    height, width = array.shape
    is_sparse = sparse.issparse(array)
    if is_sparse:
        check_size(max(height, width), 0)
    if options.layout == "edgelist":
        return _from_links(array, options)
    entries = sparse.coo_array(array if is_sparse else array.astype(float))
    may_be_links = not is_sparse and min(height, width) <= 3
    if options.layout == "matrix" or (options.layout is None and height == width):
        if options.layout is None and may_be_links and array.diagonal().any() and array.max() > 1:
            raise OptionNeeded("it may be a matrix, or a list of links.", {"format": "matrix"}, {"format": "edgelist"})
        return from_adjacency(entries, options.weight is not None)
    if options.layout is None and (may_be_links or not np.isin(entries.data, (0, 1)).all()):
        layouts = ["edgelist", "two-mode"] if may_be_links else ["two-mode"]
        cause = f"an array of shape {array.shape} is not square, so it is no adjacency matrix of one kind of node."
        raise OptionNeeded(cause, *({"format": layout} for layout in layouts))
    return from_two_mode(entries, options.weight is not None)


def _load(data: bytes, sheet: str | int | None) -> Any:
    if not data.startswith((b"\x93NUMPY", b"PK")):
        raise ValueError("it is not a NumPy file. Save it with numpy.save or scipy.sparse.save_npz.")
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        if set(loaded.files) >= _SPARSE_PARTS:
            sheets.choose("array", ["matrix"], sheet)
            matrix = sparse.load_npz(io.BytesIO(data))
            if hasattr(matrix, "check_format"):  # SciPy trusts the indices otherwise
                matrix.check_format()
            return matrix
        if not loaded.files:
            raise ValueError("it holds no array. Save one matrix of real numbers.")
        (place,) = sheets.choose("array", loaded.files, sheet)
        return np.asarray(loaded[loaded.files[place]])
    except (BadZipFile, EOFError, KeyError, NotImplementedError, zlib.error) as error:
        raise ValueError(f"it is not a whole NumPy file ({error}). Save it again.") from None
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise ValueError("it holds Python objects, which could run code. Save one matrix of real numbers.") from None


def _from_links(array: Any, options: Options) -> Network:
    """Each row is a link, or each column where there are two rows, as in PyTorch Geometric's `edge_index`."""
    if not sparse.issparse(array) and array.shape[0] == 2 and array.shape[1] > 3:
        array = array.T
    if sparse.issparse(array) or array.shape[1] not in (2, 3):
        raise ValueError("a list of links must be a dense array with two columns, and any weights in a third.")
    table = Table(array.astype(str).astype(object), np.arange(1, len(array) + 1), separator=" ")
    return edge_list.from_table(table, Options(columns=(1, 2), header=False, weight=options.weight))
