"""Building each cell of a study once before anything runs, and finding the cells that can run together."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import cloudpickle

from netgames_agents.core.controller import rehearsal_of
from netgames_agents.studies.cells import Cell, Start
from netgames_agents.studies.joining import joins_networks
from netgames_agents.studies.own_measures import check_measures
from netgames_agents.studies.placed import Placed, blame
from netgames_agents.studies.players import Player
from netgames_agents.studies.source import Place, Source
from netgames_agents.training.sequential import check_sequential
from netgames_agents.training.stops import checked_consensus
from netgames_env.runner import Runner

_MOST_KEPT_BYTES = 2**29  # of learners that wait for their run
_MOST_LANES = 2**21  # of the cells that are built at once


class Written(NamedTuple):
    """A cell, and where its parts stand in the study."""

    cell: Cell
    checked_env: Callable[[], Any]
    options: Placed  # its learner's
    place: Place  # of its learner's table
    update_place: Place


class Checker:
    """Checks cells, and groups them into families.

    A family is the cells of one learner that differ only in the game's numbers. They can be replicas of one
    environment, and are checked that way too, since building each alone could take longer than its run.
    """

    def __init__(self, source: Source, sizes: dict[str, int]) -> None:
        self._source = source
        self._sizes = sizes
        self._families: dict[Any, list[Written]] = {}
        self._alone: list[Cell] = []
        self._kept_bytes = 0

    def add(self, written: Written) -> None:
        """Check a cell, or leave it for `families` if it is not the first of its family."""
        cell = written.cell
        key = cell.setting.without_numbers, id(cell.player), cell.update
        if key in self._families:
            self._families[key].append(written)
            return
        self._check(written)
        if cell.can_be_replica and not cell.own_networks:
            self._families[key] = [written]
        else:
            self._alone.append(cell)

    def families(self) -> list[list[Cell]]:
        """Check the cells that are left, and return all. A cell that must run alone is a family of one."""
        families = [[cell] for cell in self._alone]
        for family in self._families.values():
            cells = [written.cell for written in family]
            if len(cells) > 1 and self._builds_together(cells):
                for cell in cells:
                    cell.is_steady = True
                    cell.first_start = None
                    cell.joins_networks = cells[0].joins_networks
                families.append(cells)
                continue
            for written in family[1:]:
                self._check(written)
            families += [[cell] for cell in cells]
        return families

    def _builds_together(self, cells: list[Cell]) -> bool:
        """Whether the cells can be built as replicas. Each try has the first game, and as many others as fit."""
        first = cells[0]
        games = [cell.setting.arguments["game"] for cell in cells]
        width = max(1, _MOST_LANES // self._sizes[first.setting.key] // first.setting.n_actions)
        for place in range(1, len(games), width):
            some = [games[0], *games[place : place + width]]
            try:
                start = first.make([0] * len(some), some)
                rehearsal_of(start.learner)
            except Exception:  # a game may be at fault, or a learner that reads `env.game`. Each alone tells which.
                return False
        return True

    def _check(self, written: Written) -> None:
        cell = written.cell
        env = written.checked_env()
        with self._source.at("until_consensus"):
            checked_consensus(cell.protocol.until_consensus, Runner.of(env), is_compiled=True)
        with self._source.at("snapshots"):
            if cell.protocol.snapshots and not cell.setting.has_game:
                raise ValueError(
                    f"snapshots show the actions in a game, and {cell.setting.name} is none. Leave them out."
                )
        with self._source.at("per_agent"):
            if cell.protocol.per_agent and Runner.of(env) is None:
                raise ValueError(
                    f"per_agent needs the stats of one of our environments, and {cell.setting.name} makes another. "
                    "Leave it out."
                )
        start = self._check_learner(cell, env, written.options, written.place)
        if start is None or cell.update != "sequential":
            return
        with self._source.at(*written.update_place):
            try:
                check_sequential(Runner.of(start.env), start.learner)
            except ValueError as error:
                raise ValueError(f"For {cell.columns['learner']}: {error}") from None

    def _check_learner(self, cell: Cell, env: Any, placed: Placed, place: Place) -> Start | None:
        """Build the cell's learner. Ours are kept for run 0 while there is room, since building can take long."""
        first, *others = cell.player.members
        keeps = cell.is_ours and self._kept_bytes < _MOST_KEPT_BYTES

        def build(options: dict[str, Any]) -> Start | None:
            player = Player((first._replace(options=options), *others), {})
            try:
                if keeps:
                    start = replace(cell, player=player).make([0])
                else:
                    learner, members = player.make(env, 0)
                    start = Start(env, learner, 0, members)
                rehearsal_of(start.learner)
                check_measures(start.env, start.learner, runs_may_stop=cell.protocol.until_consensus is not None)
            except (ValueError, TypeError):
                raise
            except Exception:  # not a complaint about the settings, so it fails this cell alone, when it runs
                return None
            return start

        if start := blame(self._source, build, first.options, placed, place):
            cell.is_steady = cell.player.is_compiled and start.learner._is_steady
            cell.joins_networks = joins_networks(cell, env)
            if keeps:
                self._kept_bytes += _bytes_of(start)
                is_in_a_batch = cell.batches_runs and cell.runs > 1
                cell.first_start = None if is_in_a_batch else start
        return start


def _bytes_of(start: Start) -> int:
    """Return the size of its arrays, which pickle finds without copying. It is at least 4 MB, so few are kept."""
    arrays: list[Any] = []
    cloudpickle.dumps(start, protocol=5, buffer_callback=arrays.append)
    return max(2**22, sum(memoryview(array).nbytes for array in arrays))
