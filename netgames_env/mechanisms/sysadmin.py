"""Machines that fail, infect their neighbors and are rebooted (Guestrin, Lagoudakis and Parr 2002)."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from netgames_env.engine.state import PAYOFFS, Setup, World
from netgames_env.engine.threads import Portion
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import SCRATCH, by_replica, laid_out, lane_of, span
from netgames_env.kernels.randomness import draw, happens
from netgames_env.mechanisms.task import Scene, Task, key_of_round, task_kernels
from netgames_env.networks.topology import Topology, topology_of

WAIT, REBOOT = range(2)
GOOD, FAULTY, DEAD = range(3)  # a machine's status
IDLE, LOADED, DONE = range(3)  # and its load

FAILS, DIES = 0.1, 0.3  # the chances that a good machine turns faulty, and that a faulty one dies
FROM_FAULTY, FROM_DEAD = 2, 3  # tenths, which a neighbor adds to those chances, averaged over the neighbors
GETS_A_JOB, GOOD_FINISHES, FAULTY_FINISHES = 0.6, 0.9, 0.6


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    keys: np.ndarray  # (R,) of the round
    tenths: np.ndarray  # (lanes,) of contagion, summed over the neighbors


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
    topology, state, replicas = setup.mechanism, world.mechanism, len(world.keys)
    payoffs, (keys, tenths) = world.paid[PAYOFFS], state.scratch
    _sum_contagion(topology, state.status, replicas, tenths)
    for replica in span(0, replicas):
        keys[replica] = key_of_round(world, clock, replica)
    for machine in span(0, setup.n_agents):
        per_tenth = 0.1 / max(topology.start[machine + np.uint64(1)] - topology.start[machine], 1)
        for replica in span(0, replicas):
            lane, bits = lane_of(machine, replica, replicas), draw(keys[replica], machine)
            status = _next_status(state.status[lane], tenths[lane] * per_tenth, bits)
            load = _next_load(state.status[lane], state.load[lane], bits >> np.uint64(32))
            reboots = world.actions[lane] == REBOOT
            state.status[lane] = GOOD if reboots else status
            state.load[lane] = IDLE if reboots else load
            payoffs[lane] = (load == DONE) & (not reboots)


@inline
def show(setup: Setup, world: World, observations: np.ndarray) -> None:
    state = world.mechanism
    for lane in span(0, len(observations)):
        observations[lane] = np.int32(3 * state.status[lane] + state.load[lane])


@inline
def _sum_contagion(topology: Topology, status: np.ndarray, replicas: int, tenths: np.ndarray) -> None:
    tenths[: len(status)] = 0
    for machine in span(0, topology.n_agents):
        for end in span(topology.start[machine], topology.start[machine + np.uint64(1)]):
            neighbor = topology.neighbor[end]
            for replica in span(0, replicas):
                theirs = status[lane_of(neighbor, replica, replicas)]
                added = FROM_FAULTY * (theirs == FAULTY) + FROM_DEAD * (theirs == DEAD)
                tenths[lane_of(machine, replica, replicas)] += added


@inline
def _next_status(status: Any, contagion: float, bits: Any) -> Any:
    worsens = happens(bits, (FAILS if status == GOOD else DIES) + contagion)
    return status + (worsens & (status != DEAD))


@inline
def _next_load(status: Any, load: Any, bits: Any) -> Any:
    """A job that is done leaves the machine idle, and a dead machine loses its job."""
    finishes = GOOD_FINISHES if status == GOOD else FAULTY_FINISHES
    advances = happens(bits, GETS_A_JOB if load == IDLE else finishes)
    return IDLE if (status == DEAD) | (load == DONE) else load + advances


class SysAdmin(Task):
    """Machines on a network, which earn by finishing jobs, and whose faults spread until they are rebooted."""

    interaction = "sysadmin"
    default_network, default_agents = "ring", 12
    kernels = task_kernels(start, play, show)
    actions = ("wait", "reboot")
    n_observations = 9  # 3 × status + load
    largest_payoff = 1.0
    looks: ClassVar = {"good": "#56B4E9", "faulty": "#E69F00", "dead": "#7A1F1F"}
    gauge = "job"

    def arrays(self, replicas: int) -> tuple[Topology, State]:
        lanes = self.network.n_agents * replicas
        scratch = Scratch(np.zeros(replicas, np.uint64), np.zeros(lanes, np.int32))
        state = State(np.zeros(lanes, np.uint8), np.zeros(lanes, np.uint8), scratch)
        return topology_of(self.network, listed=True), state

    def global_state(self, state: State, replicas: int) -> np.ndarray:
        """Each machine's status, and then each one's load."""
        return np.hstack([by_replica(state.status, replicas), by_replica(state.load, replicas)])

    def state_limits(self) -> np.ndarray:
        return np.repeat([DEAD, DONE], self.network.n_agents)

    def scene(self, state: State, has_played: bool) -> Scene:
        return Scene(state.status, fill=state.load / DONE)
