"""How many threads can run kernels at once."""


def cores() -> int:
    """Count the cores that this process may use, within any quota of its container."""
    from loky import cpu_count

    return cpu_count()
