"""The quick ways to read dicts by agent give what the plain ones do."""

import pickle

import numpy as np
import pytest

from netgames_env.faces.dicts import Stacker, values_for

ROWS = np.arange(12, dtype=np.float32).reshape(3, 4)
OTHERS = {
    "another type of the same size": ROWS[1].astype(np.int32),
    "another byte order": ROWS[1].astype(">f4"),
    "a wider type": ROWS[1].astype(float),
    "strided": np.arange(8, dtype=np.float32)[::2],
    "a list": [9, 8, 7, 6],
    "a copy": ROWS[1].copy(),
}


@pytest.mark.parametrize("other", OTHERS.values(), ids=OTHERS)
def test_a_row_that_replaces_a_known_one_is_read_as_numpy_reads_it(other):
    stack, rows = Stacker(), list(ROWS)
    assert np.array_equal(stack(rows, np.float32), ROWS)
    changed = [rows[0], other, rows[2]]
    for _ in range(2):
        assert np.array_equal(stack(changed, np.float32), np.array(changed, np.float32))


def test_rows_that_were_changed_in_place_are_read_anew():
    stack, rows = Stacker(), list(ROWS.copy())
    stack(rows, np.float32)
    rows[2][1] = -1
    assert stack(list(rows), np.float32)[2].tolist() == [8, -1, 10, 11]
    assert len(pickle.dumps(stack)) < 100


@pytest.mark.parametrize("shapes", [[4, 3, 5], [4, (4, 2), 4], [4, (2, 2), 4]])
def test_rows_of_other_shapes_are_refused(shapes):
    with pytest.raises(ValueError, match="shape"):
        Stacker()([np.zeros(shape, np.float32) for shape in shapes], np.float32)


def test_values_are_found_by_name_in_any_order():
    assert values_for(["a", "b"], {"a": 1, "b": 2}) == values_for(["a", "b"], {"b": 2, "c": 3, "a": 1}) == [1, 2]
