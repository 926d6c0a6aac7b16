"""`netgames report`."""

import re
from argparse import Namespace
from pathlib import Path

from netgames_agents.reporting.figures import save_with_pdf
from netgames_agents.reporting.page import write_report
from netgames_agents.reporting.plot import plot_study
from netgames_agents.studies.store import open_store

_LONGEST_NAME = 120  # characters of a file's name


def run(options: Namespace) -> int:
    if options.y is not None or options.x or options.where or options.out:
        return _one_figure(options)
    if (options.folder / "claims.csv").exists():
        raise ValueError(
            f"{options.folder} holds a reproduction, whose page has the paper's claims. To write that again, run "
            f"netgames reproduce PAPER --out {options.folder}"
        )
    with open_store(options.folder) as store:
        page = write_report(store, options.folder)
    print(f"Wrote {page}, and its figures into {options.folder / 'figures'}")
    return 0


def _one_figure(options: Namespace) -> int:
    figure = plot_study(options.folder, y=options.y, x=options.x, where=_where(options.where), file=options.out)
    if options.out:
        print(f"Wrote {options.out}")
        return 0
    png = _named_after(options)
    png.parent.mkdir(exist_ok=True)
    save_with_pdf(figure, png)
    print(f"Wrote {png} and {png.with_suffix('.pdf')}")
    return 0


def _where(conditions: list[str]) -> dict[str, list[str]]:
    """Return the values of each setting in --where. One that is given several times may have any of them."""
    where: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ValueError(f"--where takes SETTING=VALUE, such as learner=fermi, not {condition!r}.")
        where.setdefault(name.strip(), []).append(value.strip())
    return where


def _named_after(options: Namespace) -> Path:
    """Return a file such as figures/share-cooperate-by-temptation.png."""
    axes = ["by", *options.x] if options.x else []
    words = [options.y or "result", *axes, *options.where]
    name = re.sub(r"[^\w.-]+", "-", "-".join(words).replace("=", "_"))
    return options.folder / "figures" / f"{name[:_LONGEST_NAME]}.png"
