"""MaxSum past its budget: against annealing at equal CPU time, against toulbar2, its bound, and many small problems."""

import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np

from measuring import Row, duration, each_call, limit_row, worker
from netgames_agents import MaxSum
from rivals.annealer import Annealer

RUNS = 40


def links_of(graph):
    return np.array(nx.convert_node_labels_to_integers(graph).edges)


def spin_glass(graph):
    couplings = np.random.default_rng(0).normal(size=(graph.size(), 1, 1))
    return links_of(graph), couplings * np.array([[1, -1], [-1, 1]])


def same_table(graph, table):
    return links_of(graph), np.tile(table, (graph.size(), 1, 1))


def dense_tables(graph):
    return links_of(graph), np.random.default_rng(0).normal(size=(graph.size(), 10, 10))


PROBLEMS = {
    "Spin glass, 50 × 50": lambda: spin_glass(nx.grid_2d_graph(50, 50)),
    "Spin glass, 10 × 10 × 10": lambda: spin_glass(nx.grid_graph([10, 10, 10], periodic=True)),
    "Max-cut, 800 nodes of mean degree 12": lambda: same_table(nx.gnm_random_graph(800, 4_800, seed=0), 1 - np.eye(2)),
    "5-coloring, 300 nodes of mean degree 12": lambda: same_table(nx.gnm_random_graph(300, 1_800, seed=0), -np.eye(5)),
    "10 values, 200 nodes of degree 6": lambda: dense_tables(nx.random_regular_graph(6, 200, seed=0)),
    "10 values, a complete graph of 60": lambda: dense_tables(nx.complete_graph(60)),
}


def solver_for(links, tables, **options):
    return MaxSum(links, [tables.shape[-1]] * (links.max() + 1), **options)


def mean_value_and_time(links, tables):
    solver = solver_for(links, tables)
    solver.solve(tables)
    start = time.process_time()
    values = [solver.solve(tables).value for _ in range(RUNS)]
    return np.mean(values), (time.process_time() - start) / RUNS


def value_row(what, ours, rival):
    return Row(what, f"{ours:.1f}", f"{rival:.1f}", f"{ours - rival:+.1f}", "0", bool(ours >= rival))


def against_annealing():
    """The annealer is tuned on the very problem, and its tuning is not counted."""
    for name, make in PROBLEMS.items():
        ours, taken = mean_value_and_time(*make())
        annealer = Annealer(*make())
        settings = annealer.tune(taken)
        sweeps = int(np.median([annealer.sweeps_in(taken, settings) for _ in range(5)]))
        rival = np.mean([annealer.run(settings, sweeps, seed) for seed in range(100, 100 + RUNS)])
        yield value_row(f"{name}: value in {duration(taken)}, against annealing", ours, rival)


def against_toulbar2():
    """It gets a second, its shortest time limit, for each of two searches, and the better one counts."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "problem.npz")
        for name, make in PROBLEMS.items():
            links, tables = make()
            np.savez(path, links=links, tables=tables)
            ours, taken = mean_value_and_time(links, tables)
            found = []
            for search in ("tree", "neighborhoods"):
                with worker(sys.executable, "toulbar2_worker.py") as ask:  # its options last as long as its process
                    found.append(ask(path, 1, search))
            rival = max((value for value in found if value is not None), default=-np.inf)
            yield value_row(f"{name}: value in {duration(taken)}, against toulbar2 in 1 s", ours, rival)


def spin_glass_bound():
    links, tables = PROBLEMS["Spin glass, 50 × 50"]()
    solver = solver_for(links, tables)
    gap = solver.upper_bound(tables) / solver.solve(tables).value - 1
    taken = duration(each_call(lambda: solver.upper_bound(tables)))
    yield Row("upper_bound over the value found, 50 × 50 spin glass", taken, "", f"{gap:.1%}", "10%", gap <= 0.1)


def many_problems():
    links = links_of(nx.complete_graph(8))
    tables = np.random.default_rng(0).normal(size=(1_024, len(links), 6, 6))
    solver = solver_for(links, tables, budget=0)
    taken = np.median([each_call(lambda: solver.solve_many(tables)) for _ in range(9)])
    yield limit_row("solve_many, 1,024 complete graphs of 8 with 6 values", taken, 0.012)
    loss = 1 - solver.solve_many(tables).value.mean() / solver_for(links, tables).solve_many(tables).value.mean()
    yield Row("  its mean value below the exact one", "", "", f"{loss:.2%}", "1%", bool(loss <= 0.01))


BENCHMARKS = [against_annealing, against_toulbar2, spin_glass_bound, many_problems]
