"""`netgames compare`: a study that is stated by options."""

from argparse import Namespace

from netgames_agents.commands.notation import env_table, learners_from
from netgames_agents.commands.running import carry_out, tables_in
from netgames_agents.commands.terminal import print_table
from netgames_agents.reporting.figures import save
from netgames_agents.reporting.learning_curves import learning_curves
from netgames_agents.reporting.summary import summary_table
from netgames_agents.studies.cells import Protocol
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import open_store
from netgames_agents.studies.tables import summaries


def run(options: Namespace) -> int:
    learners, own = learners_from(options.learners)
    study = {
        "name": "Comparison",
        "runs": options.runs,
        **{key: value for key in ("update", *Protocol._fields) if (value := getattr(options, key)) is not None},
        "env": [
            env_table(options, game, network, options.network) for game in options.game for network in options.network
        ],
        "learners": learners,
    }
    out, status = carry_out(Source(study, name_places=False), options, own)
    with open_store(out) as store:
        cells = list(summaries(store))
        if cells:
            print_table(summary_table(cells))
            for number, figure in enumerate(learning_curves(store, cells), 1):
                save(figure, out / ("curves.png" if number == 1 else f"curves-{number}.png"))
            print(f"Wrote {out / 'curves.png'}, and {tables_in(out)} beside it")
    return status
