"""The arrays of a coordinated learner. A variable is an agent's action, or under matching its action in one role."""

from typing import Any, NamedTuple

import numpy as np

from netgames_agents.coordination.defaults import Steps, steps_by_visits
from netgames_agents.coordination.grouping import Grouping
from netgames_agents.core.histories import Histories
from netgames_agents.core.store import Growth, Store
from netgames_agents.core.view import View
from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.plan import Plan, Scopes, Workspace
from netgames_agents.maxsum.planner import for_kernels, make_plan
from netgames_agents.maxsum.search import blank_messages
from netgames_env.kernels.lanes import REPLICA_FIRST, SCRATCH, SHARED, laid_out

MAX_TABLE = 2**24  # cells; every step reads every table whole
BUDGET = 2**13  # cells of junction tree, beyond as many as the tables have: it too is worked through in every step


@laid_out(SHARED)
class Structure(NamedTuple):
    members: Scopes  # each group's variables
    scopes: Scopes
    group: np.ndarray  # (scopes,)
    share: np.ndarray  # (groups,) 1 over the number of scopes
    table_start: np.ndarray  # (scopes + 1,)
    first_own: int  # the scopes from here on are the members' own tables, of one variable each
    plan: Plan
    delegates: Scopes | None  # the members again, where groups explore as wholes
    team: bool  # whether a group is paid also in rounds that its members sit out


@laid_out(REPLICA_FIRST)
class Learned(NamedTuple):
    tables: np.ndarray  # (replicas, rows, cells) all scopes' tables end to end, with a row per history
    levels: np.ndarray  # (replicas, groups, 2) the part of V that all states share, as a numerator and a denominator
    rounds: np.ndarray  # (replicas, scopes) under matching, in which all of a table's variables were in play
    best: np.ndarray  # (replicas, variables) Max-Sum's last answer
    solved_for: np.ndarray  # (replicas, agents) the histories that it answers
    messages: np.ndarray  # (replicas, ...) Max-Sum's


@laid_out(SCRATCH)
class CriticScratch(NamedTuple):
    used: np.ndarray  # (scopes,) whether the table counts in this round
    counts: np.ndarray  # (groups, 2) of the tables that count: those over scopes, and members' own
    advantage: np.ndarray  # (groups,) δ


@laid_out(REPLICA_FIRST)
class Critic(NamedTuple):
    """What a sum of tables needs in order to learn from states or roles."""

    values: np.ndarray  # (replicas, rows, scopes) each scope's part of its group's V(s)
    value_visits: np.ndarray  # the same shape, counted as far as `steps` reach
    visits: np.ndarray  # (replicas, rows, cells) likewise, of the tables' cells
    steps: Steps
    work: CriticScratch


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    solver: Workspace
    tables: np.ndarray | None  # (cells,) the rows in force, where they differ from round to round
    messages: np.ndarray  # Max-Sum's, for a solve that must change nothing
    history: np.ndarray  # (2, agents) before and after the round
    tied: np.ndarray  # (most actions,) zeros: what every action is worth before the first update
    greedy: np.ndarray  # (variables,)
    joint: np.ndarray  # (variables,)
    in_play: np.ndarray  # (variables,)
    row: np.ndarray  # (scopes,) before the round
    cell: np.ndarray  # (scopes,) of the joint action that was played
    learns: np.ndarray  # (groups,) whether it learns from this round. The rest are by group too.
    reward: np.ndarray
    discount: np.ndarray  # γ, or 0 after a termination
    estimate: np.ndarray  # the sum of the cells that count
    change: np.ndarray  # what each of them learns, where there is no critic


class CoordinatedState(NamedTuple):
    structure: Structure
    learned: Learned
    histories: Histories | None
    store: Store | None  # its owners are lanes of scopes
    critic: Critic | None
    mixed: Any  # a `GradientState` for a gradient policy, or None
    scratch: Scratch


def make_state(
    view: View,
    grouping: Grouping,
    histories: Histories | None,
    *,
    tabular: bool,
    by_delegate: bool,
    max_cells: int,
    remedy: str,
) -> tuple[CoordinatedState, Growth | None]:
    """Return a state that has learned nothing, and how it may grow. `remedy` is the advice for tables too large."""
    varies = histories is not None or view.roles > 1  # which tables or rows count differs from round to round
    has_critic = varies and not tabular
    first_own = ragged.count(grouping.scopes)
    if has_critic:
        grouping = grouping.with_own_tables()
    scopes = grouping.scopes
    replicas = view.replicas
    sizes = np.tile(view.sizes, view.roles)
    cells = ragged.table_cells(scopes, sizes)
    widest = int(ragged.lengths(scopes).max())
    if cells.max() > MAX_TABLE:
        raise ValueError(f"A table over {widest} agents' actions is past the limit of {MAX_TABLE:,} cells. {remedy}")
    n_scopes = len(cells)
    groups = ragged.count(grouping.members)
    width = int(cells.sum())
    row_cells = (width + n_scopes * has_critic) * replicas
    if row_cells * (1 if histories is None else 2) > max_cells:
        raise ValueError(
            f"The tables need {row_cells:,} Q-values for one history, which max_cells={max_cells:,} cannot hold. "
            f"{remedy} Or use fewer replicas, or raise max_cells."
        )
    plan, workspace = make_plan(scopes, sizes, BUDGET + width)
    members = for_kernels(grouping.members, constant_length=1)
    structure = Structure(
        members=members,
        scopes=for_kernels(scopes, constant_length=2),
        group=grouping.group.astype(np.uint32),
        share=1 / np.bincount(grouping.group),
        table_start=ragged.starts(cells.astype(np.int64)).astype(np.uint32),
        first_own=first_own,
        plan=plan,
        delegates=members if by_delegate else None,
        team=view.description is not None and view.description.reward == "team",
    )
    learned = Learned(
        tables=np.zeros((replicas, 1, width)),
        levels=np.zeros((replicas, groups, 2)),
        rounds=np.zeros((replicas, n_scopes if view.roles > 1 else 0)),
        best=np.zeros((replicas, len(sizes)), np.uint32),
        solved_for=np.full((replicas, view.n_agents), -1),
        messages=blank_messages(plan, replicas),
    )
    critic = None
    if has_critic:
        critic = Critic(
            values=np.zeros((replicas, 1, n_scopes)),
            value_visits=np.zeros((replicas, 1, n_scopes), np.uint16),
            visits=np.zeros((replicas, 1, width), np.uint16),
            steps=steps_by_visits(view.n_states),
            work=CriticScratch(np.zeros(n_scopes, bool), np.zeros((groups, 2)), np.zeros(groups)),
        )
    scratch = Scratch(
        solver=workspace,
        tables=np.zeros(width) if varies else None,
        messages=blank_messages(plan),
        history=np.zeros((2, view.n_agents), np.int64),
        tied=np.zeros(sizes.max()),
        greedy=np.zeros(len(sizes), np.uint32),
        joint=np.zeros(len(sizes), np.uint32),
        in_play=np.zeros(len(sizes), bool),
        row=np.zeros(n_scopes, np.uint32),
        cell=np.zeros(n_scopes, np.uint32),
        learns=np.zeros(groups, bool),
        reward=np.zeros(groups),
        discount=np.zeros(groups),
        estimate=np.zeros(groups),
        change=np.zeros(groups),
    )
    state = CoordinatedState(structure, learned, histories, None, critic, None, scratch)
    if histories is None:
        return state, None
    possible = 1 + min(histories.n_states**widest, 2**62)
    by_row = ["learned/tables", "critic/values", "critic/value_visits", "critic/visits"]
    growth = Growth(possible, row_cells, max_cells, n_scopes * replicas, {f"state/{path}": 1 for path in by_row})
    return growth.with_rows(state, growth.first_rows()), growth
