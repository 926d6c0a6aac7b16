"""Reading a network from a file of any format."""

import codecs
import dataclasses
import gzip
import importlib
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netgames_env import checks
from netgames_env.networks.files.formats import FORMATS, LAYOUTS, format_of
from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.network import Network

MAX_BYTES = 2**32


class FileNetwork(Network):
    """A network that remembers its file, and the name under which its weights were read."""

    def __init__(self, network: Network, name: str, weight: str | None) -> None:
        vars(self).update(vars(network))
        self.name = name
        self.weight = weight

    def __repr__(self) -> str:
        return f"<{self.name}: {self}>"


@checks.known_arguments
def read_network(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[int | str] | None = None,
    header: bool | None = None,
    format: str | None = None,
    weight: str | int | None = None,
    sheet: str | int | None = None,
    encoding: str = "utf-8",
) -> FileNetwork:
    """Read a network for an environment's `network` argument. Print it to see what was read.

    Args:
        path: The file, which may be gzipped as `.gz`.
        columns: The two columns of a table that hold each link's ends, by name or counting from 1.
        header: Whether a table's first row names its columns.
        format: The file's format, such as `"adjlist"`, or how a table holds its links: `"edgelist"`, `"matrix"` or
            `"two-mode"`.
        weight: The link attribute that scales payoffs, or a table's column, by name or counting from 1. In an
            edge list, `"rows"` weights each link by its number of rows.
        sheet: One of a file's several sheets, arrays, graphs or relations, by name or counting from 1.
        encoding: The encoding of a text file.

    Raises:
        ValueError: The file is broken, or could be read in two ways. The message then gives the option to add.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"The network's file must be a path, not {type(path).__name__}.")
    options = Options(
        columns=None if columns is None else _two_columns(columns),
        header=None if header is None else checks.flag("header", header),
        weight=None if weight is None else str(_name_or_number("weight", weight)),
        sheet=None if sheet is None else _name_or_number("sheet", sheet),
        encoding=_known_encoding(encoding),
        layout=format if format in LAYOUTS else None,
    )
    if format is not None:
        checks.one_of("format", format, [*LAYOUTS, *FORMATS])
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no network file {file}. Give the path of a file, from {Path.cwd()}.")
    try:
        network = _read(file, format, options)
    except OptionNeeded as error:
        given = {"columns": options.columns, "header": header, "format": format, "weight": weight, "sheet": sheet}
        given["encoding"] = None if options.encoding == "utf-8" else encoding
        stated = {name: value for name, value in given.items() if value is not None}
        raise OptionNeeded(_located(file, error.cause), *(stated | choice for choice in error.choices)) from None
    except (ValueError, TypeError) as error:
        raise ValueError(_located(file, str(error))) from None
    return FileNetwork(network, str(path), "weight" if isinstance(weight, int) else weight)


def _name_or_number(what: str, value: Any) -> str | int:
    return value if isinstance(value, str) else checks.integer(f"{what}, which is a name or counts from 1,", value, 1)


def _two_columns(columns: Any) -> tuple[str | int, str | int]:
    if not isinstance(columns, list | tuple) or len(columns) != 2:
        raise TypeError(f"columns must be the two that hold a link's ends, such as [2, 3], not {columns!r}.")
    return _name_or_number("A column", columns[0]), _name_or_number("A column", columns[1])


def _known_encoding(encoding: Any) -> str:
    try:
        "".encode(encoding)
    except (LookupError, TypeError):
        raise ValueError(f"Unknown encoding {encoding!r}. Use one such as 'utf-8', 'utf-16' or 'cp1252'.") from None
    return codecs.lookup(encoding).name


def _located(file: Path, cause: str) -> str:
    gap = ", " if cause.startswith("line ") else ": "
    return f"{file}{gap}{cause}"


def _read(file: Path, format: str | None, options: Options) -> Network:
    data = _content(file)
    if options.encoding == "utf-8":
        data = data.removeprefix(codecs.BOM_UTF8)
    name = format if format in FORMATS else _format(file, data, options)
    kind = FORMATS[name]
    for option, value in dataclasses.asdict(options).items():
        if option not in ("weight", *kind.options) and value != getattr(Options, option):
            shown = f"format={value!r}" if option == "layout" else option
            raise ValueError(f"the option {shown} has no use in a file of the format {name}. Leave it out.")
    try:
        return importlib.import_module(f"{__package__}.{kind.module}").read(data, options)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise OptionNeeded(
            f"line {line}: this is not {options.encoding.upper()} text. Save it as UTF-8, or state its encoding. "
            "Windows uses cp1252 in Western Europe and the Americas, cp1250 in Central Europe, and utf-16 for "
            "'Unicode text'.",
            {"encoding": "cp1252"},
            {"encoding": "cp1250"},
            {"encoding": "utf-16"},
        ) from None


def _format(file: Path, data: bytes, options: Options) -> str:
    """Tell the format. Where the user has said how a table holds the links, any text is that table."""
    extension = Path(file.name.lower().removesuffix(".gz")).suffix
    if options.layout is not None and b"\0" not in data[:100]:
        return "csv"
    return format_of(data, extension, options.encoding)


def _content(file: Path) -> bytes:
    too_large = f"it is past the limit of {MAX_BYTES:,} bytes. Use a smaller network."
    if file.stat().st_size > MAX_BYTES:
        raise ValueError(too_large)
    if file.suffix.lower() != ".gz":
        return file.read_bytes()
    try:
        with gzip.open(file) as unzipped:
            data = unzipped.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"it cannot be unzipped ({error}). Get a whole copy, or drop the .gz.") from None
    if len(data) > MAX_BYTES:
        raise ValueError(too_large)
    return data
