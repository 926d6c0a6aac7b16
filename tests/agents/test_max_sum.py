import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netgames_agents import MaxSum
from oracles import brute_force, generators, value_of


def random_tables(rng, scopes, sizes, forbidden=0.0):
    """Few different entries, so that ties abound."""
    tables = [np.array(rng.integers(-1, 2, [sizes[v] for v in scope]), float) for scope in scopes]
    return [np.where(rng.random(table.shape) < forbidden, -np.inf, table) for table in tables]


def random_problem(rng, forbidden):
    sizes = rng.integers(1, 5, rng.integers(1, 9)).tolist()
    scopes = [tuple(rng.permutation(len(sizes))[: rng.integers(0, 5)]) for _ in range(rng.integers(0, 16))]
    return scopes, sizes, random_tables(rng, scopes, sizes, forbidden)


@settings(max_examples=400)
@given(rng=generators(), forbidden=st.sampled_from([0, 0.05, 0.3]), budget=st.sampled_from([0, 100, 2**24]))
def test_against_brute_force(rng, forbidden, budget):
    scopes, sizes, tables = random_problem(rng, forbidden)
    solver, best = MaxSum(scopes, sizes, budget=budget), brute_force(scopes, sizes, tables)
    solution = solver.solve(tables)
    assert solution.value == value_of(scopes, tables, solution.actions)
    assert np.all((solution.actions >= 0) & (solution.actions < sizes))
    assert solution.exact or budget < 2**24
    assert solution.value == best or not solution.exact
    assert solver.upper_bound(tables) >= best - 1e-9


@given(rng=generators())
def test_forests_are_exact_with_no_budget(rng):
    scopes, n = [], 1
    while n < 8:
        new = rng.integers(1, 4)
        attached = [rng.integers(n)] if rng.random() < 0.8 else []
        scopes.append(rng.permutation([*attached, *range(n, n + new)]))
        n += new
    labels, sizes = rng.permutation(n), rng.integers(2, 4, n)
    scopes = [labels[scope] for scope in scopes]
    tables = random_tables(rng, scopes, sizes)
    solution = MaxSum(scopes, sizes, budget=0).solve(tables)
    assert solution.exact
    assert solution.value == brute_force(scopes, sizes, tables)


def test_a_large_clique_with_mixed_sizes():
    rng, sizes = np.random.default_rng(0), [2, 3, 300, 4, 2, 5]
    scopes = list(itertools.combinations(range(6), 2))
    tables = [rng.normal(size=(sizes[a], sizes[b])) for a, b in scopes]
    assert MaxSum(scopes, sizes).solve(tables).value == pytest.approx(brute_force(scopes, sizes, tables))


@pytest.mark.parametrize("seed", range(5))
def test_a_plan_is_the_same_whether_or_not_the_planner_is_compiled(seed, monkeypatch):
    scopes, sizes, _ = random_problem(np.random.default_rng(seed), 0)
    plans = []
    for worth_compiling in (0, 10**9):
        monkeypatch.setattr("netgames_agents.maxsum.ordering._WORTH_COMPILING", worth_compiling)
        monkeypatch.setattr("netgames_agents.maxsum.planner._WORTH_COMPILING", worth_compiling)
        plans.append(MaxSum(scopes, sizes)._plan)
    np.testing.assert_equal(*plans)


def test_the_anytime_search_nearly_always_finds_what_the_junction_tree_finds():
    found = []
    for seed in range(40):
        scopes = np.array(nx.gnm_random_graph(40, 100, seed=seed).edges)
        tables = np.random.default_rng(seed).normal(size=(100, 2, 2))
        solver = MaxSum(scopes, [2] * 40, budget=0)
        exact, anytime = MaxSum(scopes, [2] * 40).solve(tables), solver.solve(tables)
        assert (exact.exact, anytime.exact) == (True, False)
        assert anytime.value - 1e-9 <= exact.value <= solver.upper_bound(tables) + 1e-9
        found.append(anytime.value >= exact.value - 1e-9)
    assert np.mean(found) >= 0.8


@pytest.mark.parametrize("graph", [nx.path_graph(30), nx.star_graph(30), nx.random_regular_graph(6, 400, seed=0)])
def test_two_equal_optima_are_both_found_and_never_mixed(graph):
    solver, tables = MaxSum(np.array(graph.edges), [2] * len(graph)), np.tile(np.eye(2), (graph.size(), 1, 1))
    assert {tuple(np.unique(solver.solve(tables, sweeps=3).actions)) for _ in range(40)} == {(0,), (1,)}


def test_forbidden_cells_on_a_loopy_graph():
    graph = nx.random_regular_graph(4, 500, seed=0)
    different = np.where(np.eye(4), -np.inf, 0)
    solution = MaxSum(list(graph.edges), [4] * 500).solve([different] * graph.size())
    assert (solution.value, solution.exact) == (0, False)


def test_a_huge_star_plans_and_solves():
    scopes = np.stack([np.zeros(200_000, int), np.arange(1, 200_001)], axis=1)
    tables = np.random.default_rng(0).normal(size=(200_000, 2, 2))
    assert MaxSum(scopes, np.full(200_001, 2)).solve(tables).value == pytest.approx(
        tables.max(axis=2).sum(axis=0).max()
    )


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([np.eye(2), [[0, np.nan, 0], [0, 0, 0]]], "Table 1 holds nan"),
        ([np.full((2, 2), np.inf), np.zeros((2, 3))], "Table 0 holds inf"),
        ([np.eye(2), np.zeros((3, 2))], r"Table 1 has shape \(3, 2\), but its scope needs \(2, 3\)"),
        (np.zeros((2, 2, 2)), "Table 1 has shape"),
        ([np.eye(2)], "2 scopes"),
        ([[[1, 2], [3]], np.zeros((2, 3))], "Table 0 is ragged"),
        ([np.eye(2) * 1j, np.zeros((2, 3))], "real numbers"),
        ({(0, 1): np.eye(2), (1, 2): np.zeros((2, 3))}, "not as a dict"),
    ],
)
def test_bad_tables_are_refused(tables, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MaxSum([(0, 1), (1, 2)], [2, 2, 3]).solve(tables)


@pytest.mark.parametrize(
    ("scopes", "sizes", "message"),
    [
        ([(0, 2)], [2, 2], "variables are 0 to 1"),
        ([(0, -1)], [2, 2], "variables are 0 to 1"),
        ([(1, 1)], [2, 2], "twice"),
        ([0, 1], [2, 2], "tuple of variables"),
        (None, [2, 2], "list of tuples"),
        ([(0, 0.5)], [2, 2], "tuple of variables"),
        ([(0, 1)], [2, 0], "size of variable 1"),
        ([(0, 1)], 2, "one integer for each variable"),
        ([range(70)], [2] * 70, "past the limit"),
    ],
)
def test_bad_graphs_are_refused(scopes, sizes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MaxSum(scopes, sizes)
