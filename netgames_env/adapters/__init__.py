"""Environments in the forms that trainers take. Each module needs the extra of its name."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, *packages: str) -> Iterator[None]:
    """Answer a failure to find one of `packages` with the extra that installs them."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in packages:
            raise
        raise ModuleNotFoundError(
            f"This adapter needs {packages[0]}. Install netgames with its {extra!r} extra: "
            f'in a clone, pip install ".[{extra}]"',
            name=error.name,
        ) from error
