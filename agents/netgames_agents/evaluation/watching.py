"""Finding a policy that follows the play in the user's own environment, where no round is played while it is scored."""

import functools
import inspect
from collections.abc import Callable, Container, Iterator
from typing import Any

from pettingzoo import AECEnv, ParallelEnv

from netgames_agents.core.controller import Controller, is_learner
from netgames_agents.core.environments import game_in
from netgames_agents.core.references import reads, referents_of

_OF_THE_PLAY = ("stats", "state")  # in our environments
_SPACES = ("action_space", "action_spaces", "observation_space", "observation_spaces")
_FIXED = ("possible_agents", "max_num_agents", "metadata", "graph", *_SPACES)


class _AllButFixed:
    """In another environment than ours, any other attribute may change with the play."""

    def __contains__(self, attribute: object) -> bool:
        return attribute not in _FIXED


def layers_of(env: Any) -> list[Any]:
    """Return the environment's wrappers from the outside in, and then itself."""
    own = getattr(env, "__dict__", {})
    inner = own.get("env", own.get("aec_env"))
    return [env, *layers_of(inner)] if isinstance(inner, ParallelEnv | AECEnv) else [env]


def check_not_watching(policy: Any, env: Any) -> None:
    """Refuse a policy that reads the play from `env` itself, since it is scored in a copy."""
    if isinstance(policy, Controller):
        if policy._is_compiled:
            return
        for member in getattr(policy, "learners", ()):
            check_not_watching(member, env)
    game = game_in(env)
    if game is not None:
        if name := watcher_in(policy, lambda value: game_in(value) is game, is_ours=True):
            raise ValueError(
                f"{name} reads the last round from the environment, but evaluate plays in a copy of "
                "that. Write a learner that keeps the environment in an attribute, where its copy gets the right one."
            )
        return
    layers = set(map(id, layers_of(env)))
    if name := watcher_in(policy, lambda value: id(value) in layers, is_ours=False):
        raise ValueError(
            f"{name} reads from the environment, but evaluate plays in a copy of that. Take the agents from the "
            "observations, and read constants outside the function. Or write a learner that keeps the environment in "
            "an attribute, where its copy gets the right one."
        )


def watcher_in(policy: Any, is_env: Callable[[Any], bool], *, is_ours: bool) -> str | None:
    """Return the name of the policy's function that reads the play from an environment that `is_env` accepts."""
    attributes: Container[str] = _OF_THE_PLAY if is_ours else _AllButFixed()
    if not is_ours and not is_learner(policy) and any(map(is_env, _held_by(policy))):
        return getattr(getattr(policy, "func", policy), "__qualname__", type(policy).__name__)
    for function in _functions_of(policy):
        if reads(function, attributes, is_env, also_whole=not is_ours):
            return function.__qualname__
    return None


def _held_by(policy: Any) -> list[Any]:
    """Return what a callable is bound to. Unlike a learner, it is not copied."""
    if isinstance(policy, functools.partial):
        return [*policy.args, *policy.keywords.values(), *_held_by(policy.func)]
    if inspect.isfunction(policy):
        return [*(policy.__defaults__ or ()), *(policy.__kwdefaults__ or {}).values()]
    owner = getattr(policy, "__self__", policy)
    method = policy if inspect.ismethod(policy) else type(policy).__call__
    names = getattr(getattr(method, "__code__", None), "co_names", ())
    return [owner, *(value for name, value in getattr(owner, "__dict__", {}).items() if name in names)]


def _functions_of(policy: Any) -> Iterator[Any]:
    """Yield its methods, and the functions of their own modules that those lead to."""
    methods = [getattr(policy, name, None) for name in ("__call__", "func", "act", "update", "remember")]
    waiting = [getattr(method, "__func__", method) for method in (policy, *methods)]
    seen = set()
    while waiting:
        function = waiting.pop()
        if inspect.isfunction(function) and function not in seen:
            seen.add(function)
            yield function
            used = filter(inspect.isfunction, referents_of(function))
            waiting += [other for other in used if other.__globals__ is function.__globals__]
