"""The global generators of `random` and NumPy, from which users' environments and policies may draw."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def seed_global_generators(seed: int | str) -> None:
    random.seed(seed)
    np.random.seed(random.getrandbits(32))  # noqa: NPY002


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Put them back afterwards, so that the draws of whatever else uses them stay the same."""
    pythons, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)  # noqa: NPY002
