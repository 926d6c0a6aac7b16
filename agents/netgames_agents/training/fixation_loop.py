"""The kernel of `fixation`: run after run, each from one mutant until only one action is left.

An agent that only copies cannot change while all its neighbors play its action. So events are drawn among the others
alone, which leaves out the waiting and changes no probability.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.turn import in_training
from netgames_agents.training.sequential import Sweep
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import below, draw, logistic
from netgames_env.runner import Setup, Topology, World, any_neighbor, round_at

RUN, EVENTS, MUTANTS, BORDER, FIXED, FROZEN, ENDLESS = range(7)  # places in `Invasion.counts`


class Invasion(NamedTuple):
    """What one thread needs for its runs, and how far it has come."""

    key: Any
    mutant: int
    resident: int
    last_run: int  # exclusive
    most_events: int  # in one run
    counts: np.ndarray  # (7,) the run at hand, its events, mutants and agents on the border; then the runs by outcome
    differing: np.ndarray  # (agents,) the neighbors on the other action
    border: np.ndarray  # (agents + 1,) those who have any, in any order
    place: np.ndarray  # (agents,) where each of them is in that list


take_event: Any = None  # the template's callees, which `bind` supplies
switch: Any = None
seen_in: Any = None
stays: Any = None


def invade(setup: Setup, world: World, mind: Any, own: Sweep, invasion: Invasion, budget: int) -> None:
    """Go on with the runs, for about `budget` events. Between runs, everyone is a resident."""
    seen = in_training(round_at(setup, world, 0), 0, False)
    counts = invasion.counts
    n_agents = setup.n_agents
    if len(world.keys) != 1:  # it never is, but past here the compiler knows that
        return
    while budget > 0 and counts[RUN] < invasion.last_run:
        key = draw(invasion.key, counts[RUN])
        if counts[MUTANTS] == 0:  # a run begins
            agent = np.uint64(below(key, n_agents))
            mind.state.strategy[agent] = invasion.mutant
            own.queue.chosen[0] = invasion.mutant
            switch(setup, world, own.topology, agent, np.uint64(0), 1, own.queue.chosen)
            counts[BORDER] = _note_change(own.topology, world.actions, invasion, agent, 0)
            counts[MUTANTS] = 1
            counts[EVENTS] = 0

        mutants = counts[MUTANTS]
        size = counts[BORDER]
        first = counts[EVENTS]
        event = first
        has_changed = False
        while size and event < first + _events_at_a_time(n_agents):
            event += 1
            bits = draw(key, 2 * event)
            agent = np.uint64(invasion.border[below(bits, size)])
            neighbor = any_neighbor(own.topology, agent, bits << np.uint64(32))
            drawn = agent, neighbor, logistic(draw(key, 2 * event + 1))
            before = world.actions[agent]
            number = np.int64(key >> np.uint64(2)) + event
            take_event(setup, world, mind, seen, own, number, drawn, 0, False)
            if world.actions[agent] != before:
                size = _note_change(own.topology, world.actions, invasion, agent, size)
                mutants += 1 if before == invasion.resident else -1
                has_changed = True
        budget -= event - first + 1
        counts[MUTANTS] = mutants
        counts[BORDER] = size
        counts[EVENTS] = event

        is_frozen = size > 0 and not has_changed
        now = seen_in(setup, world, seen, own, np.uint64(0))
        if is_frozen:
            for place in range(size):
                is_frozen &= stays(mind, now, np.int64(invasion.border[place]), np.uint64(invasion.border[place]))
        if size and not is_frozen and event < invasion.most_events:
            continue

        # The run is over. Count how it ended, and make everyone a resident again.
        counts[FIXED] += mutants == n_agents
        counts[FROZEN] += is_frozen
        counts[ENDLESS] += size > 0 and not is_frozen
        if mutants:
            own.queue.chosen[0] = invasion.resident
            for agent in span(0, n_agents):
                mind.state.strategy[agent] = invasion.resident
                invasion.differing[agent] = 0
                switch(setup, world, own.topology, agent, np.uint64(0), 1, own.queue.chosen)
        counts[MUTANTS] = 0
        counts[RUN] += 1


@inline
def _events_at_a_time(n_agents: int) -> int:
    return max(n_agents, 1_000)


@inline
def _note_change(topology: Topology, actions: np.ndarray, invasion: Invasion, agent: Any, size: int) -> int:
    """Bring the border up to date after the agent has changed its action, and return its new size."""
    first = topology.start[agent]
    last = topology.start[agent + np.uint64(1)]
    size = _set_differing(invasion, agent, last - first - invasion.differing[agent], size)
    for end in span(first, last):
        neighbor = np.uint64(topology.neighbor[end])
        change = 1 if actions[neighbor] != actions[agent] else -1
        size = _set_differing(invasion, neighbor, invasion.differing[neighbor] + change, size)
    return size


@inline
def _set_differing(invasion: Invasion, agent: Any, count: int, size: int) -> int:
    """Set an agent's count of differing neighbors, add it to the border or take it off, and return the border's size.

    The agent must be on the border before or after. One that joins goes to the end of the list, and the last in the
    list takes the place of one that leaves. This has no branch, since no processor could predict one.
    """
    border = invasion.border
    place = invasion.place
    was = invasion.differing[agent]
    invasion.differing[agent] = count
    here = np.uint64(size if was == 0 else place[agent])
    size += int(was == 0) - int(count == 0)
    last = np.uint64(border[np.uint64(size)])
    occupant = last if count == 0 else agent
    border[here] = occupant
    place[occupant] = here
    return size
