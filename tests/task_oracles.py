"""The two tasks in plain Python, and the policies and the optimum that learners are judged against."""

import itertools

import numpy as np

from netgames_env.kernels.randomness import ENVIRONMENT, replica_keys


def splitmix(key, counter):
    """The environment's stream of random bits, in Python's own integers."""
    word = (key + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


def happens(bits, chance):
    return bits % 2**31 < int(chance * 2**31)


def one_of(bits, choices):
    return choices[(bits >> 32) * len(choices) >> 32]


class Oracle:
    """Plays one replica of an environment's network, with the draws that its seed gives."""

    def __init__(self, env, seed):
        self.links = [tuple(link) for link in env.description.network.links.T.tolist()]
        self.neighbors = [
            sorted(sum(link) - agent for link in self.links if agent in link) for agent in range(env.n_agents)
        ]
        self.key, self.clock = int(replica_keys(seed, 1, ENVIRONMENT)[0]), -1

    def reset(self):
        self.clock += 1
        self.start(splitmix(self.key, 2 * self.clock))
        return self.observations()

    def step(self, actions):
        rewards = self.play(actions, splitmix(self.key, 2 * self.clock + 1))
        self.clock += 1
        return self.observations(), rewards


class SensorsOracle(Oracle):
    def __init__(self, env, seed, n_targets, battery=None):
        super().__init__(env, seed)
        self.n_targets, self.battery = n_targets, battery
        by_ends = {frozenset(link): link for link in self.links}
        self.own_links = [[by_ends[frozenset((i, j))] for j in others] for i, others in enumerate(self.neighbors)]

    def start(self, key):
        self.targets = [one_of(splitmix(key, target), self.links) for target in range(self.n_targets)]
        self.charges = [self.battery or 0] * len(self.neighbors)

    def play(self, actions, key):
        scanned = {}
        for sensor, action in enumerate(actions):
            if action and (self.battery is None or self.charges[sensor]):
                scanned[sensor] = self.own_links[sensor][action - 1]
            if self.battery:
                self.charges[sensor] = self.charges[sensor] - 1 if sensor in scanned else self.battery
        rewards = [-1 if sensor in scanned else 0 for sensor in range(len(actions))]
        for link in set(self.targets):
            if all(scanned.get(sensor) == link for sensor in link):
                for sensor in link:
                    rewards[sensor] += 5
        for target, link in enumerate(self.targets):
            adjacent = [other for sensor in link for other in self.own_links[sensor] if other != link]
            if adjacent and happens(splitmix(key, target), 0.2):
                self.targets[target] = one_of(splitmix(key, target), adjacent)
        return rewards

    def observations(self):
        n_actions = 1 + max(map(len, self.own_links))
        seen = [next((k for k, link in enumerate(own, 1) if link in self.targets), 0) for own in self.own_links]
        return [n_actions * charge + first for charge, first in zip(self.charges, seen, strict=True)]

    def state(self):
        return [self.targets.count(link) for link in self.links] + (self.charges if self.battery else [])


class SysAdminOracle(Oracle):
    def start(self, key):
        self.machines = [(0, 0)] * len(self.neighbors)  # status and load

    def play(self, actions, key):
        before = list(self.machines)
        for machine, (status, load) in enumerate(before):
            bits = splitmix(key, machine)
            worsens, advances = chances(status, load, [before[other][0] for other in self.neighbors[machine]])
            load = 0 if 2 in (status, load) else load + happens(bits >> 32, advances)
            self.machines[machine] = (0, 0) if actions[machine] else (status + happens(bits, worsens), load)
        return [int(load == 2) for _, load in self.machines]

    def observations(self):
        return [3 * status + load for status, load in self.machines]

    def state(self):
        return [*itertools.chain(*zip(*self.machines, strict=True))]


def chances(status, load, neighbors):
    """Return the chances that a waiting machine's status worsens, and that its load advances."""
    contagion = sum((0, 0.2, 0.3)[theirs] for theirs in neighbors) / max(len(neighbors), 1)
    return (0.1 + contagion, 0.3 + contagion, 0)[status], 0.6 if load == 0 else (0.9, 0.6, 0)[status]


class RingOfThree:
    """SysAdmin on a ring of three machines as one Markov decision process, solved by value iteration."""

    def __init__(self, gamma=0.9):
        self.gamma, self.states = gamma, np.array([*itertools.product(range(9), repeat=3)])
        self.moves = np.empty((len(self.states), 8, len(self.states)))
        for number, state in enumerate(self.states):
            each = [self._next(state[i], np.delete(state, i) // 3) for i in range(3)]
            self.moves[number] = np.einsum("ax,by,cz->abcxyz", *each).reshape(8, -1)
        self.rewards = self.moves @ (self.states % 3 == 2).sum(axis=1)
        values = np.zeros(len(self.states))
        for _ in range(150):
            values = (self.rewards + gamma * self.moves @ values).max(axis=1)
        self.optimum = values[0]

    @staticmethod
    def _next(observation, neighbors):
        """Return (actions, 9) the chance of each next observation."""
        status, load = divmod(observation, 3)
        worsens, advances = chances(status, load, neighbors)
        statuses = (1 - worsens) * np.eye(3)[status] + worsens * np.eye(3, k=1)[status]
        loads = (1 - advances) * np.eye(3)[load] + advances * np.eye(3, k=1)[load]
        loads = np.eye(3)[0] if 2 in (status, load) else loads
        return np.stack([np.outer(statuses, loads).ravel(), np.eye(9)[0]])

    def shares_of_optimum(self, learner, replicas):
        """Return the discounted value of each replica's greedy policy from the first state, over the best."""
        actions = [learner.act(np.tile(state, (replicas, 1)), explore=False) for state in self.states]
        joint = np.array(actions) @ [4, 2, 1]
        every = np.arange(len(self.states))
        values = [
            np.linalg.solve(np.eye(len(every)) - self.gamma * self.moves[every, own], self.rewards[every, own])[0]
            for own in joint.T
        ]
        return np.array(values) / self.optimum


def mean_rewards(env, act, rounds, seed=99):
    """Return each replica's mean reward per agent and round, where `act` maps observations to actions."""
    observations, total = env.reset(seed=seed)[0], 0
    for _ in range(rounds):
        observations, rewards, *_ = env.step(act(observations))
        total += rewards.mean(axis=1)
    return total / rounds


def scan_where_seen(env):
    """Return the policy of sensors that scan the link on which they see a target."""
    return lambda observations: observations % env.description.n_actions
