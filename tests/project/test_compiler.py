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


def run(code, **options):
    command = [sys.executable, "-c", COUNT_COMPILING.format(code)]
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
