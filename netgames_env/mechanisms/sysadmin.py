"""Machines that fail, infect their neighbors and are rebooted (Guestrin, Lagoudakis and Parr 2002)."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, by_replica, laid_out, lane_of, span
from netgames_env.kernels.randomness import draw
from netgames_env.mechanisms.task import Scene, Task, key_of_round, task_kernels
from netgames_env.networks.topology import Topology, degree_in, topology_of

WAIT, REBOOT = range(2)
GOOD, FAULTY, DEAD = range(3)  # a machine's status
IDLE, LOADED, DONE = range(3)  # and its load

FAILS = 0.1  # the chance that a good machine turns faulty
DIES = 0.3  # the chance that a faulty one dies
# The tenths that a neighbor adds to those chances, averaged over the neighbors:
FROM_FAULTY = 2
FROM_DEAD = 3
GETS_A_JOB = 0.6
GOOD_FINISHES = 0.9
FAULTY_FINISHES = 0.6


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    keys: np.ndarray  # (R,) of the round
    spreads: np.ndarray  # (lanes,) the tenths that each machine adds for its neighbors in this round
    catches: np.ndarray  # (R,) their sum over one machine's neighbors


class State(NamedTuple):
    status: np.ndarray  # (lanes,)
    load: np.ndarray  # (lanes,)
    scratch: Scratch


@inline
def start(setup: Setup, world: World, clock: int) -> None:
    world.mechanism.status[:] = GOOD
    world.mechanism.load[:] = IDLE


@inline
def play(setup: Setup, world: World, clock: int, portion: Portion) -> None:
    """A machine is paid 1 in the round in which it finishes a job. A reboot makes it good and idle."""
    topology = setup.mechanism
    state = world.mechanism
    replicas = len(world.keys)
    keys, spreads, catches = state.scratch
    for replica in span(0, replicas):
        keys[replica] = key_of_round(world, clock, replica)
    for lane in span(0, len(state.status)):
        spreads[lane] = FROM_FAULTY * (state.status[lane] == FAULTY) + FROM_DEAD * (state.status[lane] == DEAD)
    for machine in span(0, setup.n_agents):
        _sum_over_neighbors(topology, machine, replicas, spreads, catches)
        per_tenth = np.float32(0.1 / max(degree_in(topology, machine), 1))
        for replica in span(0, replicas):
            lane = lane_of(machine, replica, replicas)
            bits = draw(keys[replica], machine)
            status = _next_status(state.status[lane], np.float32(catches[replica]) * per_tenth, bits)
            load = _next_load(state.status[lane], state.load[lane], bits >> np.uint64(32))
            reboots = world.actions[lane] == REBOOT
            state.status[lane] = GOOD if reboots else status
            state.load[lane] = IDLE if reboots else load
    for lane in span(0, len(state.load)):
        world.paid[PAYOFFS, lane] = state.load[lane] == DONE


@inline
def show(setup: Setup, world: World, observations: np.ndarray) -> None:
    state = world.mechanism
    for lane in span(0, len(observations)):
        observations[lane] = np.int32(3 * state.status[lane] + state.load[lane])


@inline
def _sum_over_neighbors(topology: Topology, machine: Any, replicas: int, values: np.ndarray, sums: np.ndarray) -> None:
    """Write into `sums` (R,) the total of `values` (lanes,) over one machine's neighbors."""
    for replica in span(0, replicas):
        sums[replica] = 0
    for end in span(topology.start[machine], topology.start[machine + np.uint64(1)]):
        neighbor = topology.neighbor[end]
        for replica in span(0, replicas):
            sums[replica] += values[lane_of(neighbor, replica, replicas)]


@inline
def _next_status(status: Any, contagion: Any, bits: Any) -> Any:
    worsens = _happens(bits, np.float32(FAILS if status == GOOD else DIES) + contagion)
    return status + (worsens & (status != DEAD))


@inline
def _next_load(status: Any, load: Any, bits: Any) -> Any:
    """A job that is done leaves the machine idle, and a dead machine loses its job."""
    finishes = GOOD_FINISHES if status == GOOD else FAULTY_FINISHES
    advances = _happens(bits, np.float32(GETS_A_JOB if load == IDLE else finishes))
    return IDLE if (status == DEAD) | (load == DONE) else load + advances


@inline
def _happens(bits: Any, chance: Any) -> Any:
    """Like `randomness.happens`, in 32 bits, of which a vector holds twice as many."""
    return np.float32(np.int32(bits & np.uint64(0x7FFFFFFF))) < chance * np.float32(2**31)


class SysAdmin(Task):
    """Machines on a network, which earn by finishing jobs, and whose faults spread until they are rebooted."""

    interaction = "sysadmin"
    default_network = "ring"
    default_agents = 12
    kernels = task_kernels(start, play, show)
    actions = ("wait", "reboot")
    n_observations = 9  # 3 × status + load
    largest_payoff = 1.0
    looks: ClassVar = {"good": "#56B4E9", "faulty": "#E69F00", "dead": "#7A1F1F"}
    gauge = "job"

    def arrays(self, replicas: int) -> tuple[Topology, State]:
        status, load, spreads = np.zeros((3, self.network.n_agents * replicas), np.uint8)
        scratch = Scratch(np.zeros(replicas, np.uint64), spreads, np.zeros(replicas, np.int32))
        return topology_of(self.network, listed=True), State(status, load, scratch)

    def global_state(self, state: State, replicas: int) -> np.ndarray:
        """Each machine's status, and then each one's load."""
        return np.hstack([by_replica(state.status, replicas), by_replica(state.load, replicas)])

    def state_limits(self) -> np.ndarray:
        return np.repeat([DEAD, DONE], self.network.n_agents)

    def scene(self, state: State, has_played: bool) -> Scene:
        return Scene(state.status, fill=state.load / DONE)
