"""`netgames watch`."""

from argparse import Namespace
from contextlib import closing

from netgames_agents.commands.terminal import compile_notice
from netgames_agents.experiments.animation import frames_of, save_gif
from netgames_agents.learners.registry import LEARNERS
from netgames_env import checks, netgames_v0
from netgames_env.networks.generators import GENERATORS
from netgames_env.rendering.window import NoDisplayError, Window

_WINDOW_FPS, _GIF_FPS = 30, 12.5


def run(options: Namespace) -> int:
    steps = checks.integer("--steps", options.steps, 1, 10**8)
    frames = (
        (80 if options.out else 300) if options.frames is None else checks.integer("--frames", options.frames, 1, 2_000)
    )
    if options.out and (options.out.suffix.lower() != ".gif" or not options.out.parent.is_dir()):
        raise ValueError(f"--out must be a .gif file in a folder that exists, not {options.out}.")
    players = {}
    with compile_notice():
        for name in options.learners:
            env = netgames_v0.vector_env(
                game=options.game,
                network=options.network,
                n_agents=100 if options.agents is None and options.network in GENERATORS else options.agents,
                mean_degree=options.mean_degree,
                network_seed=options.seed,
                interaction=options.interaction,
            )
            env.reset(seed=options.seed)
            players[name] = env, LEARNERS[checks.one_of("learner", name, LEARNERS)](env, seed=options.seed)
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
