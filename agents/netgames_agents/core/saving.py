"""Saved learners: one NumPy .npz archive, of a JSON header and plain arrays. Loading runs no code."""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from netgames_agents.core.files import replacing
from netgames_agents.core.group import Group
from netgames_agents.core.schedules import SCHEDULES, Schedule
from netgames_env.kernels.lanes import SHARED, map_leaves

FORMAT = 2  # 1 lacks the shared tables and the numbers in a state, which the learner's options then give
# What reading raises for a file that is damaged, or of another kind.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, KeyError, ValueError, TypeError, NotImplementedError)


def write(path: str | Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    text = json.dumps({"format": FORMAT} | _encode(header))
    members: dict[str, Any] = {"header": np.array(text)} | arrays
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, **members)


@contextmanager
def loading(path: str | Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """Yield a file's header and arrays, and name the file in any complaint about them."""
    header, arrays = _read(path)
    try:
        if header["learner"] != kind:
            raise ValueError(f"it holds another kind of learner. Use {header['learner']}.load.")
        yield header, arrays
    except (KeyError, IndexError, AttributeError) as error:
        raise ValueError(f"Cannot load {path}: it is damaged ({error!r}). Use a whole copy.") from None
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {error}") from None


def copy_into(array: np.ndarray, arrays: dict[str, np.ndarray], name: str) -> None:
    """Fill an array from the saved one of this name. Kernels will trust it, so it must have the same form."""
    if (arrays[name].shape, arrays[name].dtype) != (array.shape, array.dtype):
        raise _does_not_fit(name)
    array[...] = arrays[name]


def restored(state: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return a state like this one, with the saved arrays and numbers in place of its own."""

    def saved_leaf(name: str, leaf: Any, layout: str | None) -> Any:
        if isinstance(leaf, np.ndarray) and layout != SHARED:
            filled = leaf.copy()
            copy_into(filled, arrays, name)
            return filled
        if name not in arrays:  # as in format 1
            return leaf
        if arrays[name].ndim != np.ndim(leaf):
            raise _does_not_fit(name)
        if isinstance(leaf, np.ndarray):
            return arrays[name]
        return arrays[name][()] if isinstance(leaf, np.generic) else arrays[name].item()

    return map_leaves(saved_leaf, state, "state")


def _does_not_fit(name: str) -> ValueError:
    return ValueError(f"it is damaged: {name} does not fit the learner. Use a whole copy.")


def _read(path: str | Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].item(), object_hook=_decode)
                newer = header["format"] > FORMAT
                arrays = {} if newer else {name: archive[name] for name in archive if name != "header"}
        except _UNREADABLE:
            raise ValueError(f"{path} is not a saved learner, or is truncated or damaged. Use a whole copy.") from None
    if newer:
        raise ValueError(f"{path} has format {header['format']}, and this netgames reads up to {FORMAT}. Upgrade it.")
    return header, arrays


def _encode(value: Any) -> Any:
    """Return a value as JSON can hold it. A type that JSON lacks becomes {"$": its name, "of": its parts}."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"$": "array", "of": [value.tolist(), value.dtype.name]}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Schedule):
        name = next(name for name, kind in SCHEDULES.items() if isinstance(value, kind))
        return {"$": name, "of": dataclasses.astuple(value)}
    if isinstance(value, Group):
        return {"$": "group", "of": _encode([[*value.members], [[*scope] for scope in value.scopes]])}
    if isinstance(value, dict):
        if all(isinstance(key, str) and key != "$" for key in value):
            return {key: _encode(item) for key, item in value.items()}
        return {"$": "dict", "of": _encode([list(pair) for pair in value.items()])}
    if isinstance(value, list | tuple | range):
        items = [_encode(item) for item in value]
        return {"$": "tuple", "of": items} if isinstance(value, tuple) else items
    if hasattr(value, "is_directed"):
        return {"$": "graph", "of": _encode([list(value), list(value.edges())])}
    raise TypeError(
        f"An option of type {type(value).__name__} cannot be saved. Give numbers, text, lists or schedules."
    )


def _decode(table: dict[str, Any]) -> Any:
    if "$" not in table:
        return table
    if table["$"] == "graph":
        import networkx as nx

        nodes, links = table["of"]
        graph = nx.empty_graph(nodes)
        graph.add_edges_from(links)
        return graph
    kinds: dict[str, Any] = {
        **SCHEDULES,
        "array": np.array,
        "dict": lambda *items: dict(items),
        "group": Group,
        "tuple": lambda *items: items,
    }
    return kinds[table["$"]](*table["of"])
