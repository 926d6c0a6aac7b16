"""Three small ParallelEnvs with a known optimum, for judging a coordinated learner.

`task.share_of_optimum(learner)` is the value of the learner's greedy policy over the best possible.
"""

import itertools
from typing import ClassVar

import networkx as nx
import numpy as np
from gymnasium.spaces import Discrete
from pettingzoo import ParallelEnv

from netgames_agents import MaxSum


class Task(ParallelEnv):
    """A subclass gives `start`, `observe`, `move` and `model`, over a state of its own."""

    metadata: ClassVar = {"name": "task"}
    rounds, gamma = 100, 0.9

    def __init__(self, graph, n_observations, n_actions):
        self.graph, self.rng = graph, np.random.default_rng(0)
        self.possible_agents = [f"agent_{i}" for i in graph]
        self.observations = Discrete(n_observations)
        self.actions = self.named(map(Discrete, np.broadcast_to(n_actions, len(graph))))

    def observation_space(self, agent):
        return self.observations

    def action_space(self, agent):
        return self.actions[agent]

    def named(self, values):
        return dict(zip(self.possible_agents, values, strict=True))

    def seen(self, state):
        return self.named(map(int, self.observe(state)))

    def reset(self, seed=None, options=None):
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.agents, self.round, self.now = list(self.possible_agents), 0, self.start()
        return self.seen(self.now), {agent: {} for agent in self.agents}

    def step(self, actions):
        everyone = self.possible_agents
        self.now, rewards = self.move(self.now, np.array([actions[agent] for agent in everyone]))
        self.round += 1
        over = self.round >= self.rounds
        self.agents = [] if over else self.agents
        flags = dict.fromkeys(everyone, False), dict.fromkeys(everyone, over)
        return self.seen(self.now), self.named(map(float, rewards)), *flags, {agent: {} for agent in everyone}

    def greedy(self, learner, state):
        actions = learner.act(self.seen(state), explore=False)
        return tuple(int(actions[agent]) for agent in self.possible_agents)

    def share_of_optimum(self, learner):
        """By value iteration, from the first state. `model` gives chances[s, a, s'] and total rewards[s, a]."""
        states, joint, chances, rewards = self.model()
        best = np.zeros(len(states))
        for _ in range(200):
            best = (rewards + self.gamma * chances @ best).max(axis=1)
        chosen = range(len(states)), [joint.index(self.greedy(learner, state)) for state in states]
        return np.linalg.solve(np.eye(len(states)) - self.gamma * chances[chosen], rewards[chosen])[0] / best[0]


class Polymatrix(Task):
    """No state and no noise: a random table on each link pays both of its ends. Agents have 2 to 5 actions."""

    def __init__(self, n_agents=20, seed=0):
        rng, graph = np.random.default_rng(seed), nx.barabasi_albert_graph(n_agents, 2, seed=seed)
        self.sizes, self.links = rng.integers(2, 6, n_agents), np.array(graph.edges)
        self.tables = [rng.random(self.sizes[link]) for link in self.links]
        super().__init__(graph, 1, self.sizes)

    def start(self):
        return 0

    def observe(self, state):
        return [0] * len(self.sizes)

    def move(self, state, actions):
        paid = [table[actions[u], actions[v]] for table, (u, v) in zip(self.tables, self.links, strict=True)]
        return 0, np.bincount(self.links.ravel(), np.repeat(paid, 2))

    def share_of_optimum(self, learner):
        best = MaxSum(self.links, self.sizes).solve(self.tables)
        assert best.exact
        return self.move(0, self.greedy(learner, 0))[1].sum() / (2 * best.value)


class SysAdminRing(Task):
    """Each machine sees its own status (good, faulty, dead) and load (idle, loaded, done). Action 1 reboots it."""

    def __init__(self, n_agents=3, contagion=(0, 0.2, 0.3)):
        self.chances = np.zeros((9, 3, 2, 9))  # by own state, the status of the machine before it, and action
        for status, load, before in itertools.product(range(3), repeat=3):
            fails, dies, finishes = 0.1 + contagion[before], 0.3 + contagion[before], (0.9, 0.6, 0)[status]
            statuses = [[1 - fails, fails, 0], [0, 1 - dies, dies], [0, 0, 1]][status]
            loads = [[0.4, 0.6, 0], [0, 1 - finishes, finishes], [1, 0, 0]][2 if status == 2 else load]
            self.chances[3 * status + load, before] = np.outer(statuses, loads).ravel(), np.eye(9)[0]
        super().__init__(nx.cycle_graph(n_agents), 9, 2)

    def start(self):
        return np.zeros(len(self.graph), int)

    def observe(self, state):
        return state

    def move(self, state, actions):
        reached = self.chances[state, np.roll(state, 1) // 3, actions].cumsum(axis=1)
        state = np.minimum((reached < self.rng.random((len(state), 1))).sum(axis=1), 8)
        return state, state % 3 == 2

    def model(self):
        n = len(self.graph)
        states, joint = np.array([*itertools.product(range(9), repeat=n)]), [*itertools.product(range(2), repeat=n)]
        chances, rewards = np.ones((len(states), len(joint), 1)), 0
        for i in range(n):
            own = self.chances[states[:, i, None], states[:, i - 1, None] // 3, np.array(joint)[:, i]]
            chances = (chances[..., None] * own[:, :, None]).reshape(len(states), len(joint), -1)
            rewards = rewards + own[..., 2::3].sum(axis=2)
        return states, joint, chances, rewards


class SensorChain(Task):
    """All see the gap that a target is in. It then moves on or stays. A sensor rests, or scans left or right for 1."""

    def __init__(self, n_agents=5, moves=0.8):
        self.gaps, self.moves = n_agents - 1, moves
        super().__init__(nx.path_graph(n_agents), self.gaps, 3)

    def start(self):
        return 0

    def observe(self, gap):
        return [gap] * len(self.graph)

    def pay(self, gap, actions):
        rewards = -1.0 * (np.array(actions) > 0)
        rewards[gap : gap + 2] += 5 * (actions[gap] == 2 and actions[gap + 1] == 1)
        return rewards

    def move(self, gap, actions):
        gap = (gap + (self.rng.random() < self.moves)) % self.gaps
        return gap, self.pay(gap, actions)

    def model(self):
        joint, stay = [*itertools.product(range(3), repeat=len(self.graph))], np.eye(self.gaps)
        walk = (1 - self.moves) * stay + self.moves * np.roll(stay, 1, axis=1)
        rewards = walk @ [[self.pay(gap, actions).sum() for actions in joint] for gap in range(self.gaps)]
        return range(self.gaps), joint, np.repeat(walk[:, None], len(joint), axis=1), rewards
