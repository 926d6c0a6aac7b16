"""What all figures are made of. Users' labels are drawn as they are, and never read as mathematics."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from netgames_agents.core.files import replacing
from netgames_agents.studies.tables import Summary
from netgames_env.runner import ARGUMENTS, COLORS

T = TypeVar("T")
Titled = tuple[str, Figure]

DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)))  # these tell lines apart in print
LINES, PANELS = 7, 12  # at most, in one figure
TEXT = {"parse_math": False}


def save(figure: Figure, path: Path, dpi: int = 300) -> None:
    with replacing(path) as temporary, rc_context({"pdf.fonttype": 42}):
        figure.savefig(temporary, dpi=dpi)


def is_env_column(key: str) -> bool:
    return key.partition(".")[0] in ARGUMENTS


def grouped(summaries: Iterable[Summary], keys: Sequence[str]) -> dict[tuple[Any, ...], list[Summary]]:
    groups = defaultdict(list)
    for summary in summaries:
        groups[tuple(summary.cell.columns.get(key) for key in keys)].append(summary)
    return groups


def pages(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def panels(
    count: int, columns: int | None = None, extra_height: float = 0.0, **sharing: Any
) -> tuple[Figure, list[Any]]:
    columns = columns or (2 if count == 4 else min(count, 3))
    rows = -(-count // columns)
    figure = Figure(figsize=(max(4.8, 3.5 * columns), 2.4 * rows + 0.4 + extra_height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
    for spare in grid[count:]:
        spare.remove()
    for panel in grid[:count]:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, list(grid[:count])


def set_title(panel: Any, text: str, width: int = 42) -> None:
    panel.set_title(textwrap.fill(text, width, max_lines=3), fontsize=10, **TEXT)


def add_legend(figure: Figure, handles: dict[str, Any]) -> None:
    widest = max(map(len, handles))
    columns = max(1, min(len(handles), int(figure.get_figwidth() * 13 / (widest + 8))))
    # A label that starts with an underscore would be left out.
    legend = figure.legend(
        handles.values(), ["-"] * len(handles), loc="outside upper center", ncols=columns, frameon=False
    )
    for text, label in zip(legend.get_texts(), handles, strict=True):
        text.set(text=textwrap.shorten(label, 90, placeholder="…") or label[:90], **TEXT)


def draw_curve(panel: Any, steps: np.ndarray, mean: np.ndarray, margin: np.ndarray, style: int) -> Any:
    color = COLORS[style % LINES]
    panel.fill_between(steps, mean - margin, mean + margin, color=color, alpha=0.2, linewidth=0)
    log_steps(panel, steps)
    panel.set_axisbelow(True)
    panel.grid(color="0.92", linewidth=0.6)
    return panel.plot(steps, mean, color=color, linestyle=DASHES[style % len(DASHES)], linewidth=1.4)[0]


def log_steps(panel: Any, steps: np.ndarray) -> None:
    panel.set(xscale="log", xlabel="Step", xlim=(steps[0], max(steps[-1], steps[0] + 1)))
    panel.tick_params(axis="x", which="minor", labelbottom=False)
