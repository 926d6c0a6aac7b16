"""Draw the manual's pictures into docs/images, and write the page on the reproductions. See also make_gallery.py."""

import contextlib
import os
import runpy
import shutil
import tempfile
import tomllib
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from netgames_agents import CoordinatedQ, plot_study, read_study, run_study
from netgames_agents.cli import main
from netgames_agents.commands.reproduce import PAPERS
from netgames_agents.reproductions import classics, classics_figures
from netgames_agents.studies.source import Source
from netgames_env import netgames_v0, sysadmin_v0

IMAGES = Path(__file__).resolve().parent / "images"
BLUE, ORANGE = "#0072B2", "#E69F00"


def curves():
    with tempfile.TemporaryDirectory() as folder:
        main(["compare", "--out", folder])
        shutil.copy(Path(folder) / "curves.png", IMAGES)


def study_figures():
    """Draw the study on the page about reports."""
    page = (IMAGES.parent / "reports.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        run_study(tomllib.loads(page.split("```toml")[1].split("```")[0]), "lattice")
        figures = {
            "sweep": plot_study("lattice"),
            "snapshots": plot_study("lattice", y="snapshots", where={"temptation": 1.01}),
        }
    for name, figure in figures.items():
        figure.savefig(IMAGES / f"{name}.png", dpi=110)


def one_round():
    env, actions = netgames_v0.parallel_env(network=nx.bull_graph()), [0, 0, 1, 0, 1]
    env.reset()
    rewards = env.step(dict(zip(env.agents, actions, strict=True)))[1]
    figure = Figure(figsize=(5.6, 2), layout="constrained")
    places = {0: (1.5, 1), 1: (1, 0), 2: (2, 0), 3: (0, 0), 4: (3, 0)}
    labels = {agent: f"{reward:g}" for agent, reward in enumerate(rewards.values())}
    colors, panel = [(BLUE, ORANGE)[action] for action in actions], figure.subplots()
    nx.draw(env.graph, places, panel, labels=labels, node_color=colors, node_size=700, font_color="white", margins=0.15)
    keys = [Line2D([], [], marker="o", linestyle="", color=color, markersize=10) for color in (BLUE, ORANGE)]
    figure.legend(
        keys, env.game.actions, title="Rewards in the\nprisoner's dilemma", loc="outside right", frameon=False
    )
    figure.savefig(IMAGES / "round.png", dpi=110)


def tasks():
    with contextlib.chdir(IMAGES):
        runpy.run_path(str(IMAGES.parents[1] / "examples" / "sensor_network.py"))
    env = sysadmin_v0.parallel_env(render_mode="rgb_array")
    env.reset(seed=1)
    for _ in range(5):
        env.step(dict.fromkeys(env.agents, 0))
    Image.fromarray(env.render()).save(IMAGES / "sysadmin.png")


def groupings():
    graph = nx.empty_graph(8)
    graph.add_edges_from([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (6, 7), (7, 0), (1, 6)])
    env, places = netgames_v0.parallel_env(network=graph), nx.circular_layout(graph)
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    panels, agents = (
        figure.subplots(1, 4),
        {"node_color": "0.9", "edgecolors": "0.3", "with_labels": True, "margins": 0.1},
    )
    nx.draw(graph, places, panels[0], **agents)
    panels[0].set_title("The network")
    for panel, grouping in zip(panels[1:], ("links", "acyclic", "covering"), strict=True):
        groups = CoordinatedQ(env, grouping=grouping, n_groups=None if grouping == "links" else 3).groups
        for number, group in enumerate(groups):
            color = "0.3" if grouping == "links" else (BLUE, ORANGE, "#009E73")[number]
            for scope in group.scopes:
                weights = [2 if agent in group.members else 1 for agent in scope]
                table = 0.75 * sum(w * places[agent] for w, agent in zip(weights, scope, strict=True)) / sum(weights)
                panel.plot(*table, marker="s", color=color, markersize=6 if grouping == "links" else 11)
                for agent in scope:
                    style = "-" if agent in group.members else ":"
                    panel.plot(*zip(table, places[agent], strict=True), style, color=color, linewidth=1.2, zorder=0)
        nx.draw(nx.empty_graph(8), places, panel, **agents)
        panel.set_title(f'"{grouping}"')
    keys = [
        Line2D([], [], color="0.3", **style) for style in ({"marker": "s", "linestyle": ""}, {}, {"linestyle": ":"})
    ]
    labels = ["a table", "a member of its group", "only in its scope"]
    figure.legend(keys, labels, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(IMAGES / "groupings.png", dpi=110)


def tables_of(sections, level):
    for heading, table, _ in sections:
        lines = [f"| {' | '.join(row)} |" for row in (table.header, ["---"] * len(table.header), *table.rows)]
        yield from [f"{level} {heading}", *filter(None, [table.lead]), "\n".join(lines), *table.notes]


def classics_page():
    results = classics.measure(classics.experiments(), os.cpu_count(), lambda count: None)
    classics_figures.save_kaleidoscope(results["kaleidoscope"], IMAGES / "kaleidoscope.gif")
    page = [
        "# The classics",
        "`netgames reproduce classics --out DIR` checks the [evolutionary rules](evolution.md) against the field's "
        "known answers, in two to three minutes on two cores. It writes a report, `claims.csv`, the figures below "
        "and this GIF.",
        "![One defector among cooperators grows into an ever-changing symmetric pattern.](images/kaleidoscope.gif)",
        "That is the kaleidoscope of Nowak and May (1992): one defector, in orange, under synchronous "
        "`BestImitation` at b = 1.85.",
        "**Synchronous and sequential updating are different models.** The textbook thresholds below are those of "
        "sequential updating, and the figures show the synchronous ones beside them.",
        *tables_of(classics.sections(list(classics.claims(results))), "##"),
    ]
    for number, (heading, figure) in enumerate(classics_figures.figures(results), 1):
        figure.savefig(IMAGES / f"classics-{number}.png", dpi=110)
        page += [f"## {heading}", f"![{heading}](images/classics-{number}.png)"]
    (IMAGES.parent / "classics.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")


def reproductions(folder):
    """Studies that `folder` already holds are not run again."""
    page = [
        "# Reproductions",
        "`netgames reproduce oudah2012 --out DIR` and `netgames reproduce hao2013 --out DIR` run each paper's "
        "experiments under our reading of it, from a study file in the package. They write a report and `claims.csv`. "
        "The verdicts are computed from the runs, and the reasons for a failure are our explanation.",
    ]
    for name, paper in PAPERS.items():
        out = Path(folder) / name
        main(["reproduce", name, "--out", str(out)])
        runs, curves = read_study(out), read_study(out, "curves")
        page.append(f"## {Source(Path(paper.__file__).with_suffix('.toml')).settings['name']}")
        page += tables_of(paper.sections(list(paper.claims(runs, curves))), "###")
        for number, (heading, figure) in enumerate(paper.figures(runs, curves), 1):
            figure.savefig(IMAGES / f"{name}-{number}.png", dpi=90)
            page += [f"### {heading}", f"![{heading}](images/{name}-{number}.png)"]
    (IMAGES.parent / "reproductions.md").write_text("\n\n".join(page) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        reproductions(scratch)
    classics_page()
    curves()
    study_figures()
    main(["watch", "--out", str(IMAGES / "watch.gif")])
    one_round()
    tasks()
    groupings()
