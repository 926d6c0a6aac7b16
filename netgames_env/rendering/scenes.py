"""Frames of a task: agents colored by their state, with stars on links, pointers along them, and gauges."""

from functools import partial

import numpy as np
from PIL import ImageColor, ImageDraw

from netgames_env.mechanisms.task import Scene, Task
from netgames_env.networks.network import Network
from netgames_env.rendering.layout import agent_grid
from netgames_env.rendering.picture import MARGIN, MOST_LINKS, TOP, Key, background, disc, placed_nodes, write_caption
from netgames_env.rendering.style import INK
from netgames_env.rendering.text import as_text

_STAR = "#D55E00"
_GAUGED_RADIUS = 5  # pixels, below which a gauge would hide the node's color
_MOST_LISTED = 20


class ScenePicture:
    """Draws a task's `Scene` under a caption and above a legend."""

    def __init__(self, task: Task, size: int = 512) -> None:
        self._links = task.network.links
        self._colors = [ImageColor.getrgb(color) for color in task.looks.values()]
        self._places, self._radii, self._middles = _layout(task.network, size)
        self._has_gauges = bool(task.gauge) and np.median(self._radii) >= _GAUGED_RADIUS
        keys = [Key(name, partial(disc, color=color)) for name, color in zip(task.looks, self._colors, strict=True)]
        if task.mark:
            keys.append(Key(task.mark, _star))
        if self._has_gauges:
            keys.append(Key(task.gauge, partial(_gauge, fill=0.5)))
        halves = np.stack([self._places[self._links], self._middles]).reshape(2, -1, 2)
        backwards = (halves[1] - halves[0]).sum(axis=1) < 0  # Pillow shifts a line by its direction
        halves[:, backwards] = halves[::-1, backwards]
        if task.network.n_links > MOST_LINKS:
            halves = halves[:, :0]
        self._background = background(size, halves, keys)

    def draw(self, scene: Scene, caption: str) -> np.ndarray:
        """Return a new (height, width, 3) frame."""
        image = self._background.copy()
        pen = ImageDraw.Draw(image)
        places = (2 * self._places).tolist()
        radii = (2 * self._radii).tolist()
        usual_radius = float(np.median(radii))
        colors = [self._colors[look] for look in scene.looks.tolist()]
        if scene.pointed_links is not None:
            for agent in np.flatnonzero(scene.pointed_links >= 0).tolist():
                link = scene.pointed_links[agent]
                tip = 2 * self._middles[int(self._links[1, link] == agent), link]
                pen.line([*places[agent], *tip], colors[agent], max(2, round(usual_radius / 2)))
        for (x, y), radius, color in zip(places, radii, colors, strict=True):
            disc(pen, x, y, radius, color)
        if self._has_gauges and scene.fill is not None:
            for (x, y), radius, fill in zip(places, radii, scene.fill.tolist(), strict=True):
                _gauge(pen, x, y, 0.55 * radius, fill)
        if scene.marked_links is not None:
            for x, y in (2 * self._middles[:, np.unique(scene.marked_links)]).reshape(-1, 2).tolist():
                _star(pen, x, y, max(3, usual_radius))
        frame = np.array(image.reduce(2))
        write_caption(frame, caption)
        return frame


def scene_as_text(task: Task, scene: Scene, caption: str) -> str:
    """Return the agents' looks in rows with a legend, and the marked links by their agents."""
    text = as_text(task.network, list(task.looks), scene.looks, caption)
    if scene.marked_links is None:
        return text
    marked = np.unique(scene.marked_links)
    listed = ", ".join(f"{one}-{other}" for one, other in task.network.links[:, marked[:_MOST_LISTED]].T.tolist())
    more = f" and {len(marked) - _MOST_LISTED:,} more links" if len(marked) > _MOST_LISTED else ""
    return f"{text}\n{task.mark} on {listed}{more}"


def _layout(network: Network, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the nodes' centers and radii, and (2, links, 2) each link's middle as seen from either end, in pixels.

    The two differ for a link that leaves a lattice on one side and enters it on the other.
    """
    grid = agent_grid(network)
    if grid is None or (network.columns and (grid < 0).any()):
        places, radii = placed_nodes(network, size)
        return places, radii, np.stack([places[network.links].mean(axis=0)] * 2)
    shape = np.array(grid.shape[::-1])
    cells = np.empty((network.n_agents, 2))
    cells[grid[grid >= 0]] = np.argwhere(grid >= 0)[:, ::-1]
    steps = cells[network.links[1]] - cells[network.links[0]]
    if network.columns:
        steps -= np.round(steps / shape) * shape
    pitch = (size - 2 * MARGIN - 12) / shape.max()
    places = size / 2 + (cells - (shape - 1) / 2) * pitch + [0, TOP]
    middles = places[network.links] + np.stack([steps, -steps]) * pitch / 2
    radii = np.full(network.n_agents, np.clip(0.24 * pitch, 0.8, 15))
    return places, radii, middles


def _star(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float) -> None:
    angles = np.arange(10) * np.pi / 5
    reaches = np.tile([1.1 * radius, 0.5 * radius], 5)
    points = np.stack([x + reaches * np.sin(angles), y - reaches * np.cos(angles)], axis=1)
    pen.polygon(points.ravel().tolist(), _STAR, INK if radius >= 10 else None, 2)


def _gauge(pen: ImageDraw.ImageDraw, x: float, y: float, radius: float, fill: float) -> None:
    box = [x - radius, y - radius, x + radius, y + radius]
    pen.ellipse(box, "white", INK)
    if fill:
        pen.pieslice(box, -90, 360 * fill - 90, INK)
