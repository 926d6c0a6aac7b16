"""A report: one HTML page that needs no other file, and each of its figures as PNG and PDF."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from netgames_agents.core.files import replacing
from netgames_agents.reporting.contents import NAMES, Section, sections
from netgames_agents.reporting.figures import Titled, save_with_pdf
from netgames_agents.reporting.labels import varying
from netgames_agents.reporting.summary import TextTable, summary_table
from netgames_agents.studies.store import Store, runs_left
from netgames_agents.studies.stored_cells import describe
from netgames_agents.studies.summaries import Summary, summaries
from netgames_agents.studies.version import versions

_MOST_OF_A_KIND = 2  # figures
_MOST_ROWS = 1_000  # of a table
_MOST_FAILURES = 20
_PAGE_BYTES = 1_900_000  # beyond which the page names further figures instead of showing them
_SECTION_FILE = rf"({'|'.join(NAMES)})-[1-{_MOST_OF_A_KIND}]"
_TITLED_FILE = r"figure-\d+"
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
h1, p {{ overflow-wrap: anywhere }} h2 {{ margin-top: 2.2rem; font-size: 120% }}
img {{ max-width: 100% }} .note {{ color: #555; font-size: 90%; margin: .3rem 0 }}
.problem {{ border-left: 4px solid #D55E00; padding-left: .8rem }}
.scroll {{ overflow: auto; max-height: min(80vh, 32rem); margin-bottom: .8rem }}
table {{ border-collapse: collapse; font-size: 88% }}
th, td {{ padding: .25rem .7rem; text-align: left; vertical-align: top }}
tbody tr:nth-child(even) {{ background: #f5f5f5 }}
th.figure {{ white-space: normal }}
th {{ position: sticky; top: 0; background: white; box-shadow: 0 1px #222 }}
.figure {{ text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }}
</style></head>
<body><h1>{title}</h1>
{body}
</body></html>
"""


def write_report(
    store: Store, folder: Path, tables: Sequence[tuple[str, TextTable]] = (), figures: Iterable[Titled] | None = None
) -> Path:
    """Write the page and the figures. A study's main figure opens it, unless `tables` and `figures` are given."""
    cells = list(summaries(store))
    if not cells:
        raise ValueError(f"{folder} has no finished run yet. Run the study first.")
    tabled = _tables([*tables, ("Summary", summary_table(cells))])
    gallery = _Gallery(folder, beside=tabled)
    if figures is None:
        main, *others = filter(None, map(gallery.section, sections(store, cells)))
        parts = [*main, _about(cells), *tabled, *(part for section in others for part in section)]
    else:
        parts = [_about(cells), *tabled, *gallery.titled(figures)]
    page = _write_page(folder, store.name, [*_problems(store), *parts], store.versions())
    gallery.remove_older(_SECTION_FILE if figures is None else _TITLED_FILE)
    return page


def write_findings(name: str, folder: Path, tables: Sequence[tuple[str, TextTable]], figures: Iterable[Titled]) -> Path:
    """Write a page of tables and figures that come from no study."""
    parts = _tables(tables)
    gallery = _Gallery(folder, beside=parts)
    return _write_page(folder, name, [*parts, *gallery.titled(figures)], [versions()])


def _write_page(folder: Path, name: str, parts: list[str], made_with: Iterable[dict[str, str]]) -> Path:
    for packages in made_with:
        listed = ", ".join(f"{package} {version}" for package, version in packages.items())
        parts = [*parts, _paragraph(f"Made with {listed}.", "note")]
    with replacing(folder / "report.html") as temporary:
        temporary.write_text(_PAGE.format(title=escape(name), body="\n".join(parts)), encoding="utf-8")
    return folder / "report.html"


class _Gallery:
    """Writes figures into a folder, and shows them on the page for as long as there is room."""

    def __init__(self, folder: Path, beside: Sequence[str]) -> None:
        """`folder` is that of the page, and `beside` its other parts."""
        self._folder = folder / "figures"
        self._folder.mkdir(exist_ok=True)
        self._room = _PAGE_BYTES - sum(len(part.encode()) for part in beside)
        self._written: set[str] = set()

    def section(self, section: Section) -> list[str]:
        """Return a section's parts of the page, which are none if it has no figures."""
        drawn = iter(section.figures)
        shown = enumerate(islice(drawn, _MOST_OF_A_KIND), 1)
        parts = [self._figure(figure, f"{section.name}-{number}", section.heading) for number, figure in shown]
        if not parts:
            return []
        if section.note:
            parts.append(_paragraph(section.note, "note"))
        if next(drawn, None):
            parts.append(_paragraph("More cells are left out. netgames report --where draws any of them.", "note"))
        return [_heading(section.heading), *parts]

    def titled(self, figures: Iterable[Titled]) -> Iterator[str]:
        last = None
        for number, (heading, figure) in enumerate(figures, 1):
            if heading != last:
                yield _heading(heading)
            yield self._figure(figure, f"figure-{number}", heading)
            last = heading

    def remove_older(self, names: str) -> None:
        """Remove the figures whose names match this pattern, and that this report has not written."""
        for path in [*self._folder.glob("*.png"), *self._folder.glob("*.pdf")]:
            if re.fullmatch(names, path.stem) and path.stem not in self._written:
                path.unlink()

    def _figure(self, figure: Figure, name: str, about: str) -> str:
        png = self._folder / f"{name}.png"
        save_with_pdf(figure, png, dpi=200)
        data = base64.b64encode(png.read_bytes()).decode()
        self._written.add(name)
        if len(data) > self._room and len(self._written) > 1:
            return _paragraph(f"To keep this page small, this figure is only in figures/{png.name}.", "note")
        self._room -= len(data)
        width = round(110 * figure.get_figwidth())
        return f'<p><img alt="{escape(about)}" width="{width}" src="data:image/png;base64,{data}"></p>'


def _problems(store: Store) -> list[str]:
    counts = store.counts()
    problems = []
    if missing := sum(runs_left(cell, counts) for cell in store.cells()):
        problems.append(f"The study is not complete: {missing:,} runs are missing.")
    failed = [cell for cell in store.cells() if cell.error]
    problems += [f"Failed: {describe(cell.columns)}: {cell.error}" for cell in failed[:_MOST_FAILURES]]
    if len(failed) > _MOST_FAILURES:
        problems.append(f"{len(failed) - _MOST_FAILURES:,} more cells failed.")
    return [_paragraph(problem, "problem") for problem in problems]


def _about(cells: Sequence[Summary]) -> str:
    swept = varying(cells)
    fixed = {key: value for key, value in cells[0].cell.columns.items() if key not in swept}
    if not {"n_agents", "env.n_agents"} & {*fixed, *swept}:
        fixed["agents"] = " or ".join(map(str, sorted({summary.figures["agents"] for summary in cells})))
    fixed["seed"] = cells[0].figures["seed"]
    return _paragraph(f"In all cells: {describe(fixed)}. Bands and error bars are 95% intervals of the mean.", "note")


def _heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def _paragraph(text: str, kind: str) -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def _tables(tables: Sequence[tuple[str, TextTable]]) -> list[str]:
    return [part for heading, table in tables for part in _table(heading, table)]


def _table(heading: str, table: TextTable) -> list[str]:
    def row(tag: str, cells: list[str]) -> str:
        kinds = [""] * (len(cells) - table.numeric) + [' class="figure"'] * table.numeric
        tagged = (f"<{tag}{kind}>{escape(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    body = "\n".join(row("td", cells) for cells in table.rows[:_MOST_ROWS])
    notes = list(table.notes)
    if len(table.rows) > _MOST_ROWS:
        notes.insert(0, f"These are the first {_MOST_ROWS:,} of {len(table.rows):,} rows. summary.csv has them all.")
    parts = [_heading(heading)]
    if table.lead:
        parts.append(_paragraph(table.lead, "lead"))
    parts.append(
        f'<div class="scroll"><table><thead>{row("th", table.header)}</thead><tbody>{body}</tbody></table></div>'
    )
    return parts + [_paragraph(note, "note") for note in notes]
