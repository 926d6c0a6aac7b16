"""An environment's `render`, in each of its modes."""

import sys
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.kernels.lanes import take_replicas
from netgames_env.mechanisms.task import Task
from netgames_env.networks.network import Network
from netgames_env.rendering.picture import Picture
from netgames_env.rendering.scenes import ScenePicture, scene_as_text
from netgames_env.rendering.text import as_text
from netgames_env.rendering.window import NoDisplayError, Window
from netgames_env.simulation import Simulation


class Renderer:
    def __init__(self, simulation: Simulation, fps: float) -> None:
        self._fps = fps
        self.follow(simulation)

    def follow(self, simulation: Simulation) -> None:
        """Draw this simulation from now on, in the same window."""
        self._simulation = simulation
        self._pictures: dict[Network, Picture | ScenePicture] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy draws the same, and opens a window of its own."""
        return type(self), (self._simulation, self._fps)

    def render(self, replicas: Sequence[int], mode: str) -> tuple[np.ndarray | str | None, ...]:
        """Return a frame for each of the replicas."""
        if len(replicas) > 1:
            frame_bytes = sys.getsizeof(self._frames(replicas[:1], mode)[0])
            remedy = "Render an environment with fewer replicas, or read env.stats.actions."
            checks.fits(f"The frames of {len(replicas):,} replicas", frame_bytes * len(replicas), remedy)
        return self._frames(replicas, mode)

    def _frames(self, replicas: Sequence[int], mode: str) -> tuple[np.ndarray | str | None, ...]:
        simulation = self._simulation
        stats = simulation.stats() if simulation.shows_a_round else None
        if stats is None:
            return tuple(self._frame(replica, None, "round 0", mode) for replica in replicas)
        which = f"round {simulation.round:,}" if simulation.round else "last round"
        frames = []
        for replica in replicas:
            caption = f"{which}    payoff per game {stats.payoff[replica]:.3g}"
            frames.append(self._frame(replica, stats.actions[replica], caption, mode))
        return tuple(frames)

    def _frame(self, replica: int, shown: Any, caption: str, mode: str) -> np.ndarray | str | None:
        networks = self._simulation.network.parts
        network = networks[replica if len(networks) > 1 else 0]
        if mode == "ansi":
            return self._text(network, shown, caption)
        if mode == "rgb_array":
            return self._picture_of(network).draw(shown, caption)
        if self._window is not None and self._window.is_open:
            self._window.show(self._picture_of(network).draw(shown, caption))
        return None

    def _text(self, network: Network, actions: Any, caption: str) -> str:
        return as_text(network, self._simulation.description.actions, actions, caption)

    def close(self) -> None:
        if window := vars(self).pop("_window", None):
            window.close()

    def _picture_of(self, network: Network) -> Picture | ScenePicture:
        if network not in self._pictures:
            self._pictures[network] = self._new_picture(network)
        return self._pictures[network]

    def _new_picture(self, network: Network) -> Picture | ScenePicture:
        return Picture(network, self._simulation.description.actions)

    @cached_property
    def _window(self) -> Window | None:
        try:
            return Window(self._fps)
        except NoDisplayError as error:
            warnings.warn(f"{error} Nothing is shown. Use render_mode='rgb_array' or 'ansi'.", stacklevel=2)
            return None


class TaskRenderer(Renderer):
    """Shows a task's state as it stands, and not the actions."""

    @property
    def _task(self) -> Task:
        return self._simulation.mechanism  # type: ignore[return-value]

    def _frames(self, replicas: Sequence[int], mode: str) -> tuple[np.ndarray | str | None, ...]:
        simulation = self._simulation
        frames = []
        stats = simulation.stats() if simulation.round else None
        for replica in replicas:
            state = take_replicas(simulation.world.mechanism, slice(replica, replica + 1), simulation.replicas)
            paid = "" if stats is None else f"    reward per agent {stats.payoff[replica]:.3g}"
            scene = self._task.scene(state, stats is not None)
            frames.append(self._frame(replica, scene, f"round {simulation.round:,}{paid}", mode))
        return tuple(frames)

    def _text(self, network: Network, scene: Any, caption: str) -> str:
        return scene_as_text(self._task, scene, caption)

    def _new_picture(self, network: Network) -> ScenePicture:
        return ScenePicture(self._task)
