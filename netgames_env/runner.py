"""The interface through which `netgames_agents` drives an environment. It is not for users, and may change."""

import copy
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np

from netgames_env.description import Description
from netgames_env.engine.events import QUEUED, Queue, any_neighbor, draw_events, empty_queue, fetch_around, key_of_sweep
from netgames_env.engine.noise import chances_played
from netgames_env.engine.round import round_at
from netgames_env.engine.state import PAYOFFS, REWARDS_PAID, Record, Round, Setup, World
from netgames_env.engine.threads import Portion, barrier, portions
from netgames_env.engine.totals import largest_share, summarise
from netgames_env.faces.actions import actions_from_array, actions_from_dict, one_action, out_of_range
from netgames_env.faces.common import NetworkGame
from netgames_env.faces.dicts import MAPPINGS, Rows, values_for, with_values
from netgames_env.faces.new_networks import InUse, LastRound
from netgames_env.faces.parallel import ParallelNetworkGame
from netgames_env.faces.tasks import ParallelTask, VectorTask
from netgames_env.faces.vector import VectorNetworkGame
from netgames_env.fixed import read_only
from netgames_env.games import AnyGame
from netgames_env.kernels.lanes import Replicas
from netgames_env.mechanisms.mechanism import Expectation, ExpectationByNetwork, ExpectationByReplica, Mechanism
from netgames_env.mechanisms.past_rounds import copy_older, opponents_share, show_newest, took_action
from netgames_env.mechanisms.prosocial import blended
from netgames_env.mechanisms.replies import Place, Replies, payoff_of_reply, replies_in
from netgames_env.mechanisms.task import Task
from netgames_env.networks.generators import DEFAULT_DEGREE, GENERATORS, NETWORKS_BY_DEGREE, RANDOM_NETWORKS
from netgames_env.networks.graphs import from_graph
from netgames_env.networks.network import Network
from netgames_env.networks.sources import DEFAULT_AGENTS, NETWORKS, REAL_NETWORKS, as_network
from netgames_env.networks.topology import (
    Topologies,
    Topology,
    degree_in,
    neighbor_in,
    topologies_of,
    topology_in,
    topology_of,
    weight_in,
)
from netgames_env.policies import admit_policy, playing_copy, private_copy, reseed
from netgames_env.rendering.layout import agent_grid, free_layout
from netgames_env.rendering.picture import Picture
from netgames_env.rendering.scenes import ScenePicture
from netgames_env.rendering.style import COLORS, INK, LINK, font, palette
from netgames_env.rendering.window import NoDisplayError, Window
from netgames_env.sequential import event_phases
from netgames_env.simulation import Simulation
from netgames_env.simulations import can_join

__all__ = [  # noqa: RUF022
    "Runner", "Job", "Episode", "Expectation", "NetworkGame",  # driving and scoring
    "Setup", "World", "Round", "Record", "Portion", "round_at", "barrier", "summarise",  # inside a compiled loop
    "largest_share", "QUEUED", "Queue", "empty_queue", "draw_events", "key_of_sweep", "show_newest", "copy_older",
    "any_neighbor", "fetch_around", "PAYOFFS", "REWARDS_PAID",
    "actions_from_array", "actions_from_dict", "one_action", "opponents_share", "took_action",  # reading a step
    "out_of_range", "MAPPINGS", "Rows", "values_for", "with_values", "read_only",
    "Network", "Topology", "topology_of", "degree_in", "neighbor_in", "weight_in", "as_network", "from_graph",
    "DEFAULT_AGENTS", "DEFAULT_DEGREE", "GENERATORS", "NETWORKS", "RANDOM_NETWORKS", "REAL_NETWORKS",
    "NETWORKS_BY_DEGREE", "Topologies", "topologies_of", "topology_in", "InUse",
    "Place", "Replies", "payoff_of_reply", "replies_in",  # best responses
    "admit_policy", "playing_copy", "private_copy", "reseed",  # a policy at play
    "Window", "NoDisplayError", "COLORS", "INK", "LINK", "font", "palette", "agent_grid", "free_layout",
]  # fmt: skip


class Episode(NamedTuple):
    """Where play stands."""

    clock: int  # see `engine/round.py`
    round: int  # played in this episode
    length: int
    memory: int  # the rounds that observations show


class Job(NamedTuple):
    """What one thread steps: some replicas, or a portion of the only one."""

    setup: Setup
    world: World
    portion: Portion
    first_run: int  # the column of a `Record` from which its replicas' figures are written


class Runner:
    """Drives the simulation inside an environment of ours.

    Attributes:
        env: The environment, without its wrappers.
        is_bare: Whether it has no wrapper, and is of no subclass, that expects to be called.
        draws_games: Whether the games differ from round to round.
    """

    def __init__(self, env: Any) -> None:
        self.env = env.unwrapped
        self.is_bare = type(env) in (ParallelNetworkGame, VectorNetworkGame, ParallelTask, VectorTask)
        self._wrapped = env
        self.replicas = self._simulation.replicas
        self.draws_games = self._simulation.mechanism.draws_games

    @classmethod
    def of(cls, env: Any) -> Self | None:
        """Return None for an environment that is not ours."""
        return cls(env) if isinstance(getattr(env, "unwrapped", None), NetworkGame) else None

    @property
    def _simulation(self) -> Simulation:
        """The current one. A reset with a `network_seed` replaces it."""
        return self.env._simulation

    @property
    def description(self) -> Description:
        return self._simulation.description

    @property
    def in_use(self) -> InUse:
        return self.env._in_use

    @property
    def rows(self) -> Rows:
        """What a ParallelEnv splits its observations with."""
        return self.env._rows

    @property
    def networks(self) -> tuple[Network, ...]:
        """One for each replica."""
        parts = self._simulation.network.parts
        return parts if self.has_own_networks else parts * self.replicas

    @property
    def has_own_networks(self) -> bool:
        """Whether the replicas were given a network each."""
        return len(self._simulation.mechanisms) > 1

    @property
    def joins_networks(self) -> bool:
        """Whether replicas on networks of their own would be played in one pass, and not one at a time."""
        return can_join(self._simulation)

    @property
    def games(self) -> tuple[AnyGame, ...]:
        """One for each replica."""
        return self._simulation.games

    @property
    def has_own_games(self) -> bool:
        """Whether the replicas were given a game each."""
        return bool(self._simulation.mechanism.own_games)

    @property
    def most_games(self) -> np.ndarray:
        """(networks, agents) the weight of each one's games in a round, or the most where that varies."""
        return np.array([mechanism.most_games() for mechanism in self._simulation.mechanisms])

    def blended(self, values: np.ndarray) -> np.ndarray:
        """Return values (networks, agents) blended with the neighbors', as `prosocial` blends rewards."""
        if not self.description.prosocial:
            return values
        return np.array([blended(blend, own) for blend, own in zip(self._simulation.blends, values, strict=True)])

    @property
    def is_running(self) -> bool:
        """Whether an episode has begun and not ended."""
        return self._simulation.started and not self._simulation.finished

    @property
    def position(self) -> Any:
        """A value that changes with every step and reset."""
        simulation = self._simulation
        return simulation.clock, simulation.world.keys.tobytes(), self.observations().tobytes()

    def observations(self) -> np.ndarray:
        """Return the current ones, as (replicas, agents, d), or in a task (replicas, agents)."""
        return self._simulation.observations()

    def summarise(self, record: Record, step: int) -> None:
        """Write the last round's figures into a row of the record."""
        last_round = self._round_on_earlier_network or self._simulation
        last_round.summarise(record, step)

    @property
    def stats(self) -> Any:
        """Like `env.stats`, but a reset to a new network leaves the last round in it."""
        earlier = self._round_on_earlier_network
        return self.env.stats if earlier is None else earlier.stats

    @property
    def _round_on_earlier_network(self) -> LastRound | None:
        return None if self._simulation.played else self.env._round_on_earlier_network

    def keep_last_round(self) -> None:
        """Leave the last round in the picture, after a reset that the user did not ask for."""
        self._simulation.keep_last_round()

    def painter(self, size: int) -> Callable[[str], np.ndarray]:
        """Return a function that draws the only replica under a caption, once a round has been played."""
        simulation = self._simulation
        task = self._simulation.mechanism
        if isinstance(task, Task):
            scenes = ScenePicture(task, size)
            return lambda caption: scenes.draw(task.scene(simulation.world.mechanism, simulation.round > 0), caption)
        picture = Picture(simulation.network, self.description.actions, size)
        return lambda caption: picture.draw(np.atleast_2d(self.env.stats.actions)[0], caption)

    def shows_chance(self, *, with_rewards: bool) -> bool:
        """Whether the environment's own draws can reach a policy's observations, or its rewards if it heeds those."""
        mechanism = self._simulation.mechanism
        if self.description.action_noise:
            return True
        return mechanism.draws_observations or (with_rewards and mechanism.draws_payoffs)

    def expectation(self) -> Expectation:
        parts = [self._expectation_of(mechanism) for mechanism in self._simulation.mechanisms]
        return ExpectationByNetwork(parts) if self.has_own_networks else parts[0]

    def _expectation_of(self, mechanism: Mechanism) -> Expectation:
        first = mechanism.expectation()
        if self.description.action_noise:
            description = self.description
            noise = chances_played(description.action_noise, description.n_actions, description.action_counts)
            first = first.with_noise(mechanism.game, noise)
        if not mechanism.own_games:
            return first
        by_game = {game: first.of_game(game) for game in dict.fromkeys(mechanism.own_games)}
        return ExpectationByReplica([by_game[game] for game in mechanism.own_games])

    def copy(self, copies: dict[int, Any], *, as_vector: bool) -> Any:
        """Return a copy that shows nothing: with the wrappers, or a bare vector env. `copies` is `deepcopy`'s memo."""
        simulation = self._simulation
        graphs = [vars(self.env).get(name) for name in ("graph", "graphs")]  # if they have been made
        copies.update({id(shared): shared for shared in (*simulation.constants, *graphs)})
        if as_vector:
            face = VectorTask if self.description.is_task else VectorNetworkGame
            return face._around(copy.deepcopy(simulation, copies))
        twin = copy.deepcopy(self._wrapped, copies)
        twin.unwrapped.render_mode = None
        return twin

    def watch(self, notify: Callable[[np.ndarray, np.ndarray], Any]) -> None:
        """Show the chosen actions and the payoffs, (lanes,) each, of every round that `step` plays from now on."""
        self._simulation.watcher = notify

    # What follows is for a compiled loop.

    @property
    def phases(self) -> dict[str, Any]:
        """The kernels `start_episode` and `advance` of `engine/round.py`, for this mechanism."""
        return self._simulation.phases

    @property
    def event_phases(self) -> dict[str, Any]:
        """The kernels of sequential updating. An environment that has none says why."""
        return event_phases(self._simulation)

    def topology_for_events(self, replica: int) -> Topology:
        return self._simulation.mechanisms[replica if self.has_own_networks else 0].topology_for_events

    @property
    def has_one_key(self) -> bool:
        """Whether all replicas were given the same seed."""
        keys = self._simulation.world.keys
        return bool((keys == keys[0]).all())

    def stand(self, actions: np.ndarray) -> None:
        """Get ready for events from these actions (lanes,)."""
        self._simulation.world.actions[:] = actions
        self._simulation.replay(observing=False)

    @property
    def standing(self) -> bytes:
        """A hash of the time and of the actions as they stand."""
        simulation = self._simulation
        return hashlib.sha256(f"{simulation.clock} ".encode() + simulation.world.actions.tobytes()).digest()

    def replay(self, *, observing: bool) -> None:
        """Count and pay the current actions. Events need that before they begin, and do not keep it up to date."""
        self._simulation.replay(observing=observing)

    def show_repeats(self, chosen: np.ndarray, repeats: np.ndarray) -> None:
        """Bring up to date the observations of replicas that skipped so many rounds, each a repeat of their last."""
        self._simulation.show_repeats(chosen, repeats)

    def skip(self, rounds: int) -> None:
        """Let the time of some rounds pass, in which nothing would have changed."""
        self._simulation.skip(rounds)

    @property
    def episode(self) -> Episode:
        simulation = self._simulation
        return Episode(simulation.clock, simulation.round, simulation.episode_length, self.description.memory)

    def note_rounds(self, clock: int, round: int) -> None:
        """Note that the phases have played on, up to here."""
        self._simulation.clock = clock
        self._simulation.round = round
        self._simulation.played = True

    @property
    def runs_apart(self) -> bool:
        """Whether a job can have only one replica, which must come from `take`."""
        return self._simulation.runs_apart

    def groups(self, chosen: np.ndarray) -> list[np.ndarray]:
        """Divide some replicas into as few groups as `take` allows."""
        return self._simulation.groups(chosen)

    @property
    def can_share_replica(self) -> bool:
        return self.replicas == 1 and self._simulation.work_by_block is not None

    @contextmanager
    def shared(self, threads: int) -> Iterator[list[Job]]:
        """Yield a job for each thread. Several must run at once, and only where they `can_share_replica`."""
        setup = self._simulation.setup
        world = self._simulation.world
        with portions(len(world.actions), self._simulation.work_by_block, threads) as shares:
            yield [Job(setup, world, portion, 0) for portion in shares]

    def take(self, chosen: Replicas, first_run: int) -> Job:
        """Return a job for a copy of some replicas. `put` writes it back."""
        return Job(*self._simulation.take(chosen), first_run)

    def put(self, chosen: Replicas, job: Job, places: Replicas = slice(None)) -> None:
        """Write the job's replicas, or those at some `places` of it, into the `chosen` ones."""
        self._simulation.put(chosen, job.world, places)

    def hold(self, chosen: np.ndarray, clock: int) -> None:
        """Let some replicas keep showing what they show at this `clock`, however far the others go on."""
        world = self._simulation.world
        for in_turns in (world.observations, world.playing, world.roles):
            if in_turns is not None:
                by_replica = in_turns.reshape(2, -1, self.replicas)
                by_replica[(clock + 1) & 1][:, chosen] = by_replica[clock & 1][:, chosen]
