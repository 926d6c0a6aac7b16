"""A whole solve: eliminate, search the core, backtrack."""

from typing import Any

import numpy as np

from netgames_agents.maxsum.exact import pass_down, pass_up
from netgames_agents.maxsum.loopy import disturb, keep_better, polish, sweep
from netgames_agents.maxsum.plan import Core, Plan, Workspace
from netgames_env.kernels.compiler import inline
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import draw

RESTART = 25  # sweeps, after which messages start from zero again: they would otherwise cling to a worse optimum
DAMPING = 0.2


@inline
def search(
    plan: Plan,
    work: Workspace,
    tables: np.ndarray,
    messages: np.ndarray,
    values: np.ndarray,
    key: Any,
    first_sweep: int,
    sweeps: int,
) -> None:
    """Improve `values` (variables,) for the flat `tables`.

    A caller whose tables change slowly keeps `messages` and `values`, and goes on counting with `first_sweep`.
    """
    pass_up(plan, work, tables)
    search_core(plan.core, work, messages, values, key, first_sweep, sweeps)
    pass_down(plan, work, values, key)


@inline
def search_core(
    core: Core | None, work: Workspace, messages: np.ndarray, values: np.ndarray, key: Any, first: int, sweeps: int
) -> None:
    if core is None:
        return
    for variable in span(0, len(core.variable)):
        work.best[variable] = values[core.variable[variable]]
    for count in range(first, first + sweeps):
        restarting = count % RESTART == 0
        if restarting:
            messages[:] = 0
        if restarting and count > first:
            disturb(core, work, messages, draw(key, -count))
        sweep(core, work, messages, draw(key, 2 * count), 0.0 if restarting else DAMPING, False)
        if sweeps > 1 or restarting:
            polish(core, work, draw(key, 2 * count + 1))
        if count == 0:  # there is no earlier answer to keep
            for variable in span(0, len(core.variable)):
                work.best[variable] = work.candidate[variable]
        keep_better(core, work)
    for variable in span(0, len(core.variable)):
        values[core.variable[variable]] = work.best[variable]


def blank_messages(plan: Plan, *shape: int) -> np.ndarray:
    return np.zeros((*shape, 0 if plan.core is None else plan.core.message[-1]))
