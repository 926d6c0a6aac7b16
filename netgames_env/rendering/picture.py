"""Frames as arrays of pixels. All that does not change is drawn once, so a frame only has to color the nodes."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from netgames_env.networks.network import Network
from netgames_env.rendering.layout import agent_grid, free_layout
from netgames_env.rendering.style import INK, font, palette

_TOP, _LEGEND_ROW, _MARGIN = 30, 20, 14  # pixels
_MOST_LINKS = 30_000  # beyond which they are only a grey haze
_MOST_KEYS = 8
_PARTED_CELL = 12  # pixels, from which a white line parts the cells


class Picture:
    """Draws the agents colored by action, under a caption and above a legend.

    A lattice is drawn as filled cells, and any other network as its links and nodes, which are sized by degree.
    """

    def __init__(self, network: Network, actions: Sequence[str], size: int = 512) -> None:
        self._colors = palette(len(actions))
        self._size = size
        grid = agent_grid(network)
        segments = np.zeros((2, 0, 2))
        if grid is None:
            places, radii = _nodes(network, size)
            self._pixels, self._agents, self._cover = _discs(places, radii, size)
            if network.n_links <= _MOST_LINKS:
                segments = places[network.links]
        else:
            self._pixels, self._agents, self._cover = _cells(grid, size)
        self._background = self._draw_background(segments, actions)

    def draw(self, actions: np.ndarray | None, caption: str) -> np.ndarray:
        """Return a new (height, width, 3) frame. Without actions, the nodes are grey."""
        frame = self._background.copy()
        pixels, colors = frame.reshape(-1, 3), self._colors[-1 if actions is None else actions[self._agents]]
        pixels[self._pixels] = colors * self._cover + pixels[self._pixels] * (1 - self._cover) + 0.5
        strip = Image.new("RGB", (self._size, _TOP), "white")
        ImageDraw.Draw(strip).text((self._size / 2, _TOP / 2), caption, INK, font(16), anchor="mm")
        frame[:_TOP] = strip
        return frame

    def _draw_background(self, segments: np.ndarray, actions: Sequence[str]) -> np.ndarray:
        shown = np.unique(np.linspace(0, len(actions) - 1, _MOST_KEYS).round().astype(int)).tolist()
        rows = [shown[first : first + 4] for first in range(0, len(shown), 4)]
        width, height = self._size, _TOP + self._size + _LEGEND_ROW * len(rows) + 14
        image = Image.new("RGB", (2 * width, 2 * height), "white")  # drawn twice the size, for smooth lines
        pen, links = ImageDraw.Draw(image), segments.shape[1]
        grey = int(np.interp(np.log10(links + 1), [1.5, 4.3], [170, 240]))  # the more links, the fainter
        for segment in (2 * segments).transpose(1, 0, 2).reshape(-1, 4).tolist():
            pen.line(segment, (grey, grey, grey), 2)
        for number, row in enumerate(rows):
            names = [actions[action][: 48 // len(row)] for action in row]
            widths = [pen.textlength(name, font(28)) + 70 for name in names]
            x, y = width - (sum(widths) - 36) / 2, 2 * (_TOP + self._size + _LEGEND_ROW * (number + 0.5))
            for action, name, advance in zip(row, names, widths, strict=True):
                pen.ellipse([x, y - 12, x + 24, y + 12], tuple(self._colors[action].tolist()))
                pen.text((x + 34, y), name, INK, font(28), anchor="lm")
                x += advance
        return np.array(image.reduce(2))


def _cells(grid: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the same as `_discs`, for a lattice. If it has more cells than pixels, it is sampled."""
    pitch = (width - 2 * _MARGIN) / max(grid.shape)
    rows, columns = (_cell_by_pixel(count, pitch, width) for count in grid.shape)
    agents = np.pad(grid, (0, 1), constant_values=-1)[np.ix_(rows, columns)].ravel()
    pixels = np.flatnonzero(agents >= 0)
    return pixels + _TOP * width, agents[pixels], np.ones((len(pixels), 1), np.float32)


def _cell_by_pixel(count: int, pitch: float, width: int) -> np.ndarray:
    """Return which of `count` cells, centered in a line of pixels, each pixel shows. −1 is none."""
    length = max(1, round(count * pitch))
    cells = np.arange(length) * count // length
    if pitch >= _PARTED_CELL:
        cells[np.flatnonzero(np.diff(cells))] = -1
    before = (width - length) // 2
    return np.pad(cells, (before, width - length - before), constant_values=-1)


def _nodes(network: Network, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's center and radius, in pixels."""
    n = network.n_agents
    relative = np.sqrt((network.degrees + 1) / (network.degrees.mean() + 1))
    radii = np.clip(min(13, (0.16 if n < 2_000 else 0.3) * size / np.sqrt(n)) * relative, 0.8, 22)
    places = size / 2 + free_layout(network) * (size / 2 - _MARGIN - min(radii.max(), 12))
    if network.positions is not None:
        radii = np.maximum(radii * min(1, _spacing(places) / (2 * np.median(radii))), np.minimum(radii, 2))
    return places + np.array([0, _TOP]), radii


def _spacing(places: np.ndarray) -> float:
    """Return the typical distance to the nearest node. A given drawing may be more crowded than our layouts."""
    from scipy.spatial import KDTree

    return float(np.median(KDTree(places).query(places, k=2)[0][:, 1]))


def _discs(places: np.ndarray, radii: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pixels under the nodes, the agent that each shows, and how much of it that agent covers."""
    found, reaches = [], np.ceil(radii + 0.5).astype(int)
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
