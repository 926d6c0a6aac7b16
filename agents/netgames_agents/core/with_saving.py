"""Saving a learner and loading it: what goes into the file, and the checks of what comes out."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from netgames_agents.core import saving
from netgames_agents.core.environments import view_of
from netgames_agents.core.store import Growth
from netgames_agents.core.view import View
from netgames_agents.core.with_environment import WithEnvironment
from netgames_env import checks
from netgames_env.kernels.lanes import arrays_in


class WithSaving(WithEnvironment):
    """The part of `Learner` that has `save` and `load`. The file's format is in `saving.py`."""

    _options: dict[str, Any]
    _positional: bool  # whether an option was given without its name
    _keys: np.ndarray  # (lanes,) random keys
    _acts: int
    _updates: int
    _growth: Growth | None = None  # where its tables have rows for only the states that occur
    _left: str | None = None  # a mark of how its last sweep ended

    def __new__(cls, *positional: Any, **options: Any) -> Self:
        """Keep the options, with which `load` makes the learner again."""
        learner = super().__new__(cls)
        learner._options = {key: value for key, value in options.items() if key not in ("env", "agents")}
        learner._positional = len(positional) > 1  # the first is the environment
        return learner

    def save(self, path: str | Path) -> None:
        """Write the learner to exactly this path, whole or not at all."""
        saving.write(path, *self._saved())

    @classmethod
    def load(cls, path: str | Path, env: Any) -> Self:
        """Return a saved learner, for an environment on the same network. It goes on exactly where it was."""
        with saving.loading(path, cls.__name__) as (header, arrays):
            return cls._from_saved(header, arrays, env)

    def _saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        if self._positional:
            raise TypeError("Only a learner whose options were given by name can be saved.")
        header: dict[str, Any] = {
            "learner": type(self).__name__,
            "options": self._options,
            "rates": self._rates,
            "acts": self._acts,
            "updates": self._updates,
            "environment": self._view.identity,
            "left": self._left,
        }
        if self._in_use is not None and not self._traits.uses_network:  # it may have gone on to learn there
            header["latest network"] = self._in_use.network.fingerprint
        return header, self._state_to_save() | {"keys": self._keys, "own": self._own}

    def _state_to_save(self) -> dict[str, np.ndarray]:
        return {name: array for name, array, _ in arrays_in(self.state, "state")}

    @classmethod
    def _from_saved(cls, header: dict[str, Any], arrays: dict[str, np.ndarray], env: Any) -> Self:
        view = view_of(env)
        cls._check_saved_for(view, header)
        own = np.flatnonzero(arrays["own"]).tolist()
        agents: Any = {} if len(own) == view.n_agents else {"agents": [view.names[agent] for agent in own]}
        learner = cls(env, **header["options"], **agents)
        learner._restore(header, arrays)
        return learner

    @classmethod
    def _check_saved_for(cls, view: View, header: dict[str, Any]) -> None:
        """Refuse a file that was saved for another environment."""
        saved = header["environment"]
        if "latest network" in header and header["latest network"] == view.identity.get("network"):
            saved = saved | {"network": header["latest network"]}
        ignored = () if cls._traits.uses_network else ("reward", "interaction", "kind of game")
        for what, value in ({"actions by agent": None} | view.identity).items():
            if what in ignored or saved.get(what) == value:
                continue
            if what == "network":
                change = "its network had other links or weights"
            else:
                change = f"{what} is {value!s:.60} here, and was {saved.get(what)!s:.60} there"
            raise ValueError(f"it was saved for another environment: {change}. Make the environment as it was.")

    def _restore(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        """Take over saved arrays. Kernels will trust them, so each must be what this learner would have made."""
        self._set_rates(**{name: rate for name, rate in header["rates"].items() if name in self._assignable})
        self._acts = checks.integer("acts", header["acts"], 0, 2**59)
        self._updates = checks.integer("updates", header["updates"], 0, 2**59)
        self._left = header.get("left")
        if self._growth is not None:
            self.state = self._growth.shaped_like(self.state, arrays)
        self._restore_state(arrays)
        saving.copy_into(self._keys, arrays, "keys")
        if not self._is_sound():
            raise ValueError("it is damaged: it points outside its own tables. Use a whole copy.")

    def _restore_state(self, arrays: dict[str, np.ndarray]) -> None:
        for name, array, _ in arrays_in(self.state, "state"):
            saving.copy_into(array, arrays, name)

    def _is_sound(self) -> bool:
        """Whether the parts of the state that kernels index by are in range."""
        return self._growth is None or self._growth.is_sound(self.state)
