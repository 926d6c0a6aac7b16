import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_agents.commands.notation import game_from
from netgames_agents.studies.values import make_game
from netgames_env import Game, GroupGame, games, netgames_v0

CLIMBING = [[11, -30, 0], [-30, 7, 6], [0, 0, 5]]


@pytest.mark.parametrize(
    ("name", "matrix"),
    [
        ("prisoners_dilemma", [[3, 0], [5, 1]]),
        ("coordination", [[1, 0], [0, 1]]),
        ("stag_hunt", [[4, 0], [3, 3]]),
        ("snowdrift", [[3, 2], [4, 0]]),
        ("rock_paper_scissors", [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]),
        ("penalty", [[10, 0, -50], [0, 2, 0], [-50, 0, 10]]),
    ],
)
def test_symmetric_games(name, matrix):
    assert_array_equal(games.GAMES[name]().payoffs, np.dstack([matrix, np.transpose(matrix)]))


@pytest.mark.parametrize("name", ["climbing", "partially_stochastic_climbing", "fully_stochastic_climbing"])
def test_the_climbing_games_pay_both_players_the_same_means(name):
    assert_array_equal(games.GAMES[name]().payoffs, np.dstack([CLIMBING, CLIMBING]))


def test_matching_pennies_is_zero_sum():
    assert not games.matching_pennies().payoffs.sum(axis=2).any()


def test_the_ways_to_write_a_bimatrix():
    cells = [[[2, 1], [3, 4]], [[5, 6], [7, 8]]]
    for game in (
        Game([[(2, 1), (3, 4)], [(5, 6), (7, 8)]]),
        Game(np.array(cells)),
        make_game({"matrix": cells}),
        make_game(game_from(str(cells))),
        make_game(game_from("2,1 3,4; 5,6 7,8")),
    ):
        assert game.payoffs.tolist() == cells


def test_a_game_keeps_its_own_copy():
    matrix = np.eye(2)
    game = Game(matrix)
    matrix[0, 0] = 9
    assert game.payoffs[0, 0, 0] == 1


@pytest.mark.parametrize(
    ("payoffs", "message"),
    [
        ([[1, 2], [3]], "ragged"),
        ([[1, 2, 3], [4, 5, 6]], "not square"),
        ([1, 2], "not square"),
        (np.zeros((2, 2, 3)), "not square"),
        ([[1, np.nan], [0, 1]], r"\[0, 1\] must be finite"),
        ([[1, 0], [-np.inf, 1]], r"\[1, 0\] must be finite"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        (None, "real numbers"),
        ((np.eye(2), np.eye(2)), "np.stack"),
        (([[3, 0], [5, 1]], [[3, 5], [0, 1]]), "np.stack"),
        ([[[3, 0], [5, 1]], [[3, 5], [0, 1]]], "np.stack"),
        ((((3, 0), (5, 1)), ((3, 5), (0, 1))), "np.stack"),
        (([(3, 0), (5, 1)], [(3, 5), (0, 1)]), "np.stack"),
        ([np.eye(2), [[3, 5], [0, 1]]], "np.stack"),
        ((CLIMBING, CLIMBING), "np.stack"),
        (games.stag_hunt, "Call it"),
        (np.zeros((0, 0)), "number of actions"),
        (np.zeros((65, 65)), "number of actions"),
    ],
)
def test_bad_payoffs_are_refused(payoffs, message):
    with pytest.raises((ValueError, TypeError), match=message):
        netgames_v0.parallel_env(game=payoffs)


@pytest.mark.parametrize(
    ("cell", "message"),
    [({1: 0.5, 2: 0.4}, "add up to 1"), ({1: -1, 2: 2}, "probability"), ([1, 2], "ambiguous"), (np.nan, "finite")],
)
def test_bad_distributions_are_refused(cell, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Game.stochastic([[cell, 0], [0, 0]])


def test_a_group_game_must_pay_numbers():
    with pytest.raises(ValueError, match=r"payoff\(0, 1, 3\) must be finite"):
        netgames_v0.parallel_env(game=GroupGame(lambda *_: np.nan), network="ring")


def test_a_group_games_range_leaves_out_impossible_cells():
    game = games.GroupGame(lambda action, cooperators, size: 100 + cooperators - action / 2)
    assert games.range_of_payoffs(game, np.array([1, 2])) == 103 - 99.5


def test_the_dilemmas_of_evolutionary_papers():
    assert games.weak_dilemma(temptation=1.8).payoffs[..., 0].tolist() == [[1, 0], [1.8, 0]]
    assert games.donation(benefit=7, cost=2).payoffs[..., 0].tolist() == [[5, -2], [7, 0]]
