"""One point of a study's grid: all that a worker needs to make its runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.studies import defaults
from netgames_agents.studies.identity import code_of, digest, seed_from
from netgames_agents.studies.players import Player
from netgames_agents.studies.protocol import Protocol
from netgames_agents.studies.settings import Setting


class Start(NamedTuple):
    """What a run, or a batch of runs, starts from."""

    env: Any
    learner: Any
    seed: int | list[int]  # for the environment
    members: np.ndarray  # (agents,) which member of a mix controls each


@dataclass
class Cell:
    """One environment with one learner or mix, and the runs to make of it."""

    setting: Setting
    player: Player
    protocol: Protocol
    runs: int
    own_networks: bool = False
    update: str = defaults.UPDATE
    shows_update: bool = False  # as all cells do if the study states one
    is_steady: bool = False  # the learner that the check built has the same greedy actions in every round
    joins_networks: bool = False  # runs on different networks are faster together, and its learner allows that
    first_start: Start | None = None  # what the check built, if it was kept for run 0

    @property
    def stated(self) -> dict[str, str]:
        """Its update, unless that is the default."""
        return {} if self.update == defaults.UPDATE else {"update": self.update}

    @cached_property
    def key(self) -> str:
        """What makes two cells the same, but for the code of a user's learner."""
        return self._digest(self.setting.key, [*self.protocol.basics, *self.protocol.extras, *self.stated.items()])

    @cached_property
    def seed_key(self) -> str:
        """What the seeds of the global generators follow from."""
        return self._digest(self._setting_seed_key, self.protocol.basics)

    @cached_property
    def _setting_seed_key(self) -> str:
        """Cells that differ only in the game share their draws, unless they are to be pooled as independent."""
        return self.setting.seed_key(with_game=self.own_networks)

    def _digest(self, setting_key: str, protocol: list[Any]) -> str:
        return digest([setting_key, self.player.key, protocol, self.own_networks])

    @property
    def columns(self) -> dict[str, Any]:
        columns = self.setting.columns | self.player.columns
        if self.shows_update:
            columns["update"] = self.update
        return columns

    @property
    def is_ours(self) -> bool:
        """Whether none of the user's code runs."""
        return self.player.is_ours and self.setting.is_ours

    @property
    def is_compiled(self) -> bool:
        """Whether it runs on a vector env, in the compiled loop."""
        return self.player.is_compiled and self.setting.is_ours

    @property
    def can_be_replica(self) -> bool:
        """Whether a run gives the same numbers as one replica among others.

        It does not if the replicas share a cap on memory, or if a game's score rests on sampled episodes.
        """
        is_scored_alone = self.is_steady or not self.setting.has_game  # a task's episodes are the same in any batch
        if not (self.is_compiled and is_scored_alone):
            return False
        return not any(member.make._traits.replicas_share_a_cap for member in self.player.members)

    @property
    def batches_runs(self) -> bool:
        """Whether different runs can be replicas of one environment."""
        networks_fit = self.setting.one_network or self.joins_networks
        has_random_members = any(member.random is not None for member in self.player.members)
        return networks_fit and not has_random_members and self.can_be_replica

    def make(self, runs: Sequence[int], games: Sequence[Any] = ()) -> Start:
        """Return the start of these runs, which follows from the settings alone. Each may have one of `games`."""
        if self.first_start is not None and list(runs) == [0]:
            start = self.first_start
            self.first_start = None
            return start
        seed = self.protocol.seed
        owner = self.player.key if self.own_networks else ""
        shares_network = self.setting.one_network or len(set(runs)) == 1
        network_runs = runs[0] if shares_network else list(runs)
        replicas = len(runs) if self.is_compiled else None
        env = self.setting.make(seed, network_runs, replicas, owner, games)

        env_seeds = [seed_from(seed, self._setting_seed_key, run) for run in runs]
        learner_seeds = [seed_from(seed, self._setting_seed_key, self.player.key, run) % 2**63 for run in runs]
        learner, members = self.player.make(env, learner_seeds if self.is_compiled else learner_seeds[0])
        return Start(env, learner, env_seeds if self.is_compiled else env_seeds[0], members)


def code_by_learner(cells: Sequence[Cell]) -> dict[Any, str]:
    """Hash each of the user's learners. It must happen before they run, and perhaps change their class attributes."""
    makes = {member.make for cell in cells for member in cell.player.members}
    return {make: code_of(make) for make in makes}
