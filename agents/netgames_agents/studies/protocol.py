"""The settings that all the cells of a study share."""

from typing import Any, NamedTuple


class Protocol(NamedTuple):
    """How a cell's runs are made and measured."""

    seed: int
    steps: int
    final_steps: int
    greedy_curve: bool
    per_agent: bool
    until_consensus: float | None = None
    snapshots: tuple[int, ...] = ()

    @property
    def final_from(self) -> int:
        """The number of steps before the final ones."""
        return self.steps - self.final_steps

    @property
    def basics(self) -> list[Any]:
        """The settings without a default. They alone enter seeds, and the keys of cells that state no others."""
        return [value for name, value in self._asdict().items() if name not in self._field_defaults]

    @property
    def extras(self) -> list[Any]:
        """The other settings that are stated, each with its name."""
        usual = self._field_defaults
        return [[name, value] for name, value in self._asdict().items() if name in usual and value != usual[name]]
