"""The cache of compiled kernels, across real processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import netgames_env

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


def test_code_that_was_saved_under_other_types_is_not_run(tmp_path):
    code = (
        "import numpy as np; from netgames_env.faces.actions import actions_from_array as check; "
        "result = [check(np.array([[1, 2, 3]], kind), 1, 3, 4).sum().item() for kind in (np.int16, np.int64)]"
    )
    options = {"env": {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}}
    assert run(code, **options) == ["True", "[6,", "6]"]
    first, second = tmp_path.rglob("*_narrow*.nbc")
    first.write_bytes(second.read_bytes())  # as two processes can leave it
    assert run(code, **options) == ["True", "[6,", "6]"]
    assert run(code, **options) == ["False", "[6,", "6]"]


def test_numbas_own_pipeline_gives_the_same_numbers(tmp_path):
    code = (
        "import sys, netgames_agents as a, netgames_env as e; env = e.netgames_v0.vector_env(5, n_agents=300); "
        "result = a.train(env, a.IndependentQ(env, horizon=2, seed=0), 50, seed=0).payoff.sum().hex(); "
        "print(env.reset()[0].sum(), 'netgames_env.kernels.pipeline' in sys.modules)"
    )
    newer = "import numba; numba.version_info = numba.version_info._replace(short=(99, 0))\n"
    theirs = run(code, newer, env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)})
    assert theirs[1:3] == ["False", "True"]
    assert theirs[::3] == run(code)[::3]
