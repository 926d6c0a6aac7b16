"""Replicas on one network: the state behind every interface."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.description import Description, unequal_counts
from netgames_env.engine.round import advance, chosen_actions, start_episode
from netgames_env.engine.state import (
    ACTIONS,
    GAMES,
    PARTIAL_SUMS,
    PAYOFFS,
    REWARDS,
    REWARDS_PAID,
    SUM,
    Record,
    Setup,
    World,
)
from netgames_env.engine.stats import RoundStats
from netgames_env.engine.threads import Portion, whole
from netgames_env.engine.totals import take_stock
from netgames_env.games import AnyGame
from netgames_env.kernels.compiler import Pinned, bind, constant, kernel
from netgames_env.kernels.lanes import Replicas, aligned_zeros, in_lanes, put_replicas, take_replicas, writable
from netgames_env.kernels.randomness import ENVIRONMENT, Seed, replica_keys
from netgames_env.kernels.transposing import from_lanes
from netgames_env.mechanisms.mechanism import Mechanism
from netgames_env.mechanisms.prosocial import Unblended, blend_for, blend_rewards

MAX_MEMORY = 1_000
MAX_OBSERVED = 400_000_000  # numbers in the observations of all agents and replicas
MAX_CYCLES = 2**62


class Simulation:
    """Steps replicas together."""

    watcher: Callable[[np.ndarray, np.ndarray], Any] | None = None  # is told each round's actions, as they were chosen
    runs_apart = False  # whether a kernel can be given only one replica at a time
    _cleared_at: int | None = None  # the clock at which a reset cleared the picture

    def __init__(
        self,
        mechanism: Mechanism,
        *,
        reward: str,
        max_cycles: int | None,
        replicas: int,
        memory: int = 1,
        observe_degree: bool = False,
        prosocial: float = 0.0,
        action_noise: float = 0.0,
    ) -> None:
        reward = checks.one_of("reward", reward, REWARDS)
        memory = checks.integer("memory", memory, 1, MAX_MEMORY)
        observe_degree = checks.flag("observe_degree", observe_degree)
        prosocial = checks.number("prosocial", prosocial, 0, 1)
        if prosocial and reward == "team":
            raise ValueError(
                "Under reward='team' all get the same reward, so prosocial would have no effect. Give only one."
            )
        self.max_cycles = max_cycles
        self.mechanism = mechanism
        self.replicas = replicas
        network = mechanism.network
        self.network = network
        self.mechanisms: tuple[Mechanism, ...] = (mechanism,)  # one for each of `network.parts`
        action_noise = checks.number("action_noise", action_noise, 0, 1)
        if action_noise:
            mechanism.check_takes_noise()

        fields = mechanism.observation_fields(memory)
        if observe_degree:
            fields.append(("degree", 1))
        if mechanism.has_roles:
            fields += [("plays", 1), ("is_column", 1)]
        counts = unequal_counts(mechanism.action_counts, len(mechanism.actions))
        self.description = Description(
            network=network,
            actions=mechanism.actions,
            interaction=mechanism.interaction,
            reward=reward,
            memory=memory,
            observe_degree=observe_degree,
            reach=mechanism.reach,
            pairwise=mechanism.pairwise,
            observation_fields=tuple(fields),
            self_play=mechanism.self_play,
            prosocial=prosocial,
            action_noise=action_noise,
            action_counts=counts,
            n_observations=mechanism.n_observations,
        )
        check_observed(replicas, network.n_agents, self.description.observation_size)

        constants, state = mechanism.arrays(replicas)
        self.setup = Setup(
            actions=constant(self.description.n_actions),
            roles=constant(2 if mechanism.has_roles else 1),
            weighted=constant(network.weights is not None),
            n_agents=network.n_agents,
            memory=memory,
            reward=REWARDS.index(reward),
            mechanism=constants,
            blend=blend_for(network, prosocial) if prosocial else None,
            action_noise=action_noise,
            action_counts=counts.astype(np.uint16) if action_noise and counts is not None else None,
        )
        self.world = self._new_world(state)
        self.work_by_block = mechanism.work_by_block(constants)
        self._portion = whole(len(self.world.actions), self.work_by_block)
        self.clock = 0  # see `engine/round.py`
        self.round = 0  # rounds played in this episode
        self.started = False
        self.finished = False  # the episode has been truncated
        self.played = False  # `world` holds a round

    @property
    def games(self) -> tuple[AnyGame, ...]:
        """One for each replica."""
        return self.mechanism.own_games or (self.mechanism.game,) * self.replicas

    @property
    def constants(self) -> list[Any]:
        """What copies may share."""
        return [self.setup, self.mechanism, self.mechanisms, self.network, *self.games]

    @property
    def blends(self) -> list[Any]:
        """`Setup.blend` for each of `network.parts`, where rewards are prosocial."""
        return [self.setup.blend]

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

    def _new_world(self, state: Any) -> World:
        network = self.network
        replicas = self.replicas
        has_roles = self.mechanism.has_roles
        lanes = network.n_agents * replicas
        games = [np.zeros(network.n_agents) if own.draws_games else own.most_games() for own in self.mechanisms]
        totals = np.zeros((ACTIONS + self.description.n_actions, replicas))
        totals[GAMES] = [own.sum() for own in games]
        observations: np.ndarray = np.zeros(
            (2, self.description.observation_size, lanes), self.mechanism.observation_type
        )
        if self.description.observe_degree:
            degrees = in_lanes([part.degrees / part.degrees.max() for part in network.parts], replicas)
            observations[:, self.description.place_of("degree")] = degrees
        is_blended = self.setup.blend is not None
        return World(
            keys=np.zeros(replicas, np.uint64),
            actions=np.zeros(lanes, np.uint8),
            games=in_lanes(games, replicas),
            paid=aligned_zeros((1 if self.setup.reward == SUM and not is_blended else 2, lanes)),
            observations=observations,
            playing=np.zeros((2, lanes), bool) if has_roles else None,
            roles=np.zeros((2, lanes), np.uint8) if has_roles else None,
            terminated=np.zeros(lanes, bool),
            partial_sums=np.zeros(min(PARTIAL_SUMS, network.n_agents) * replicas),
            totals=totals,
            mechanism=state,
            unblended=Unblended(np.zeros(lanes), np.zeros(replicas)) if is_blended else None,
            chosen=np.zeros(lanes, np.uint8) if self.setup.action_noise else None,
        )

    @property
    def phases(self) -> dict[str, Any]:
        """The two templates of a round, with the mechanism's kernels bound into them."""
        play, draw, begin, observe = self.mechanism.kernels_to_run
        return {
            "start_episode": bind(start_episode, begin=begin, draw=draw),
            "advance": bind(advance, play=play, draw=draw, observe=observe, blend_rewards=blend_rewards),
            "observe": observe,
        }

    def groups(self, chosen: np.ndarray) -> list[np.ndarray]:
        """Divide some replicas into as few groups as `take` allows."""
        return list(chosen[:, None]) if self.runs_apart else [chosen]

    def take(self, chosen: Replicas) -> tuple[Setup, World, Portion]:
        """Return what kernels need to play a copy of some replicas."""
        world = take_replicas(self.world, chosen, self.replicas)
        return self.setup, world, whole(len(world.actions), self.work_by_block)

    def put(self, chosen: Replicas, world: World, places: Replicas) -> None:
        """Write the replicas at some `places` of such a copy into the `chosen` ones."""
        put_replicas(self.world, chosen, self.replicas, world, places, len(world.keys))

    def go_on_from(self, other: "Simulation") -> None:
        """Take over the random stream and the settings of the simulation that this one replaces."""
        self.world.keys[:] = other.world.keys
        self.clock = other.clock
        self.started = other.started
        self.max_cycles = other.max_cycles
        self.watcher = other.watcher

    def replay(self, *, observing: bool) -> None:
        """Count and pay the actions as they stand, and show them if an episode has begun. No time passes."""
        has_begun = self.round > 0
        last_round = self.clock - (1 if has_begun else 2)
        self._pinned["advance"](self.setup, self.world, last_round, self._portion, observing and has_begun, False)

    def show_repeats(self, chosen: np.ndarray, repeats: np.ndarray) -> None:
        """Let some replicas' observations show that each has played its last actions so many more times."""
        memory = self.description.memory
        n_agents = self.network.n_agents
        if memory == 1 and (repeats < self.round).all():  # they do already
            return
        size = 2 * self.description.n_actions
        repeated = np.concatenate([self._observed_next(group)[:size] for group in self.groups(chosen)], axis=-1)
        shown = self.world.observations[:, : size * memory].reshape(2, memory, size, n_agents, -1)
        for count in np.unique(np.minimum(repeats, memory)).tolist():
            places = np.minimum(repeats, memory) == count
            rounds = np.roll(shown[self.clock & 1][..., chosen[places]], count, axis=0)
            rounds[:count] = repeated[..., places]
            rounds[self.round :] = 0  # these were before the episode began
            shown[..., chosen[places]] = rounds

    def _observed_next(self, chosen: np.ndarray) -> np.ndarray:
        """Return (d, agents, chosen) what these replicas would observe if they played their actions again."""
        setup, world, portion = self.take(chosen)
        kernel(self.phases["advance"])(setup, world, 0, portion, True, False)
        return world.observations[1].reshape(-1, self.network.n_agents, len(chosen))

    def skip(self, rounds: int) -> None:
        """Let time pass as if these rounds had been played, and change nothing else."""
        resets, self.round = divmod(self.round + rounds, self.episode_length)
        self.clock += rounds + resets

    @cached_property
    def _pinned(self) -> dict[str, Any]:
        kernels = self.phases | {"take_stock": take_stock}
        return {name: Pinned(phase) for name, phase in kernels.items()}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pinned"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: writable(value) for name, value in state.items()})

    def reset(self, seed: Seed = None) -> None:
        """Start an episode. Without a seed the random stream goes on, from fresh entropy if it had not begun."""
        if seed is not None or not self.started:
            self.world.keys[:] = replica_keys(seed, self.replicas, ENVIRONMENT)
            self.clock = 0
            self.played = False
        else:
            self.clock += 1
        self._pinned["start_episode"](self.setup, self.world, self.clock)
        self.round = 0
        self.started = True
        self.finished = False
        self._cleared_at = self.clock

    def keep_last_round(self) -> None:
        """Leave the last round in the picture. Call it after a reset that the user did not ask for."""
        self._cleared_at = None

    @property
    def shows_a_round(self) -> bool:
        """Whether the picture shows the last round played, and not agents who have yet to act."""
        return self.played and self.clock != self._cleared_at

    def step(self, actions: np.ndarray) -> None:
        """Play a round with actions (lanes,) that have been checked."""
        chosen = chosen_actions(self.world.chosen, self.world.actions)
        chosen[:] = actions
        self._pinned["advance"](self.setup, self.world, self.clock, self._portion, True, False)
        self.clock += 1
        self.round += 1
        self.finished = self._max_cycles is not None and self.round >= self._max_cycles
        self.played = True
        if self.watcher is not None:
            self.watcher(actions, self.world.paid[PAYOFFS])

    def check_started(self, what: str) -> None:
        if not self.started:
            raise RuntimeError(f"The environment has not been reset. Call reset() before {what}().")

    def check_running(self) -> None:
        self.check_started("step")
        if self.finished:
            raise RuntimeError(f"The episode ended after {self.round} rounds. Call reset() to start another.")

    def observations(self) -> np.ndarray:
        """Return a new array of (replicas, agents, d), or in a task (replicas, agents) int64."""
        observations = from_lanes(self.world.observations[self.clock & 1], self.replicas)
        return observations[..., 0].astype(np.int64) if self.description.is_task else observations

    @property
    def lane_rewards(self) -> np.ndarray:
        return self.world.paid[REWARDS_PAID]

    def rewards(self) -> np.ndarray:
        """Return a new array of (replicas, agents)."""
        return from_lanes(self.lane_rewards[None], self.replicas).reshape(self.replicas, -1)

    def stats(self, by_replica: bool = True) -> RoundStats | None:
        """Return the last round since the last seed. A single replica can do without the axis over replicas."""
        if not self.played:
            return None
        record = self.figures()
        payoff = record.payoff[0] if by_replica else record.payoff.item()
        shares = record.shares[0].T if by_replica else record.shares.ravel()
        return RoundStats.of_lanes(payoff, shares, self.world.actions, self.lane_rewards, self.world.paid[PAYOFFS])

    def figures(self) -> Record:
        """Return the last round's figures, as a record of one row."""
        runs = self.replicas
        record = Record(np.empty((1, runs)), np.empty((1, runs)), np.empty((1, self.description.n_actions, runs)))
        self.summarise(record, 0)
        return record

    def summarise(self, record: Record, step: int) -> None:
        self._pinned["take_stock"](self.setup, self.world, self._portion, record, step)


def check_observed(replicas: int, n_agents: int, depth: int) -> None:
    if replicas * n_agents * depth > MAX_OBSERVED:
        raise ValueError(
            f"{replicas:,} replicas × {n_agents:,} agents × {depth:,} numbers per observation is past the limit of "
            f"{MAX_OBSERVED:,}. Lower num_envs, n_agents or memory."
        )
