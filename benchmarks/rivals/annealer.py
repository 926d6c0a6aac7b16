"""Simulated annealing on pairwise tables, written for speed, and a search for its best settings.

It keeps each value's score up to date, so that a refused move costs one comparison. It is compiled for each number of
values, reads its random thresholds from a table, and ends with a greedy descent.
"""

import functools
import itertools
import time

import numba
import numpy as np

THRESHOLDS = -np.log((np.arange(4096) + 0.5) / 4096)


@numba.njit(inline="always")
def xorshift(state):
    state ^= state << np.uint64(13)
    state ^= state >> np.uint64(7)
    return state ^ (state << np.uint64(17))


@functools.cache
def compiled(k, heat_bath):
    @numba.njit(fastmath=True, error_model="numpy")
    def anneal(start, neighbor, tables, temperatures, values, state):
        n = len(values)
        scores, weights = np.zeros((n, k)), np.zeros(k)
        for i in range(n):
            for edge in range(start[i], start[i + 1]):
                scores[neighbor[edge]] += tables[edge, values[i]]
        for temperature in temperatures:
            for i in range(n):
                state = xorshift(state)
                old = values[i]
                if temperature == 0:
                    new = np.uint64(scores[i].argmax())
                elif heat_bath:
                    total, top = 0.0, scores[i, 0]
                    for value in range(1, k):
                        top = max(top, scores[i, value])
                    for value in range(k):
                        exponent = (scores[i, value] - top) / temperature
                        total += np.exp(exponent) if exponent > -9 else 0.0
                        weights[value] = total
                    point, new = (state >> np.uint64(11)) * 2.0**-53 * total, np.uint64(0)
                    for value in range(k - 1):
                        new += np.uint64(weights[value] <= point)
                else:
                    other = ((state >> np.uint64(32)) * np.uint64(k - 1)) >> np.uint64(32)
                    new = other + np.uint64(other >= old)
                    if scores[i, old] - scores[i, new] > temperature * THRESHOLDS[state & np.uint64(4095)]:
                        continue
                if new != old:
                    values[i] = new
                    for edge in range(start[i], start[i + 1]):
                        j = neighbor[edge]
                        for value in range(k):
                            scores[j, value] += tables[edge, new, value] - tables[edge, old, value]

    return anneal


class Annealer:
    def __init__(self, links, tables):
        self.links, self.tables = links, tables
        self.n, self.k = links.max() + 1, tables.shape[1]
        source, target = np.concatenate([links, links[:, ::-1]]).T
        order = np.argsort(source, kind="stable")
        self.start = np.searchsorted(source[order], np.arange(self.n + 1)).astype(np.uint32)
        self.neighbor = target[order].astype(np.uint32)
        self.directed = np.concatenate([tables, tables.transpose(0, 2, 1)])[order]

    def run(self, settings, sweeps, seed):
        """Return the value reached, cooling linearly."""
        heat_bath, hot, cold = settings
        rng = np.random.default_rng(seed)
        values = rng.integers(self.k, size=self.n, dtype=np.uint64)
        temperatures = np.append(np.linspace(hot, cold, sweeps), np.zeros(5))
        state = rng.integers(1, 2**63, dtype=np.uint64)
        compiled(self.k, heat_bath)(self.start, self.neighbor, self.directed, temperatures, values, state)
        return self.tables[np.arange(len(self.links)), *values[self.links.T]].sum()

    def sweeps_in(self, seconds, settings):
        """Return how many sweeps take this much CPU time."""
        sweeps = 20
        self.run(settings, sweeps, 0)
        for share in (0.1, 0.3, 1, 1):
            start = time.process_time()
            self.run(settings, sweeps, 0)
            sweeps = max(1, round(sweeps * share * seconds / (time.process_time() - start)))
        return sweeps

    def tune(self, seconds, runs=4):
        """Return the best rule and first and last temperatures for runs of this length: a grid, and then a play-off."""
        scale = self.tables.std() * np.sqrt(len(self.neighbor) / self.n)
        rules = [False, True] if self.k > 2 else [False]
        grid = itertools.product(rules, scale * np.geomspace(0.15, 1.2, 7), (0.1, 0.3, 0.55))
        candidates = [(rule, hot, hot * fall) for rule, hot, fall in grid]
        sweeps = {settings: self.sweeps_in(seconds, settings) for settings in candidates}

        def mean(settings, runs):
            return np.mean([self.run(settings, sweeps[settings], seed) for seed in range(runs)])

        finalists = sorted(sweeps, key=lambda settings: mean(settings, runs))[-5:]
        return max(finalists, key=lambda settings: mean(settings, 4 * runs))
