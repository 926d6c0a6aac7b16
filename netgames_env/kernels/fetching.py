"""Asking the processor to fetch memory that a kernel will soon need."""

from typing import Any

import numpy as np

from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import CACHE_LINE
from netgames_env.kernels.shortcuts import USE_INTERNALS

if USE_INTERNALS:
    from netgames_env.kernels.prefetching import prefetch_entry
else:

    @inline
    def prefetch_entry(array: np.ndarray, index: Any) -> None:
        pass


@inline
def prefetch(array: np.ndarray, first: Any, count: int) -> None:
    """Begin to fetch `count` entries of a one-dimensional array. It changes no result."""
    for place in range(0, count, CACHE_LINE // array.itemsize):
        prefetch_entry(array, np.int64(first) + place)
