"""The environment's arguments as options of a command. This imports nothing heavy, so that `--help` is quick.

Any argument that is listed here gets an option, and its text is read as a study file's value would be. A test holds the
list equal to the environment's own. The environment applies its defaults, which the help only quotes.
"""

from typing import NamedTuple


class EnvOption(NamedTuple):
    metavar: str | None  # None for a switch, which means true if it stands alone
    about: str
    number: type = int  # what digits alone are read as


ENV_OPTIONS = {
    "n_agents": EnvOption("N", "in a generated network (default: {agents})"),
    "mean_degree": EnvOption("K", "of a network that is drawn at random, or a lattice (default: 4)", float),
    "network_seed": EnvOption("N", "fixes a network that is drawn at random (default: a new one in each run)"),
    "weight": EnvOption("NAME", "the link attribute or column that scales payoffs (default: none)"),
    "interaction": EnvOption("NAME", "all_neighbors (default), matching or random_neighbor"),
    "self_play": EnvOption(None, "each agent also plays one game against its own action"),
    "action_noise": EnvOption("P", "the chance that another action is played than was chosen (default: 0)", float),
    "reward": EnvOption("NAME", "sum (default) or mean of an agent's payoffs, or team"),
    "prosocial": EnvOption("W", "the weight of the neighbors' mean in a reward (default: 0)", float),
    "memory": EnvOption("N", "past rounds in an observation (default: 1)"),
    "observe_degree": EnvOption(None, "adds the agent's degree to its observation"),
    "max_cycles": EnvOption("N", "rounds in an episode, after which memory of play is cleared (default: unbroken)"),
}
TASK_OPTIONS = {
    "n_targets": EnvOption("N", "of --env sensors (default: one for every five sensors)"),
    "battery": EnvOption("N", "the scans before a sensor of --env sensors must rest (default: unlimited)"),
}


def flags_of(argument: str) -> list[str]:
    flag = "--" + argument.replace("_", "-")
    return ["--agents", flag] if argument == "n_agents" else [flag]
