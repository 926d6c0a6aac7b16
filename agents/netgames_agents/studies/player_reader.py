"""Reading a study's `learners` tables."""

import difflib
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.learners.registry import LEARNERS
from netgames_agents.studies.column_names import option_column
from netgames_agents.studies.columns import Choice, mixes
from netgames_agents.studies.identity import parameters_of
from netgames_agents.studies.placed import Placed, check_keys, placed_in, ranges_read, swept, tables_in
from netgames_agents.studies.players import Member, Player
from netgames_agents.studies.policies import FixedPolicy, checked_policy
from netgames_agents.studies.shared_options import options_of, shared_options
from netgames_agents.studies.source import Place, Source
from netgames_agents.studies.sweeps import as_sweep, choices, is_rate
from netgames_agents.studies.values import make_option, shown, shown_rate
from netgames_env import checks

_ENTRY_KEYS = ("label", "runs", "env", "own_networks", "update")
_SHARE_KEYS = ("agents", "hubs", "random")
_MEMBER_KEYS = ("learner", *_SHARE_KEYS)


class _Named(NamedTuple):
    """A learner with its options, before they are swept."""

    name: Any  # as it was written, which may be the class itself
    make: Any
    placed: Placed
    share_keys: list[str]  # those in `placed` that say which agents of a mix it has
    policy: Any = None


class RateArray(NamedTuple):
    """A rate that is given as a bare NumPy array."""

    option: str
    length: int
    place: Place


def as_table(learner: Any) -> Mapping[str, Any]:
    return learner if isinstance(learner, Mapping) else {"learner": learner}


def _columns(makes: list[Any], options: dict[str, Any]) -> dict[str, Any]:
    """Return the options of these learners as tables show them. How a policy is called is no setting."""
    return {
        key: shown_rate(value) if any(is_rate(make, key) for make in makes) else shown(value)
        for key, value in options.items()
        if not (key == "vector" and FixedPolicy in makes)
    }


def _with_shared(choice: Choice, shared: dict[str, Any]) -> Choice:
    member = choice.member
    taken = {key: value for key, value in shared.items() if key in options_of(member.make)}
    return choice._replace(member=member._replace(options=member.options | taken))


class PlayerReader:
    def __init__(self, source: Source, own_learners: Mapping[str, Any]) -> None:
        self.source = source
        self.at = source.at
        if taken := sorted(own_learners.keys() & LEARNERS.keys()):
            raise ValueError(f"{taken[0]} is the name of one of our learners. Give yours another.")
        self.learners = {**LEARNERS, **own_learners}

    def parts(self, entry: Mapping[str, Any], place: Place) -> list[list[_Named]]:
        """Return the learners that each part of a mix names. An entry that is no mix has one part."""
        table = {key: value for key, value in entry.items() if key not in _ENTRY_KEYS}
        if "mix" not in entry:
            return [list(self._named(table, place, ("learner", *_ENTRY_KEYS, "mix")))]
        tables = tables_in(self.source, entry["mix"], (*place, "mix"))
        parts = [list(self._named(as_table(part), at, _MEMBER_KEYS)) for part, at in tables]
        with self.at(*place, "mix"):
            if len(parts) < 2:
                raise ValueError("A mix takes at least two learners.")
        return parts

    def shared(self, entry: Mapping[str, Any], place: Place) -> Placed:
        """Return the options that stand beside a mix."""
        if "mix" not in entry:
            return {}
        own_keys = ("mix", *_ENTRY_KEYS)
        table = {key: value for key, value in entry.items() if key not in own_keys}
        return shared_options(self.source, table, self.parts(entry, place), own_keys, place)

    def _named(self, table: Mapping[str, Any], place: Place, keys: tuple[str, ...]) -> Iterator[_Named]:
        """Yield each learner that a table names. Beside the learner's options, the table may have these `keys`."""
        if "policy" in table and "learner" not in table:  # beside a learner, it is that learner's option
            with self.at(*place, "policy"):
                learners = [self._policy(name) for name in choices("policy", table["policy"])]
            keys = (*keys, "policy")
        else:
            with self.at(*place, "learner"):
                if "learner" not in table:
                    near = difflib.get_close_matches("learner", map(str, table))
                    check_keys(self.source, dict.fromkeys(near), keys, place)
                    raise ValueError(f'Say which learner this is, as in learner = "{next(iter(LEARNERS))}".')
                learners = [(name, self._learner(name), None) for name in choices("learner", table["learner"])]
        for name, make, policy in learners:
            parameters = list(parameters_of(make).values())[1:]  # the first is the environment
            accepted = [parameter.name for parameter in parameters if parameter.name not in ("seed", "agents")]
            if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
                accepted += [key for key in table if key != "seed"]
            check_keys(self.source, table, dict.fromkeys([*accepted, *keys]), place)
            share_keys = [key for key in _SHARE_KEYS if key in table and key in keys]
            if len(share_keys) > 1:
                with self.at(*place, share_keys[1]):
                    raise ValueError(f"Give a learner {share_keys[0]} or {share_keys[1]}, but not both.")
            options = {key: as_sweep(make, key, table[key]) for key in table if key not in keys or key in share_keys}
            placed = ranges_read(self.source, make, placed_in(options, place))
            yield _Named(name, make, placed, share_keys, policy)

    def players(self, entry: Mapping[str, Any], place: Place) -> Iterator[tuple[Player, Placed]]:
        """Yield each player, with the options of a single learner for `blame`."""
        parts = [[choice for named in part for choice in self._choices(named)] for part in self.parts(entry, place)]
        if "mix" in entry:
            yield from ((player, {}) for player in self._mixes(parts, self.shared(entry, place), entry.get("label")))
            return
        for member, name, options, placed in parts[0]:
            columns = {option_column(key): value for key, value in options.items()}
            yield Player((member,), {"learner": str(entry.get("label", name))} | columns), placed

    def _mixes(self, parts: list[list[Choice]], shared: Placed, label: Any) -> Iterator[Player]:
        """Yield the mixes for each choice of the options that their members share."""
        makes = [choice.member.make for part in parts for choice in part]
        for options in self._options(shared):
            given = [[_with_shared(choice, options) for choice in part] for part in parts]
            columns = {option_column(key): value for key, value in _columns(makes, options).items()}
            for player in mixes(given, label):
                yield replace(player, columns=player.columns | columns)

    def arrays_of_rates(self, entry: Mapping[str, Any], place: Place) -> Iterator[RateArray]:
        shared = self.shared(entry, place)
        for named in itertools.chain.from_iterable(self.parts(entry, place)):
            for option, (value, at) in (named.placed | shared).items():
                if isinstance(value, np.ndarray) and value.ndim == 1 and is_rate(named.make, option):
                    yield RateArray(option, len(value), at)

    def refuse_ambiguous(self, arrays: list[RateArray], n_agents: int) -> None:
        """A study sweeps over an array, where the learner by itself would give each agent one of its numbers."""
        ambiguous = [array for array in arrays if array.length == n_agents]
        if not ambiguous:
            return
        array = ambiguous[0]
        with self.at(*array.place):
            raise ValueError(
                f"{array.option} is an array of {n_agents} numbers, and there are {n_agents} agents. "
                "For a rate by agent, write [array]. To sweep over the numbers, write array.tolist()."
            )

    def _choices(self, named: _Named) -> Iterator[Choice]:
        name, make, placed, share_keys, policy = named
        shown_name = name if isinstance(name, str) else make.__name__
        is_users_name = shown_name not in LEARNERS and ":" not in shown_name
        for options in self._options(placed):
            columns = _columns([make], options)
            share = {key: options.pop(key) for key in share_keys}
            member = Member(make, shown_name if is_users_name else make.__name__, options, **share, policy=policy)
            yield Choice(member, shown_name, columns, placed)

    def _options(self, placed: Placed) -> Iterator[dict[str, Any]]:
        """Yield each choice of one value for every option."""
        for values in swept(self.source, placed):
            options = {}
            for key, value in values.items():
                with self.at(*placed[key][1]):
                    options[key] = make_option(value)
            yield options

    def _policy(self, given: Any) -> tuple[str, Any, Any]:
        """Return its name, the learner that plays it, and the function."""
        if isinstance(given, str):
            return given, FixedPolicy, checked_policy(self._learner(given))
        return getattr(given, "__name__", type(given).__name__), FixedPolicy, checked_policy(given)

    def _learner(self, name: Any) -> Any:
        if callable(name) and hasattr(name, "__name__"):
            return name
        if isinstance(name, str) and name not in self.learners and set(name) & {":", "."}:
            raise ValueError(f"A study file never imports code. Name it NAME here, and pass --learner NAME={name}.")
        try:
            return self.learners[checks.one_of("learner", name, self.learners)]
        except ValueError as error:
            if not (isinstance(name, str) and name.isidentifier()):
                raise
            raise ValueError(f"{error} If it is your own, {self._how_to_pass(name)}.") from None

    def _how_to_pass(self, name: str) -> str:
        if self.source.path is None:
            return f"write module:{name} in a command, or give the class itself in Python"
        return f"pass --learner module:{name} to netgames run, or learners={{{name!r}: {name}}} to run_study"
