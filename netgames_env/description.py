"""What the environment tells learners about itself. It holds no payoffs."""

import numbers
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from netgames_env import checks
from netgames_env.fixed import read_only
from netgames_env.networks.network import Network

# Environments and learners share these objects, so that a dict's keys compare by identity.
_FIRST_NAMES = [f"agent_{agent}" for agent in range(2_000)]


def agent_names(n_agents: int) -> list[str]:
    later_names = [f"agent_{agent}" for agent in range(len(_FIRST_NAMES), n_agents)]
    return _FIRST_NAMES[:n_agents] + later_names


def unequal_counts(counts: np.ndarray | None, n_actions: int) -> np.ndarray | None:
    """Return the agents' numbers of actions as a `Description` holds them: read-only, or None if all have them all."""
    if counts is None or (counts == n_actions).all():
        return None
    return read_only(counts.astype(np.int64))


@dataclass(frozen=True)
class Description:
    """The structure of an environment.

    Attributes:
        network: The agents and their links.
        actions: The names of the A actions.
        interaction: "all_neighbors", "matching" or "random_neighbor", or the name of a task.
        reward: "sum", "mean" or "team".
        memory: The rounds in an observation.
        observe_degree: Whether the agent's degree, as a share of the highest, follows the rounds.
        reach: An agent's payoff depends on the actions of those at most this many links away: 1, or 2 in a group game.
        pairwise: Whether an agent's expected payoff is a sum of terms in its own action and one other.
        observation_fields: The name and the length of each part of an observation, in order. "rounds" comes first,
            and "degree", "plays" and "is_column" follow where there are such.
        self_play: Whether each agent also plays one game, of weight 1, against its own action.
        prosocial: The weight of the neighbors' mean in a reward. Above 0, rewards reach one link beyond `reach`.
        action_noise: The chance that another action is played than the one chosen.
        action_counts: None where all agents have all A actions. Else (agents,), and each has the first so many.
        n_observations: In a task, an observation is one whole number below this. 0 in a game.
    """

    network: Network
    actions: tuple[str, ...]
    interaction: str
    reward: str
    memory: int
    observe_degree: bool
    reach: int
    pairwise: bool
    observation_fields: tuple[tuple[str, int], ...]
    self_play: bool = False
    prosocial: float = 0.0
    action_noise: float = 0.0
    action_counts: np.ndarray | None = field(default=None, compare=False)
    n_observations: int = 0

    @property
    def is_task(self) -> bool:
        """Whether it is a task with a state of its own, such as `sensors_v0`, and so has no payoff table."""
        return self.n_observations > 0

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    def n_actions_of(self, agent: int) -> int:
        return self.n_actions if self.action_counts is None else int(self.action_counts[agent])

    @property
    def action_mask(self) -> np.ndarray:
        """(agents, A) bool: whether the agent has the action."""
        if self.action_counts is None:
            return np.ones((self.network.n_agents, self.n_actions), bool)
        return np.arange(self.n_actions) < self.action_counts[:, None]

    @property
    def has_roles(self) -> bool:
        """Whether two flags end an observation: the agent plays in the coming round; it is the column player there."""
        return "is_column" in dict(self.observation_fields)

    @property
    def observation_size(self) -> int:
        return sum(length for _, length in self.observation_fields)

    def action_number(self, action: int | str) -> int:
        """Return the number of an action that is given by number or by name."""
        if isinstance(action, str):
            return self.actions.index(checks.one_of("action", action, self.actions))
        return checks.integer("action", action, 0, self.n_actions - 1)

    def number_of(self, agent: Any, what: str) -> int:
        """Return the number of an agent that is given, in the argument `what`, by name, by number or by its label."""
        network = self.network
        if isinstance(agent, numbers.Real):
            network.check_not_a_label(checks.integer(f"An agent's number in {what}", agent, 0))
            return checks.integer(f"An agent's number in {what}", agent, 0, network.n_agents - 1)
        name = re.fullmatch(r"agent_(0|[1-9][0-9]{0,9})", agent) if isinstance(agent, str) else None
        if name and int(name[1]) < network.n_agents:
            return int(name[1])
        if isinstance(agent, str) and agent in network.by_label:
            return network.by_label[agent]
        known = [*network.by_label, *agent_names(min(network.n_agents, 10_000))]
        raise ValueError(f"Unknown agent {agent!r} in {what}. {checks.suggestion(agent, known)}")

    def place_of(self, name: str) -> int:
        """Return where a field begins in an observation."""
        names, lengths = zip(*self.observation_fields, strict=True)
        return sum(lengths[: names.index(name)])
