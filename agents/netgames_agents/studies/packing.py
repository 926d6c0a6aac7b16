"""Sending batches to other processes, with the user's code as it stands in memory. Its files may differ."""

import functools
import io
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import cloudpickle

from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.studies.errors import text_of
from netgames_agents.studies.own_code import is_users, users_modules
from netgames_agents.studies.results import Outcome, failure
from netgames_agents.studies.runs import Batch, do_batch
from netgames_agents.studies.version import RESULTS_VERSION

Packed = list[tuple[list[str], bytes | str]]  # each batch's cells, and the batch or why it cannot be sent
_CACHED = type(functools.cache(len))
_UNSENT = "The learner cannot be sent to a worker"
_OF_THE_IMPORT = ("__builtins__", "__loader__", "__spec__")


class Packer:
    def __init__(self) -> None:
        self._modules = users_modules()
        self._packed_rule = functools.cache(lambda rule: self._dump(rule, []))

    def pack(self, job: Sequence[Batch]) -> Packed:
        for module in self._modules:
            cloudpickle.register_pickle_by_value(module)
        packed = [(batch.keys, self._pack(batch)) for batch in job]
        for module in self._modules:
            cloudpickle.unregister_pickle_by_value(module)
        return packed

    def _pack(self, batch: Batch) -> bytes | str:
        classes = [member.make for member in batch.cells[0].player.members if isinstance(member.make, type)]
        rules = [rule for make in classes if issubclass(make, RuleLearner) for rule in make._new_rules().values()]
        try:
            return self._dump(batch, rules)
        except Exception as error:
            return text_of(error).rstrip(".")

    def _dump(self, item: Any, rules: list[Any]) -> bytes:
        file = io.BytesIO()
        _Pickler(file, self._modules, {id(rule): self._packed_rule(rule) for rule in rules}).dump(item)
        return file.getvalue()


class _Call:
    """Is unpickled as the result of a call."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> Any:
        return self._call


class _Pickler(cloudpickle.Pickler):
    """Sends a module and its functions with one set of globals, where cloudpickle would give each its own."""

    def __init__(self, file: io.BytesIO, modules: list[ModuleType], packed_rules: dict[int, bytes]) -> None:
        super().__init__(file)
        self._rules = packed_rules
        self._shells: dict[int, _Call] = {}  # by a module's id: the empty module that the worker fills
        for module in modules:
            shell = _Call(_empty_module, module.__name__, module.__package__, module.__file__)
            self._shells[id(module)] = shell
            self.globals_ref[id(vars(module))] = _Call(vars, shell)

    def reducer_override(self, item: Any) -> Any:
        if id(item) in self._rules:
            return _unpacked_rule, (self._rules[id(item)],)
        if id(item) in self._shells:
            contents = {name: value for name, value in vars(item).items() if name not in _OF_THE_IMPORT}
            return _same, (self._shells[id(item)],), contents
        if isinstance(item, _CACHED) and is_users(item.__module__ or "builtins"):  # it would be sent by name
            return _cached, (item.__wrapped__, item.cache_parameters())
        return super().reducer_override(item)


def _empty_module(name: str, package: str, file: str) -> ModuleType:
    module = ModuleType(name)
    module.__package__, module.__file__ = package, file
    return module


def _same(item: Any) -> Any:
    return item


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


@functools.lru_cache
def _unpacked_rule(packed: bytes) -> Any:
    """Unpack a rule only once, since each new copy would be compiled anew. All else is fresh in each batch."""
    return cloudpickle.loads(packed)


def unpack_and_do(job: Packed, results_version: int) -> list[Outcome]:
    return [outcome for cells, packed in job for outcome in _unpack_and_do(cells, packed, results_version)]


def _unpack_and_do(cells: list[str], packed: bytes | str, results_version: int) -> list[Outcome]:
    def failures(message: str) -> list[Outcome]:
        return [failure(cell, message) for cell in cells]

    if results_version != RESULTS_VERSION:
        return failures("This worker has another version of netgames. Install the same one everywhere.")
    if isinstance(packed, str):
        return failures(f"{_UNSENT}: {packed}. Keep open files and the like out of the modules it uses.")
    try:
        batch = cloudpickle.loads(packed)
    except Exception as error:
        return failures(f"{_UNSENT}: {text_of(error).rstrip('.')}. Install what it imports on every worker.")
    return do_batch(batch)
