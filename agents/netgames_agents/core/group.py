"""A group of agents, as users state it and as saved files hold it."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Group(NamedTuple):
    """Agents that learn as one. The group is paid its members' rewards, and its Q-value is the sum of its tables.

    Attributes:
        members: The agents.
        scopes: For each table, the agents whose actions it depends on.
    """

    members: Sequence[Any]
    scopes: Sequence[Sequence[Any]]
