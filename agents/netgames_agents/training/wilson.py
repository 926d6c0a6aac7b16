"""The interval of a proportion."""

_Z = 1.959963984540054  # the normal quantile for 95%


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Return the ends of the 95% interval of Wilson (1927)."""
    middle = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * (successes * (trials - successes) / trials + _Z**2 / 4) ** 0.5 / (trials + _Z**2)
    low = middle - half if successes else 0.0
    high = middle + half if successes < trials else 1.0
    return low, high
