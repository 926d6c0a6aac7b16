"""Objects that an environment is built from, and that refuse changes which it would not follow."""

from typing import Any, ClassVar

import numpy as np


def read_only(value: Any) -> Any:
    """Return an array as a view that cannot be written to, and anything else as it is."""
    if not isinstance(value, np.ndarray):
        return value
    view = value.view()
    view.flags.writeable = False
    return view


class Fixed:
    """The attributes named in `_fixed` are set once, and all arrays are read-only, in copies too."""

    _fixed: ClassVar[tuple[str, ...]] = ()

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fixed and name in vars(self):
            raise AttributeError(f"{name} cannot be changed. Make a new {type(self).__name__}.")
        super().__setattr__(name, read_only(value))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: read_only(value) for name, value in state.items()})
