"""`netgames reproduce`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from netgames_agents.commands.running import carry_out, unused_folder
from netgames_agents.commands.terminal import compile_notice, print_table, progress_bar
from netgames_agents.reporting.page import write_findings, write_report
from netgames_agents.reporting.summary import TextTable
from netgames_agents.reproductions import classics, classics_figures, hao2013, oudah2012
from netgames_agents.reproductions.claims import Claim
from netgames_agents.reproductions.tables import Section
from netgames_agents.studies.execution import check_workers
from netgames_agents.studies.export import write_csv
from netgames_agents.studies.source import Source
from netgames_agents.studies.store import open_store
from netgames_agents.studies.study import read_study
from netgames_env import checks
from netgames_env.kernels.cores import cores

PAPERS = {"oudah2012": oudah2012, "hao2013": hao2013}
_GIF = "kaleidoscope.gif"


def run(options: Namespace) -> int:
    if checks.one_of("paper", options.paper, [*PAPERS, "classics"]) == "classics":
        return _run_classics(options)
    paper = PAPERS[options.paper]
    study = Path(str(paper.__file__)).with_suffix(".toml")
    out, status = carry_out(Source(study), options)
    if status:
        return status
    runs = read_study(out)
    curves = read_study(out, "curves")
    claims = list(paper.claims(runs, curves))
    sections = paper.sections(claims)
    with open_store(out) as store:
        page = write_report(store, out, _tables(sections), paper.figures(runs, curves))
    _conclude(page, claims, sections)
    return 0


def _run_classics(options: Namespace) -> int:
    """Run the classics. They are no study, since their experiments differ in length and in kind."""
    if options.scheduler is not None:
        raise ValueError("The classics run on this machine. Leave out --scheduler.")
    check_workers(options.workers, scheduler=None)
    threads = options.workers or cores()
    out = options.out or unused_folder(options.command)
    for name in ("claims.csv", "report.html", "figures", _GIF):
        if (out / name).exists():
            raise ValueError(f"{out / name} would be overwritten. Give a new folder as --out.")
    out.mkdir(parents=True, exist_ok=True)
    experiments = classics.experiments()
    with compile_notice(), progress_bar(len(experiments)) as progress:
        results = classics.measure(experiments, threads, progress)
    claims = list(classics.claims(results))
    sections = classics.sections(claims)
    page = write_findings(classics.NAME, out, _tables(sections), classics_figures.figures(results))
    classics_figures.save_kaleidoscope(results["kaleidoscope"], out / _GIF)
    _conclude(page, claims, sections)
    return 0


def _tables(sections: Sequence[Section]) -> list[tuple[str, TextTable]]:
    return [(section.heading, section.table) for section in sections]


def _conclude(page: Path, claims: Sequence[Claim], sections: Sequence[Section]) -> None:
    out = page.parent
    rows = [claim.row for claim in claims]
    write_csv(rows, list(rows[0]), out / "claims.csv")
    print(f"Wrote {page}, {out / 'claims.csv'} and {out / 'figures'}")
    for section in sections:
        if section.is_printed:
            print(f"\n{section.heading}\n")
            if section.table.lead:
                print(f"{section.table.lead}\n")
            print_table(section.table)
