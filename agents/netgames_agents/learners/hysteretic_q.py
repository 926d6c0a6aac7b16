"""Hysteretic Q-learning (Matignon, Laurent and Le Fort-Piat 2007)."""

from typing import Any

from netgames_agents.core.learner import Agents
from netgames_agents.core.schedules import Rate
from netgames_agents.core.store import MAX_CELLS
from netgames_agents.core.tables import add_to_played
from netgames_agents.core.traits import Traits
from netgames_agents.core.turn import Turn
from netgames_agents.learners.independent_q import IndependentQ, QState, td_error
from netgames_env import checks
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.randomness import Seed


@inline
def learn(state: QState, turn: Turn, lane: Any) -> None:
    """Q(s, a) += α δ where the error δ is positive, and β δ where it is not."""
    row, error = td_error(state, turn, lane)
    add_to_played(state.q, row, turn, lane, (turn.alpha if error > 0 else turn.beta) * error)


class HystereticQ(IndependentQ):
    """An optimistic `IndependentQ`: bad news, which others' exploration may have caused, is learned at `beta`."""

    learn = learn
    rounds_read = 0
    _traits = Traits(steady=True, divisible=True)

    @checks.known_arguments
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
        super().__init__(env, horizon=horizon, max_cells=max_cells, agents=agents, seed=seed)
        self._set_rates(alpha=alpha, beta=beta, gamma=gamma, epsilon=epsilon)
