"""`netgames compare`: a study that is stated by options."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from netgames_agents.commands.notation import default_network, env_table, learners_from
from netgames_agents.commands.running import carry_out, tables_in
from netgames_agents.commands.terminal import print_table
from netgames_agents.reporting.figures import save
from netgames_agents.reporting.learning_curves import learning_curves
from netgames_agents.reporting.snapshots import snapshot_rows
from netgames_agents.reporting.summary import summary_table
from netgames_agents.studies import defaults
from netgames_agents.studies.environments import GAMES_ENV
from netgames_agents.studies.protocol import Protocol
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import Store, open_store
from netgames_agents.studies.summaries import Summary, summaries


def run(options: Namespace) -> int:
    learners, own = learners_from(options.learners)
    out, status = carry_out(Source(_study(options, learners), name_places=False), options, own)
    with open_store(out) as store:
        cells = list(summaries(store))
        if cells:
            print_table(summary_table(cells))
            for number, figure in enumerate(learning_curves(store, cells), 1):
                save(figure, out / ("curves.png" if number == 1 else f"curves-{number}.png"))
            print(f"Wrote {out / 'curves.png'}, and {tables_in(out)} beside it")
            if cells[0].cell.protocol["snapshots"]:
                _draw_snapshots(store, cells, out)
    return status


def _study(options: Namespace, learners: list[dict[str, Any]]) -> dict[str, Any]:
    """Return what a study file with the same settings would hold."""
    if options.env == GAMES_ENV:
        games = options.game or defaults.COMPARED_GAMES
        networks = options.network or list(defaults.COMPARED_NETWORKS)
    else:
        games = options.game or [None]
        networks = options.network or [default_network(options)]
    typed = {key: getattr(options, key) for key in ("update", *Protocol._fields)}
    return {
        "name": "Comparison",
        "runs": options.runs,
        **{key: value for key, value in typed.items() if value is not None},
        "env": [env_table(options, game, network, networks) for game in games for network in networks],
        "learners": learners,
    }


def _draw_snapshots(store: Store, cells: list[Summary], out: Path) -> None:
    figures = snapshot_rows(store, cells)
    if first := next(figures, None):
        save(first, out / "snapshots.png")
        print(f"Wrote {out / 'snapshots.png'}")
    if next(figures, None):
        print(f"It has the first cells. For others, run: netgames report {out} --y snapshots --where SETTING=VALUE")
