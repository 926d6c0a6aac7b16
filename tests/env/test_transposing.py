import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from netgames_env.kernels.transposing import from_lanes, to_lanes


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@given(replicas=st.sampled_from([1, 2, 3, 16, 37]), agents=st.integers(1, 2500), depth=st.integers(1, 19))
def test_both_ways_agree_with_numpy(dtype, replicas, agents, depth):
    outer = np.random.default_rng(agents).integers(256, size=(replicas, agents, depth)).astype(dtype)
    guarded = np.full(outer.size + 128, 7, dtype)
    planes = guarded[64:-64].reshape(depth, -1)
    to_lanes(outer, planes)
    assert_array_equal(planes, outer.T.reshape(depth, -1))
    assert_array_equal(guarded[np.r_[:64, -64:0]], 7)
    assert_array_equal(from_lanes(planes, replicas), outer)
