"""Frames as arrays of pixels. All that does not change is drawn once, so a frame only has to color the nodes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from netgames_env.networks.network import Network
from netgames_env.rendering.layout import agent_grid, free_layout
from netgames_env.rendering.style import INK, font, palette

TOP = 30  # pixels, as are the next two
MARGIN = 14
_LEGEND_ROW = 20
MOST_LINKS = 30_000  # beyond which they are only a grey haze
_MOST_KEYS = 8
_KEYS_IN_A_ROW = 4
_PARTED_CELL = 12  # pixels, from which a white line parts the cells


class Key(NamedTuple):
    """One entry of a legend."""

    name: str
    draw: Callable[..., None]  # (pen, x, y, radius) draws its symbol


class Picture:
    """Draws the agents colored by action, under a caption and above a legend.

    A lattice is drawn as filled cells, and any other network as its links and nodes, which are sized by degree.
    """

    def __init__(self, network: Network, actions: Sequence[str], size: int = 512) -> None:
        self._colors = palette(len(actions))
        grid = agent_grid(network)
        segments = np.zeros((2, 0, 2))
        if grid is None:
            places, radii = placed_nodes(network, size)
            self._pixels, self._agents, self._cover = _discs(places, radii, size)
            if network.n_links <= MOST_LINKS:
                segments = places[network.links]
        else:
            self._pixels, self._agents, self._cover = _cells(grid, size)
        shown = np.unique(np.linspace(0, len(actions) - 1, _MOST_KEYS).round().astype(int)).tolist()
        keys = [Key(actions[action], partial(disc, color=tuple(self._colors[action].tolist()))) for action in shown]
        self._background = np.array(background(size, segments, keys).reduce(2))

    def draw(self, actions: np.ndarray | None, caption: str) -> np.ndarray:
        """Return a new (height, width, 3) frame. Without actions, the nodes are grey."""
        frame = self._background.copy()
        pixels = frame.reshape(-1, 3)
        colors = self._colors[-1 if actions is None else actions[self._agents]]
        pixels[self._pixels] = colors * self._cover + pixels[self._pixels] * (1 - self._cover) + 0.5
        write_caption(frame, caption)
        return frame


def background(size: int, segments: np.ndarray, keys: Sequence[Key]) -> Image.Image:
    """Return the links (2, links, 2) and the legend. They are drawn twice the size, for smooth lines."""
    rows = [keys[first : first + _KEYS_IN_A_ROW] for first in range(0, len(keys), _KEYS_IN_A_ROW)]
    width, height = size, TOP + size + _LEGEND_ROW * len(rows) + 14
    image = Image.new("RGB", (2 * width, 2 * height), "white")
    pen = ImageDraw.Draw(image)
    links = segments.shape[1]
    grey = int(np.interp(np.log10(links + 1), [1.5, 4.3], [170, 240]))  # the more links, the fainter
    for segment in (2 * segments).transpose(1, 0, 2).reshape(-1, 4).tolist():
        pen.line(segment, (grey, grey, grey), 2)
    for number, row in enumerate(rows):
        names = [key.name[: 48 // len(row)] for key in row]
        widths = [pen.textlength(name, font(28)) + 70 for name in names]
        x = width - (sum(widths) - 36) / 2
        y = 2 * (TOP + size + _LEGEND_ROW * (number + 0.5))
        for key, name, advance in zip(row, names, widths, strict=True):
            key.draw(pen, x + 12, y, 12)
            pen.text((x + 34, y), name, INK, font(28), anchor="lm")
            x += advance
    return image


def write_caption(frame: np.ndarray, caption: str) -> None:
    width = frame.shape[1]
    strip = Image.new("RGB", (width, TOP), "white")
    ImageDraw.Draw(strip).text((width / 2, TOP / 2), caption, INK, font(16), anchor="mm")
    frame[:TOP] = strip


def disc(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float, color: tuple[int, ...]) -> None:
    pen.ellipse([x - radius, y - radius, x + radius, y + radius], color)


def _cells(grid: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the same as `_discs`, for a lattice. If it has more cells than pixels, it is sampled."""
    pitch = (width - 2 * MARGIN) / max(grid.shape)
    rows, columns = (_cell_by_pixel(count, pitch, width) for count in grid.shape)
    agents = np.pad(grid, (0, 1), constant_values=-1)[np.ix_(rows, columns)].ravel()
    pixels = np.flatnonzero(agents >= 0)
    return pixels + TOP * width, agents[pixels], np.ones((len(pixels), 1), np.float32)


def _cell_by_pixel(count: int, pitch: float, width: int) -> np.ndarray:
    """Return which of `count` cells, centered in a line of pixels, each pixel shows. −1 is none."""
    length = max(1, round(count * pitch))
    cells = np.arange(length) * count // length
    if pitch >= _PARTED_CELL:
        cells[np.flatnonzero(np.diff(cells))] = -1
    before = (width - length) // 2
    return np.pad(cells, (before, width - length - before), constant_values=-1)


def placed_nodes(network: Network, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's center and radius, in pixels."""
    n = network.n_agents
    relative = np.sqrt((network.degrees + 1) / (network.degrees.mean() + 1))
    usual_radius = min(13, (0.16 if n < 2_000 else 0.3) * size / np.sqrt(n))
    radii = np.clip(usual_radius * relative, 0.8, 22)
    places = size / 2 + free_layout(network) * (size / 2 - MARGIN - min(radii.max(), 12))
    if network.positions is not None:
        shrinkage = min(1, _spacing(places) / (2 * np.median(radii)))
        radii = np.maximum(radii * shrinkage, np.minimum(radii, 2))
    return places + np.array([0, TOP]), radii


def _spacing(places: np.ndarray) -> float:
    """Return the typical distance to the nearest node. A given drawing may be more crowded than our layouts."""
    from scipy.spatial import KDTree

    distances, _ = KDTree(places).query(places, k=2)  # the nearest to each node is itself
    return float(np.median(distances[:, 1]))


def _discs(places: np.ndarray, radii: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pixels under the nodes, the agent that each shows, and how much of it that agent covers."""
    found = []
    reaches = np.ceil(radii + 0.5).astype(int)
    for reach in np.unique(reaches):
        agents = np.flatnonzero(reaches == reach)
        around = np.indices((2 * reach + 1,) * 2).reshape(2, -1).T - reach
        pixels = places[agents, None].astype(int) + around
        depth = radii[agents, None] + 0.5 - np.linalg.norm(pixels + 0.5 - places[agents, None], axis=2)
        which, offset = np.nonzero((depth > 0) & (pixels[..., 0] >= 0) & (pixels[..., 0] < width))
        found.append((pixels[which, offset] @ [1, width], agents[which], depth[which, offset]))
    pixel, agent, depth = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.lexsort((radii[agent], -np.minimum(depth, 1), pixel))  # of two that cover a pixel, the smaller is on top
    top = order[np.unique(pixel[order], return_index=True)[1]]
    return pixel[top], agent[top], np.minimum(depth[top], 1).astype(np.float32)[:, None]
