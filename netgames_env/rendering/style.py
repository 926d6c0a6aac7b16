"""Colors and type."""

import functools
from typing import Any

import numpy as np
from PIL import ImageColor, ImageFont

# Okabe and Ito's colors, which stay apart for color-blind readers.
COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")
INK = (40, 40, 40)
LINK = (205, 205, 205)
NOT_YET = (170, 170, 170)


def palette(n_actions: int) -> np.ndarray:
    """Return (actions + 1, 3) colors, the last for agents that have not acted. Many actions get a ramp of lightness."""
    if n_actions <= len(COLORS):
        colors = [ImageColor.getrgb(color) for color in COLORS[:n_actions]]
    else:
        from matplotlib import colormaps

        colors = list(colormaps["viridis"](np.linspace(0, 1, n_actions), bytes=True)[:, :3])
    return np.array([*colors, NOT_YET], np.uint8)


@functools.cache
def font(size: int) -> Any:
    return ImageFont.load_default(size)
