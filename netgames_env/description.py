"""What the environment tells learners about itself. It holds no payoffs."""

from dataclasses import dataclass

from netgames_env.networks.network import Network


def agent_names(n_agents: int) -> list[str]:
    return [f"agent_{agent}" for agent in range(n_agents)]


@dataclass(frozen=True)
class Description:
    """The structure of an environment.

    Attributes:
        network: The agents and their links.
        actions: The names of the A actions.
        interaction: "all_neighbors", "matching" or "random_neighbor".
        reward: "sum", "mean" or "team".
        memory: The rounds in an observation. Round k back fills 2A places from 2Ak on: the agent's own action,
            one-hot, then the share of its opponents on each action.
        observe_degree: Whether the agent's degree, as a share of the highest, follows the rounds.
        reach: An agent's payoff depends on the actions of those at most this many links away: 1, or 2 in a group game.
        pairwise: Whether an agent's expected payoff is a sum of terms in its own action and one other.
    """

    network: Network
    actions: tuple[str, ...]
    interaction: str
    reward: str
    memory: int
    observe_degree: bool
    reach: int
    pairwise: bool

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def has_roles(self) -> bool:
        """Whether two flags end an observation: the agent plays in the coming round; it is the column player there."""
        return self.interaction == "matching"

    @property
    def observation_size(self) -> int:
        return 2 * self.n_actions * self.memory + self.observe_degree + 2 * self.has_roles
