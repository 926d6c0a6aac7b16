"""Run the examples and the tutorial, and draw their results into docs/images.

Name the pictures to redraw, as in `python docs/make_gallery.py graph_coloring tutorial`. The default is all of them.
The sensor network saves its own pictures, and make_images.py runs it.
The trainers' examples run as they do in .ci/trainers: as root, in the environments under NETGAMES_TRAINER_VENVS.
"""

import argparse
import contextlib
import io
import os
import re
import runpy
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import networkx as nx
import numpy as np
from matplotlib import rc_context
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

import netgames_agents
from netgames_env.rendering.style import COLORS

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
STYLE = {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}


def run_example(name):
    """Return the example's variables, and in `trainings` the env, learner and history of each call of `train`."""
    trainings, train = [], netgames_agents.train

    def noting_train(env, learner, *arguments, **options):
        history = train(env, learner, *arguments, **options)
        trainings.append(SimpleNamespace(env=env, learner=learner, history=history))
        return history

    with mock.patch.object(netgames_agents, "train", noting_train):
        variables = runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    return SimpleNamespace(**variables, trainings=trainings)


def run_trainer(name):
    """Return what a trainer's example prints. It runs with only loopback, so that Ray can reach no other host."""
    if "NETGAMES_TRAINER_VENVS" not in os.environ:
        raise SystemExit(f"{name} needs NETGAMES_TRAINER_VENVS: a folder that `.ci/trainers --install` has filled.")
    venv = Path(os.environ["NETGAMES_TRAINER_VENVS"]) / ("benchmarl" if name == "benchmarl_ippo" else "main")
    command = [ROOT / ".ci" / "loopback-only", venv / "bin" / "python", ROOT / "examples" / "trainers" / f"{name}.py"]
    settings = {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "NUMBA_CACHE_DIR": str(venv / "numba")}
    printed = subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(printed)
    return printed


def save(figure, name):
    """Write a small PNG, with 128 colors."""
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=100)
    picture = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    picture.save(IMAGES / f"{name}.png", optimize=True)


def new_figure(columns=1, size=(6, 2.8), **options):
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(1, columns, **options)


def draw_curve(panel, by_step, window, **style):
    """Draw the mean of each `window` steps."""
    means = by_step.reshape(-1, window).mean(axis=1)
    panel.plot(window * np.arange(1, len(means) + 1), means, **style)


def draw_optimum(panel, payoff):
    panel.axhline(payoff, color="0.4", linestyle="--", linewidth=1, label="The optimum")


def draw_network(panel, graph, actions, labels, places=None, node_size=130):
    """Color each node by its action, and return the legend's keys."""
    places = places or nx.spring_layout(graph, seed=0)
    nx.draw(graph, places, panel, node_color=[COLORS[a] for a in actions], edge_color="0.75", node_size=node_size)
    return [Line2D([], [], marker="o", linestyle="", color=COLORS[a], label=label) for a, label in enumerate(labels)]


def random_policy(run):
    figure, panel = new_figure()
    panel.plot(range(1, len(run.payoffs) + 1), run.payoffs, color=COLORS[0], label="Random play")
    draw_optimum(panel, 3)
    panel.set(xlabel="Round", ylabel="Payoff per game", ylim=(1, 3.1))
    panel.legend(loc="lower right", ncols=2)
    return figure


def independent_q(run):
    figure, panel = new_figure()
    agents = np.arange(len(run.env.possible_agents))
    for action, name in enumerate(run.env.description.actions):
        panel.bar(agents + 0.4 * action - 0.2, run.learner.q[0, :, 0, action], 0.4, color=COLORS[action], label=name)
    panel.set(xlabel="Agent", ylabel="Learned Q-value", xticks=agents)
    panel.legend()
    return figure


def coordinated_q(run):
    figure, (network, shares) = new_figure(2, width_ratios=(1, 1.4))
    actions = run.learner.act(run.observations, explore=False)
    names = run.envs.description.actions
    keys = draw_network(network, run.envs.graph, actions[0], names)
    network.set_title("Learned actions in replica 0", fontsize=10)
    shares.bar(range(len(actions)), (actions == 0).sum(axis=1), color=COLORS[0])
    shares.set(xlabel="Replica", ylabel=f"Cooperators, of {actions.shape[1]}", xticks=range(0, len(actions), 3))
    figure.legend(handles=keys, loc="outside lower left", ncols=2)
    return figure


def payoff_curves(run, labels, window, optimum):
    figure, panel = new_figure()
    for training, label, color in zip(run.trainings, labels, COLORS, strict=False):
        draw_curve(panel, training.history.payoff.mean(axis=0), window, color=color, label=label)
    draw_optimum(panel, optimum)
    panel.set(xlabel="Step", ylabel="Payoff per game, as played")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def own_learner(run):
    return payoff_curves(run, ["Plain Python", "Compiled"], window=25, optimum=3)


def stubborn_hubs(run):
    return payoff_curves(run, ["No defectors", "Five defectors on the hubs"], window=50, optimum=3)


def social_learning(run):
    return payoff_curves(run, ["Individual actions", "Joint actions"], window=25, optimum=run.score.optimum)


def reading_neighbors(run):
    figure, panels = new_figure(len(run.trainings), size=(8, 2.4))
    for panel, training in zip(panels, run.trainings, strict=True):
        actions = training.env.stats.actions.reshape(100, 100)
        temptation = training.env.game.payoffs[1, 0, 0]
        panel.imshow(actions, cmap=ListedColormap(COLORS[:2]), vmin=0, vmax=1, interpolation="none")
        panel.set_title(f"Temptation {temptation:g}\n{(actions == 0).mean():.0%} cooperate", fontsize=10)
        panel.set_axis_off()
    return figure


def tensorboard_log(run):
    """Draw the scalars in the log that the example wrote."""
    from tensorboardX.proto.event_pb2 import Event

    log = io.BytesIO(next(Path(run.writer.logdir).iterdir()).read_bytes())
    scalars = {}
    while header := log.read(12):  # a record is its length, a checksum, an event and another checksum
        event = Event.FromString(log.read(int.from_bytes(header[:8], "little")))
        log.read(4)
        for scalar in event.summary.value:
            scalars.setdefault(scalar.tag, []).append((event.step, scalar.simple_value))
    figure, panels = new_figure(2, size=(7, 2.8))
    for panel, group in zip(panels, ("payoff", "share"), strict=True):
        for tag, color in zip([tag for tag in scalars if tag.startswith(group)], COLORS, strict=False):
            panel.plot(*np.transpose(scalars[tag]), "o-", markersize=3, color=color, label=tag)
        panel.set(xlabel="Step")
        panel.legend()
    return figure


def graph_coloring(run):
    figure, panel = new_figure(size=(5, 3))
    draw_network(panel, run.graph, run.solution.actions, [], nx.kamada_kawai_layout(run.graph, weight=None))
    return figure


def channel_assignment(run):
    figure, panels = new_figure(2, size=(9, 4))
    places = dict(run.graph.nodes(data="pos"))
    labels = [f"Channel {channel}" for channel in range(run.N_CHANNELS)]
    for panel, (name, chosen) in zip(panels, run.assignments.items(), strict=True):
        keys = draw_network(panel, run.graph, chosen.values(), labels, places, node_size=35)
        clashes = [(one, other) for one, other in run.graph.edges if chosen[one] == chosen[other]]
        nx.draw_networkx_edges(run.graph, places, clashes, width=3, ax=panel)
        panel.set_title(f"{name}: {len(clashes)} clashes")
    keys.append(Line2D([], [], color="black", linewidth=3, label="Clash"))
    figure.legend(handles=keys, loc="outside right center")
    return figure


def own_figure(run):
    return run.figure


def dilemma_scores(printed):
    scores = dict(re.findall(r"^reward=(\w+): payoff per game (?:about )?([\d.]+)", printed, re.MULTILINE))
    figure, panel = new_figure(size=(5, 1.4))
    payoffs = [float(scores["team"]), float(scores["sum"])]
    panel.bar_label(panel.barh(["Paid the mean", "Paid their own"], payoffs, color=COLORS[:2]), padding=3)
    panel.set(xlabel="Learned payoff per game", xlim=(0, 3.3), xticks=range(4))
    return figure


def message_passing(printed):
    figure, panel = new_figure()
    for offset, name, color in [(-0.2, "untrained", COLORS[1]), (0.2, "trained", COLORS[0])]:
        sizes, shares = zip(*re.findall(rf"^(\d+) agents, {name}: ([\d.]+)%", printed, re.MULTILINE), strict=True)
        bars = panel.bar(np.arange(len(sizes)) + offset, np.array(shares, float), 0.4, color=color, label=name)
        panel.bar_label(bars, fmt="%.0f%%")
    panel.set_xticks(range(len(sizes)), sizes)
    panel.set(xlabel="Agents in the unseen graphs", ylabel="% of the best cut found", ylim=(0, 105))
    figure.legend(loc="outside right center")
    return figure


def tutorial():
    page, variables = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), {}
    for code in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        exec(code, variables)
        for name in re.findall(r'file="(\w+)\.png"', code):
            save(variables["figure"], f"tutorial-{name}")


EXAMPLES = {
    "random_policy": random_policy,
    "independent_q": independent_q,
    "coordinated_q": coordinated_q,
    "stubborn_hubs": stubborn_hubs,
    "social_learning": social_learning,
    "lattice_q_learning": own_figure,
    "time_to_convention": own_figure,
    "cooperation_by_degree": own_figure,
    "own_learner": own_learner,
    "reading_neighbors": reading_neighbors,
    "tensorboard_log": tensorboard_log,
    "graph_coloring": graph_coloring,
    "channel_assignment": channel_assignment,
}
TRAINERS = {
    "ppo": dilemma_scores,
    "sb3_ppo": dilemma_scores,
    "torchrl_ppo": dilemma_scores,
    "benchmarl_ippo": dilemma_scores,
    "rllib_ppo": dilemma_scores,
    "message_passing": message_passing,
}


def draw(name):
    if name == "tutorial":
        return tutorial()
    drawing, run = (EXAMPLES[name], run_example(name)) if name in EXAMPLES else (TRAINERS[name], run_trainer(name))
    with rc_context(STYLE):
        save(drawing(run), name)


if __name__ == "__main__":
    everything = ["tutorial", *EXAMPLES, *TRAINERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=everything, help=", ".join(everything))
    names = parser.parse_args().names
    if unknown := set(names) - set(everything):
        parser.error(f"No picture is called {', '.join(sorted(unknown))}. Choose from: {', '.join(everything)}.")
    for name in names:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            draw(name)
