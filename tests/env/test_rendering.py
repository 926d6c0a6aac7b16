import pickle
import re
import shutil
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from pettingzoo import test as conformance
from scipy import ndimage

from loops import step_with
from netgames_env import games, netgames_v0
from netgames_env.networks.sources import NETWORKS
from netgames_env.rendering.style import palette


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)


def frame_of(actions, **arguments):
    env = netgames_v0.parallel_env(render_mode="rgb_array", **arguments)
    env.reset(seed=0)
    step_with(env, actions(env.n_agents) if callable(actions) else actions)
    return env.render()


def blobs(frame, action):
    """Return the centre and the area of each node in an action's color, above the legend."""
    mask = (frame[:540] == palette(2)[action]).all(axis=2)
    labels, count = ndimage.label(mask)
    return np.array(ndimage.center_of_mass(mask, labels, range(1, count + 1))), np.bincount(labels.ravel())[1:]


@pytest.mark.filterwarnings("ignore:.*Nothing is shown")
def test_pettingzoos_render_test():
    conformance.render_test(netgames_v0.env)


def test_nodes_are_colored_by_action_and_sized_by_degree():
    frame = frame_of([1, 0, 0, 0, 0, 0], network="star", n_agents=6)
    (_, leaves), (_, hub) = blobs(frame, 0), blobs(frame, 1)
    assert (len(leaves), len(hub)) == (5, 1)
    assert hub[0] > 2 * leaves.max()


def cells_of(frame, rows, columns):
    """Return the action at the centre of each cell, or −1, and the share of the lattice's area that is colored."""
    actions = np.select([(frame[30:542] == color).all(axis=2) for color in palette(2)[:2]], [0, 1], -1)
    (box,) = ndimage.find_objects((actions >= 0).astype(int))
    area = actions[box]
    centres = [
        ((np.arange(n) + 0.5) * size / n).astype(int) for n, size in zip((rows, columns), area.shape, strict=True)
    ]
    return area[np.ix_(*centres)], (area >= 0).mean()


@pytest.mark.parametrize(
    ("network", "shape"), [("lattice", (3, 4)), (nx.grid_2d_graph(3, 4), (3, 4)), ("lattice", (100, 100))]
)
def test_a_lattice_is_drawn_as_filled_cells(network, shape):
    actions = np.random.default_rng(0).integers(2, size=shape)
    shown, filled = cells_of(frame_of(actions.ravel(), network=network, n_agents=actions.size), *shape)
    assert np.array_equal(shown, actions)
    assert filled > 0.98


def test_nodes_that_are_row_and_column_find_their_cells_in_any_order():
    graph = nx.path_graph([(np.int64(6), 0), (5, -1), (5, 1), (6, -1), (6, 1)])
    assert cells_of(frame_of([1, 0, 1, 0, 0], network=graph), 2, 3)[0].tolist() == [[0, -1, 1], [0, 1, 0]]
    env = netgames_v0.parallel_env(network=graph, render_mode="ansi")
    env.reset()
    step_with(env, [1, 0, 1, 0, 0])
    assert re.sub(r"\x1b\[[\d;]*m", "", env.render()).splitlines()[1:3] == ["0   1", "0 1 0"]


def test_pairs_that_are_far_apart_are_only_names():
    named = nx.path_graph([(0, 0), (10**12, 5), (7, 10**30)])
    assert np.array_equal(frame_of([0, 1, 0], network=named), frame_of([0, 1, 0], network=nx.path_graph(3)))


@pytest.mark.parametrize("nodes", [["a", "b"], [(0, 0), (1, 0)]])
def test_a_graphs_positions_are_used(nodes):
    graph = nx.path_graph(nodes)
    nx.set_node_attributes(graph, dict(zip(nodes, [(0, 0), np.array([2.0, 1.0])], strict=True)), "pos")
    frame = frame_of([0, 1], network=graph)
    down, right = blobs(frame, 1)[0][0] - blobs(frame, 0)[0][0]
    assert right > 400
    assert down == pytest.approx(-right / 2, abs=1)


@pytest.mark.parametrize("position", [None, "12", (1, 2, 3), ("a", "b"), (np.nan, 0), np.array(1.0)])
def test_an_attribute_that_is_no_position_leaves_the_layout_to_us(position):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {0: (0, 0), 1: (1, 1), 2: position}, "pos")
    assert np.array_equal(frame_of([0, 1, 0], network=graph), frame_of([0, 1, 0], network=nx.path_graph(3)))


@pytest.mark.parametrize(
    "arguments",
    [
        *({"network": network} for network in NETWORKS),
        {"n_agents": 2},
        {"network": "lattice", "n_agents": 13},
        {"network": nx.grid_2d_graph(1, 2_000)},
        {"network": "random", "n_agents": 2_000, "mean_degree": 0.5},
        {"network": "star", "n_agents": 5_000},
        {"network": "complete", "n_agents": 20_000, "interaction": "matching"},
    ],
)
def test_every_network_has_one_layout(arguments):
    frame = frame_of(lambda n: np.arange(n) % 2, **arguments)
    assert (frame.shape, frame.dtype) == ((576, 512, 3), np.uint8)
    assert len(blobs(frame, 0)[1]) > 0
    assert np.array_equal(frame, frame_of(lambda n: np.arange(n) % 2, **arguments))


def test_frames_are_fresh_and_copies_draw_the_same():
    env = netgames_v0.parallel_env(render_mode="rgb_array", game=games.coordination(n_actions=3))
    env.reset()
    first = env.render()
    kept = first.copy()
    step_with(env, [2] * 10)
    assert not np.array_equal(env.render("rgb_array"), kept)
    assert np.array_equal(first, kept)
    assert np.array_equal(pickle.loads(pickle.dumps(env)).render(), env.render())


def test_text():
    envs = netgames_v0.vector_env(2, render_mode="ansi", network="lattice", n_agents=9)
    envs.reset()
    envs.step([[0] * 9, [1] * 3 + [0] * 6])
    assert re.sub(r"\x1b\[[\d;]*m", "", envs.render()[1]).splitlines() == [
        "round 1    payoff per game 2.5",
        "1 1 1",
        "0 0 0",
        "0 0 0",
        "0 cooperate 67%   1 defect 33%",
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_game_goes_on():
    env = netgames_v0.parallel_env(render_mode="human")
    with pytest.warns(UserWarning, match="Nothing is shown"):
        env.reset()
    assert step_with(env, [0] * 10)[1].sum() > 0
    env.close()


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs a virtual screen")
def test_the_window_shows_each_step():
    pytest.importorskip("tkinter")
    code = """
from netgames_env import netgames_v0
from PIL import ImageTk
import numpy as np
env = netgames_v0.parallel_env(render_mode="human")
env.reset()
env.step(dict.fromkeys(env.agents, 1))
shown = np.array(ImageTk.getimage(env._renderer._window._photo))[..., :3]
env.render_mode = "rgb_array"
print(np.array_equal(shown, env.render()))
env.close()
"""
    assert subprocess.check_output(["xvfb-run", "-a", sys.executable, "-c", code], text=True).strip() == "True"
