"""`netgames watch`."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import closing

import numpy as np

from netgames_agents.commands.notation import default_network, env_table, learners_from
from netgames_agents.commands.running import checked_grid
from netgames_agents.commands.terminal import compile_notice
from netgames_agents.reporting.animation import Panel, frames_of, save_gif
from netgames_agents.studies import defaults
from netgames_agents.studies.environments import GAMES_ENV
from netgames_agents.studies.source import Source
from netgames_env import checks
from netgames_env.runner import GENERATORS, NoDisplayError, Window

_WINDOW_FPS = 30
_GIF_FPS = 12.5


def run(options: Namespace) -> int:
    steps = checks.integer("--steps", options.steps, 1, 10**8)
    usual_frames = defaults.GIF_FRAMES if options.out else defaults.WINDOW_FRAMES
    frames = usual_frames if options.frames is None else checks.integer("--frames", options.frames, 1, 2_000)
    if options.out and (options.out.suffix.lower() != ".gif" or not options.out.parent.is_dir()):
        raise ValueError(f"--out must be a .gif file in a folder that exists, not {options.out}.")
    with compile_notice():
        pictures = frames_of(_panels(options), steps, frames)
        if options.out:
            save_gif(pictures, options.out, _GIF_FPS)
            print(f"Wrote {options.out}")
        else:
            _show(pictures)
    return 0


def _panels(options: Namespace) -> dict[str, Panel]:
    """Return each learner with its environment, by the name to show. They are the first runs of a study's cells."""
    network = default_network(options) if options.network is None else options.network
    if options.n_agents is None and network in GENERATORS and options.env == GAMES_ENV:
        options.n_agents = [str(defaults.WATCHED_AGENTS)]
    env_settings = env_table(options, options.game, network, [network])
    updates = options.update or [defaults.UPDATE]
    learners, own = learners_from(options.learners)
    labelled = [entry | {"label": text} for entry, text in zip(learners, options.learners, strict=True)]
    study = {"seed": options.seed, "env": env_settings, "update": updates, "learners": labelled}

    panels: dict[str, Panel] = {}
    for cell in checked_grid(Source(study, name_places=False), own).cells:
        name = cell.columns["learner"] + (f", {cell.update}" if len(updates) > 1 else "")
        if name in panels:
            raise ValueError(
                f"{cell.columns['learner']} is a sweep, or the environment is. To watch several settings of a "
                "learner, name each on its own, and give the environment's options one value each."
            )
        start = cell.make([0])
        start.env.reset(seed=start.seed)
        panels[name] = Panel(start.env, start.learner, cell.update)
    return panels


def _show(frames: Iterable[np.ndarray]) -> None:
    try:
        window = Window(_WINDOW_FPS)
    except NoDisplayError as error:
        raise NoDisplayError(f"{error} Write an animation instead, with --out watch.gif.") from None
    with closing(window):
        for frame in frames:
            window.show(frame)
            if not window.is_open:
                break
        window.wait()
