"""Replicas of one game on one network: the state behind every interface."""

from functools import cached_property
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.description import Description
from netgames_env.engine.crew import alone
from netgames_env.engine.round import advance, begin
from netgames_env.engine.rules import INTERACTIONS, choose_kernels, make_rules, make_world
from netgames_env.engine.state import REWARDS, Record
from netgames_env.engine.stats import RoundStats
from netgames_env.engine.totals import take_stock
from netgames_env.games import Game, GroupGame, possible_cells
from netgames_env.kernels.compiler import Pinned, bind
from netgames_env.kernels.lanes import writable
from netgames_env.kernels.randomness import ENVIRONMENT, Seed, replica_keys
from netgames_env.kernels.transposing import from_lanes
from netgames_env.networks.network import Network, check_size

MAX_MEMORY = 1_000
MAX_OBSERVED = 400_000_000  # numbers in the observations of all agents and replicas
MAX_CYCLES = 2**62


class Simulation:
    """Steps replicas together. Its callers check the actions, and leave them in `world.actions`."""

    _cleared_at: int | None = None  # the clock at which a reset cleared the picture

    def __init__(
        self,
        game: Game | GroupGame,
        network: Network,
        *,
        interaction: str,
        reward: str,
        memory: int,
        max_cycles: int | None,
        replicas: int,
        observe_degree: bool = False,
    ) -> None:
        interaction = checks.one_of("interaction", interaction, INTERACTIONS)
        reward = checks.one_of("reward", reward, REWARDS)
        memory = checks.integer("memory", memory, 1, MAX_MEMORY)
        self.max_cycles = max_cycles
        check_size(network.n_agents, network.n_links if interaction == "all_neighbors" else 0)
        reach, pairwise = 1, True
        if isinstance(game, GroupGame):
            _check_group_game(game, network, interaction)
            sizes = np.unique(network.degrees + 1).tolist()
            game = game.tabulated(sizes)
            reach, pairwise = 2, all(_is_linear(game.table(size)) for size in sizes)
        self.game, self.network, self.replicas = game, network, replicas
        self.description = Description(
            network,
            game.actions,
            interaction,
            reward,
            memory,
            checks.flag("observe_degree", observe_degree),
            reach,
            pairwise,
        )
        depth = self.description.observation_size
        check_observed(replicas, network.n_agents, depth)
        self.pair, self.play = choose_kernels(game, network, interaction)
        self.rules = make_rules(game, network, interaction, reward, memory)
        self.world = make_world(self.rules, network, self.pair, self.play, replicas, depth)
        if observe_degree:
            degrees = np.repeat(network.degrees / network.degrees.max(), replicas)
            self.world.observations[:, 2 * game.n_actions * memory] = degrees
        self._hand = alone(self.rules, replicas)
        self.clock = 0  # see `round`
        self.round = 0  # rounds played in this episode
        self.started = False
        self.finished = False  # the episode has been truncated
        self.played = False  # `world` holds a round

    @property
    def max_cycles(self) -> int | None:
        """The rounds in an episode, or None if play never ends."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int | None) -> None:
        self._max_cycles = None if value is None else checks.integer("max_cycles", value, 1, MAX_CYCLES)

    @property
    def episode_length(self) -> int:
        """`max_cycles` for kernels, which need a number. Play that never ends gets one that no run reaches."""
        return MAX_CYCLES if self._max_cycles is None else self._max_cycles

    @property
    def begin(self) -> Any:
        return bind(begin, pair=self.pair)

    @property
    def advance(self) -> Any:
        return bind(advance, pair=self.pair, play=self.play)

    @cached_property
    def _pinned(self) -> tuple[Pinned, ...]:
        return Pinned(self.begin), Pinned(self.advance), Pinned(take_stock)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pinned"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: writable(value) for name, value in state.items()})

    def reset(self, seed: Seed = None) -> None:
        """Start an episode. Without a seed the random stream goes on, from fresh entropy if it had not begun."""
        if seed is not None or not self.started:
            self.world.keys[:] = replica_keys(seed, self.replicas, ENVIRONMENT)
            self.clock, self.played = 0, False
        else:
            self.clock += 1
        self._pinned[0](self.rules, self.world, self.clock)
        self.round, self.started, self.finished = 0, True, False
        self._cleared_at = self.clock

    def keep_last_round(self) -> None:
        """Leave the last round in the picture. Call it after a reset that the user did not ask for."""
        self._cleared_at = None

    @property
    def shows_a_round(self) -> bool:
        """Whether the picture shows the last round played, and not agents who have yet to act."""
        return self.played and self.clock != self._cleared_at

    def step(self) -> None:
        self._pinned[1](self.rules, self.world, self.clock, self._hand, True, False)
        self.clock += 1
        self.round += 1
        self.finished = self._max_cycles is not None and self.round >= self._max_cycles
        self.played = True

    def check_started(self, what: str) -> None:
        if not self.started:
            raise RuntimeError(f"The environment has not been reset. Call reset() before {what}().")

    def check_running(self) -> None:
        self.check_started("step")
        if self.finished:
            raise RuntimeError(f"The episode ended after {self.round} rounds. Call reset() to start another.")

    def observations(self) -> np.ndarray:
        """Return a new array of (replicas, agents, d)."""
        return from_lanes(self.world.observations[self.clock & 1], self.replicas)

    @property
    def lane_rewards(self) -> np.ndarray:
        return self.world.rewards if len(self.world.rewards) else self.world.payoffs

    def rewards(self) -> np.ndarray:
        """Return a new array of (replicas, agents)."""
        return from_lanes(self.lane_rewards[None], self.replicas).reshape(self.replicas, -1)

    def stats(self, by_replica: bool = True) -> RoundStats | None:
        """Return the last round since the last seed. A single replica can do without the axis over replicas."""
        if not self.played:
            return None
        runs = self.replicas
        record = Record(np.empty((1, runs)), np.empty((1, runs)), np.empty((1, self.game.n_actions, runs)))
        self.summarise(record, 0)
        payoff = record.payoff[0] if by_replica else record.payoff.item()
        shares = record.shares[0].T if by_replica else record.shares.ravel()
        return RoundStats.of_lanes(payoff, shares, self.world.actions, self.lane_rewards)

    def summarise(self, record: Record, step: int) -> None:
        self._pinned[2](self.rules, self.world, record, step)


def check_observed(replicas: int, n_agents: int, depth: int) -> None:
    if replicas * n_agents * depth > MAX_OBSERVED:
        raise ValueError(
            f"{replicas:,} replicas × {n_agents:,} agents × {depth:,} numbers per observation is past the limit of "
            f"{MAX_OBSERVED:,}. Lower num_envs, n_agents or memory."
        )


def _check_group_game(game: GroupGame, network: Network, interaction: str) -> None:
    if interaction != "all_neighbors":
        raise ValueError(f"{game.name} is played in groups, not in drawn pairs. Use interaction='all_neighbors'.")
    if network.weights is not None:
        raise ValueError(f"{game.name} is played in groups, where a link's weight has no meaning. Use weight=None.")


def _is_linear(table: np.ndarray) -> bool:
    """Whether each further cooperator changes an action's payoff by the same amount."""
    bends = np.diff(possible_cells(table), n=2)
    return bool(np.all(np.abs(bends) <= 1e-12 * np.abs(table).max()))
