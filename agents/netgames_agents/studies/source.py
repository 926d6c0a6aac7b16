"""A study as the user wrote it, and pointing back into that for errors."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from netgames_agents.studies.errors import text_of

Place = tuple[str | int, ...]  # such as ("learners", 1, "alpha")


class Source:
    """A TOML file, or the same as a mapping. Paths in a file count from its folder."""

    def __init__(self, study: str | Path | Mapping[str, Any], name_places: bool = True) -> None:
        self._name_places = name_places
        self.path: Path | None = None
        self._lines: list[str] = []
        if isinstance(study, Mapping):
            self.settings = dict(study)
            return
        self.path = Path(study)
        try:
            text = self.path.read_text(encoding="utf-8-sig")
            self.settings = tomllib.loads(text)
            self._lines = text.splitlines()
        except UnicodeDecodeError:
            raise ValueError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"{self.path} is not valid TOML: {error}") from None

    @property
    def folder(self) -> Path:
        return Path() if self.path is None else self.path.parent

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Begin the message of any complaint with its place."""
        try:
            yield
        except (ValueError, TypeError, FileNotFoundError) as error:
            if getattr(error, "placed", False) or not self._name_places:
                raise
            placed = ValueError(f"{self.describe(place)}: {text_of(error)}")
            placed.placed = True  # type: ignore[attr-defined]
            raise placed from None

    def describe(self, place: Place) -> str:
        """Return text such as "study.toml, line 7, learners[2].alpha"."""
        parts = []
        if self.path is not None:
            parts.append(str(self.path))
        if line := self._line_of(place):
            parts.append(f"line {line}")
        if dotted := "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in place)[1:]:
            parts.append(dotted)
        return ", ".join(parts) or "The study"

    def _line_of(self, place: Place) -> int | None:
        """tomllib keeps no positions, so follow the place down the text: each key comes after its table's header."""
        found = 0
        for depth, part in enumerate(place):
            if isinstance(part, int):  # so many [[headers]] come before this one
                pattern = rf"^\s*\[\[\s*{re.escape(str(place[depth - 1]))}\s*\]\]"
                skip = part
            else:  # a key, perhaps in quotes, that is not in a comment
                pattern = rf"""^[^#]*?(?<![\w-])["']?{re.escape(part)}["']?\s*[=.\]]"""
                skip = 0
            hits = [n for n, line in enumerate(self._lines, 1) if n >= found and re.search(pattern, line)]
            if depth == 0:  # a key at the top is not one of the same name inside a value
                hits = [n for n in hits if re.match(rf"""[\s\["']*{re.escape(str(part))}\b""", self._lines[n - 1])]
            if skip < len(hits):
                found = hits[skip]
        return found or None
