"""Our environments by the names that a study calls them, and the keys that each takes."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from netgames_agents.studies.identity import parameters_of
from netgames_env import checks, netgames_v0, sensors_v0, sysadmin_v0
from netgames_env.runner import DEFAULT_AGENTS, NetworkGame

GAMES_ENV = "netgames"
ENVIRONMENTS: dict[str, Any] = {GAMES_ENV: netgames_v0, "sensors": sensors_v0, "sysadmin": sysadmin_v0}
UNBROKEN = "unbroken"
WORDS_FOR_NONE = {"max_cycles": UNBROKEN, "battery": "unlimited", "n_targets": "default"}  # TOML has no None


def signature_owner(name: str) -> Any:
    """Return the class or function whose signature lists the environment's arguments."""
    return NetworkGame if name == GAMES_ENV else ENVIRONMENTS[name].parallel_env


@cache
def defaults_of(name: str) -> Mapping[str, Any]:
    """Return the default of each argument that a study can state."""
    parameters = parameters_of(signature_owner(name))
    return {key: parameter.default for key, parameter in parameters.items() if key != "render_mode"}


@cache
def default_agents(name: str) -> int:
    """Return how many agents a generated network has by default."""
    return DEFAULT_AGENTS if name == GAMES_ENV else ENVIRONMENTS[name].parallel_env().n_agents


def count_agents(env: Any) -> int:
    """Return the agents of any environment. One of ours tells without making their names."""
    return env.n_agents if isinstance(env, NetworkGame) else len(env.possible_agents)


def check_key(name: str, key: Any) -> None:
    """Refuse a key that this environment does not take, and say so if another does."""
    others = [other for other in ENVIRONMENTS if key in defaults_of(other)]
    if others and name not in others:
        raise ValueError(
            f"{key} belongs to the environment {others[0]}, and means nothing in {name}. Leave it out, or choose "
            f'that one: name = "{others[0]}" in a study, and --env {others[0]} in a command.'
        )
    checks.one_of("key", key, [*defaults_of(name), "name"])


ENV_COLUMNS = frozenset({"env", "render_mode", *(key for name in ENVIRONMENTS for key in defaults_of(name))})
