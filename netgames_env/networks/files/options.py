"""What a user may state about a network file, and the error that asks for it."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Options:
    """The options of `read_network` that a format's reader gets. `formats.py` refuses those that it has no use for."""

    columns: tuple[int | str, int | str] | None = None
    header: bool | None = None
    weight: str | None = None
    sheet: int | str | None = None
    encoding: str = "utf-8"
    layout: str | None = None  # a `format` that says how a table holds the links: "edgelist", "matrix" or "two-mode"

    def text(self, data: bytes) -> str:
        """Decode a file, with every line ending as a newline and no byte order mark."""
        return io.TextIOWrapper(io.BytesIO(data), encoding=self.encoding).read().removeprefix("\ufeff")


class OptionNeeded(ValueError):
    """A file cannot be read until the user states something. Each interface spells the choices in its own way.

    Attributes:
        cause: Whole sentences that say what is unclear.
        choices: Options of `read_network` that would settle it, such as `{"sheet": 1}` and `{"sheet": 2}`.
    """

    def __init__(self, cause: str, *choices: dict[str, Any]) -> None:
        super().__init__(cause, *choices)
        self.cause = cause
        self.choices = choices

    def spelled(self, spell: Callable[[dict[str, Any]], str]) -> str:
        """Return the message, with each choice as `spell` writes it."""
        gap = "\n" if "\n" in self.cause else " "
        return f"{self.cause}{gap}Use {' or '.join(map(spell, self.choices))}."

    def __str__(self) -> str:
        return self.spelled(_as_call)


def _as_call(choice: dict[str, Any]) -> str:
    options = ", ".join(f"{name}={value!r}" for name, value in choice.items())
    return f"read_network(path, {options})"
