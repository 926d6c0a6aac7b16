"""Finding the user's own source files, without running them."""

import functools
import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import CodeType, ModuleType

from netgames_agents.core.references import steps_of

_OURS = ("netgames_env", "netgames_agents")


def is_ours_or_standard(module_name: str) -> bool:
    return module_name.partition(".")[0] in (*_OURS, *sys.stdlib_module_names)


def is_users(module_name: str) -> bool:
    """Whether a module is neither ours nor installed."""
    if is_ours_or_standard(module_name):
        return False
    return not any(_holds_installed(place.parent) for place in _places(module_name))


@functools.cache
def _holds_installed(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))


def users_modules() -> list[ModuleType]:
    """Return the user's modules that have been imported from source, but for the main script."""
    modules = []
    for name, module in list(sys.modules.items()):
        attributes = getattr(module, "__dict__", {})  # `getattr` could make a lazy module load
        is_from_source = attributes.get("__name__") == name and str(attributes.get("__file__")).endswith(".py")
        if is_from_source and name != "__main__" and is_users(name):
            modules.append(module)
    return modules


def sources_of(names: Iterable[str], is_own: Callable[[str], bool]) -> dict[str, bytes]:
    """Return the source of those modules that are the user's own, and of all their own that these import."""
    sources: dict[str, bytes] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop()
        if name and name not in sources and is_own(name):
            parent = name.rpartition(".")[0]
            waiting.append(parent)
            if file := _file_of(name):
                sources[name] = file.read_bytes()
                package = name if file.stem == "__init__" else parent
                waiting += imports_in(compile(sources[name], file, "exec"), package)
    return sources


def imports_in(code: CodeType, package: str) -> Iterator[str]:
    """Yield the modules that some code in `package` may import. In `from a import b`, `a.b` may be one too."""
    steps = steps_of(code)
    for dots, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            start = package.rsplit(".", dots.argval - 1)[0] if dots.argval else ""
            if module := f"{start}.{step.argval}".strip("."):
                yield module
                yield from (f"{module}.{name}" for name in names.argval or ())


def _places(name: str) -> list[Path]:
    """Return the file or the folders of a module's top-level package."""
    top = name.partition(".")[0]
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else importlib.util.find_spec(top)
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


def _file_of(name: str) -> Path | None:
    """Return a module's source file, if it has one."""
    for place in _places(name):
        path = place.joinpath(*name.split(".")[1:])
        if not path.name:
            continue
        for file in (path / "__init__.py", path.with_suffix(".py")):
            if file.is_file():
                return file
    return None
