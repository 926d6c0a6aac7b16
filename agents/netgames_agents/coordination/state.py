"""The arrays of a coordinated learner. A variable is an agent's action, or under matching its action in one role."""

from typing import NamedTuple

import numpy as np

from netgames_agents.coordination.grouping import Grouping
from netgames_agents.core.histories import Histories
from netgames_agents.core.store import Growth, Store, make_store
from netgames_agents.core.view import View
from netgames_agents.maxsum import ragged
from netgames_agents.maxsum.plan import Plan, Workspace
from netgames_agents.maxsum.planner import make_plan
from netgames_agents.maxsum.ragged import Ragged
from netgames_agents.maxsum.search import blank_messages
from netgames_env.kernels.lanes import REPLICA_FIRST, SCRATCH, SHARED, laid_out
from netgames_env.kernels.shortcuts import passed_whole

MAX_TABLE = 2**24  # cells; every step reads every table whole
BUDGET = 2**13  # cells of junction tree, beyond as many as the tables have: it too is worked through in every step


@laid_out(SHARED)
class Structure(NamedTuple):
    members: Ragged  # each group's variables
    scopes: Ragged
    group: np.ndarray  # (scopes,)
    share: np.ndarray  # (groups,) 1 over the number of scopes
    table_start: np.ndarray  # (scopes + 1,)
    plan: Plan
    n_agents: int
    by_delegate: bool  # who explores
    team: bool  # whether a group is paid also in rounds that its members sit out


@laid_out(REPLICA_FIRST)
class Learned(NamedTuple):
    tables: np.ndarray  # (replicas, rows, cells) all scopes' tables end to end, with a row per history
    rounds: np.ndarray  # (replicas, groups) that each group has learned from
    best: np.ndarray  # (replicas, variables) Max-Sum's last answer
    solved_for: np.ndarray  # (replicas, agents) the histories that it answers
    messages: np.ndarray  # (replicas, ...) Max-Sum's


@laid_out(SCRATCH)
class Scratch(NamedTuple):
    solver: Workspace
    tables: np.ndarray  # (cells,) the rows in force
    history: np.ndarray  # (2, agents) before and after the round
    greedy: np.ndarray  # (variables,)
    joint: np.ndarray  # (variables,)
    row: np.ndarray  # (scopes,)
    cell: np.ndarray  # (scopes,)
    error: np.ndarray  # (groups,)
    discount: np.ndarray  # (groups,)
    learns: np.ndarray  # (groups,)


@passed_whole
class CoordinatedState(NamedTuple):
    structure: Structure
    learned: Learned
    histories: Histories | None
    store: Store | None  # its owners are lanes of scopes
    scratch: Scratch


def make_state(
    view: View, grouping: Grouping, histories: Histories | None, by_delegate: bool, max_cells: int, remedy: str
) -> tuple[CoordinatedState, Growth]:
    scopes, replicas, sizes = grouping.scopes, view.replicas, np.tile(view.sizes, view.roles)
    cells, widest = ragged.table_cells(scopes, sizes), int(ragged.lengths(scopes).max())
    if cells.max() > MAX_TABLE:
        raise ValueError(f"A table over {widest} agents' actions is past the limit of {MAX_TABLE:,} cells. {remedy}")
    row_cells = int(cells.sum()) * replicas
    if row_cells * (1 if histories is None else 2) > max_cells:
        raise ValueError(
            f"The tables need {row_cells:,} Q-values for one history, which max_cells={max_cells:,} cannot hold. "
            f"{remedy} Or use fewer replicas, or raise max_cells."
        )
    growth = Growth(1 if histories is None else 1 + min(histories.n_states**widest, 2**62), row_cells, max_cells)
    rows = 1 if histories is None else growth.first_rows()
    n_scopes, groups, width = len(cells), ragged.count(grouping.members), int(cells.sum())
    plan, workspace = make_plan(scopes, sizes, BUDGET + width)
    structure = Structure(
        members=ragged.compact(grouping.members),
        scopes=ragged.compact(scopes),
        group=grouping.group.astype(np.uint32),
        share=1 / np.bincount(grouping.group),
        table_start=ragged.starts(cells.astype(np.int64)).astype(np.uint32),
        plan=plan,
        n_agents=view.n_agents,
        by_delegate=by_delegate,
        team=view.description is not None and view.description.reward == "team",
    )
    learned = Learned(
        tables=np.zeros((replicas, rows, width)),
        rounds=np.zeros((replicas, groups)),
        best=np.zeros((replicas, len(sizes)), np.uint32),
        solved_for=np.full((replicas, view.n_agents), -1),
        messages=blank_messages(plan, replicas),
    )
    scratch = Scratch(
        solver=workspace,
        tables=np.zeros(width if histories is not None or view.roles > 1 else 0),
        history=np.zeros((2, view.n_agents), np.int64),
        greedy=np.zeros(len(sizes), np.uint32),
        joint=np.zeros(len(sizes), np.uint32),
        row=np.zeros(n_scopes, np.uint32),
        cell=np.zeros(n_scopes, np.uint32),
        error=np.zeros(groups),
        discount=np.zeros(groups),
        learns=np.zeros(groups, bool),
    )
    store = None if histories is None else make_store(rows, n_scopes * replicas)
    return CoordinatedState(structure, learned, histories, store, scratch), growth
