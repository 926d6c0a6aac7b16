"""A group of agents, as users state it and as saved files hold it."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Group(NamedTuple):
    """A delegate's charge. Its Q-value is the sum of one table per scope, and it is paid its members' rewards."""

    members: Sequence[Any]
    scopes: Sequence[Sequence[Any]]
