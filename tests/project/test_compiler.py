"""The cache of compiled kernels, across real processes."""

import math
import os
import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

import numba
import numpy as np
import pytest

import netgames_agents
import netgames_env
from netgames_agents.learners.registry import LEARNERS
from netgames_env.kernels.compiler import Pinned, inline, kernel
from netgames_env.kernels.fingerprint import fingerprint

pytestmark = pytest.mark.slow

COUNT_COMPILING = """
from netgames_env.kernels.compiler import while_compiling
compiled = []
with while_compiling(lambda: compiled.append(1)):
    {}
print(bool(compiled), result)
"""


def run(code, before="", **options):
    command = [sys.executable, "-c", before + COUNT_COMPILING.format(code)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout.split()


def test_a_second_process_loads_each_learners_own_loop_from_the_cache():
    code = (
        "import netgames_agents as a, netgames_env as e; env = e.netgames_v0.parallel_env(); "
        "result = [a.train(env, L(env, seed=0), 3000, seed=0).payoff[0, -500:].mean().round().item() "
        "for L in (a.IndependentQ, a.CoordinatedQ)]"
    )
    assert run(code)[1:] == ["[1.0,", "3.0]"]
    assert run(code) == ["False", "[1.0,", "3.0]"]


def test_editing_a_callee_in_another_file_is_noticed(tmp_path):
    copy = shutil.copytree(
        Path(netgames_env.__file__).parent, tmp_path / "netgames_env", ignore=lambda *_: ["__pycache__"]
    )
    code = "import netgames_env as e; result = e.netgames_v0.parallel_env(n_agents=50).edge_index.sum()"
    options = {"cwd": tmp_path, "env": {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    _, before = run(code, **options)
    assert run(code, **options) == ["False", before]
    callee = copy / "kernels" / "randomness.py"
    callee.write_text(callee.read_text(encoding="utf-8").replace("uint64(27)", "uint64(26) "), encoding="utf-8")
    compiled, after = run(code, **options)
    assert (compiled, after == before) == ("True", False)


def test_a_users_state_stays_out_of_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import typing, netgames_agents.rules as r\n"
        "class State(typing.NamedTuple): action: int\n"
        "class Mine(r.RuleLearner):\n"
        "    choose = lambda state, turn, lane: state.action\n"
        "    def __init__(self, env): super().__init__(env); self.state = State(1)\n"
    )
    code = (
        "import {0}, netgames_env as e; env = e.netgames_v0.parallel_env(); seen = env.reset()[0]; one = {0}.{1}(env); "
        "result = one.update(seen, acts := one.act(seen), acts, seen, dict.fromkeys(seen, False), None)"
    )
    options = {"cwd": tmp_path, "env": {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}}
    run(code.format("mine", "Mine"), **options)
    (tmp_path / "mine.py").unlink()
    assert run(code.format("netgames_agents", "Constant"), **options) == ["True", "None"]


TWO_TYPES = (
    "import numpy as np; from netgames_env.faces.actions import actions_from_array as check; "
    "result = [check(np.array([[1, 2, 3]], kind), 1, 3, 4).sum().item() for kind in (np.int16, np.int64)]"
)
COMPILED, LOADED = ["True", "[6,", "6]"], ["False", "[6,", "6]"]


def cache_in(folder, **variables):
    return {"env": {**os.environ, "NUMBA_CACHE_DIR": str(folder), **variables}}


def test_code_that_was_saved_under_other_types_is_not_run(tmp_path):
    assert run(TWO_TYPES, **cache_in(tmp_path)) == COMPILED
    first, second = tmp_path.rglob("*_narrow*.nbc")
    first.write_bytes(second.read_bytes())
    assert run(TWO_TYPES, **cache_in(tmp_path)) == COMPILED
    assert run(TWO_TYPES, **cache_in(tmp_path)) == LOADED


def test_another_cpu_and_checked_bounds_get_files_of_their_own(tmp_path):
    setups = [{}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_BOUNDSCHECK": "1"}]
    assert [run(TWO_TYPES, **cache_in(tmp_path, **setup)) for setup in setups] == [COMPILED] * 3
    assert run(TWO_TYPES, **cache_in(tmp_path)) == LOADED
    names = [file.name for file in tmp_path.rglob("*") if file.is_file()]
    assert len(names) == 6  # and no index, which two processes could write at once
    assert len({name.partition("-cpu")[2] for name in names}) == 2
    assert all(f"numba{numba.__version__}" in name for name in names)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_skipped(tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))\n"
    assert run(TWO_TYPES, full, **cache_in(tmp_path)) == COMPILED
    assert not any(file.is_file() for file in tmp_path.rglob("*"))


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Return a function that runs source as a module of ours, whose kernels are cached in `tmp_path`."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def make(source, name="netgames_agents.learners.mine", **names):
        file = tmp_path / f"{name}.py"
        file.write_text(source, encoding="utf-8")
        made = types.ModuleType(name)
        vars(made).update(inline=inline, np=np, math=math, **names)
        monkeypatch.setitem(sys.modules, name, made)
        exec(compile(source, file, "exec"), vars(made))
        return made

    return make


def flip_a_bit(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: flip_a_bit(content, 0),
        # The first copy of the constant is the machine code's.
        lambda content: flip_a_bit(content, content.index(np.int64(0x1234567890ABCDE).tobytes())),
    ],
    ids=["empty", "cut", "checksum", "machine code"],
)
def test_a_damaged_file_is_compiled_anew(damage, module, tmp_path):
    def call():
        compiled = kernel(module("def f(x): return x ^ 0x1234567890ABCDE").f)
        return compiled(0), bool(compiled.stats.cache_hits)

    call()
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert [call(), call()] == [(0x1234567890ABCDE, False), (0x1234567890ABCDE, True)]


def test_a_file_that_can_be_neither_read_nor_replaced_is_skipped(module, tmp_path):
    source = "def f(x): return x + 1"
    kernel(module(source).f)(1)
    (file,) = tmp_path.rglob("*.nbc")
    file.unlink()
    file.mkdir()
    assert kernel(module(source).f)(1) == 2
    assert list(file.parent.iterdir()) == [file]


def test_a_change_in_memory_reaches_a_helper_that_was_compiled_before_it(module):
    source = "STEP = 1\n@inline\ndef step(x): return x + STEP\ndef f(x): return step(x)\ndef g(x): return -step(x)"
    mine = module(source)
    assert kernel(mine.f)(0) == 1
    mine.STEP = 2
    assert kernel(mine.g)(0) == -2
    assert kernel(module(source).g)(0) == -1
    assert kernel(module(source.replace("STEP = 1", "STEP = 2")).g)(0) == -2


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return x + {}",
        "K = {}\ndef f(x): return x + K",
        "K = (0, ({}.0, 'a'))\ndef f(x): return x + K[1][0]",
        "K = np.zeros(5000); K[2500] = {}\ndef f(x): return K[x]",
        "K = np.float32({})\ndef f(x): return K",
        "K = (0, np.floor, np.ceil)[{}]\ndef f(x): return K(x)",
        "K = (0, math, np)[{}]\ndef f(x): return K.sqrt(x)",
        "K = {}\ndef f(x): return (lambda: K)()",
        "def f(x, k={}): return x + k",
        "def make(k): return lambda x: x + k\nf = make({})",
        "@inline\ndef abs(x): return {}\ndef f(x): return abs(x)",
        "@inline\ndef g(x): return g(x - 1) if x else {}\ndef f(x): return g(x)",
        "import typing\nclass T(typing.NamedTuple): a: int = {}\ndef f(x): return T().a",
        "other.K = {}\ndef f(x): return other.K",
        "other.K = {}\ndef f(x): return other.g(x)",
        "other.K = {}\ndef f(x): return package.other.g(x)",
        "other.K = {}\ng = other.g\ndef f(x): return g(x)",
    ],
)
def test_the_fingerprint_covers_what_a_rule_can_reach(source, module):
    def of(value, comment=""):
        other = module("@inline\ndef g(x): return K", "netgames_agents.other")
        package = module("", "some_package", other=other)
        return fingerprint(module(comment + source.format(value), other=other, package=package).f)

    assert of(1) == of(1, "# a comment\n")
    assert len({of(1), of(2), None}) == 3


@pytest.mark.parametrize(
    "source",
    [
        "def f(x): return theirs.g(x)",
        "def f(x):\n    alias = theirs\n    return alias.K",
        "import numba\ng = numba.njit(lambda x: x)\ndef f(x): return g(x)",
        "def g(x): pass  # which may have an overload\ndef f(x): return g(x)",
        "K = object()\ndef f(x): return K",
    ],
)
def test_what_cannot_be_told_from_its_content_is_never_cached(source, module):
    theirs = module("K = 1\n@inline\ndef g(x): return x", "theirs")
    assert fingerprint(module(source, theirs=theirs).f) is None


@pytest.mark.parametrize("learner", LEARNERS.values())
def test_every_learners_kernels_can_be_cached(learner):
    env = netgames_env.netgames_v0.parallel_env()
    assert all(map(fingerprint, learner(env)._kernels))


RULE = """
from typing import NamedTuple
import netgames_agents.rules
from netgames_agents import rules

class State(NamedTuple):
    unused: int

@rules.inline
def choose(state, turn, lane):
    return netgames_agents.rules.random(turn, lane) < 2 and rules.random(turn, lane, 1) < 2

class Mine(rules.RuleLearner, traits=rules.Traits()):
    choose = choose
    state = State(0)
"""


def test_an_edit_after_the_import_does_not_cache_the_old_code_as_the_new(tmp_path):
    package = Path(netgames_agents.__file__).parent
    copy = shutil.copytree(package, tmp_path / "netgames_agents", ignore=lambda *_: ["__pycache__"])
    (copy / "learners" / "mine.py").write_text(RULE, encoding="utf-8")
    imports = "from netgames_agents.learners.mine import Mine; import netgames_env as e, pathlib\n"
    edit = (
        "file = pathlib.Path('netgames_agents/rules.py'); "
        "file.write_bytes(file.read_bytes().replace(b'return uniform(', b'return 2 + uniform('))\n"
    )
    code = "env = e.netgames_v0.parallel_env(network='star'); result = Mine(env).act(env.reset()[0])['agent_0']"
    options = {"cwd": tmp_path, **cache_in(tmp_path / "cache")}
    assert run(code, imports + edit, **options) == ["True", "1"]
    assert run(code, imports, **options) == ["True", "0"]
    assert run(code, imports, **options) == ["False", "0"]


def test_numbas_public_interface_gives_the_same_numbers(tmp_path):
    code = (
        "import sys, netgames_agents as a, netgames_env as e; env = e.netgames_v0.vector_env(5, n_agents=300); "
        "result = a.train(env, a.IndependentQ(env, horizon=2, seed=0), 50, seed=0).payoff.sum().hex(); "
        "rule = a.FermiImitation(env, seed=[0] * 5); "
        "result += a.train(env, rule, 5, seed=[0] * 5, update='sequential').payoff.sum().hex(); "
        "env.reset(); env.action_space.seed(0); seen = [env.step(env.action_space.sample())[0] for _ in range(60)]; "
        "print(seen[-1].ravel()[::7].sum())"
    )
    # None in `sys.modules` makes an import fail.
    newer = (
        "import numba, sys; numba.version_info = numba.version_info._replace(short=(99, 0))\n"
        "for m in ('cache', 'entry', 'libraries', 'numba_types', 'pipeline', 'prefetching', 'registers', 'tiles'):\n"
        "    sys.modules['netgames_env.kernels.' + m] = None\n"
    )
    assert run(code, newer, **cache_in(tmp_path))[::2] == run(code)[::2]
    assert not list(tmp_path.iterdir())


def test_only_the_gated_modules_import_numbas_internals():
    public = r"import numba$|from numba.extending import typeof_impl$|from numba.core import event$"
    public += r"|from numba.extending import intrinsic, make_attribute_wrapper, models, overload, register_model$"
    importers = set()
    for package in (netgames_env, netgames_agents):
        for file in Path(package.__file__).parent.rglob("*.py"):
            lines = re.findall(r"^ *((?:from|import) (?:numba|llvmlite).*)", file.read_text(encoding="utf-8"), re.M)
            if not all(re.match(public, line) for line in lines):
                importers.add(file.stem)
    assert importers == {"cache", "entry", "libraries", "numba_types", "pipeline", "prefetching", "registers", "tiles"}


def test_arguments_of_every_kind_arrive_as_they_were_given():
    def read(numbers, arrays, read_back):
        small, large, single, double, flag, nothing = numbers
        whole, turned, empty = arrays
        read_back[0], read_back[1], read_back[2], read_back[3], read_back[4] = (
            small,
            single,
            double,
            flag,
            nothing is None,
        )
        read_back[5], read_back[6], read_back[7], read_back[8] = whole[1, 2], turned[1, 2], turned.size, empty.shape[1]
        return large

    numbers = np.int8(-3), np.uint64(2**64 - 1), np.float32(0.5), -1e300, np.True_, None
    whole, read_back = np.arange(24, dtype=np.int16).reshape(4, 6), np.zeros(9)
    assert kernel(read)(numbers, (whole, whole[::-1, ::2], np.zeros((0, 7))), read_back) == 2**64 - 1
    assert read_back.tolist() == [-3, 0.5, -1e300, 1, 1, 8, 16, 12, 7]


def test_a_pinned_kernel_never_reads_an_array_as_another_type():
    last = Pinned(lambda values: values[-1])
    assert {last(np.arange(4, dtype=np.uint8)) for _ in range(60)} == {3}
    with pytest.raises(TypeError):
        last(np.arange(4, dtype=np.int32))


def test_a_pinned_kernel_refuses_another_layout_or_rank():
    last = Pinned(lambda values: values[-1, -1])
    table = np.arange(24.0).reshape(4, 6)
    assert {last(table) for _ in range(60)} == {23}
    repeated_row = np.broadcast_to(table[0], table.shape)
    for other in (table[::2], table[:, :3], table[::-1], repeated_row, table.T, table[0], table[None]):
        with pytest.raises(TypeError):
            last(other)
    assert last(table[::4]) == 5  # its one row is contiguous, whatever the stride between rows


def test_a_helper_can_print_and_raise(capsys):
    @inline
    def checked(value):
        print("checking", value)
        if value < 0:
            raise ValueError("negative")
        return value

    doubled = kernel(lambda value: 2 * checked(value))
    assert doubled(4) == 8
    assert capsys.readouterr().out == "checking 4\n"
    with pytest.raises(ValueError, match="negative"):
        doubled(-1)
