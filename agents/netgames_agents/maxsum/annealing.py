"""`MaxSum`'s search of the core: messages, annealing, and a last climb to a local optimum.

Messages are the better method where tables have strong preferences, and annealing where they are frustrated. A short
trial of each decides whether messages go on. Whatever either finds is merged into `work.best`, region by region.
Effort is counted in work, about one unit for each score read, so that a seed's answer does not depend on a clock.
"""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.maxsum.loopy import cell_at, keep_better, others_of
from netgames_agents.maxsum.plan import ONE, Core, Workspace, size_of
from netgames_agents.maxsum.search import search_core
from netgames_agents.maxsum.walker import Walker, fill_rows, measure_gaps, quench, start_from_best, wander
from netgames_env.kernels.compiler import inline, routine
from netgames_env.kernels.lanes import span
from netgames_env.kernels.randomness import below, draw

# Temperatures are in units of the mean gap: what a variable loses by its best move, at a local optimum.
HOT = 0.27
WARM = 0.17
COLD = 0.06
SHAKE = 1.2

SMALL = 12  # variables, up to which hopping beats annealing
TRIAL = 0.06  # the share of the effort that each method gets at first
CLOSE = 0.008  # mean gaps per variable, by which messages may trail after the trial and still go on
FIRST_COOLING = 0.72  # its share of the effort
REHEAT_SWEEPS = 3  # the most effort for one reheat
BAND = 30  # gaps this many times below the mean of the others are annealed at temperatures of their own
LEAST_SHARE = 0.03  # of the variables, for a band to be annealed


class Band(NamedTuple):
    """Variables whose gaps are of one scale. Penalties and preferences each get a band."""

    mean: float
    mean_by_edge: float  # hubs count for more here: they freeze first, and so say how hot to start
    share: float  # of all variables


@inline
def improve(
    core: Core | None, work: Workspace, walker: Any, messages: np.ndarray, values: np.ndarray, key: Any, sweeps: int
) -> None:
    """Set the core's part of `values` (variables,), in about the time of so many sweeps of messages."""
    if core is None:
        return
    fill_rows(core, work, walker)
    effort = sweeps * _work_of_sweep(core)
    if len(core.variable) <= SMALL:
        _hop(core, work, walker, effort, key)
    else:
        if _messages_win(core, work, walker, messages, values, key, sweeps):
            effort /= 3
        _anneal(core, work, walker, effort, draw(key, -2))
    _climb(core, work)
    _export(core, work, values)


@inline
def settle(core: Core | None, work: Workspace, values: np.ndarray) -> None:
    """Only climb from the core's part of `values` (variables,) to a local optimum."""
    if core is None:
        return
    for variable in span(0, len(core.variable)):
        work.best[variable] = values[core.variable[variable]]
    _climb(core, work)
    _export(core, work, values)


@inline
def _hop(core: Core, work: Workspace, walker: Walker, effort: float, key: Any) -> None:
    """Shake and quench in turn, and keep the best. A small core has few local optima, so this soon sees them all."""
    for variable in span(0, len(work.best)):
        work.best[variable] = below(draw(key, variable), size_of(core, variable))
    start_from_best(core, work, walker)
    best = -np.inf
    scale = 0.0
    spent = 0
    while spent < effort:
        spent += quench(core, work, walker)
        total = _total(core, work, work.candidate)
        if total > best:
            best = total
            for variable in span(0, len(work.best)):
                work.best[variable] = work.candidate[variable]
            measure_gaps(walker, walker.quenched_scores, work.candidate)
            scale = _next_band(core, walker.gaps, np.inf).mean
        key = draw(key, -1)
        spent += wander(core, work, walker, SHAKE * scale, key)


@inline
def _messages_win(
    core: Core, work: Workspace, walker: Walker, messages: np.ndarray, values: np.ndarray, key: Any, sweeps: int
) -> bool:
    """Try messages and annealing briefly. If messages do about as well, give them all their sweeps, and say so."""
    trial_sweeps = max(1, int(TRIAL * sweeps))
    _pass_messages(core, work, messages, values, key, 0, trial_sweeps)
    by_messages = _total(core, work, work.best)
    start_from_best(core, work, walker)
    measure_gaps(walker, walker.scores, walker.values)
    band = _next_band(core, walker.gaps, np.inf)
    effort = trial_sweeps * _work_of_sweep(core)
    by_annealing = _cool(core, work, walker, band, HOT, effort, draw(key, -1))
    if by_annealing - by_messages > CLOSE * band.mean * len(core.variable):
        return False
    _export(core, work, values)
    _pass_messages(core, work, messages, values, key, trial_sweeps, sweeps - trial_sweeps)
    return True


@routine
def _pass_messages(
    core: Core, work: Workspace, messages: np.ndarray, values: np.ndarray, key: Any, first: int, sweeps: int
) -> None:
    search_core(core, work, messages, values, key, first, sweeps)


@inline
def _anneal(core: Core, work: Workspace, walker: Walker, effort: float, key: Any) -> None:
    """For each band of gaps, cool once slowly, and then reheat the best often, in turn fully and mildly."""
    start_from_best(core, work, walker)
    measure_gaps(walker, walker.scores, walker.values)
    band = _next_band(core, walker.gaps, np.inf)
    rounding = 1e-13 * band.mean
    while band.mean > rounding:
        if band.share >= LEAST_SHARE:
            first = FIRST_COOLING * band.share * effort
            rest = (1 - FIRST_COOLING) * band.share * effort
            reheats = max(4, int(rest / (REHEAT_SWEEPS * _work_of_sweep(core))))
            _cool(core, work, walker, band, HOT, first, key)
            for reheat in range(reheats):
                start_from_best(core, work, walker)
                key = draw(key, -1)
                _cool(core, work, walker, band, WARM if reheat % 2 else HOT, rest / reheats, key)
            start_from_best(core, work, walker)
        band = _next_band(core, walker.gaps, band.mean / BAND)


@routine
def _cool(core: Core, work: Workspace, walker: Walker, band: Band, heat: float, effort: float, key: Any) -> float:
    """Cool linearly, and merge a quenched copy into the best now and then. Return the last copy's total."""
    hot, cold = heat * band.mean_by_edge, COLD * band.mean
    period = min(40, 2 + len(walker.values) // 4)
    spent = 0
    step = 0
    while spent < effort:
        spent += wander(core, work, walker, hot + (cold - hot) * spent / effort, draw(key, step))
        step += 1
        if step % period == 0 and spent < effort:
            spent += 2 * quench(core, work, walker)
            _merge(core, work)
    quench(core, work, walker)
    total = _total(core, work, work.candidate)
    _merge(core, work)
    return total


@routine
def _merge(core: Core, work: Workspace) -> None:
    keep_better(core, work)


@routine
def _next_band(core: Core, gaps: np.ndarray, ceiling: float) -> Band:
    """Return the highest band of gaps below `ceiling`, or zeros. A band reaches down to its own mean over BAND."""
    highest = 0.0
    for gap in gaps:
        highest = max(highest, gap if gap < ceiling else 0.0)
    band = Band(highest, highest, 0.0)
    while True:
        total = 0.0
        by_edge = 0.0
        members = 0
        edges = 0.0
        for variable in span(0, len(gaps)):
            if band.mean / BAND <= gaps[variable] < ceiling:
                degree = core.edge_start[variable + ONE] - core.edge_start[variable]
                total += gaps[variable]
                by_edge += degree * gaps[variable]
                members += 1
                edges += degree
        if members / len(gaps) <= band.share:
            return band
        band = Band(total / members, by_edge / edges, members / len(gaps))


@routine
def _climb(core: Core, work: Workspace) -> None:
    """Change `work.best` until no variable gains by a move. It reads the tables, since a walker's scores drift."""
    moved = True
    while moved:
        moved = False
        for variable in span(0, len(work.best)):
            for value in span(0, size_of(core, variable)):
                if value != work.best[variable] and _gains(core, work, variable, value):
                    work.best[variable] = value
                    moved = True


@inline
def _gains(core: Core, work: Workspace, variable: Any, new: Any) -> bool:
    """Whether a move gains more than rounding could feign, so that no climb goes in circles."""
    old = work.best[variable]
    gain = work.merged[core.prior[variable] + new] - work.merged[core.prior[variable] + old]
    magnitude = abs(gain)
    for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
        change = work.merged[cell_at(core, work.best, edge, new)] - work.merged[cell_at(core, work.best, edge, old)]
        gain += change
        magnitude += abs(change)
    return gain > 1e-13 * magnitude


@routine
def _total(core: Core, work: Workspace, values: np.ndarray) -> float:
    total = 0.0
    for variable in span(0, len(values)):
        total += work.merged[core.prior[variable] + values[variable]]
        for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
            if core.stride[edge] == 1:  # each factor has one last axis
                total += work.merged[cell_at(core, values, edge, values[variable])]
    return total


@routine
def _work_of_sweep(core: Core) -> float:
    """Return the work that takes about as long as a sweep of messages."""
    work = 0.0
    for variable in span(0, len(core.variable)):
        for edge in span(core.edge_start[variable], core.edge_start[variable + ONE]):
            first, last = others_of(core, edge)
            cells = float(size_of(core, variable))
            for other in span(first, last):
                cells *= size_of(core, core.other_variable[other])
            work += 3 * (10 + cells) * (last - first)
    return work


@inline
def _export(core: Core, work: Workspace, values: np.ndarray) -> None:
    for variable in span(0, len(core.variable)):
        values[core.variable[variable]] = work.best[variable]
