"""Sensors that track moving targets in pairs, after Zhang and Lesser (2011). Each link is a place."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from netgames_env import checks
from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.games import MAX_ACTIONS
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, by_replica, laid_out, lane_of, span
from netgames_env.kernels.randomness import below, draw, happens
from netgames_env.mechanisms.task import Scene, Task, key_of_round, key_of_start, task_kernels
from netgames_env.networks.network import Network
from netgames_env.networks.topology import topology_of

REST = 0  # action k scans the sensor's k-th link
SCAN_COST = 1.0
PRIZE = 5.0
MOVE_CHANCE = 0.2
SENSORS_PER_TARGET = 5  # by default
MAX_BATTERY = 255
MAX_TARGETS = 50_000_000  # in all the replicas


class Constants(NamedTuple):
    sensors: np.ndarray  # (links, 2) at each link's ends
    scans: np.ndarray  # (links, 2) the action with which each of the two scans it
    start: np.ndarray  # (agents + 1,) sensor i's links are those in `links` from start[i] to start[i + 1]
    links: np.ndarray  # (2 × links,)
    n_targets: int
    battery: int  # 0 where sensors need none


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    keys: np.ndarray  # (R,) of the round
    draws: np.ndarray  # (targets × R,)
    listed: np.ndarray  # (2, targets × R) a pass lists the targets to act on here, which is faster than to branch


class State(NamedTuple):
    targets: np.ndarray  # (targets × R,) the link that each is on
    scanned_targets: np.ndarray  # the same, as they were during the last round
    scanning: np.ndarray  # (lanes,) the actions of the last round, with an empty sensor's as a rest
    charges: np.ndarray  # (lanes,)
    scratch: Scratch


@inline
def start(setup: Setup, world: World, clock: int) -> None:
    """Fill the batteries, and put each target on a random link."""
    constants = setup.mechanism
    state = world.mechanism
    replicas = len(world.keys)
    state.charges[:] = constants.battery
    for replica in span(0, replicas):
        key = key_of_start(world, clock, replica)
        for target in span(0, constants.n_targets):
            state.targets[lane_of(target, replica, replicas)] = below(draw(key, target), len(constants.sensors))


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    _scan(setup.mechanism, world.mechanism, world.actions, world.paid[PAYOFFS])
    _pay_for_targets(setup.mechanism, world.mechanism, len(world.keys), world.paid[PAYOFFS])
    _move_targets(setup.mechanism, world, clock)


@inline
def _scan(constants: Constants, state: State, actions: np.ndarray, payoffs: np.ndarray) -> None:
    """A scan costs 1 and takes 1 of the charge. A rest fills the battery, and an empty sensor rests.

    `actions` and `payoffs` are (lanes,).
    """
    battery = np.uint8(constants.battery)
    for lane in span(0, len(actions)):
        charge = state.charges[lane]
        scans = (actions[lane] != REST) & ((charge > 0) | (battery == 0))
        state.scanning[lane] = actions[lane] if scans else np.uint8(REST)
        state.charges[lane] = np.uint8(charge - np.uint8(battery > 0)) if scans else battery
        payoffs[lane] = -SCAN_COST if scans else 0.0


@inline
def _pay_for_targets(constants: Constants, state: State, replicas: int, payoffs: np.ndarray) -> None:
    """A link that both its sensors scan pays them once, however many targets are on it."""
    tracked = state.scratch.listed
    count = np.uint64(0)
    for target in span(0, constants.n_targets):
        for replica in span(0, replicas):
            link = state.targets[lane_of(target, replica, replicas)]
            one = lane_of(constants.sensors[link, 0], replica, replicas)
            other = lane_of(constants.sensors[link, 1], replica, replicas)
            tracked[0, count] = one
            tracked[1, count] = other
            first_scans = state.scanning[one] == constants.scans[link, 0]
            second_scans = state.scanning[other] == constants.scans[link, 1]
            count += np.uint64(first_scans & second_scans)
    for place in span(0, count):
        payoffs[tracked[0, place]] = PRIZE - SCAN_COST
        payoffs[tracked[1, place]] = PRIZE - SCAN_COST


@inline
def _move_targets(constants: Constants, world: World, clock: int) -> None:
    """Move each target to an adjacent link, with the chance `MOVE_CHANCE`."""
    state = world.mechanism
    replicas = len(world.keys)
    keys = state.scratch.keys
    draws = state.scratch.draws
    movers = state.scratch.listed[0]
    for replica in span(0, replicas):
        keys[replica] = key_of_round(world, clock, replica)
    for target in span(0, constants.n_targets):
        for replica in span(0, replicas):
            place = lane_of(target, replica, replicas)
            draws[place] = draw(keys[replica], target)
            state.scanned_targets[place] = state.targets[place]
    count = np.uint64(0)
    for place in span(0, len(state.targets)):
        movers[count] = place
        count += np.uint64(happens(draws[place], MOVE_CHANCE))
    for place in movers[:count]:
        state.targets[place] = _adjacent_link(constants, state.targets[place], draws[place])


@inline
def _adjacent_link(constants: Constants, link: Any, bits: Any) -> Any:
    """Return a random other link that shares a sensor with this one, or this one if there is none."""
    at_first = _other_links(constants, link, 0)
    at_second = _other_links(constants, link, 1)
    if at_first + at_second == 0:
        return link
    place = below(bits, at_first + at_second)
    end = np.uint64(place >= at_first)
    place -= at_first * np.int64(end)
    place += place >= constants.scans[link, end] - 1  # past the link itself
    return constants.links[np.uint64(constants.start[constants.sensors[link, end]] + place)]


@inline
def _other_links(constants: Constants, link: Any, end: int) -> int:
    """Return how many other links the sensor at this end of a link has."""
    sensor = np.uint64(constants.sensors[link, end])
    return constants.start[sensor + np.uint64(1)] - constants.start[sensor] - 1


@inline
def show(setup: Setup, world: World, observations: np.ndarray) -> None:
    """An observation is A × the charge + the action that scans the sensor's first link with a target, or 0."""
    constants = setup.mechanism
    state = world.mechanism
    replicas = len(world.keys)
    n_actions = len(setup.actions)
    for lane in span(0, len(observations)):
        observations[lane] = n_actions  # higher than any scan
    for target in span(0, constants.n_targets):
        for replica in span(0, replicas):
            link = state.targets[lane_of(target, replica, replicas)]
            for end in range(2):
                lane = lane_of(constants.sensors[link, end], replica, replicas)
                observations[lane] = min(observations[lane], constants.scans[link, end])
    for lane in span(0, len(observations)):
        seen = observations[lane] if observations[lane] < n_actions else 0
        observations[lane] = n_actions * state.charges[lane] + seen


class Sensors(Task):
    """Sensors on a network, who are paid where two of them scan a target on the link between them.

    Args:
        n_targets: One for every five sensors by default.
        battery: The scans that a sensor can make before it must rest. With None, there is no limit.
    """

    interaction = "sensors"
    default_network = "lattice"
    default_agents = 25
    kernels = task_kernels(start, play, show)
    largest_payoff = PRIZE - SCAN_COST
    looks: ClassVar = {"rests": "#BBBBBB", "misses": "#E69F00", "tracks": "#0072B2"}
    mark = "target"

    def __init__(self, network: Network, *, n_targets: int | None = None, battery: int | None = None) -> None:
        super().__init__(network)
        most_links = int(network.degrees.max())
        if most_links >= MAX_ACTIONS:
            raise ValueError(
                f"A sensor has an action for each of its links, of which it may have {MAX_ACTIONS - 1}, but "
                f"agent_{network.degrees.argmax()} has {most_links:,}. Use a network with lower degrees."
            )
        if n_targets is None:
            n_targets = max(1, network.n_agents // SENSORS_PER_TARGET)
        self.n_targets = checks.integer("n_targets", n_targets, 1, MAX_TARGETS)
        self.battery = 0 if battery is None else checks.integer("battery", battery, 1, MAX_BATTERY)
        self.gauge = "charge" if self.battery else ""
        self.actions = ("rest", *(f"scan {number}" for number in range(1, most_links + 1)))
        self.action_counts = network.degrees + 1
        self.n_observations = len(self.actions) * (self.battery + 1)
        self._constants = self._number_links()

    def _number_links(self) -> Constants:
        """A sensor's links are in the order of its neighbors' numbers."""
        network = self.network
        topology = topology_of(network, by_number=True, listed=True)
        ends = np.lexsort((network.links[::-1].ravel(), network.links.ravel()))  # in the topology's order
        links = (ends % network.n_links).astype(np.uint32)
        scans = np.empty((network.n_links, 2), np.uint8)
        scans[links, topology.side] = 1 + np.arange(len(ends)) - topology.start[topology.agent]
        return Constants(network.links.T.copy(), scans, topology.start, links, self.n_targets, self.battery)

    def arrays(self, replicas: int) -> tuple[Constants, State]:
        if self.n_targets * replicas > MAX_TARGETS:
            raise ValueError(
                f"{replicas:,} replicas × {self.n_targets:,} targets is past the limit of {MAX_TARGETS:,}. "
                "Lower num_envs or n_targets."
            )
        targets = np.zeros(self.n_targets * replicas, np.uint32)
        by_lane = np.zeros(self.network.n_agents * replicas, np.uint8)
        scratch = Scratch(
            keys=np.zeros(replicas, np.uint64),
            draws=np.zeros(len(targets), np.uint64),
            listed=np.zeros((2, len(targets)), np.uint32),
        )
        return self._constants, State(targets, targets.copy(), by_lane, by_lane.copy(), scratch)

    def global_state(self, state: State, replicas: int) -> np.ndarray:
        """The targets on each link, and then with a battery each sensor's charge."""
        counts = [np.bincount(own, minlength=self.network.n_links) for own in by_replica(state.targets, replicas)]
        return np.hstack([counts, by_replica(state.charges, replicas)]) if self.battery else np.array(counts)

    def state_limits(self) -> np.ndarray:
        charges = self.network.n_agents if self.battery else 0
        return np.repeat([self.n_targets, self.battery], [self.network.n_links, charges])

    def scene(self, state: State, has_played: bool) -> Scene:
        """The last round's scans, with the targets where those scans looked for them."""
        constants = self._constants
        n_agents = self.network.n_agents
        fill = state.charges / self.battery if self.battery else None
        if not has_played:
            return Scene(np.zeros(n_agents, int), state.targets, fill=fill)
        scanners = np.flatnonzero(state.scanning)
        scanned = np.full(n_agents, -1)
        scanned[scanners] = constants.links[constants.start[scanners] + state.scanning[scanners] - 1]
        is_scanned_twice = np.bincount(scanned[scanners], minlength=self.network.n_links) == 2
        tracked = state.scanned_targets[is_scanned_twice[state.scanned_targets]]
        looks = (scanned >= 0).astype(int) + np.isin(scanned, tracked)  # 0 rests, 1 misses, 2 tracks
        return Scene(looks, state.scanned_targets, scanned, fill)
