"""Matrix Market files. SciPy's reader cuts a value short where it does not fit the header, as 2.5 in `integer`."""

import io
import re

import numpy as np
from scipy import sparse

from netgames_env.networks.files.labels import two_sides
from netgames_env.networks.files.listing import is_from_1_to
from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.graphs import from_adjacency
from netgames_env.networks.network import Network, check_size

_HEADER = re.compile(
    rb"""\s*%+\s*MatrixMarket [ \t]+ matrix  # the Network Repository's files often begin with a single %
    [ \t]+ (?P<layout>coordinate|array)
    [ \t]+ (?P<field>real|double|integer|unsigned-integer|complex|pattern)
    [ \t]+ (?P<symmetry>general|symmetric|skew-symmetric|hermitian) [^\n]*+
    (?:\s|%[^\n]*+)*+
    (?P<rows>\d+) [ \t]+ (?P<columns>\d+) (?:[ \t]+ (?P<entries>\d+))? [ \t]* (?:\n|\Z)""",
    re.VERBOSE | re.IGNORECASE,
)
_FORTRAN_EXPONENTS = bytes.maketrans(b"dD", b"ee")


def read(data: bytes, options: Options) -> Network:
    data = data.replace(b"\r", b"\n")  # blank lines do no harm
    header = _HEADER.match(data)
    if header is None:
        raise OptionNeeded(
            "it cannot be read as Matrix Market: it must begin with a line like '%%MatrixMarket matrix coordinate real "
            "general', and then give the numbers of rows, columns and entries. Correct that, or say that it holds "
            "only links.",
            {"format": "edgelist"},
        )
    layout, field, symmetry = (header[name].decode().lower() for name in ("layout", "field", "symmetry"))
    n_rows = int(header["rows"])
    n_columns = int(header["columns"])
    weighted = options.weight is not None
    two_mode = n_rows != n_columns
    n = n_rows + n_columns if two_mode else n_rows
    check_size(n, int(header["entries"] or 0) // 2)
    if two_mode and symmetry != "general":
        raise _invalid(f"a {symmetry} matrix must be square")
    if weighted and (field == "complex" or symmetry == "skew-symmetric"):
        raise ValueError("the values of a complex or skew-symmetric matrix cannot be weights. Use weight=None.")

    table = _table(data[header.end() :])
    if layout == "coordinate":
        rows, columns = _coordinates(table, n_rows, n_columns, int(header["entries"] or 0))
        table = table[:, 2:]
    else:
        rows, columns = _array_places(table, n_rows, n_columns, symmetry, 2 if field == "complex" else 1)
    has_values = table.shape[1] > 0 and (weighted or field != "pattern")
    if not has_values:
        values = np.ones(len(table))
    elif field == "complex":
        values = np.abs(table[:, :2]).sum(axis=1)
    else:
        values = table[:, 0]
    if symmetry != "general":
        rows, columns, values = _upper_triangle(rows, columns, values, n, weighted)

    if symmetry == "general" and not two_mode:
        network = from_adjacency(sparse.coo_array((values, (rows, columns)), (n, n)), weighted, range(1, n + 1))
    else:
        linked = values != 0
        network = Network.from_pairs(
            n,
            rows[linked],
            columns[linked] + (n_rows if two_mode else 0),
            weights=values[linked] if weighted else None,
            labels=two_sides(range(1, n_rows + 1), range(1, n_columns + 1)) if two_mode else range(1, n + 1),
        )
    if weighted and not has_values:
        network.note_missing_weights(len(values))
    if two_mode:
        network.notes.append(f"{n_rows:,} rows and {n_columns:,} columns taken for two kinds of node")
    return network


def _table(body: bytes) -> np.ndarray:
    if not re.search(rb"^[ \t]*[^%\s]", body, re.MULTILINE):
        raise _invalid("it has no entries")
    try:
        return np.loadtxt(io.BytesIO(body.translate(_FORTRAN_EXPONENTS)), comments="%", ndmin=2, encoding="latin-1")
    except ValueError as error:
        raise _invalid(f"among its entries, {str(error).partition(';')[0].rstrip('.')}") from None


def _coordinates(table: np.ndarray, n_rows: int, n_columns: int, entries: int) -> tuple[np.ndarray, np.ndarray]:
    if len(table) != entries:
        raise _invalid(f"its header promises {entries:,} entries, but it has {len(table):,}")
    if table.shape[1] < 2:
        raise _invalid("each entry needs a row and a column")
    rows = table[:, 0]
    columns = table[:, 1]
    inside = is_from_1_to(rows, n_rows) & is_from_1_to(columns, n_columns)
    if not inside.all():
        row, column = table[inside.argmin(), :2]
        raise _invalid(f"({row:.15g}, {column:.15g}) is not in a {n_rows} × {n_columns} matrix that counts from 1")
    return rows.astype(np.int32) - 1, columns.astype(np.int32) - 1


def _array_places(
    table: np.ndarray, n_rows: int, n_columns: int, symmetry: str, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """An array lists its values column by column, and only the lower triangle if it has a symmetry."""
    if symmetry == "general":
        entries = n_rows * n_columns
    elif symmetry == "skew-symmetric":  # which leaves out the diagonal too
        entries = n_rows * (n_rows - 1) // 2
    else:
        entries = n_rows * (n_rows + 1) // 2
    if table.shape != (entries, width):
        raise _invalid(f"its header promises {entries:,} lines of one value, but it has {table.size:,} numbers")
    if symmetry == "general":
        columns, rows = np.divmod(np.arange(entries), n_rows)
    else:
        columns, rows = np.triu_indices(n_rows, 1 if symmetry == "skew-symmetric" else 0)
    return rows, columns


def _upper_triangle(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, n: int, weighted: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a symmetric matrix's entries once each, whether the file lists one triangle or both."""
    above = rows < columns
    first = np.minimum(rows, columns)
    second = np.maximum(rows, columns)
    if above.any() and not above.all():
        upper = sparse.csr_array((values[above], (first[above], second[above])), (n, n))
        lower = sparse.csr_array((values[~above], (first[~above], second[~above])), (n, n))
        mirrored = upper.multiply(lower != 0)
        if weighted and (abs(mirrored - lower.multiply(upper != 0)) > 1e-6 * abs(mirrored)).nnz:
            raise _invalid("its header says symmetric where it should say general, as its two triangles differ")
        whole = (lower + (upper - mirrored)).tocoo()
        return whole.row, whole.col, whole.data
    return first, second, values


def _invalid(cause: str) -> ValueError:
    return ValueError(f"it cannot be read as Matrix Market: {cause}. Correct that, or export it again.")
