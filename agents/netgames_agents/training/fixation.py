"""`fixation`: how often one mutant takes over a population."""

import copy
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from netgames_agents.core.strategy_learner import StrategyLearner
from netgames_agents.training.fixation_loop import ENDLESS, FIXED, FROZEN, RUN, Invasion, invade
from netgames_agents.training.sequential import check_sequential, event_kernel, sequential
from netgames_agents.training.training import pair_up
from netgames_agents.training.wilson import wilson_interval
from netgames_env import checks
from netgames_env.kernels.compiler import bind, kernel
from netgames_env.kernels.cores import cores
from netgames_env.kernels.lanes import take_replicas
from netgames_env.kernels.randomness import ENVIRONMENT, LEARNER, lane_keys, replica_keys
from netgames_env.runner import Network, Runner

MAX_RUNS = 10**12
_EVENTS_BETWEEN_LOOKS = 3_000_000  # for Ctrl-C
_THE_REPLICA = np.zeros(1, int)  # the only one, as a list of replicas


@dataclass(frozen=True)
class Fixation:
    """How often the mutant took over.

    Attributes:
        probability: The share of the runs in which it did.
        low, high: The 95% interval of Wilson (1927).
        fixed: The number of those runs.
        frozen: The runs that could no longer change while both actions were left. They count as not fixed.
        runs: All the runs.
    """

    probability: float
    low: float
    high: float
    fixed: int
    frozen: int
    runs: int

    def __str__(self) -> str:
        frozen = f"; {self.frozen:,} froze with both actions left" if self.frozen else ""
        interval = f"{self.low:.4g} to {self.high:.4g}"
        return f"fixed in {self.fixed:,} of {self.runs:,} runs: {self.probability:.4g} ({interval}){frozen}"


@checks.known_arguments
def fixation(
    env: Any,
    learner: Any,
    *,
    mutant: int | str,
    resident: int | str | None = None,
    runs: int = 100_000,
    seed: int | None = None,
    max_events: int = 10**9,
    threads: int | None = None,
) -> Fixation:
    """Put one mutant on a random agent among residents, and update sequentially until one action is left. Repeat.

    Neither the environment nor the learner is changed. A neutral mutant fixes with probability 1 / `n_agents`.

    Args:
        env: One of ours, on a connected network.
        learner: A rule that copies neighbors, such as `DeathBirth(env)`. Its start and its seed are not used.
        mutant: An action, by name or number.
        resident: Everyone else's action. With two actions it is the other one.
        runs: The number of mutants to try.
        seed: Fresh entropy by default.
        max_events: In one run, not counting those of agents whose neighbors all play alike. A longer run is an error.
        threads: All cores by default. The results do not depend on it.
    """
    runs = checks.integer("runs", runs, 1, MAX_RUNS)
    max_events = checks.integer("max_events", max_events, 1, 2**60)
    threads = min(runs, cores() if threads is None else checks.integer("threads", threads, 1, 1024))
    runner = _checked(env, learner)
    mutant, resident = _actions(runner, mutant, resident)
    n_agents = runner.description.network.n_agents
    key = replica_keys(seed, 1, ENVIRONMENT)[0]

    residents = Runner(runner.copy({}, as_vector=True))
    residents.stand(np.full(n_agents, resident))
    rule = copy.copy(learner)
    rule._keys = lane_keys(replica_keys(int(key), 1, LEARNER), n_agents)
    rule.state = rule.state._replace(strategy=np.full(n_agents, resident, np.uint8))
    schedule = sequential(residents, rule)
    callees = {"switch": residents.event_phases["switch"], "seen_in": schedule.seen_in, "stays": rule._stays}
    loop = kernel(bind(invade, take_event=event_kernel(residents, rule), **callees))

    def arguments_of(thread: int) -> tuple[Any, ...]:
        counts = np.zeros(7, np.int64)
        counts[RUN] = runs * thread // threads
        last_run = runs * (thread + 1) // threads
        differing, border, place = np.zeros((3, n_agents + 32), np.uint32)
        invasion = Invasion(key, mutant, resident, last_run, max_events, counts, differing, border, place)
        job = residents.take(_THE_REPLICA, 0)
        mind = take_replicas(rule._mind(), _THE_REPLICA, 1)
        return job.setup, job.world, mind, schedule.make_own(_THE_REPLICA), invasion

    jobs = [arguments_of(thread) for thread in range(threads)]
    invasions = [job[-1] for job in jobs]
    loop(*jobs[0], 0)  # compile first, while Ctrl-C still works at once
    with ThreadPoolExecutor(threads) as pool:
        while any(invasion.counts[RUN] < invasion.last_run for invasion in invasions):
            list(pool.map(lambda job: loop(*job, _EVENTS_BETWEEN_LOOKS), jobs))
            if any(invasion.counts[ENDLESS] for invasion in invasions):
                raise ValueError(
                    f"Both actions were still there after {max_events:,} events of one run, so they may coexist for "
                    "very long. Use weaker selection or fewer agents, or raise max_events."
                )
    counts = np.sum([invasion.counts for invasion in invasions], axis=0)
    fixed = int(counts[FIXED])
    low, high = wilson_interval(fixed, runs)
    return Fixation(fixed / runs, low, high, fixed, int(counts[FROZEN]), runs)


def _checked(env: Any, learner: Any) -> Runner:
    pair_up(env, learner)
    runner = Runner.of(env)
    check_sequential(runner, learner)
    assert runner is not None
    if runner.replicas > 1:
        raise ValueError(
            "fixation makes its own runs. Give it an environment with one replica, such as a parallel_env."
        )
    if runner.shows_chance(with_rewards=True):
        raise ValueError(
            "fixation takes no game with chance. Use its expected payoffs, as Game(game.payoffs), or "
            "train(update='sequential', until_consensus=1) with start=."
        )
    if not (isinstance(learner, StrategyLearner) and learner._traits.only_copies):
        raise TypeError(
            f"Under {type(learner).__name__} an action that has died out can return, so none ever fixes. Use a rule "
            "that only copies neighbors, such as DeathBirth. A StrategyLearner of yours says so in its traits."
        )
    if variables := learner._other_variables:
        raise ValueError(
            f"{type(learner).__name__} may change {variables[0]}, but fixation skips events and resets only the "
            "strategies. Use train(update='sequential', until_consensus=1) with start=. If that array is constant, "
            "make it a rate or a @shared table."
        )
    if np.any(learner._rates.get("epsilon", 0) != 0) or learner._stays is None:
        raise ValueError("fixation needs epsilon=0, rates that follow no schedule, and a learner with a rule `stays`.")
    if not _is_connected(runner.description.network):
        raise ValueError("The network is not connected, so no mutant can reach everyone. Use its largest component.")
    return runner


def _is_connected(network: Network) -> bool:
    links = coo_array((np.ones(network.n_links, bool), tuple(network.links)), shape=(network.n_agents,) * 2)
    return connected_components(links, directed=False, return_labels=False) == 1


def _actions(runner: Runner, mutant: int | str, resident: int | str | None) -> tuple[int, int]:
    description = runner.description
    mutant = description.action_number(mutant)
    if resident is None and description.n_actions != 2:
        raise ValueError(
            f"Say which action the others play, with resident=. Choose from: {', '.join(description.actions)}."
        )
    resident = 1 - mutant if resident is None else description.action_number(resident)
    if resident == mutant:
        raise ValueError(f"The mutant and the resident both play {description.actions[mutant]}. Give two actions.")
    return mutant, resident
