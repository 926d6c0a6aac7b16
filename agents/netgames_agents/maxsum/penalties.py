"""Shrinking penalties to what keeps the order of assignments.

A sum that holds −10²⁰ has lost its ordinary terms for good, even after the penalty is subtracted again, and one that
holds −inf becomes NaN. A penalty need only outweigh all the smaller entries together.
"""

import numpy as np

from netgames_env.kernels.compiler import inline, routine
from netgames_env.kernels.lanes import span

_APART = 100  # entries are penalties if they are this many times the sum of all smaller magnitudes
_MARGIN = 4  # and they shrink to this many times
_FINEST = 1e6  # or to as much more as keeps the two least of them apart, up to this factor


@routine
def soften(tables: np.ndarray, softened: np.ndarray) -> bool:
    """Copy flat tables, with each scale of penalty shrunk and −inf made finite. Return whether a finite entry shrank.

    A large bonus shrinks likewise. Penalties that differ by less than `_FINEST` allows for may change their order.
    """
    least = np.inf  # of the finite magnitudes, other than 0
    most = 0.0
    forbids = False
    for cell in span(0, len(tables)):
        softened[cell] = tables[cell]
        magnitude = abs(tables[cell])
        least = min(least, magnitude if magnitude > 0 else np.inf)
        most = max(most, magnitude if magnitude < np.inf else 0.0)
        forbids |= magnitude == np.inf
    shrank = False
    ceiling = _APART * least  # entries up to this are settled
    while ceiling < most:
        total = _sum_up_to(softened, ceiling)
        if _APART * total >= most:
            break
        penalty = _least_above(softened, ceiling)
        ceiling = _APART * total
        if penalty > ceiling:
            step = min(penalty, _least_above(softened, penalty) - penalty)
            target = min(penalty, _MARGIN * total * min(penalty / step, _FINEST))
            if target < penalty:
                for cell in span(0, len(softened)):
                    if penalty <= abs(softened[cell]) < np.inf:
                        softened[cell] = _rescaled(softened[cell], penalty, target)
                most = _rescaled(most, penalty, target)
                shrank = True
            ceiling = _APART * target
    if forbids:
        make_finite(softened, softened)
    return shrank


@inline
def make_finite(tables: np.ndarray, finite: np.ndarray) -> None:
    """Copy flat tables, with −inf replaced by a penalty that outweighs all the rest."""
    total = _sum_up_to(tables, np.finfo(np.float64).max)
    penalty = -_MARGIN * total if total > 0 else -1.0
    for cell in span(0, len(tables)):
        finite[cell] = max(tables[cell], penalty)


@inline
def _rescaled(entry: float, penalty: float, target: float) -> float:
    """Divide first, so that the penalty becomes exactly the target, unless that overflows."""
    ratio = entry / penalty
    return ratio * target if abs(ratio) < np.inf else entry * (target / penalty)


@routine
def _sum_up_to(tables: np.ndarray, ceiling: float) -> float:
    total = 0.0
    for cell in span(0, len(tables)):
        total += abs(tables[cell]) if abs(tables[cell]) <= ceiling else 0.0
    return total


@routine
def _least_above(tables: np.ndarray, floor: float) -> float:
    least = np.inf
    for cell in span(0, len(tables)):
        least = min(least, abs(tables[cell]) if abs(tables[cell]) > floor else np.inf)
    return least
