"""PettingZoo's own tests, for any of our modules."""

from functools import partial
from types import SimpleNamespace

from pettingzoo import test as pettingzoo_tests


def check_conformance(module, **arguments):
    parallel, aec = partial(module.parallel_env, **arguments), partial(module.env, **arguments)
    pettingzoo_tests.parallel_api_test(parallel(max_cycles=5), num_cycles=12)
    pettingzoo_tests.api_test(aec(max_cycles=5), num_cycles=12)
    pettingzoo_tests.parallel_seed_test(partial(parallel, max_cycles=5))
    pettingzoo_tests.seed_test(partial(aec, max_cycles=5), num_cycles=12)
    pettingzoo_tests.state_test(aec(), parallel(), num_cycles=3)
    pettingzoo_tests.max_cycles_test(SimpleNamespace(env=aec, parallel_env=parallel))
