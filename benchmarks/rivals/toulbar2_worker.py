"""Answers `[path, seconds, search]` with the best value that toulbar2 finds in that much CPU time, or null."""

import json
import sys

import numpy as np
import pytoulbar2

SEARCHES = {"tree": {}, "neighborhoods": {"vns": -1}}

path, seconds, search = json.loads(sys.stdin.readline())
with np.load(path) as problem:
    links, tables = problem["links"], problem["tables"]
network = pytoulbar2.CFN(resolution=4, **SEARCHES[search])
for variable in range(links.max() + 1):
    network.AddVariable(f"x{variable}", range(tables.shape[1]))
for link, table in zip(links.tolist(), tables, strict=True):
    network.AddFunction(link, (-table).ravel().tolist())
found = network.Solve(timeLimit=seconds)
value = found and float(tables[np.arange(len(links)), *np.array(found[0])[links.T]].sum())
print(json.dumps(value), flush=True)
