"""The formats of network files, and telling which one a file has."""

import gzip
import importlib
import re
import zlib
from pathlib import Path
from typing import NamedTuple

from netgames_env.networks.files.options import OptionNeeded, Options
from netgames_env.networks.network import Network

MAX_BYTES = 2**32


class Format(NamedTuple):
    module: str  # in this package, with `read(data: bytes, options: Options) -> Network`
    options: tuple[str, ...]  # those that it has a use for, beside `weight`
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None  # a pattern near the start of the file, which counts for more than the extension


FORMATS = {
    "mtx": Format("matrix_market", (), (), rb"\A\s*%+\s*MatrixMarket"),
    "graphml": Format("graphml", ("sheet",), (".graphml",), rb"<graphml\b"),
    "gexf": Format("gexf", ("sheet",), (".gexf",), rb"<gexf\b"),
    "gml": Format("gml", ("sheet", "encoding"), (".gml",), rb"^\s*graph\s*\["),
    "pajek": Format("pajek", ("sheet", "encoding"), (".paj",), rb"^\s*\*vertices\b"),
    "json": Format("node_link", ("sheet", "encoding"), (".json",), rb'\A\s*\{\s*"'),
    "edgelist": Format("edge_list", ("columns", "header", "encoding")),
}


def read_network(path: Path, weight: str | None) -> Network:
    too_large = f"it is past the limit of {MAX_BYTES:,} bytes. Use a smaller network."
    try:
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise ValueError(too_large)
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(MAX_BYTES + 1 if path.suffix.lower() == ".gz" else size + 1)
        if len(data) > MAX_BYTES:
            raise ValueError(too_large)
        return _parse(data.removeprefix(b"\xef\xbb\xbf"), Path(path.name.lower().removesuffix(".gz")).suffix, weight)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8, such as 'CSV UTF-8'."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: it cannot be unzipped ({error}). Get a whole copy, or drop the .gz.") from None
    except OptionNeeded as error:
        raise OptionNeeded(f"{path}: {error.cause}", *error.choices) from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path}{', ' if str(error).startswith('line ') else ': '}{error}") from None


def _parse(data: bytes, extension: str, weight: str | None) -> Network:
    flags = re.IGNORECASE | re.MULTILINE
    signed = [kind for kind in FORMATS.values() if kind.signature and re.search(kind.signature, data[:20_000], flags)]
    named = [kind for kind in FORMATS.values() if extension in kind.extensions]
    kind = (signed or named or [FORMATS["edgelist"]])[0]
    reader = importlib.import_module(f"{__package__}.{kind.module}")
    return reader.read(data, Options(weight=weight))
