"""Sending tasks to other processes, with the user's code as it stands in memory. Its files may differ."""

import functools
import io
from collections.abc import Sequence
from typing import Any

import cloudpickle

from netgames_agents.core.rule_learner import RuleLearner
from netgames_agents.studies.own_code import is_users, users_modules
from netgames_agents.studies.runs import Outcome, Task, do_tasks

Packed = list[tuple[str, bytes | str]]  # each task's cell, and the task or why it cannot be sent


class Packer:
    def __init__(self) -> None:
        self._modules, self._packed_class = users_modules(), functools.cache(cloudpickle.dumps)

    def pack(self, job: Sequence[Task]) -> Packed:
        packed: Packed = []
        for module in self._modules:
            cloudpickle.register_pickle_by_value(module)
        for task in job:
            try:
                _Pickler(file := io.BytesIO(), self._packed_class).dump(task)
                packed.append((task.cell.key, file.getvalue()))
            except Exception as error:
                packed.append(
                    (task.cell.key, f"{error}. Keep open files and the like out of the modules that it uses.")
                )
        for module in self._modules:
            cloudpickle.unregister_pickle_by_value(module)
        return packed


class _Pickler(cloudpickle.Pickler):
    """Has a worker unpack a user's compiled learner only once, since each new copy of its rules is compiled anew."""

    def __init__(self, file: io.BytesIO, packed_class: Any) -> None:
        super().__init__(file)
        self._packed_class = packed_class

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, type) and issubclass(item, RuleLearner) and is_users(item.__module__):
            return _unpacked_class, (self._packed_class(item),)
        return super().reducer_override(item)


@functools.cache
def _unpacked_class(packed: bytes) -> type:
    return cloudpickle.loads(packed)


def unpack_and_do(job: Packed, engine: str) -> list[Outcome]:
    outcomes = []
    for cell, packed in job:
        try:
            task: Any = packed if isinstance(packed, str) else cloudpickle.loads(packed)
        except Exception as error:
            task = f"{error}. Install what it imports on every worker."
        unsent = isinstance(task, str)
        outcomes += (
            [Outcome(cell, [], {}, f"The learner cannot be sent to a worker: {task}")]
            if unsent
            else do_tasks([task], engine)
        )
    return outcomes
