"""Independent Q-learning (Oudah 2012, §2.3.2): each agent learns alone, as if the others never learned."""

from typing import Any

from netgames_agents.rules import (
    MAX_CELLS,
    Agents,
    Rate,
    Seed,
    Table,
    TableLearner,
    Traits,
    Turn,
    add_to_played,
    epsilon_greedy,
    highest,
    inline,
    known_arguments,
    played,
    row_of,
    rows_of,
)

TRAITS = Traits(rounds_read=0, steady=True, divisible=True, runs_anywhere=True)


@inline
def choose(state: Table, turn: Turn, lane: Any) -> int:
    return epsilon_greedy(state.q, row_of(state, turn, lane), turn, lane)


@inline
def learn(state: Table, turn: Turn, lane: Any) -> None:
    """Rule 1: Q(s, a) += α (r + γ max Q(s′, ·) − Q(s, a))."""
    row, error = td_error(state, turn, lane)
    add_to_played(state.q, row, turn, lane, turn.alpha * error)


@inline
def td_error(state: Table, turn: Turn, lane: Any) -> tuple[Any, float]:
    """Return the row that was acted on, and r + γ max Q(s′, ·) − Q(s, a)."""
    row, next_row = rows_of(state, turn, lane)
    future = turn.gamma * highest(state.q, next_row, turn, lane)
    return row, turn.rewards[lane] + (0.0 if turn.terminated[lane] else future) - played(state.q, row, turn, lane)


class IndependentQ(TableLearner, traits=TRAITS):
    """ε-greedy Q-learning from zero, for each agent alone.

    Args:
        env: Ours, or any ParallelEnv with Discrete actions, whose observation is then the state.
        alpha: The learning rate.
        gamma: The discount.
        epsilon: The chance of a random action.
        horizon: The state holds the agent's own action and its opponents' commonest in the last `horizon` − 1
            rounds, and its role under matching.
        max_cells: The cap on Q-values stored for histories.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    choose, learn = choose, learn

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        alpha: Rate = 0.1,
        gamma: Rate = 0.9,
        epsilon: Rate = 0.1,
        horizon: int = 1,
        max_cells: int = MAX_CELLS,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        rates = {"alpha": alpha, "gamma": gamma, "epsilon": epsilon}
        super().__init__(env, horizon=horizon, max_cells=max_cells, agents=agents, seed=seed, **rates)
