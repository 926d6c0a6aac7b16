"""MaxSum past its budget: its search, penalties, its bound, and many problems at once."""

import itertools
import pickle
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from netgames_agents import MaxSum
from oracles import brute_force, value_of

pytestmark = pytest.mark.slow

AGREE = np.array([[1.0, -1.0], [-1.0, 1.0]])


def links_of(graph):
    return np.array(nx.convert_node_labels_to_integers(graph).edges)


def mixed_problem(rng, n):
    sizes = rng.integers(2, 5, n).tolist()
    scopes = [tuple(rng.permutation(n)[: rng.integers(1, 4)]) for _ in range(4 * n)]
    return scopes, sizes, [rng.normal(size=[sizes[v] for v in scope]) for scope in scopes]


def pairwise_problem(rng, n):
    scopes = links_of(nx.random_regular_graph(4, n, seed=int(rng.integers(1000))))
    return scopes, [4] * n, rng.random((len(scopes), 4, 4))


def exact_value(scopes, tables, actions):
    """In fractions, so that a penalty hides nothing."""
    return sum(Fraction(table[tuple(actions[list(scope)])]) for scope, table in zip(scopes, tables, strict=True))


@pytest.mark.parametrize("problem", [mixed_problem, pairwise_problem])
@pytest.mark.parametrize("n", [10, 40])
@pytest.mark.parametrize("penalty", [0, -1e20])
def test_no_change_of_one_variable_improves_the_answer(problem, n, penalty):
    rng = np.random.default_rng(n)
    scopes, sizes, tables = problem(rng, n)
    tables = [table + penalty * rng.choice([0, 0, 1, 1.5], table.shape) for table in tables]
    actions = MaxSum(scopes, sizes, budget=0).solve(tables, sweeps=1).actions
    value = exact_value(scopes, tables, actions)
    for variable in range(n):
        for other in range(sizes[variable]):
            changed = np.where(np.arange(n) == variable, other, actions)
            assert exact_value(scopes, tables, changed) <= value


@pytest.mark.parametrize("problem", [mixed_problem, pairwise_problem])
def test_the_search_finds_and_the_bound_exceeds_what_the_junction_tree_finds(problem):
    found = []
    for seed in range(12):
        scopes, sizes, tables = problem(np.random.default_rng(seed), 20)
        solver, exact = MaxSum(scopes, sizes, budget=0), MaxSum(scopes, sizes, budget=2**26).solve(tables)
        assert (exact.exact, solver.exact) == (True, False)
        assert solver.upper_bound(tables) >= exact.value - 1e-9
        found.append(solver.solve(tables).value >= exact.value - 1e-9)
    assert sum(found) >= 11


def test_a_hard_coloring_is_nearly_solved():
    links = links_of(nx.gnm_random_graph(300, 1_800, seed=0))
    solver, tables = MaxSum(links, [5] * 300), np.tile(-np.eye(5), (1_800, 1, 1))
    assert np.mean([solver.solve(tables).value for _ in range(5)]) >= -2


def test_enough_effort_solves_a_spin_glass_to_within_a_thousandth():
    links = links_of(nx.grid_2d_graph(10, 60))
    tables = np.random.default_rng(0).normal(size=(len(links), 1, 1)) * AGREE
    exact = MaxSum(links, [2] * 600).solve(tables)
    solver = MaxSum(links, [2] * 600, budget=0)
    assert (exact.exact, solver.exact) == (True, False)
    assert np.mean([solver.solve(tables, sweeps=5_000).value for _ in range(5)]) >= 0.999 * exact.value


def test_parts_of_very_different_scales_are_each_searched():
    links = links_of(nx.gnm_random_graph(200, 1_000, seed=0))
    tables = np.tile(-np.eye(5), (2_000, 1, 1)) * np.repeat([1, 1e3], 1_000)[:, None, None]
    both = np.concatenate([links, links + 200])
    actions = MaxSum(both, [5] * 400).solve(tables).actions
    assert not np.any(actions[both[:, 0]] == actions[both[:, 1]])


def test_the_bound_on_a_large_spin_glass_is_within_a_tenth():
    links = links_of(nx.grid_2d_graph(50, 50))
    solver, tables = MaxSum(links, [2] * 2_500), np.random.default_rng(0).normal(size=(len(links), 1, 1)) * AGREE
    assert 1 <= solver.upper_bound(tables) / solver.solve(tables).value <= 1.1


def test_the_bound_is_the_optimum_where_no_bucket_is_split():
    scopes, sizes, tables = mixed_problem(np.random.default_rng(0), 5)
    solver = MaxSum(scopes, sizes, budget=0)
    assert not solver.exact
    assert solver.upper_bound(tables) == pytest.approx(brute_force(scopes, sizes, tables))


@pytest.mark.parametrize("penalties", [[-1e9], [-1e20], [-1e200], [-1e12, -1e30, -np.inf], [-1e20, -3e20]], ids=str)
def test_a_finite_penalty_gives_what_minus_infinity_gives(penalties):
    links = np.array(nx.random_regular_graph(4, 60, seed=0).edges)
    tables, answers = np.random.default_rng(0).random((len(links), 4, 4)), []
    for entries in ([-np.inf], penalties):
        tables[:, range(4), range(4)] = np.resize(entries, len(links))[:, None]
        solver = MaxSum(links, [4] * 60)
        answers.append((solver.solve(tables).value, solver.upper_bound(tables)))
    assert answers[1] == (answers[0] if len(penalties) == 1 else pytest.approx(answers[0], rel=1e-3))


@pytest.mark.parametrize("budget", [0, 2**24])
@pytest.mark.parametrize("large", [[-1e20], [-1e10, -1e25, -1e60], [-2e20, -3e20], [1e20, -1e40]], ids=str)
def test_penalties_that_cannot_be_avoided_are_ranked_and_hide_nothing(budget, large):
    scopes, sizes = list(itertools.combinations(range(5), 2)), [2] * 5
    solver = MaxSum(scopes, sizes, budget=budget)
    every = np.array(list(itertools.product(range(2), repeat=5)))
    for seed in range(10):
        rng = np.random.default_rng(seed)
        tables = np.where(np.eye(2), rng.choice(large, (10, 1, 1)), rng.random((10, 2, 2)))
        best = max(exact_value(scopes, tables, actions) for actions in every)
        assert exact_value(scopes, tables, solver.solve(tables).actions) == best
        assert solver.upper_bound(tables) >= best - 1e-12 * abs(best)


def test_penalties_that_barely_differ_keep_an_exact_solver_exact():
    tables = [np.array([-1e20, -1e20 - 1e9]), np.array([0, 1.0])]
    assert MaxSum([(0,), (0,)], [2]).solve(tables).actions.tolist() == [0]


def test_the_smallest_entries_beside_the_largest():
    tables = [np.array([[5e-324, -np.inf], [-1e200, 0]])] * 3
    solver = MaxSum([(0, 1), (1, 2), (0, 2)], [2] * 3)
    assert solver.solve(tables).actions.tolist() == [0, 0, 0]


@pytest.mark.parametrize(("n", "budget"), [(6, 2**24), (6, 0), (20, 0)])
def test_solve_many_is_solve_in_turn(n, budget, monkeypatch):
    monkeypatch.setattr("netgames_agents.maxsum.solver._WORTH_THREADS", 1)
    rng = np.random.default_rng(0)
    scopes, sizes, tables = mixed_problem(rng, n)
    many = [rng.normal(size=(5, *table.shape)) for table in tables]
    for table in many:
        table[1][rng.random(table.shape[1:]) < 0.1] = -np.inf
        table[2][rng.random(table.shape[1:]) < 0.1] = -1e20
        table[3] *= 1e-30
    solver = MaxSum(scopes, sizes, budget=budget)
    twin, together = pickle.loads(pickle.dumps(solver)), solver.solve_many(many, sweeps=5)
    in_turn = [twin.solve([table[problem] for table in many], sweeps=5) for problem in range(5)]
    for field, fields in zip(together, zip(*in_turn, strict=True), strict=True):
        np.testing.assert_array_equal(field, np.array(fields), strict=True)


def test_solve_many_is_within_a_hundredth_of_exact_by_default():
    scopes = links_of(nx.complete_graph(8))
    tables = np.random.default_rng(0).normal(size=(200, 28, 4, 4))
    found, exact = MaxSum(scopes, [4] * 8, budget=0).solve_many(tables), MaxSum(scopes, [4] * 8).solve_many(tables)
    assert (found.exact.any(), exact.exact.all()) == (False, True)
    assert found.value == pytest.approx([value_of(scopes, *pair) for pair in zip(tables, found.actions, strict=True)])
    assert found.value.mean() >= 0.99 * exact.value.mean()


@pytest.mark.parametrize("tables", [np.zeros((0, 2, 2, 2)), [np.zeros((0, 2, 2))] * 2])
def test_no_problems_have_no_solutions(tables):
    assert [field.shape for field in MaxSum([(0, 1), (1, 2)], [2] * 3).solve_many(tables)] == [(0, 3), (0,), (0,)]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\).*\(problems, factors, ...\)"),
        (np.zeros((2, 5, 2, 2)), "there are 2 factors"),
        ([np.zeros((2, 2, 2))] * 5, "2 scopes.*not 5. Give one array"),
        ([np.zeros((5, 2, 2)), np.zeros((4, 2, 2))], r"Table 1 has shape \(4, 2, 2\).*\(5, 2, 2\)"),
        ([np.eye(2)] * 2, "Table 0 has shape"),
        ([1, 2], "no axis over problems"),
        (np.where(np.arange(24).reshape(3, 2, 2, 2) == 21, np.nan, 0), "Table 1 of problem 2 holds nan"),
        (np.ma.masked_equal(np.zeros((3, 2, 2, 2)), 0), "masked"),
        (np.zeros((3, 2, 2, 2), complex), "real numbers"),
    ],
)
def test_bad_tables_for_many_problems_are_refused(tables, message):
    with pytest.raises((ValueError, TypeError), match=message):
        MaxSum([(0, 1), (1, 2)], [2] * 3).solve_many(tables)


def test_the_bound_holds_where_a_penalty_is_added_to_the_entries():
    solver = MaxSum(list(itertools.combinations(range(5), 2)), [2] * 5, budget=0)
    for seed in range(200):
        rng = np.random.default_rng(seed)
        tables = rng.normal(size=(10, 2, 2)) - 1e9 * (rng.random((10, 2, 2)) < 0.12)
        assert solver.solve(tables).value <= solver.upper_bound(tables) + 1e-12
