"""What a user's learner returns from its method `measures`, as one number for each run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from netgames_agents.core.learner import Learner
from netgames_agents.core.references import loads_attribute
from netgames_agents.learners.population import Population
from netgames_agents.studies.column_names import INTERVAL_ENDS
from netgames_agents.studies.environments import count_agents

_LARGEST = 1e100  # so that the squares in an interval stay finite


class MeasureError(ValueError):
    """`measures` has returned something that a study cannot keep."""


class _Keeper(NamedTuple):
    """A learner that has `measures`."""

    learner: Any
    agents: np.ndarray  # the numbers of those that it controls

    def error(self, complaint: str) -> MeasureError:
        return MeasureError(f"{type(self.learner).__name__}.measures {complaint}")


def check_measures(env: Any, learner: Any, *, runs_may_stop: bool) -> None:
    """Refuse bad names and shapes before any run, given a learner of one replica that has not played yet."""
    for keeper in _keepers(learner, np.arange(count_agents(env))):
        measures = getattr(keeper.learner.measures, "__func__", None)
        if runs_may_stop and isinstance(keeper.learner, Learner) and measures and loads_attribute(measures, "steps"):
            raise keeper.error(
                "reads steps, which goes on counting after until_consensus has stopped a run. Count the rounds by "
                "lane in the rule remember."
            )
    try:
        with np.errstate(all="ignore"):  # a share of no rounds is 0 / 0
            _gathered(env, learner, replicas=1)
    except MeasureError:
        raise
    except Exception:  # it may need a round of play, as a share of the rounds does. If not, its run will fail.
        return


def read_measures(env: Any, learner: Any, replicas: int) -> dict[str, np.ndarray]:
    """Return each measure as (replicas,). One by agent is the mean over the agents whose own learner keeps it."""
    means = {}
    for name, values in _gathered(env, learner, replicas).items():
        if (np.abs(values) > _LARGEST).any():
            raise MeasureError(f"The measure {name} is infinite, or past {_LARGEST:g}. Where it has no value, use NaN.")
        means[name] = np.array([of_a_run.mean() for of_a_run in values])  # one by one, to be the same in any batch
    return means


def _gathered(env: Any, learner: Any, replicas: int) -> dict[str, np.ndarray]:
    """Return each measure as (replicas, the numbers to average)."""
    parts = defaultdict(list)
    for keeper in _keepers(learner, np.arange(count_agents(env))):
        returned = keeper.learner.measures()
        if not isinstance(returned, Mapping):
            raise keeper.error(f"must return a dict of names and values, not {type(returned).__name__}.")
        for name, value in returned.items():
            _check_name(keeper, name)
            parts[name].append(_own_values(keeper, name, value, env, replicas))
    for name, arrays in parts.items():
        if len(arrays) > 1 and any(array.ndim == 1 for array in arrays):
            raise MeasureError(
                f"Several members of the mix have the measure {name}, and one number for a run cannot be pooled with "
                "another. Return it by agent from each of them, or give each its own name."
            )
    return {name: np.column_stack(arrays) for name, arrays in parts.items()}


def _keepers(learner: Any, agents: np.ndarray) -> Iterator[_Keeper]:
    if isinstance(getattr(type(learner), "measures", None), property):
        raise _Keeper(learner, agents).error("must be a method. Remove @property.")
    if callable(getattr(learner, "measures", None)):
        yield _Keeper(learner, agents)
    elif isinstance(learner, Population):
        for member, own in zip(learner.learners, learner._columns, strict=True):
            yield from _keepers(member, np.asarray(own, int))


def _check_name(keeper: _Keeper, name: Any) -> None:
    if not (isinstance(name, str) and name.isidentifier()):
        raise keeper.error(f"has the name {name!r:.60}. Name it like a variable, such as 'mean_reputation'.")
    if name.endswith(INTERVAL_ENDS):
        raise keeper.error(f"has the name {name!r}, but _low and _high mark the ends of an interval. Choose another.")


def _own_values(keeper: _Keeper, name: str, value: Any, env: Any, replicas: int) -> np.ndarray:
    """Return (replicas,) or (replicas, the keeper's own agents)."""
    n_agents = count_agents(env)
    is_plain = not isinstance(keeper.learner, Learner)  # then it plays one run, and knows nothing of replicas
    if is_plain and isinstance(value, Mapping):
        return _from_dict(keeper, name, value, list(env.possible_agents))
    values = _as_numbers(keeper, name, value)
    if is_plain and values.shape in ((), (n_agents,)):
        values = values[None]
    if values.shape == (replicas,):
        return values
    if values.shape == (replicas, n_agents):
        return values[:, keeper.agents]
    if is_plain:
        wanted = f"a number, a dict by agent, or an array with a number for each of all {n_agents} agents"
    else:
        wanted = f"(replicas,) or (replicas, agents), here {(replicas, n_agents)}, as self.by_agent(array) does"
    raise keeper.error(f"gives {name} the shape {values.shape}. Return {wanted}.")


def _from_dict(keeper: _Keeper, name: str, by_agent: Mapping[Any, Any], everyone: list[Any]) -> np.ndarray:
    """Return (1, the keeper's own agents)."""
    own = [everyone[agent] for agent in keeper.agents]
    if missing := [agent for agent in own if agent not in by_agent]:
        raise keeper.error(f"has no {name} for {missing[0]}. Give one for each agent that the learner controls.")
    values = _as_numbers(keeper, name, [by_agent[agent] for agent in own])
    if values.ndim != 1:
        raise keeper.error(f"must give {name} as one number for each agent, not as the shape {values.shape[1:]}.")
    return values[None]


def _as_numbers(keeper: _Keeper, name: str, value: Any) -> np.ndarray:
    complaint = keeper.error(f"must give {name} as real numbers, not as {value!r:.60}.")
    try:
        values = np.asarray(value)
    except ValueError:  # its rows differ in length
        raise complaint from None
    if values.dtype.kind not in "biuf":
        raise complaint
    values = values.astype(float)
    if np.ma.is_masked(value):
        values[np.ma.getmaskarray(value)] = np.nan
    return values
