"""Taking a library's object apart into the values that it holds, so that it can be hashed by them."""

import abc
import copyreg
import io
import logging
import random
import sys
import threading
import types
from collections import namedtuple
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

_WITHOUT_CONTENT: tuple[type, ...] = (
    logging.Logger,
    logging.LoggerAdapter,
    type(threading.Lock()),
    type(threading.RLock()),
    # What Python itself puts into a class: for its slots, for a named tuple's fields, and for an abstract class.
    types.MemberDescriptorType,
    type(vars(namedtuple("Example", "field"))["field"]),
    type(vars(abc.ABC)["_abc_impl"]),
)
_GLOBAL_GENERATORS = (random.seed.__self__, np.random.mtrand._rand)  # type: ignore[attr-defined]


def stand_in_for(item: Any) -> str | None:
    """Return a fixed word for an object that holds nothing that a result could depend on, and None for any other."""
    if isinstance(item, _WITHOUT_CONTENT):
        return type(item).__name__
    if any(item is generator for generator in _GLOBAL_GENERATORS):  # a study seeds them for each run
        return "global generator"
    if isinstance(item, io.IOBase) and (item is sys.stdout or item is sys.stderr or item.closed or not item.readable()):
        return "output"
    return None


def contents_of(item: Any) -> Any:
    """Return what the object is made of. Raise a TypeError if it will not tell."""
    if isinstance(item, bytes | bytearray):
        return item.hex()
    if isinstance(item, complex):
        return repr(item)
    if isinstance(item, Mapping):
        return tuple(item.items())
    if isinstance(item, types.BuiltinFunctionType):
        owner = None if isinstance(item.__self__, types.ModuleType) else item.__self__
        return item.__module__, item.__qualname__, owner
    if hasattr(item, "is_directed"):
        return item.is_directed(), item.graph, tuple(item.nodes(data=True)), tuple(item.edges(data=True))
    if pandas := sys.modules.get("pandas"):  # its pickles depend on how a table was put together
        if isinstance(item, pandas.DataFrame):
            return item.columns, item.index, tuple(item.itertuples(index=False, name=None))
        if isinstance(item, pandas.Series):
            return item.name, item.index, item.tolist()
        if isinstance(item, pandas.Index):
            return tuple(item.names), item.tolist()
    if hasattr(item, "tolist"):  # an array or a tensor
        return str(getattr(item, "dtype", "")), item.tolist()
    return pickled_parts(item)


def pickled_parts(item: Any) -> Any:
    """Return what pickle would rebuild the object from: a function, its arguments, and the object's state."""
    reduce = copyreg.dispatch_table.get(type(item))
    try:
        parts = reduce(item) if reduce else item.__reduce_ex__(4)
    except Exception as error:  # a class may refuse with any kind of error
        raise TypeError(f"A {type(item).__name__} does not tell what it holds.") from error
    if isinstance(parts, str):  # the name of a global, such as Ellipsis
        return parts
    return tuple(tuple(part) if isinstance(part, Iterator) and place >= 3 else part for place, part in enumerate(parts))
