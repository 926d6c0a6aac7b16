"""Learners side by side as they learn, each with its payoff curve."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from netgames_agents.evaluation.optimum import optimum_of
from netgames_agents.reporting.labels import title
from netgames_agents.training.train import train
from netgames_env.runner import INK, LINK, Runner, font

_SIZE = 380  # pixels
_CURVE_HEIGHT = 120  # pixels
_COLUMNS = 3  # panels


class Panel(NamedTuple):
    env: Any
    learner: Any
    update: str


class _Axis(NamedTuple):
    """The vertical axis of the curves."""

    quantity: str
    low: float
    high: float
    high_label: str = ""


def frames_of(players: dict[str, Panel], steps: int, frames: int) -> Iterator[np.ndarray]:
    """Train each named learner for `steps` in all, and yield frames at even intervals."""
    runners = {name: Runner(panel.env) for name, panel in players.items()}
    painters = {name: runner.painter(_SIZE) for name, runner in runners.items()}
    first = next(iter(runners.values()))
    fixed_axis = None if first.description.is_task else _axis_of_game(first)
    curves: dict[str, list[tuple[float, float]]] = {name: [] for name in players}
    done = 0
    for step in np.unique(np.linspace(1, steps, frames).round().astype(int)).tolist():
        for name, (env, learner, update) in players.items():
            history = train(env, learner, step - done, update=update)
            curves[name].append((step / steps, history.mean_payoff()[0]))
        done = step
        axis = fixed_axis or _axis_around(curves.values())
        panels = [
            np.vstack([paint(f"{title(name)}, round {step:,}"), _curve(curves[name], axis)])
            for name, paint in painters.items()
        ]
        yield _tiled(panels)


def _tiled(panels: list[np.ndarray]) -> np.ndarray:
    """Return one picture of the panels in rows. If there are several rows, blank panels fill up the last."""
    if len(panels) > _COLUMNS:
        blank = np.full_like(panels[0], 255)
        panels = panels + [blank] * (-len(panels) % _COLUMNS)
    return np.vstack([np.hstack(panels[left : left + _COLUMNS]) for left in range(0, len(panels), _COLUMNS)])


def _axis_of_game(runner: Runner) -> _Axis:
    expectation = runner.expectation()
    optimum = optimum_of(expectation)
    return _Axis("payoff per game", expectation.least, optimum.value, "optimum" if optimum.proved else "best found")


def _axis_around(curves: Iterable[list[tuple[float, float]]]) -> _Axis:
    """A task has no known optimum, so its axis spans what all the learners have earned so far."""
    rewards = [reward for curve in curves for _, reward in curve]
    return _Axis("reward per agent and round", round(min(rewards), 2), round(max(rewards), 2))


def _curve(points: list[tuple[float, float]], axis: _Axis) -> np.ndarray:
    low, high = axis.low, axis.high
    image = Image.new("RGB", (_SIZE, _CURVE_HEIGHT), "white")
    pen = ImageDraw.Draw(image)
    left, right = 44, _SIZE - 20
    top, bottom = 26, _CURVE_HEIGHT - 14

    def height(payoff: float) -> float:
        return float(np.clip(bottom - (bottom - top) * (payoff - low) / (high - low or 1), top - 6, bottom + 6))

    for payoff in (low, high):
        pen.line([left, height(payoff), right, height(payoff)], LINK)
        pen.text((left - 6, height(payoff)), f"{payoff:.3g}", INK, font(12), anchor="rm")
    pen.text((right, top - 6), axis.high_label, (120, 120, 120), font(12), anchor="rs")
    pen.text((left, top - 8), f"{axis.quantity} {points[-1][1]:.3g}", INK, font(14), anchor="ls")
    pen.line([(left + (right - left) * share, height(payoff)) for share, payoff in points], INK, 2, joint="curve")
    return np.asarray(image)


def save_gif(frames: Iterable[np.ndarray], path: Path, fps: float) -> None:
    """All frames share one small palette, so the file holds only the pixels that change."""
    images: list[Image.Image] = []
    for frame in map(Image.fromarray, frames):
        palette = images[0] if images else frame.quantize(64)
        images.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    colors = images[0].getpalette() or []
    background = 3 * np.asarray(images[0])[0, 0].item()  # where the corner's color stands among them
    colors[background : background + 3] = 255, 255, 255  # Pillow matches colors coarsely, and may pick an off-white
    for image in images:
        image.putpalette(colors)
    durations = [1000 / fps] * (len(images) - 1) + [2000]
    images[0].save(path, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0, optimize=True)
