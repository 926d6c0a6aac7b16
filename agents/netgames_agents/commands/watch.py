"""`netgames watch`."""

from argparse import Namespace
from contextlib import closing

from netgames_agents.commands.notation import default_network, env_table, learners_from
from netgames_agents.commands.running import checked_grid
from netgames_agents.commands.terminal import compile_notice
from netgames_agents.reporting.animation import Panel, frames_of, save_gif
from netgames_agents.studies import defaults
from netgames_agents.studies.environments import GAMES_ENV
from netgames_agents.studies.source import Source
from netgames_env import checks
from netgames_env.runner import GENERATORS, NoDisplayError, Window

_WINDOW_FPS, _GIF_FPS = 30, 12.5


def run(options: Namespace) -> int:
    steps = checks.integer("--steps", options.steps, 1, 10**8)
    usual_frames = defaults.GIF_FRAMES if options.out else defaults.WINDOW_FRAMES
    frames = usual_frames if options.frames is None else checks.integer("--frames", options.frames, 1, 2_000)
    if options.out and (options.out.suffix.lower() != ".gif" or not options.out.parent.is_dir()):
        raise ValueError(f"--out must be a .gif file in a folder that exists, not {options.out}.")
    network = default_network(options) if options.network is None else options.network
    if options.n_agents is None and network in GENERATORS and options.env == GAMES_ENV:
        options.n_agents = [str(defaults.WATCHED_AGENTS)]
    study = {"seed": options.seed, "env": env_table(options, options.game, network, [network])}
    study["update"] = updates = options.update or [defaults.UPDATE]
    learners, own = learners_from(options.learners)
    study["learners"] = [entry | {"label": text} for entry, text in zip(learners, options.learners, strict=True)]
    with compile_notice():
        players: dict[str, Panel] = {}
        for cell in checked_grid(Source(study, name_places=False), own).cells:
            name = cell.columns["learner"] + (f", {cell.update}" if len(updates) > 1 else "")
            if name in players:
                raise ValueError(
                    f"{cell.columns['learner']} is a sweep, or the environment is. To watch several settings of a "
                    "learner, name each on its own, and give the environment's options one value each."
                )
            env, learner, seed, _ = cell.make([0])
            env.reset(seed=seed)
            players[name] = Panel(env, learner, cell.update)
        if options.out:
            save_gif(frames_of(players, steps, frames), options.out, _GIF_FPS)
            print(f"Wrote {options.out}")
            return 0
        try:
            window = Window(_WINDOW_FPS)
        except NoDisplayError as error:
            raise NoDisplayError(f"{error} Write an animation instead, with --out watch.gif.") from None
        with closing(window):
            for frame in frames_of(players, steps, frames):
                window.show(frame)
                if not window.is_open:
                    break
            window.wait()
    return 0
