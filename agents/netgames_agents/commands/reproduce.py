"""`netgames reproduce`."""

from argparse import Namespace
from pathlib import Path

from netgames_agents.commands.running import carry_out
from netgames_agents.commands.terminal import print_table
from netgames_agents.reporting.page import write_report
from netgames_agents.reproductions import hao2013, oudah2012
from netgames_agents.studies.export import write_csv
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import open_store
from netgames_agents.studies.study import read_study
from netgames_env import checks

PAPERS = {"oudah2012": oudah2012, "hao2013": hao2013}


def run(options: Namespace) -> int:
    paper = PAPERS[checks.one_of("paper", options.paper, PAPERS)]
    out, status = carry_out(Source(Path(str(paper.__file__)).with_suffix(".toml")), options)
    if status:
        return status
    runs, curves = read_study(out), read_study(out, "curves")
    claims = list(paper.claims(runs, curves))
    rows = [claim.row for claim in claims]
    write_csv(rows, list(rows[0]), out / "claims.csv")
    sections = paper.sections(claims)
    tables = [(section.heading, section.table) for section in sections]
    with open_store(out) as store:
        page = write_report(store, out, tables, paper.figures(runs, curves))
    print(f"Wrote {page}, {out / 'claims.csv'} and {out / 'figures'}")
    for section in sections:
        if section.is_printed:
            print(f"\n{section.heading}\n")
            if section.table.lead:
                print(f"{section.table.lead}\n")
            print_table(section.table)
    return 0
