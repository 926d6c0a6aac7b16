"""A value that a user's code refers to is hashed by what it holds, or refused."""

import dataclasses
import os
import random
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from netgames_agents import run_study
from netgames_agents.studies.identity import canonical, code_of
from netgames_env import GroupGame

PRELUDE = """
import abc, array, collections, dataclasses, datetime, decimal, enum, fractions, functools, logging, math, operator
import pathlib, random, re, sys, threading, types, typing
import networkx as nx, numba, numpy as np, pandas as pd, scipy.sparse, scipy.special, scipy.stats
class Plain:
    def __init__(self, x): self.x = x
    def get(self): return self.x
class Forgetful(Plain):
    def __getstate__(self): return {}
class Slotted:
    __slots__ = ("x",)
    def __init__(self, x): self.x = x
class Queue(collections.deque): pass
class Listed(list):
    def __init__(self, x): self.x = x
class Pair(typing.NamedTuple):
    x: int
    def get(self): return SCALE
@dataclasses.dataclass(frozen=True, slots=True)
class Settings:
    x: int
    more: list = dataclasses.field(default_factory=list)
class Kind(enum.Enum):
    A = 1
    B = 2
SCALE, first, second = 1, [1], [2]
"""
VALUES = [
    "pd.Series({'benefit': N})",
    "pd.Series([1], index=[N])",
    "pd.DataFrame({'a': [1.5, None], 'b': pd.Categorical(['x', str(N)]), 'c': pd.Timestamp('2020')})",
    "pd.Timestamp(2020, 1, N)",
    "re.compile('a' * N)",
    "pathlib.Path(str(N))",
    "Kind(N)",
    "[re.IGNORECASE, re.DOTALL][N - 1]",
    "np.random.default_rng(N)",
    "np.random.default_rng(N).random",
    "np.random.RandomState(N)",
    "random.Random(N)",
    "[np.sin, np.cos][N - 1]",
    "[math.sin, math.cos][N - 1]",
    "np.dtype(f'i{N}')",
    "np.array([N * 1j])",
    "np.array([f'202{N}-01-01'], 'datetime64[D]')",
    "np.array([Plain(N)])",
    "np.poly1d([N, 1])",
    "np.vectorize(lambda x, n=N: n)",
    "scipy.sparse.csr_array([[N]])",
    "scipy.stats.norm(N)",
    "nx.Graph([(0, 1, {'weight': N})])",
    "fractions.Fraction(N, 3)",
    "decimal.Decimal(N)",
    "datetime.date(2020, 1, N)",
    "10**400 + N",
    "bytes([N])",
    "slice(N, ...)",
    "array.array('i', [N])",
    "operator.itemgetter(N)",
    "{'a': N}.get",
    "collections.deque([N])",
    "collections.defaultdict(lambda n=N: n)",
    "types.MappingProxyType({'a': Plain(N)})",
    "{Plain(N), Plain(5), 'a', b'b', ('c', 1)}",
    "Plain(N).get",
    "Slotted(N)",
    "Queue([N])",
    "Listed(N)",
    "Settings(N)",
    "Pair(0); SCALE = N",
    "[first, second, [first, second][N - 1]]",
    "N, logging.getLogger('mine'), threading.Lock(), threading.RLock(), sys.__stderr__, object(), typing.Optional[int]",
    "N, random.random, random.choice, np.random.rand",
    "[1, '1'][N - 1]",
    "[1, 1.0][N - 1]",
    "[(1,), [1]][N - 1]",
    "np.longdouble(N), np.array([1], np.longdouble)",
    "[math.sqrt, np.sqrt][N - 1], np.sum, scipy.special.expit",
    "[lambda a, b: a - b, lambda b, a: b - a][N - 1]",
    "lambda: 0; VALUE.rate = N",
    "functools.singledispatch(lambda x: 0); VALUE.register(int, lambda x, n=N: n)",
    "functools.update_wrapper(functools.partial(Plain.get, N), Plain.get)",
    "numba.njit(lambda n=N: n)",
    "Forgetful(N)",
]


def hashed(value, number):
    names = {"__name__": "__main__", "N": number}
    exec(f"{PRELUDE}VALUE = {value}\ndef f(): return VALUE", names)
    return code_of(names["f"])


@pytest.mark.parametrize("value", VALUES)
def test_a_value_is_hashed_by_its_content(value):
    before = hashed(value, 1)
    random.random()
    np.random.rand()  # noqa: NPY002
    assert before == hashed(value, 1) != hashed(value, 2)


@pytest.mark.parametrize(
    ("value", "use"),
    [
        ("nx.path_graph(3)", "VALUE.degree, VALUE.adj"),
        ("numba.njit(lambda: 1)", "VALUE()"),
        ("functools.cache(lambda: 1)", "VALUE()"),
        ("pd.DataFrame({'a': [1]}); VALUE['b'] = 2", "VALUE = VALUE.copy()"),
    ],
)
def test_using_a_value_does_not_change_its_hash(value, use):
    assert hashed(value, 1) == hashed(f"{value}; {use}", 1)


def test_a_file_open_for_reading_and_endless_nesting_are_refused():
    with open(__file__) as file, pytest.raises(TypeError, match="refers to a TextIOWrapper"):
        code_of(lambda: file.readline())
    with pytest.raises(TypeError, match="nested too deeply"):
        hashed("functools.reduce(lambda inner, _: [inner], range(50_000), [])", 1)


def test_another_process_finds_the_same_hashes():
    code = f"import runpy; t = runpy.run_path({__file__!r}); print(*(t['hashed'](v, 1) for v in t['VALUES']))"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert dict(zip(VALUES, printed.stdout.split(), strict=True)) == {value: hashed(value, 1) for value in VALUES}


def test_a_game_with_other_values_does_not_get_the_stored_results(tmp_path):
    def study(benefit):
        values = pd.Series({"benefit": benefit})
        game = GroupGame(lambda action, cooperators, size: float(values["benefit"]) * cooperators / size)
        return {"steps": 5, "runs": 1, "env": {"game": game, "network": "ring"}, "learners": "constant"}

    assert [run_study(study(2.0), tmp_path, workers=1).payoff[0] for _ in range(2)] == [2, 2]
    with pytest.raises(ValueError, match="game or learner has changed"):
        run_study(study(9.0), tmp_path, workers=1)


def test_a_value_that_hides_its_content_is_refused_before_anything_is_written(tmp_path):
    numbers = (number for number in range(9))

    class Counting:
        def __init__(self, env):
            pass

        def act(self, observations, explore=True):
            return dict.fromkeys(observations, next(numbers) % 2)

        def update(self, *step):
            pass

    with pytest.raises(TypeError, match=r"Counting\.act refers to a generator"):
        run_study({"learners": Counting}, tmp_path / "out")
    game = GroupGame(lambda action, cooperators, size: float(bool(numbers)))
    with pytest.raises(ValueError, match=r"env\.game: .* refers to a generator"):
        run_study({"env": {"game": game}, "learners": "constant"}, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_option_counts_with_its_weights_and_its_methods():
    def payoff(scale):
        @dataclasses.dataclass
        class Payoff:
            def __call__(self, action, cooperators, size):
                return scale

        return Payoff()

    assert canonical(payoff(1)) == canonical(payoff(1)) != canonical(payoff(2))
    light, heavy = (nx.Graph([(0, 1, {"weight": weight})]) for weight in (1, 2))
    assert canonical(light) == canonical(light.copy()) != canonical(heavy)
