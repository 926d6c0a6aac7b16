"""Who is grouped with whom, and which joint actions each group keeps a table for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.group import Group
from netgames_agents.core.view import View
from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.ragged import Ragged
from netgames_env import checks
from netgames_env.runner import Network, from_graph, topology_of

GROUPINGS = ("links", "unanimous", "acyclic", "covering")
MAX_SCOPES = 12_000_000
_BYTES_PER_SCOPE = 320  # at the peak, while Max-Sum is planned
DEFAULT_GROUPS = 3


class Grouping(NamedTuple):
    members: Ragged  # by group
    scopes: Ragged
    group: np.ndarray  # (scopes,) whose each is

    def as_groups(self, agents: Sequence[Any]) -> list[Group]:
        members = [tuple(agents[i] for i in one) for one in ragged.to_lists(self.members)]
        scopes = [tuple(agents[i] for i in one) for one in ragged.to_lists(self.scopes)]
        owned = ragged.to_lists(ragged.from_owners(self.group, np.arange(len(scopes)), len(members)))
        return [Group(members[group], tuple(scopes[scope] for scope in owned[group])) for group in range(len(members))]

    def with_own_tables(self) -> "Grouping":
        """Add, after all the others, a scope for each member alone that is in one of its group's scopes."""
        width = int(max(self.members.items.max(), self.scopes.items.max())) + 1
        members = ragged.owners(self.members) * width + self.members.items
        in_scopes = self.group[ragged.owners(self.scopes)] * width + self.scopes.items
        group, variable = np.divmod(np.intersect1d(members, in_scopes), width)
        scopes = ragged.join(self.scopes, ragged.from_rows(variable[:, None]))
        return Grouping(self.members, scopes, np.concatenate([self.group, group]))


def make_grouping(
    view: View, own: np.ndarray, grouping: Any, n_groups: int | None, graph: Any, max_cells: int
) -> Grouping:
    """Group the agents flagged in `own`. The actions of all others count as chance."""
    if isinstance(grouping, str):
        checks.one_of("grouping", grouping, GROUPINGS)
    if n_groups is not None and grouping not in GROUPINGS[1:]:
        raise ValueError(
            "n_groups applies only to grouping='acyclic', 'covering' or 'unanimous'. Choose one, or leave n_groups out."
        )
    if not isinstance(grouping, str):
        if graph is not None:
            raise ValueError("Your own groups already say who coordinates with whom. Leave graph out.")
        return _given_groups(view, own, grouping)
    neighbors = _neighbors(_network(view, graph), max_cells)
    agents = np.flatnonzero(own)
    description = view.description
    reach = 1 if description is None or graph is not None else description.reach
    is_blended = description is not None and graph is None and description.prosocial > 0
    if grouping == "links":
        pairwise = description is None or graph is not None or description.pairwise
        paid = np.ones_like(own) if is_blended else own  # those whose payoffs are in the learner's rewards
        found = _pairs(_within(neighbors, reach, max_cells), paid) if pairwise else _pools(neighbors, paid, max_cells)
        if is_blended:
            return _with_neighbors_scopes(found, neighbors, own, max_cells)
        return _as_team(found) if description is not None and description.reward == "team" else found
    if n_groups is None:
        n_groups = min(DEFAULT_GROUPS, len(agents))
    count = checks.integer("n_groups", n_groups, 1, len(agents))
    block = np.minimum(np.arange(len(agents)) // (len(agents) // count), count - 1)
    members = ragged.from_owners(block, agents, count)
    if grouping == "unanimous":
        members = _join_neighbors(members, ragged.keep(neighbors, own[neighbors.items]))
        return Grouping(members, members, np.arange(count))
    if grouping == "acyclic":
        members = _take_in(members, _reached(members, neighbors, own, max_cells))
        return Grouping(members, members, np.arange(count))
    depends_on = _within(neighbors, reach + is_blended, max_cells)
    return Grouping(members, _reached(members, depends_on, own, max_cells), np.arange(count))


def _network(view: View, graph: Any) -> Network:
    """Return the coordination graph: the user's, else the game's own, else everyone with everyone."""
    if graph is None and view.description is not None and len(view.description.network.parts) > 1:
        raise ValueError(
            "CoordinatedQ has the same groups in all replicas, and here each has a network of its own. Make an "
            "environment for each network, or give one graph= for all."
        )
    if graph is None:
        return Network(view.n_agents, None) if view.description is None else view.description.network
    if not hasattr(graph, "is_directed"):
        raise TypeError(f"graph must be a networkx graph whose nodes are agents, not {type(graph).__name__}.")
    if not graph.number_of_edges():
        return Network(view.n_agents, np.zeros((2, 0)))
    labels = {} if view.description is None else {label: i for i, label in enumerate(view.description.network.labels)}
    labelled = all(node in labels for node in graph)
    agents = np.array([labels[node] for node in graph] if labelled else view.indices(graph, "graph"))
    return Network.from_pairs(view.n_agents, *agents[from_graph(graph, None).links])


def _neighbors(network: Network, max_cells: int) -> Ragged:
    """Return each agent, with its neighbors."""
    _check_scopes(2 * network.n_links, max_cells)
    topology = topology_of(network, listed=True)
    agents = np.arange(network.n_agents)
    with_itself = np.insert(topology.neighbor.astype(np.int64), topology.start[1:], agents)
    return ragged.sort_each(Ragged(topology.start + np.arange(network.n_agents + 1), with_itself))


def _within(neighbors: Ragged, reach: int, max_cells: int) -> Ragged:
    """Return the agents on whose actions each one's reward depends."""
    within = neighbors
    everyone = np.ones(ragged.count(neighbors), bool)
    for _ in range(reach - 1):
        within = _reached(within, neighbors, everyone, max_cells)
    return within


def _reached(lists: Ragged, neighbors: Ragged, own: np.ndarray, max_cells: int) -> Ragged:
    """Return the union of the neighborhoods of each list's agents."""
    _check_scopes(int(ragged.lengths(neighbors)[lists.items].sum()), max_cells)
    around = ragged.take(neighbors, lists.items)
    pairs = np.unique(ragged.owners(lists)[ragged.owners(around)] * len(own) + around.items)
    owner, agent = np.divmod(pairs, len(own))
    return ragged.from_owners(owner[own[agent]], agent[own[agent]], ragged.count(lists))


def _pairs(depends_on: Ragged, own: np.ndarray) -> Grouping:
    """Give each agent a table with each other that its reward depends on, or one of its own if there is none."""
    agent = ragged.owners(depends_on)
    other = depends_on.items
    paired = own[agent] & own[other] & (agent != other)
    alone = np.flatnonzero(own & (np.bincount(agent[paired], minlength=len(own)) == 0))
    scopes = ragged.join(ragged.from_rows(np.stack([agent, other], axis=1)[paired]), ragged.from_rows(alone[:, None]))
    return _each_alone(own, scopes, np.concatenate([agent[paired], alone]))


def _pools(neighbors: Ragged, own: np.ndarray, max_cells: int) -> Grouping:
    """Where pairs cannot represent a group game, an agent keeps a table for each pool that it is in."""
    _check_scopes(int((ragged.lengths(neighbors) ** 2).sum()), max_cells)
    agent = ragged.owners(neighbors)
    pools = ragged.take(neighbors, neighbors.items[own[agent]])
    return _each_alone(own, ragged.keep(pools, own[pools.items]), agent[own[agent]])


def _with_neighbors_scopes(of_payoffs: Grouping, neighbors: Ragged, own: np.ndarray, max_cells: int) -> Grouping:
    """A prosocial reward has a term for each scope of the agent's own payoff, and of its neighbors' payoffs."""
    cut_down = ragged.sort_each(ragged.keep(of_payoffs.scopes, own[of_payoffs.scopes.items]))
    scopes, number = ragged.distinct(cut_down)
    is_kept = ragged.lengths(cut_down) > 0
    by_agent = ragged.from_owners(of_payoffs.group[is_kept], number[is_kept], len(own))
    agents = np.flatnonzero(own)
    around = ragged.take(neighbors, agents)
    _check_scopes(int(ragged.lengths(by_agent)[around.items].sum()), max_cells)
    terms = ragged.take(by_agent, around.items)
    whose = agents[ragged.owners(around)[ragged.owners(terms)]]
    agent, scope = np.divmod(np.unique(whose * ragged.count(scopes) + terms.items), ragged.count(scopes))
    return _each_alone(own, ragged.take(scopes, scope), agent)


def _each_alone(own: np.ndarray, scopes: Ragged, agent: np.ndarray) -> Grouping:
    """Make a group of each agent in `own`. `agent` (scopes,) says whose each scope is."""
    return Grouping(ragged.from_rows(np.flatnonzero(own)[:, None]), scopes, (np.cumsum(own) - 1)[agent])


def _as_team(grouping: Grouping) -> Grouping:
    """Make one group of everyone, with one table for each distinct scope."""
    scopes = ragged.distinct(ragged.sort_each(grouping.scopes))[0]
    return Grouping(ragged.from_rows(grouping.members.items[None]), scopes, np.zeros(ragged.count(scopes), np.int64))


def _take_in(blocks: Ragged, reached: Ragged) -> Ragged:
    """Add to each block every outside neighbor that closes no cycle (Oudah 2012, §3.2).

    The thesis only forbids two groups to depend on each other, which still lets three form a cycle.
    """
    from scipy.cluster.hierarchy import DisjointSet

    home = dict(zip(blocks.items.tolist(), ragged.owners(blocks).tolist(), strict=True))
    joined = DisjointSet(range(ragged.count(blocks)))
    return ragged.from_lists(
        [
            [agent for agent in agents if home[agent] == group or joined.merge(group, home[agent])]
            for group, agents in enumerate(ragged.to_lists(reached))
        ]
    )


def _join_neighbors(blocks: Ragged, neighbors: Ragged) -> Ragged:
    """As in the thesis (§3.2), an agent joins each neighbor's group, unless that group has an agent in its own."""
    home = dict(zip(blocks.items.tolist(), ragged.owners(blocks).tolist(), strict=True))
    members = list(map(set, ragged.to_lists(blocks)))
    around = ragged.to_lists(neighbors)
    has_joined: set[tuple[int, int]] = set()  # (a block, the group that one of its agents has joined)
    for agent, own_group in home.items():
        for other_group in (home[neighbor] for neighbor in around[agent]):
            if (other_group, own_group) not in has_joined:
                members[other_group].add(agent)
                has_joined.add((own_group, other_group))
    return ragged.from_lists(list(map(sorted, members)))


def _given_groups(view: View, own: np.ndarray, groups: Any) -> Grouping:
    """Check a user's list of `Group`, and return it with agents by number."""
    if not isinstance(groups, Sequence) or not groups or not all(isinstance(group, Group) for group in groups):
        raise TypeError(f"grouping must be one of {', '.join(GROUPINGS)}, or a list of Group, not {groups!r:.80}.")
    members = []
    scopes = []
    owner = []
    for number, group in enumerate(groups):
        members.append(view.indices(group.members, f"the members of group {number}"))
        if not len(group.scopes):
            raise ValueError(f"Group {number} has no scope. Give it at least one, such as its members.")
        scopes += [view.indices(scope, f"a scope of group {number}") for scope in group.scopes]
        owner += [number] * len(group.scopes)
    grouping = Grouping(ragged.from_lists(members), ragged.from_lists(scopes), np.array(owner))
    for lists, place in ((grouping.members, "a member of any group"), (grouping.scopes, "in any scope")):
        listed = np.bincount(lists.items, minlength=view.n_agents) > 0
        missing = np.flatnonzero(own & ~listed)
        if len(missing):
            raise ValueError(f"{view.names[missing[0]]} is not {place}. Add it to one.")
        foreign = np.flatnonzero(listed & ~own)
        if len(foreign):
            raise ValueError(f"{view.names[foreign[0]]} is in a group, but not among the learner's agents. Remove it.")
    return grouping


def _check_scopes(count: int, max_cells: int) -> None:
    most = max(MAX_SCOPES, max_cells // 16)
    if count > most:
        raise ValueError(
            f"The rewards here depend on {count:,} pairs of agents, whose tables would take about "
            f"{count * _BYTES_PER_SCOPE / 1e9:,.1f} GB. CoordinatedQ keeps at most {most:,}. Use a smaller or sparser "
            f"network, or IndependentQ. If you have the memory, pass max_cells={16 * count}."
        )


def by_role(grouping: Grouping, n_agents: int, team: bool, max_cells: int) -> Grouping:
    """Restate the links grouping over variables `role × n_agents + agent`: each role meets the others' opposite one."""
    scopes = grouping.scopes
    groups = ragged.count(grouping.members)
    _check_scopes(2 * ragged.count(scopes), max_cells)
    second = np.arange(len(scopes.items)) > scopes.start[ragged.owners(scopes)]
    both = ragged.join(*(Ragged(scopes.start, scopes.items + n_agents * (second ^ role)) for role in (False, True)))
    if team:
        everyone = np.concatenate([grouping.members.items, grouping.members.items + n_agents])
        return Grouping(ragged.from_rows(everyone[None]), both, np.tile(grouping.group, 2))
    members = ragged.join(grouping.members, Ragged(grouping.members.start, grouping.members.items + n_agents))
    return Grouping(members, both, np.concatenate([grouping.group, grouping.group + groups]))
