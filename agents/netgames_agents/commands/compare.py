"""`netgames compare`."""

from argparse import Namespace

from netgames_agents.commands.terminal import compile_notice, print_table, progress_bar, unused_folder
from netgames_agents.experiments.comparison import Comparison
from netgames_agents.experiments.figures import save_curves
from netgames_agents.experiments.summary import save_summary, summary_notes, summary_table


def run(options: Namespace) -> int:
    comparison = Comparison(
        games=options.game,
        networks=options.network,
        learners=options.learners,
        agents=options.agents,
        mean_degree=options.mean_degree,
        interaction=options.interaction,
        steps=options.steps,
        runs=options.runs,
        seed=options.seed,
    )
    with compile_notice():
        comparison.check()
        out = options.out or unused_folder("compare")
        out.mkdir(parents=True, exist_ok=True)
        with progress_bar("Training", len(comparison.cells) * options.runs * options.steps) as advance:
            results = comparison.run(advance)
    rows = [result.row for result in results]
    print_table(summary_table(rows))
    print(f"\n{summary_notes(rows)}")
    save_summary(rows, out / "summary.csv")
    save_curves(results, out / "curves.png")
    print(f"Wrote {out / 'curves.png'} and {out / 'summary.csv'}")
    return 0
