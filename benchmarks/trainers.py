"""The adapters against each trainer's own PettingZoo route, at 100 agents × 32 replicas.

The trainers are installed by `.ci/trainers`, in the folder that NETGAMES_TRAINER_VENVS names or else under `.venvs`.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from measuring import HERE, RIVAL_PYTHONS, side_by_side, speed_row, worker

VENVS = Path(os.environ.get("NETGAMES_TRAINER_VENVS") or RIVAL_PYTHONS / "trainers").resolve()


def python_of(name):
    """Install what is missing, and this checkout in place of any other."""
    settings = os.environ | {"NETGAMES_TRAINER_VENVS": str(VENVS)}
    subprocess.run([HERE.parent / ".ci" / "trainers", "--install", name], check=True, stdout=sys.stderr, env=settings)
    return VENVS / name / "bin" / "python"


def compare(ask, what, job, target, repeats):
    ours, rival = side_by_side(partial(ask, job, True), partial(ask, job, False), repeats)
    return speed_row(f"{what}, 100 agents × 32 replicas", 1 / ours, 1 / rival, target)


def sb3_and_torchrl():
    with worker(python_of("main"), "trainers_worker.py") as ask:
        yield compare(ask, "Stable-Baselines3's VecEnv.step, against SuperSuit", "sb3_steps", 2, repeats=5)
        yield compare(ask, "Stable-Baselines3's PPO collecting, against SuperSuit", "sb3_rollouts", 2, repeats=3)
        yield compare(ask, "TorchRL's collector, against its PettingZoo wrapper", "torchrl", 10, repeats=3)


def benchmarl():
    with worker(python_of("benchmarl"), "trainers_worker.py") as ask:
        yield compare(ask, "BenchMARL's IPPO collecting, against its PettingZoo task", "benchmarl", 10, repeats=3)


BENCHMARKS = [sb3_and_torchrl, benchmarl]
