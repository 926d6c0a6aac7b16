"""Max-product in PGMax, which needs an old JAX and so runs in a Python of its own.

Each line of input asks for one timed solve of a problem in an .npz file, and gets one line back.
"""

import functools
import json
import sys
import time

import jax
import numpy as np
from pgmax import fgraph, fgroup, infer, vgroup


@functools.cache
def compile_solve(path, iterations):
    problem = np.load(path)
    links, tables = problem["links"], problem["tables"]
    variables = vgroup.NDVarArray(num_states=2, shape=(int(links.max()) + 1,))
    graph = fgraph.FactorGraph(variable_groups=variables)
    scopes = [[variables[i], variables[j]] for i, j in links.tolist()]
    graph.add_factors(fgroup.PairwiseFactorGroup(variables_for_factors=scopes, log_potential_matrix=tables))
    bp = infer.build_inferer(graph.bp_state, backend="bp")

    @jax.jit
    def solve(arrays):
        arrays = bp.run(arrays, num_iters=iterations, damping=0.5, temperature=0.0)
        return infer.decode_map_states(bp.get_beliefs(arrays))[variables]

    start = bp.init()
    actions = np.asarray(solve(start))
    value = tables[np.arange(len(links)), actions[links[:, 0]], actions[links[:, 1]]].sum()
    return lambda: solve(start).block_until_ready(), value


for line in sys.stdin:
    solve, value = compile_solve(*json.loads(line))
    start = time.perf_counter()
    solve()
    print(json.dumps({"seconds": time.perf_counter() - start, "value": value}), flush=True)
