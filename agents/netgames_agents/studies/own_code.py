"""Finding the user's own source files, without running them."""

import ast
import functools
import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType

_OURS = ("netgames_env", "netgames_agents")


def is_ours_or_standard(module_name: str) -> bool:
    return module_name.partition(".")[0] in (*_OURS, *sys.stdlib_module_names)


def is_users(module_name: str | None) -> bool:
    """Whether a module is neither ours nor installed."""
    if module_name is None or is_ours_or_standard(module_name):
        return False
    return not any(_holds_installed(place.parent) for place in _places(module_name))


@functools.cache
def _holds_installed(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))


def users_modules() -> list[ModuleType]:
    """Return those that have been imported from source, but for the main script."""
    loaded = [(name, getattr(module, "__dict__", {})) for name, module in list(sys.modules.items())]
    from_source = [
        name for name, own in loaded if own.get("__name__") == name and str(own.get("__file__")).endswith(".py")
    ]
    return [sys.modules[name] for name in from_source if name != "__main__" and is_users(name)]


def sources_of(names: Iterable[str], is_own: Callable[[str], bool]) -> dict[str, bytes]:
    """Return the source of those modules that are the user's own, and of all their own that these import."""
    found, waiting, seen = {}, list(names), set()
    while waiting:
        name = waiting.pop()
        if name and name not in seen and is_own(name):
            seen.add(name)
            waiting.append(name.rpartition(".")[0])
            if file := _file_of(name):
                found[name] = source = file.read_bytes()
                waiting += _imports(source, name if file.stem == "__init__" else name.rpartition(".")[0])
    return found


def imported_names(module: str, level: int, names: Iterable[str], package: str) -> list[str]:
    """Return the modules that `from module import names` may load, with `level` dots in front, inside `package`."""
    base = ".".join(filter(None, [package.rsplit(".", level - 1)[0] if level else "", module]))
    return [base, *(f"{base}.{name}" for name in names)] if base else []


def _imports(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from imported_names(node.module or "", node.level, (alias.name for alias in node.names), package)


def _places(name: str) -> list[Path]:
    """Return the file or the folders of a module's top-level package."""
    top = name.partition(".")[0]
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else importlib.util.find_spec(top)
    return [] if spec is None else [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


def _file_of(name: str) -> Path | None:
    paths = [place.joinpath(*name.split(".")[1:]) for place in _places(name)]
    files = (file for path in paths if path.name for file in (path / "__init__.py", path.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)
