"""graph-tool's synchronous Potts dynamics, in a Python of its own. Each line of input asks for one timed run."""

import functools
import json
import sys
import time

import graph_tool
import numpy as np
from graph_tool.dynamics import PottsGlauberState


@functools.cache
def graph_in(path):
    return graph_tool.Graph(np.load(path), directed=False)


for line in sys.stdin:
    path, steps = json.loads(line)
    state = PottsGlauberState(graph_in(path), f=np.eye(2))
    start = time.perf_counter()
    state.iterate_sync(niter=steps)
    print(json.dumps(time.perf_counter() - start), flush=True)
