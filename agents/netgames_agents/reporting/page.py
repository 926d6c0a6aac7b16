"""A report: one HTML page that needs no other file, and each of its figures as PNG and PDF."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice
from pathlib import Path

from netgames_agents.core.files import replacing
from netgames_agents.reporting.action_shares import action_shares
from netgames_agents.reporting.figures import Titled, save
from netgames_agents.reporting.heat_maps import heat_maps
from netgames_agents.reporting.labels import varying
from netgames_agents.reporting.learning_curves import learning_curves
from netgames_agents.reporting.summary import TextTable, summary_table
from netgames_agents.studies.store import Store, describe, runs_left
from netgames_agents.studies.tables import summaries

KINDS = {"curves": learning_curves, "actions": action_shares, "heat-map": heat_maps}
_MOST_OF_A_KIND = 6  # figures
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }}
h2 {{ margin-top: 2.2rem }} img {{ max-width: 100% }} .note {{ color: #555; font-size: 90%; margin: .3rem 0 }}
.problem {{ border-left: 4px solid #D55E00; padding-left: .8rem; overflow-wrap: anywhere }}
.scroll {{ overflow: auto; max-height: 80vh; margin-bottom: .8rem }}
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
    """Write the page and the figures, by default the standard ones. `tables` go before the summary."""
    cells, counts, parts = list(summaries(store)), store.counts(), []
    if not cells:
        raise ValueError(f"{folder} has no finished run yet. Run the study first.")
    stored = store.cells()
    if missing := sum(runs_left(cell, counts) for cell in stored):
        parts.append(_paragraph(f"The study is not complete: {missing:,} runs are missing.", "problem"))
    parts += [_paragraph(f"Failed: {describe(cell.columns)}: {cell.error}", "problem") for cell in stored if cell.error]
    swept = varying(cells)
    fixed = {key: value for key, value in cells[0].cell.columns.items() if key not in swept}
    sizes = sorted({summary.figures["agents"] for summary in cells})
    fixed |= {"agents": " or ".join(map(str, sizes)), "seed": cells[0].figures["seed"]}
    parts.append(
        _paragraph(f"In all cells: {describe(fixed)}. Bands in figures are 95% intervals of the mean.", "note")
    )
    for heading, table in [*tables, ("Summary", summary_table(cells))]:
        parts.append(f"<h2>{escape(heading)}</h2>")
        if table.lead:
            parts.append(_paragraph(table.lead, "lead"))
        parts += [_table(table), *(_paragraph(note, "note") for note in table.notes)]
    (folder / "figures").mkdir(exist_ok=True)
    kinds = {name: draw(cells) for name, draw in KINDS.items()} if figures is None else {"figure": iter(figures)}
    for name, drawn in kinds.items():
        parts += _figures(islice(drawn, _MOST_OF_A_KIND if figures is None else None), folder / "figures", name)
        if next(drawn, None):
            parts.append(
                _paragraph("More cells are left out. netgames_agents.read_study returns all the data.", "note")
            )
    for packages in store.versions():
        parts.append(_paragraph("Made with " + ", ".join(f"{name} {v}" for name, v in packages.items()) + ".", "note"))
    with replacing(folder / "report.html") as temporary:
        temporary.write_text(_PAGE.format(title=escape(store.name), body="\n".join(parts)), encoding="utf-8")
    return folder / "report.html"


def _figures(drawn: Iterable[Titled], folder: Path, name: str) -> list[str]:
    parts, last = [], None
    for number, (heading, figure) in enumerate(drawn, 1):
        png = folder / f"{name}-{number}.png"
        save(figure, png, dpi=200)
        figure.set_layout_engine("none")  # it has been laid out once
        save(figure, png.with_suffix(".pdf"))
        data, width = base64.b64encode(png.read_bytes()).decode(), round(100 * figure.get_figwidth())
        parts += [f"<h2>{escape(heading)}</h2>"] * (heading != last)
        parts.append(f'<p><img alt="{escape(heading)}" width="{width}" src="data:image/png;base64,{data}"></p>')
        last = heading
    return parts


def _paragraph(text: str, kind: str) -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def _table(table: TextTable) -> str:
    def row(tag: str, cells: list[str]) -> str:
        kinds = [""] * (len(cells) - table.numeric) + [' class="figure"'] * table.numeric
        tagged = (f"<{tag}{kind}>{escape(cell)}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))
        return f"<tr>{''.join(tagged)}</tr>"

    body = "\n".join(row("td", cells) for cells in table.rows)
    return f'<div class="scroll"><table><thead>{row("th", table.header)}</thead><tbody>{body}</tbody></table></div>'
