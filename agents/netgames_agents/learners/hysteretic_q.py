"""Hysteretic Q-learning (Matignon, Laurent and Le Fort-Piat 2007)."""

from typing import Any

from netgames_agents.learners.independent_q import TRAITS, choose, td_error
from netgames_agents.rules import (
    MAX_CELLS,
    Agents,
    Rate,
    Seed,
    Table,
    TableLearner,
    Turn,
    add_to_played,
    inline,
    known_arguments,
)


@inline
def learn(state: Table, turn: Turn, lane: Any) -> None:
    """Q(s, a) += α δ where the error δ is positive, and β δ where it is not."""
    row, error = td_error(state, turn, lane)
    add_to_played(state.q, row, turn, lane, (turn.alpha if error > 0 else turn.beta) * error)


class HystereticQ(TableLearner, traits=TRAITS):
    """An optimistic `IndependentQ`: bad news, which others' exploration may have caused, is learned at `beta`."""

    choose, learn = choose, learn

    @known_arguments
    def __init__(
        self,
        env: Any,
        *,
        alpha: Rate = 0.1,
        beta: Rate = 0.01,
        gamma: Rate = 0.9,
        epsilon: Rate = 0.1,
        horizon: int = 1,
        max_cells: int = MAX_CELLS,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        rates = {"alpha": alpha, "beta": beta, "gamma": gamma, "epsilon": epsilon}
        super().__init__(env, horizon=horizon, max_cells=max_cells, agents=agents, seed=seed, **rates)
