"""`netgames run`."""

from argparse import Namespace

from netgames_agents.commands.notation import import_learners
from netgames_agents.commands.running import carry_out, tables_in
from netgames_agents.commands.terminal import print_table
from netgames_agents.reporting.summary import summary_table
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import open_store
from netgames_agents.studies.summaries import summaries


def run(options: Namespace) -> int:
    source = Source(options.study)
    out, status = carry_out(source, options, import_learners(options.learner))
    with open_store(out) as store:
        cells = [summary._replace(curves={}) for summary in summaries(store)]  # a large study's take much memory
    if cells:
        print_table(summary_table(cells))
        print(f"Wrote {tables_in(out)} into {out}. For figures: netgames report {out}")
    return status
