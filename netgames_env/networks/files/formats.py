"""The formats of network files, and telling which one a file has."""

import re
from typing import NamedTuple


class Format(NamedTuple):
    module: str  # in this package, with `read(data: bytes, options: Options) -> Network`
    options: tuple[str, ...]  # those that it has a use for, beside `weight`
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None  # a pattern near the start of the file, which counts for more than the extension


class Unread(NamedTuple):
    """A format that is only recognized, so that it is not taken for a table."""

    remedy: str
    extensions: tuple[str, ...] = ()
    signature: bytes | None = None


FORMATS = {
    "npy": Format("arrays", ("layout",), (".npy",), rb"\A\x93NUMPY"),
    "npz": Format("arrays", ("layout", "sheet"), (".npz",), rb"(?s)\APK\x03\x04.{26}[\w -]+\.npy"),
    "xlsx": Format(
        "workbook",
        ("layout", "columns", "header", "sheet"),
        (".xlsx", ".xlsm"),
        rb"(?s)\APK\x03\x04.{26}(?:\[Content_Types]|_rels/|docProps/|xl/)",
    ),
    "mtx": Format("matrix_market", (), (".mtx",), rb"\A\s*%+\s*MatrixMarket"),
    "graphml": Format("graphml", ("sheet",), (".graphml",), rb"<graphml\b"),
    "gexf": Format("gexf", ("sheet",), (".gexf",), rb"<gexf\b"),
    "gml": Format("gml", ("sheet", "encoding"), (".gml",), rb"^\s*graph\s*\["),
    "pajek": Format("pajek", ("sheet", "encoding"), (".paj",), rb"^\s*\*vertices\b"),
    "json": Format("node_link", ("sheet", "encoding"), (".json",), rb'\A\s*\{\s*"'),
    "dimacs": Format(
        "dimacs", ("encoding",), (".col", ".clq", ".dimacs"), rb"\A(?:c(?:[ \t].*)?\r?\n|\s)*+p +[a-z]+\s+\d+ +\d+\s*$"
    ),
    "adjlist": Format("adjacency_list", ("encoding",), (".adjlist",), rb"\A#.*\n# GMT "),
    "sif": Format("sif", ("sheet", "encoding"), (".sif",)),
    "csv": Format("text_table", ("layout", "columns", "header", "encoding")),
}
LAYOUTS = ("edgelist", "matrix", "two-mode")  # of a table or an array, which `format` may also name

_IGRAPH = "Convert it with igraph: igraph.read(path, format={!r}).write_graphml('network.graphml')."
_AS_CSV = "Save its links as CSV, or the network as GraphML."
_DOT = "a Graphviz DOT file"
UNREAD = {
    _DOT: Unread(
        "Convert it with Graphviz: gv2gml -o network.gml FILE.",
        (".dot", ".gv"),
        rb'^\s*(?:strict\s+)?(?:di)?graph\b\s*(?:"[^"\n]*"|[\w.]+)?\s*\{',
    ),
    "a UCINET DL file": Unread(
        _IGRAPH.format("dl") + " If igraph refuses it, copy one matrix below DATA: into a .txt file.",
        (".dl",),
        rb"\A\s*dl\b[\s,]+n[rcm]?\s*[=\d]",
    ),
    "an LGL file": Unread(_IGRAPH.format("lgl"), (".lgl",), rb"\A(?:# \S+\r?\n(?:[^#\s]+(?: \S+)?\r?\n)++){2}"),
    "a METIS file": Unread("Convert it with NetworKit, to GraphML.", (".metis",)),
    "a graph6 or sparse6 file": Unread("Convert it with networkx, to GraphML.", (".g6", ".s6"), rb"\A>>\w+6<<"),
    "a LEDA file": Unread("Convert it with networkx, to GraphML.", (".leda", ".gw"), rb"^LEDA\.GRAPH"),
    "a GDF, VNA or TGF file": Unread(
        "Convert it with Gephi, to GraphML.", (".gdf", ".vna", ".tgf"), rb"\A\s*(?:nodedef>|\*(?:node|tie) data)"
    ),
    "a multilayer network": Unread("Save the links of one layer as CSV.", (".mpx",), rb"^#(?:LAYERS|ACTORS)\s*$"),
    "a spreadsheet, but not .xlsx": Unread("Save it as .xlsx or CSV.", (".xls", ".xlsb", ".ods", ".numbers")),
    "an archive": Unread("Unpack it, and give the file inside.", (".zip", ".tar", ".tgz", ".bz2", ".xz", ".7z")),
    "a pickle, which could run code": Unread(_AS_CSV, (".pkl", ".pickle", ".gpickle")),
    "MATLAB's or R's data": Unread(_AS_CSV, (".mat", ".rds", ".rda", ".rdata")),
    "XML or HTML, but not GraphML or GEXF": Unread(_AS_CSV, (".xgmml",), rb"\A\s*<(?:\?xml|!doctype|html)"),
    "a drawing in text": Unread(_AS_CSV, (), "\\A(?:╟|╙)── ".encode()),
    "a Git LFS pointer": Unread("Get the file itself, with git lfs pull.", (), rb"\Aversion https://git-lfs"),
}
_START = 20_000  # bytes in which a signature is looked for


def format_of(data: bytes, extension: str, encoding: str) -> str:
    """Tell a file's format by its signature, or else by its extension. Any other file is a table in text."""
    start = data[:_START]
    if encoding != "utf-8":
        start = start.decode(encoding, "replace").encode().removeprefix(b"\xef\xbb\xbf")
    known: dict[str, Format | Unread] = {**FORMATS, **UNREAD}
    flags = re.IGNORECASE | re.MULTILINE
    signed = [name for name, kind in known.items() if kind.signature and re.search(kind.signature, start, flags)]
    if _DOT in signed and "gml" in signed and not re.search(rb"\bnode\s*\[\s*(?:id|label) ", start):
        signed.remove("gml")  # DOT has `graph [...]` too
    named = [name for name, kind in known.items() if extension in kind.extensions]
    name = (signed or named or ["csv"])[0]
    if name in UNREAD:
        raise ValueError(f"it is {name}. That format is not read. {UNREAD[name].remedy}")
    return name
