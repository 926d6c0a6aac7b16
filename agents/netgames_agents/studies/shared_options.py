"""Options that stand beside a `mix`, and so have one value for all the members that take them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from netgames_agents.core.learner import Learner
from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.core.turn import RATES
from netgames_agents.studies.identity import parameters_of
from netgames_agents.studies.placed import Placed, check_keys, ranges_read
from netgames_agents.studies.policies import FixedPolicy
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import as_sweep
from netgames_env.kernels.fingerprint import is_ours

_NEVER_SHARED = ("seed", "agents", "hubs", "random", "learner")


def options_of(make: Any) -> list[str]:
    """Return the options that a learner names. With `**options`, those of its base classes count too."""
    if make is FixedPolicy:
        return ["vector"]
    names: list[str] = []
    for owner in _constructors(make):
        parameters = list(parameters_of(owner).values())[1:]  # the first is the environment
        names += [one.name for one in parameters if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)]
        if owner is Learner and issubclass(make, RuleLearner):  # it accepts every rate
            names += [rate for rate in RATES if make._reads_rate(rate)]
    return [name for name in names if name not in _NEVER_SHARED]


def _constructors(make: Any) -> Iterator[Any]:
    """Yield the learner's class or function, and the base classes that its `**options` can reach."""
    owners = [base for base in make.__mro__[:-1] if "__init__" in vars(base)] if isinstance(make, type) else [make]
    for owner in owners:
        yield owner
        if not any(one.kind is one.VAR_KEYWORD for one in parameters_of(owner).values()):
            return


def _check_is_named(make: Any, key: str) -> None:
    """Refuse a learner that seems to pick this option out of its `**options`, since it would not be given it."""
    if key in options_of(make):
        return
    for owner in _constructors(make):
        code = getattr(owner.__init__ if isinstance(owner, type) else owner, "__code__", None)  # type: ignore[misc]
        if code is not None and not is_ours(owner) and key in code.co_consts:
            raise ValueError(f"{owner.__name__} mentions {key}, but has no parameter of that name. Give it one.")


def shared_options(
    source: Source, table: Mapping[str, Any], parts: Sequence[Sequence[Any]], other_keys: Sequence[str], place: Place
) -> Placed:
    """Check and read the options in `table`, given the learners that each part of the mix names."""
    members = [named for part in parts for named in part]
    known = dict.fromkeys([*other_keys, *(option for named in members for option in options_of(named.make))])
    shared: Placed = {}
    for key, value in table.items():
        with source.at(*place, key):
            if any(key in named.placed for named in members):
                raise ValueError(f"{key} stands both beside the mix and in a member of it. Remove one of them.")
            for named in members:
                _check_is_named(named.make, key)
        check_keys(source, {key: value}, known, place)
        takers = [named.make for named in members if key in options_of(named.make)]
        readings = [ranges_read(source, make, {key: (as_sweep(make, key, value), (*place, key))}) for make in takers]
        with source.at(*place, key):
            if not any(all(key in options_of(named.make) for named in part) for part in parts):
                raise ValueError(f"In some of these mixes no member takes {key}. Give those a table of their own.")
            if len(set(map(repr, readings))) > 1:
                raise ValueError(
                    f"The members' annotations of {key} differ, so they would get different values. "
                    "Annotate it alike in all of them."
                )
        shared |= readings[0]
    return shared
