"""`netgames report`."""

from argparse import Namespace

from netgames_agents.reporting.page import write_report
from netgames_agents.studies.store import open_store


def run(options: Namespace) -> int:
    if (options.folder / "claims.csv").exists():
        raise ValueError(
            f"{options.folder} holds a reproduction, whose page has the paper's claims. To write that again, run "
            f"netgames reproduce PAPER --out {options.folder}"
        )
    with open_store(options.folder) as store:
        page = write_report(store, options.folder)
    print(f"Wrote {page}, and its figures into {options.folder / 'figures'}")
    return 0
