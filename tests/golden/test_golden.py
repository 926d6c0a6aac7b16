"""A seed's numbers move only together with the results version. `pinned.py` says how to move them."""

import pytest

from golden import pinned
from netgames_agents.studies.version import RESULTS_VERSION

PINNED = pinned.read()


def test_the_numbers_are_those_of_this_results_version():
    assert (PINNED["version"], list(PINNED["numbers"])) == (RESULTS_VERSION, list(pinned.CASES))


def case(name):
    """Each variant of a learner compiles kernels of its own."""
    is_variant = any(variant in name for variant in pinned.VARIANTS)
    return pytest.param(name, marks=[pytest.mark.slow] if is_variant else [])


@pytest.mark.parametrize("name", [case(name) for name in pinned.CASES])
def test_a_seed_gives_its_pinned_numbers(name):
    numbers = pinned.CASES[name]()
    assert pinned.agree(numbers, PINNED["numbers"][name]), f"{numbers}: if this is meant, raise RESULTS_VERSION."


def test_numbers_are_rewritten_only_under_a_higher_version():
    old = {"version": 4, "numbers": {"learning: a": [1.0], "environment: b": [2.0]}}
    assert pinned.refusal(old, {"learning: a": [1.0], "learning: new": [7.0]}, 4) is None
    assert "Raise RESULTS_VERSION" in pinned.refusal(old, {"learning: a": [1.5]}, 4)
    assert pinned.refusal(old, {"learning: a": [1.5]}, 5) is None
    assert "must not change" in pinned.refusal(old, {"environment: b": [2.5]}, 5)
