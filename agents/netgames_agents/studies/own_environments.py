"""A study's environment that comes from a function of the user's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from gymnasium.vector import VectorEnv
from pettingzoo import AECEnv

from netgames_agents.core.global_generators import global_generators_kept, seed_global_generators
from netgames_agents.evaluation.foreign_rollout import copy_of
from netgames_agents.evaluation.rewards import has_payoff_table
from netgames_agents.evaluation.watching import layers_of
from netgames_agents.studies.errors import text_of
from netgames_agents.studies.identity import code_of, parameters_of, without_defaults
from netgames_agents.studies.placed import Placed, blame, check_keys, ranges_read, swept
from netgames_agents.studies.settings import Setting
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import as_sweep
from netgames_agents.studies.values import shown
from netgames_env.runner import Runner

_OWN_KEYS = ("make", "label")


@dataclass(frozen=True)
class OwnSetting(Setting):
    """A function that returns a ParallelEnv, with its keyword arguments. Each run calls it once."""

    function: Callable[..., Any] = field(kw_only=True)
    game_actions: tuple[str, ...] = ()  # where it makes a game of ours

    is_ours = False
    one_network = False

    @property
    def has_game(self) -> bool:
        return bool(self.game_actions)

    @property
    def actions(self) -> tuple[str, ...]:
        return self.game_actions

    @property
    def n_actions(self) -> int:
        return len(self.game_actions)

    @cached_property
    def stated(self) -> dict[str, Any]:
        """Its code stays out, as a learner's does, so that seeds do not change with Python's bytecode."""
        return {"make": self.name, "arguments": without_defaults(self.function, self.arguments)}

    @cached_property
    def without_numbers(self) -> str:
        return self.key

    def make(
        self,
        study_seed: int,
        run: int | Sequence[int],
        replicas: int | None,
        owner: str = "",
        games: Sequence[Any] = (),
    ) -> Any:
        """Call the function. Its draws from the global generators are new in each run, and equal for all learners."""
        with global_generators_kept():
            seed_global_generators(f"{study_seed} {self.key} {owner} {run}")
            return self.function(**self.arguments)


class OwnSettingReader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.at = source.at
        self._known: dict[str, tuple[Any, str]] = {}  # by name: each function, and the hash of its code

    def table(self, placed: Placed) -> Placed:
        """Check the keys of a table that has one function as `make`, and read its ranges."""
        function, place = placed["make"]
        with self.at(*place):
            if not callable(function):
                raise TypeError(
                    f"make must be a function that returns a new ParallelEnv, not {function!r:.60}. A study file never "
                    'runs code, so give it in a dict from Python. For one of ours, write name = "sensors".'
                )
            parameters = parameters_of(function).values()
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
        keys = [parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_POSITIONAL]
        arguments: Placed = {}
        for key, (value, at) in placed.items():
            if key not in _OWN_KEYS:
                check_keys(self.source, {key: value}, [key] if takes_any else [*keys, *_OWN_KEYS], at[:-1])
                arguments[key] = as_sweep(function, key, value), at
        return placed | ranges_read(self.source, function, arguments)

    def settings(self, placed: Placed, place: Place) -> Iterator[tuple[Setting, Any]]:
        """Yield each setting, and an environment that it has made."""
        function, function_place = placed["make"]
        name = str(placed["label"][0]) if "label" in placed else _name_of(function)
        with self.at(*function_place):
            code = self._code(name, function)
        swept_keys = {key: value for key, value in placed.items() if key not in _OWN_KEYS}
        for arguments in swept(self.source, swept_keys):
            columns = {"env": name} | {f"env.{key}": shown(value) for key, value in arguments.items()}
            setting = OwnSetting(arguments, columns, name, code, function=function)
            env = blame(self.source, partial(_checked_env, setting), arguments, placed, place)
            actions = env.unwrapped.description.actions if has_payoff_table(env) else ()
            yield replace(setting, game_actions=tuple(actions)), env

    def _code(self, name: str, function: Any) -> str:
        """Return the function's hash. It is taken before its first call, which may change what it refers to."""
        if name not in self._known:
            self._known[name] = function, code_of(function)
        known, code = self._known[name]
        if known != function:
            raise ValueError(f"Two different functions are called {name}. Give each an env table with a label.")
        return code


def _name_of(function: Any) -> str:
    if isinstance(function, partial) and not hasattr(function, "__name__"):
        return _name_of(function.func)
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def _checked_env(setting: OwnSetting, arguments: dict[str, Any]) -> Any:
    setting = replace(setting, arguments=arguments)
    try:
        env = setting.make_example()
        second = setting.make_example()
    except (ValueError, TypeError):
        raise
    except Exception as error:
        raise ValueError(f"{setting.name} raised {type(error).__name__}: {text_of(error)}") from error
    if isinstance(env, VectorEnv):
        raise TypeError(
            "make must return a PettingZoo ParallelEnv, not a vector env. Give parallel_env in place of vector_env."
        )
    if isinstance(env, AECEnv | type) or not hasattr(env, "possible_agents"):
        raise TypeError(
            f"{setting.name} must return a PettingZoo ParallelEnv, not {type(env).__name__}. "
            "Give make a function such as parallel_env."
        )
    if layers_of(env)[-1] is layers_of(second)[-1]:
        raise ValueError(f"{setting.name} returns the same environment each time. Make a new one inside it.")
    if Runner.of(env) is None:
        copy_of(env)  # scoring will need a copy, so refuse now what has none
    return env
