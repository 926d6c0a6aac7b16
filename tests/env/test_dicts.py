"""Reading dicts by agent. The quick ways must give what the obvious way gives."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from netgames_env.faces.dicts import Rows, values_for, with_empty_dicts

ARRAY = np.arange(12, dtype=np.float32).reshape(3, 4)
OTHERS = {
    "another type of the same size": ARRAY[0].astype(np.int32),
    "another byte order": ARRAY[0].astype(">f4"),
    "a wider type": ARRAY[0].astype(float),
    "strided": np.arange(8, dtype=np.float32)[::2],
    "a list": [9, 8, 7, 6],
    "a copy": ARRAY[0].copy(),
}


def split(array):
    """Return a `Rows` that has been read from before, and the rows into which it split the array."""
    keeper = Rows()
    keeper.stack(list(array), np.float32)
    return keeper, list(keeper.split(array))


def test_the_rows_of_the_last_two_arrays_need_no_stacking():
    first, second, third = (ARRAY + number for number in range(3))
    keeper, oldest = split(first)
    older, newest = list(keeper.split(second)), list(keeper.split(third))
    assert keeper.stack(older, np.float32) is second
    assert keeper.stack(newest, np.float32) is third
    assert_array_equal(keeper.stack(oldest, np.float32), ARRAY)


@pytest.mark.parametrize("other", OTHERS.values(), ids=OTHERS)
def test_a_row_that_replaces_a_known_one_is_read_as_numpy_reads_it(other):
    keeper, rows = split(ARRAY)
    changed = [rows[0], other, rows[2]]
    assert_array_equal(keeper.stack(changed, np.float32), np.array(changed, np.float32))


@pytest.mark.parametrize("order", [[0, 2, 1], [0, 1], [0, 1, 2, 2], [0, 0, 0]])
def test_known_rows_in_another_order_are_read_in_that_order(order):
    keeper, rows = split(ARRAY)
    assert_array_equal(keeper.stack([rows[place] for place in order], np.float32), ARRAY[order])


@pytest.mark.parametrize("other", OTHERS.values(), ids=OTHERS)
def test_a_wrappers_rows_are_read_anew_each_time(other):
    keeper = Rows()
    rows = [row.copy() for row in ARRAY]
    first = keeper.stack(rows, np.float32)
    rows[2][1] = -1
    for given in (list(rows), [rows[0], other, rows[2]], rows[:2]):
        assert_array_equal(keeper.stack(given, np.float32), np.array(given, np.float32), strict=True)
    assert_array_equal(first, ARRAY)


def test_a_tasks_numbers_are_read_as_they_are_given():
    keeper, numbers = split(np.arange(3))
    assert keeper.stack(numbers, np.float32).dtype == np.float32
    assert keeper.stack([*numbers[:2], 7], np.float32).tolist() == [0, 1, 7]


@pytest.mark.parametrize("copied", [lambda both: both, copy.deepcopy, lambda both: pickle.loads(pickle.dumps(both))])
def test_rows_that_were_changed_in_place_are_read_anew(copied):
    keeper, rows = copied(split(ARRAY.copy()))
    keeper.stack(rows, np.float32)
    rows[2][1] = -1
    assert keeper.stack(list(rows), np.float32)[2].tolist() == [8, -1, 10, 11]
    assert len(pickle.dumps(keeper)) < 100


@pytest.mark.parametrize("shapes", [[3, 5], [(4, 2), 4], [(2, 2), 4]])
def test_rows_of_other_shapes_are_refused(shapes):
    keeper, rows = split(ARRAY)
    with pytest.raises(ValueError, match="shape"):
        keeper.stack([rows[0], *(np.zeros(shape, np.float32) for shape in shapes)], np.float32)


def test_values_are_found_by_name_in_any_order():
    for by_agent in ({"a": 1, "b": 2}, {"b": 2, "c": 3, "a": 1}):
        assert list(values_for(["a", "b"], by_agent)) == [1, 2]


def test_each_agent_gets_an_empty_dict_of_its_own():
    infos = with_empty_dicts({"a": False, "b": False})
    infos["a"]["seen"] = True
    assert infos == {"a": {"seen": True}, "b": {}}
