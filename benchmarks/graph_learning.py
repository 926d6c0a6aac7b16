"""How much of a network `learn_graph` finds, and how long it takes."""

from itertools import product

from measuring import Row, duration, seconds
from netgames_agents import learn_graph
from netgames_env import netgames_v0


def _shares(seeds, steps=2_000, **arguments):
    """Return the least share of the links found, and the highest share of false ones, over the seeds."""
    found = []
    false = []
    for seed in range(seeds):
        network_seed = 0 if arguments.get("network") == "lattice" else seed
        env = netgames_v0.parallel_env(n_agents=100, network_seed=network_seed, **arguments)
        learned = learn_graph(env, steps, seed=seed)
        right = sum(env.graph.has_edge(*link) for link in learned.edges)
        found.append(right / env.graph.number_of_edges())
        false.append(1 - right / len(learned.edges) if learned.edges else 0)
    return min(found), max(false)


def links_found():
    for game, network in product(["prisoners_dilemma", "coordination"], ["scale_free", "random", "lattice"]):
        found, false = _shares(10, game=game, network=network)
        what = f"learn_graph, 100 agents, 2,000 steps, {game}, {network}: the worst of 10 seeds"
        met = found >= 0.99 and false < 0.01
        yield Row(what, f"{found:.1%} found", "", f"{false:.1%} false", "99%, under 1%", met)


def weaker_links_found():
    settings = [
        ("mean_degree", 30),
        ("game", "fully_stochastic_climbing"),
        ("reward", "team"),
        ("interaction", "random_neighbor"),
        ("interaction", "matching"),
    ]
    for key, value in settings:
        for steps in (2_000, 20_000):
            found, false = _shares(3, steps, **{key: value})
            what = f"learn_graph, 100 agents, {steps:,} steps, {key} = {value}: the worst of 3 seeds"
            yield Row(what, f"{found:.1%} found", "", f"{false:.1%} false")


def time_to_learn_a_graph():
    learn_graph(netgames_v0.parallel_env())
    for n_agents in (10, 100, 1_000):
        env = netgames_v0.parallel_env(n_agents=n_agents)
        taken = seconds(lambda env=env: learn_graph(env))
        yield Row(f"learn_graph, {n_agents:,} agents, 2,000 steps", duration(taken))


BENCHMARKS = [links_found, weaker_links_found, time_to_learn_a_graph]
