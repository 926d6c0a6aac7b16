"""Testing whether an outcome depends on actions that were drawn at random.

The chances of the actions are known. So the test assumes nothing about the distribution of the outcome.
"""

from typing import NamedTuple

import numpy as np

from netgames_agents.coordination.random_play import Play


class Contrasts(NamedTuple):
    """Everyone's actions, as columns of mean 0 that are uncorrelated. An agent with A actions has A − 1 columns."""

    values: np.ndarray  # (steps, columns)
    variances: np.ndarray  # (steps, columns)
    agent: np.ndarray  # (columns,) whose each is
    n_agents: int

    def of(self, agents: np.ndarray | int) -> np.ndarray:
        """Return these agents' columns."""
        return self.values[:, np.isin(self.agent, agents)].astype(float)


def contrasts_of(play: Play) -> Contrasts:
    """Column k of an agent says whether it took action k, less the chance of that, given that it took no lower one."""
    values = []
    variances = []
    for actions, allowed in zip(play.actions, play.allowed, strict=True):
        levels = np.arange(allowed.shape[1] - 1)
        allowed_from = allowed[:, ::-1].cumsum(axis=1)[:, :0:-1]
        chance = (actions[:, None] >= levels) * allowed[:, :-1] / np.maximum(allowed_from, 1)
        value = (actions[:, None] == levels) - chance
        # With the expected square alone, a few rare actions that met large rewards by luck would pass for an effect.
        # This mix keeps the tails of a sum as light as a normal's, because exp(x − x² / 6) ≤ 1 + x + x² / 3.
        variance = (value**2 + 2 * chance * (1 - chance)) / 3
        values.append(value.astype(np.float32))
        variances.append(variance.astype(np.float32))
    agent = np.repeat(np.arange(len(values)), [value.shape[1] for value in values])
    return Contrasts(np.hstack(values), np.hstack(variances), agent, len(values))


def p_values(outcomes: np.ndarray, contexts: np.ndarray, contrasts: Contrasts) -> np.ndarray:
    """Return, by agent, the chance of so much correlation with its actions if they had no effect.

    It is a χ² test over all the agent's columns, all the `outcomes` (outcomes, steps), and all the contexts.
    `contexts` (steps,) numbers the situations from 0, and the effect may differ between them.
    """
    from scipy.sparse import csr_array
    from scipy.special import chdtrc

    n_outcomes, steps = outcomes.shape
    rows = contexts * n_outcomes + np.arange(n_outcomes)[:, None]
    columns = np.tile(np.arange(steps), n_outcomes)
    # Columns first: each step's contrasts are then read once, in order.
    weights = csr_array((outcomes.ravel().astype(np.float32), (rows.ravel(), columns))).tocsc()
    sums = weights @ contrasts.values
    variances = weights.power(2) @ contrasts.variances
    informative = variances > 0
    squares = np.divide(sums**2, variances, out=np.zeros_like(sums), where=informative)
    statistic = np.bincount(contrasts.agent, squares.sum(axis=0), contrasts.n_agents)
    freedom = np.bincount(contrasts.agent, informative.sum(axis=0), contrasts.n_agents)
    return chdtrc(np.maximum(freedom, 1), statistic)


def unexplained(outcome: np.ndarray, contexts: np.ndarray, causes: np.ndarray) -> np.ndarray:
    """Return what is left of `outcome` (steps,) after a linear fit to `causes` (steps, columns) in each context."""
    counts = np.bincount(contexts)
    left = outcome - np.bincount(contexts, outcome)[contexts] / counts[contexts]
    if not causes.shape[1]:
        return left
    for context in np.flatnonzero(counts):
        steps = contexts == context
        centered = causes[steps] - causes[steps].mean(axis=0)
        left[steps] -= centered @ np.linalg.lstsq(centered, left[steps], rcond=None)[0]
    return left
