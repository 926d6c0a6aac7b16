"""Coordinated Q-learning (Oudah 2012, §3; Zhang and Lesser 2011): groups learn tables, and Max-Sum joins them.

The rules are in `coordination/`: in `update.py` and `critic.py`, and for `grouping="unanimous"` in `unanimous.py`.
"""

import copy
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from netgames_agents.coordination import kernels, unanimous
from netgames_agents.coordination.critic import update_by_advantage
from netgames_agents.coordination.defaults import default_gamma, default_rates
from netgames_agents.coordination.format_1 import upgraded
from netgames_agents.coordination.grouping import Grouping, by_role, make_grouping
from netgames_agents.coordination.inspection import FixedTables, Tables
from netgames_agents.coordination.state import make_state
from netgames_agents.coordination.update import update_by_reward, update_by_rule_3
from netgames_agents.core.controller import Kernel
from netgames_agents.core.group import Group
from netgames_agents.core.histories import Histories, make_histories
from netgames_agents.core.learner import Agents, Learner
from netgames_agents.core.rates import packed
from netgames_agents.core.schedules import Rate, value_at
from netgames_agents.core.store import MAX_CELLS
from netgames_agents.core.traits import Traits
from netgames_agents.learners.coordinated_policies import ASCENTS, kernels_for, uniform_policies
from netgames_agents.learners.gradients import DEFAULT_ETA
from netgames_env import checks
from netgames_env.kernels.lanes import by_replica
from netgames_env.kernels.randomness import Seed
from netgames_env.runner import read_only

TRAITS = Traits(
    rounds_read=0, steady=True, uses_network=True, runs_anywhere=True, vectorised=False, replicas_share_a_cap=True
)


class CoordinatedQ(Learner, traits=TRAITS):
    """Groups of agents learn Q-tables over joint actions, and all play the joint action with the highest sum.

    Args:
        env: Ours, or any ParallelEnv with Discrete actions, whose Discrete or MultiDiscrete observations are the state.
        grouping: "links", "unanimous", "acyclic", "covering", or a list of `Group`.
        n_groups: For "unanimous", "acyclic" and "covering". 3 by default.
        horizon: Tables also depend on their agents' last `horizon` − 1 joint actions.
        alpha: The learning rate. By default, this and the next two follow from the structure of the task.
        gamma: The discount.
        epsilon: The chance of exploring.
        exploration: Whether each "agent" explores on its own, or each "delegate" for its whole group. By default the
            agents do, but under "unanimous" the delegates.
        policy: "greedy" plays Max-Sum's answer. With "giga", "giga_wolf" or "wpl" each agent has a mixed policy.
        eta: The step size of a mixed policy, per unit of reward. 0.002 by default.
        graph: A networkx graph of who coordinates with whom. The game's network by default, and in another
            environment everyone with everyone.
        max_cells: The cap on stored Q-values.
        agents: The agents to control, by name or number. All by default.
        seed: One integer, or one for each replica. Fresh entropy by default.
    """

    @checks.known_arguments
    def __init__(
        self,
        env: Any,
        *,
        grouping: str | Sequence[Group] = "links",
        n_groups: int | None = None,
        horizon: int = 1,
        alpha: Rate | None = None,
        gamma: Rate | None = None,
        epsilon: Rate | None = None,
        exploration: str | None = None,
        policy: str = "greedy",
        eta: Rate | None = None,
        graph: Any = None,
        max_cells: int = MAX_CELLS,
        agents: Agents = None,
        seed: Seed = None,
    ) -> None:
        super().__init__(env, agents=agents, seed=seed)
        view = self._view
        histories = make_histories(view, horizon, with_opponents=False)
        max_cells = checks.integer("max_cells", max_cells, 1, 2**32 - 1)
        self._policy = checks.one_of("policy", policy, ["greedy", *ASCENTS])
        self._grouping = make_grouping(view, self._own, grouping, n_groups, graph, max_cells)
        self._is_unanimous = grouping == "unanimous"
        self._check_combination(grouping == "links", histories, exploration, eta)

        has_one_table_each = np.array_equal(self._grouping.group, range(len(self._grouping.group)))
        self._is_tabular = grouping != "links" and has_one_table_each  # then it learns by the thesis's rule 3
        self.rounds_read = 0 if histories is None else histories.depth
        if self._is_unanimous:
            self.state = unanimous.make_unanimous(view, self._grouping, horizon, max_cells)
        else:
            self.state, self._growth = make_state(
                view,
                self._tabled(max_cells),
                histories,
                tabular=self._is_tabular,
                by_delegate=exploration == "delegate",
                max_cells=max_cells,
                remedy=self._remedy(grouping == "links"),
            )

        gamma = default_gamma(view, self._own, histories) if gamma is None else self._checked_rate("gamma", gamma)
        rates = default_rates(view, self._grouping, histories, gamma, self._is_tabular)
        if policy != "greedy":
            self.state = self.state._replace(mixed=uniform_policies(view))
            rates["eta"] = DEFAULT_ETA
        given = {"alpha": alpha, "gamma": gamma, "epsilon": epsilon, "eta": eta}
        self.alpha = None  # unless it is a rate: then each cell's step falls with its visits
        self._set_rates(**rates | {name: rate for name, rate in given.items() if rate is not None})

    def _check_combination(self, by_links: bool, histories: Histories | None, exploration: Any, eta: Any) -> None:
        view = self._view
        if exploration is not None:
            checks.one_of("exploration", exploration, ("agent", "delegate"))
        if view.roles > 1 and not by_links:
            raise ValueError("Under matching an agent has an action per role, which only grouping='links' represents.")
        if view.roles > 1 and view.description is not None and view.description.prosocial:
            raise ValueError(
                "Under matching CoordinatedQ credits a reward to the agent's own game, but a prosocial one also comes "
                "from others. Leave prosocial out, or use another interaction or learner."
            )
        if self._is_unanimous and view.n_states:
            raise ValueError("grouping='unanimous' has no use for this environment's states. Use grouping='links'.")
        if self._is_unanimous and view.action_counts is not None:
            raise ValueError(
                "Under grouping='unanimous' a group's members all play one action, but here the agents differ in "
                "their numbers of actions. Use grouping='links'."
            )
        if self._is_unanimous and exploration == "agent":
            raise ValueError("Under grouping='unanimous' only delegates can explore. Leave exploration out.")
        if self._policy == "greedy":
            if eta is not None:
                raise ValueError(f"eta applies only to policy={' or '.join(map(repr, ASCENTS))}. Leave it out.")
        elif self._is_unanimous or exploration == "delegate":
            raise ValueError(
                f"With policy={self._policy!r} each agent draws its own action, so delegates can neither order one "
                "nor explore. Use policy='greedy', or leave out grouping='unanimous' and exploration='delegate'."
            )
        elif histories is not None:
            raise ValueError(
                f"policy={self._policy!r} keeps one mixed policy for each agent, which cannot depend on a state. "
                "Use it at horizon=1 in netgames_v0, or use policy='greedy'."
            )

    def _tabled(self, max_cells: int) -> Grouping:
        """Return the groups over Max-Sum's variables, of which an agent has one for each role."""
        description = self._view.description
        if description is None or not description.has_roles:
            return self._grouping
        return by_role(self._grouping, self._view.n_agents, description.reward == "team", max_cells)

    def _remedy(self, by_links: bool) -> str:
        """Return the advice for tables that are too large."""
        description = self._view.description
        if not by_links:
            return "Use grouping='links', whose tables are over pairs of agents."
        if description is not None and not description.pairwise:
            return "A group game that is not linear needs a table per pool. Use smaller neighborhoods, or IndependentQ."
        return "Use a smaller network."

    @property
    def groups(self) -> list[Group]:
        """The groups, with agents by number, or by name where the nodes have other numbers as labels."""
        return self._grouping.as_groups(self._agent_keys)

    @property
    def q(self) -> Mapping[tuple[int, tuple[Any, ...]], np.ndarray]:
        """A read-only copy of each table, by its group's number and its scope. Their sum is the group's Q-value.

        The axes are the replica, under matching the first agent's role, each agent's state where there is one, and each
        agent's action. Under "unanimous" they are the replica, the delegate's history and the action.
        """
        if self._is_unanimous:
            q = read_only(self.state.delegates.q.copy())
            tables = {(number, tuple(group.members)): q[:, number] for number, group in enumerate(self.groups)}
            return FixedTables(tables)
        return Tables(self.state, self._view, self._agent_keys, self._discount(self._rates, self._updates))

    @property
    def policy(self) -> np.ndarray:
        """A read-only copy of the mixed policies of a gradient policy, as (replicas, agents, roles, actions)."""
        if self._policy == "greedy":
            raise AttributeError("With policy='greedy' there is no mixed policy. Use act(explore=False).")
        return read_only(by_replica(self.state.mixed.policy, self._view.replicas))

    @property
    def exact(self) -> bool:
        """Whether Max-Sum always finds the best joint action for the tables."""
        return self._is_unanimous or self.state.structure.plan.core is None

    @property
    def _agent_keys(self) -> Sequence[Any]:
        view = self._view
        if view.description is None:
            by_name = any(isinstance(name, numbers.Integral) and name != agent for agent, name in enumerate(view.names))
        else:
            by_name = view.description.network.has_other_numbers
        return view.names if by_name else range(view.n_agents)

    @property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        if self._is_unanimous:
            return unanimous.act, unanimous.learn
        update = update_by_rule_3 if self._is_tabular else update_by_reward
        learn_tables = kernels.learning_of_tables(update if self.state.critic is None else update_by_advantage)
        if self._policy == "greedy":
            return kernels.act, kernels.learning_kernel(learn_tables)
        return kernels_for(self._policy, learn_tables)

    @property
    def _assignable(self) -> list[str]:
        return list(dict.fromkeys(["alpha", *self._rates]))

    def _set_rates(self, **rates: Rate) -> None:
        super()._set_rates(**rates)
        critic = getattr(vars(self).get("state"), "critic", None)
        if "alpha" in rates and critic is not None:
            self.state = self.state._replace(critic=critic._replace(steps=critic.steps._replace(by_visits=False)))

    def _state_to_rehearse(self) -> Any:
        state = self.state
        if self._is_unanimous:
            return state._replace(delegates=state.delegates._replace(history=state.delegates.history.copy()))
        return state._replace(histories=copy.deepcopy(state.histories))

    @classmethod
    def _from_saved(cls, header: dict[str, Any], arrays: dict[str, np.ndarray], env: Any) -> Self:
        if header["format"] == 1 and cls is CoordinatedQ:  # the cap was higher, and counted fewer values
            options = header["options"]
            options["max_cells"] = min(2 * options.get("max_cells", 2**29), 2**32 - 1)
        return super()._from_saved(header, arrays, env)

    def _restore(self, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        if header["format"] == 1:
            blank = self.state if self._growth is None else self._growth.shaped_like(self.state, arrays)
            arrays = upgraded(arrays, blank, self._discount(header["rates"], header["updates"]), self._is_tabular)
            if self.alpha is None:
                del header["rates"]["alpha"]
        super()._restore(header, arrays)

    @staticmethod
    def _discount(rates: dict[str, Rate], updates: int) -> float:
        return value_at(packed(rates["gamma"], 1).schedule, updates)

    def _is_sound(self) -> bool:
        if self._is_unanimous:
            q, history, order = self.state.delegates
            are_orders = (order < q.shape[3]) | (order == unanimous.NO_ORDER)
            return 0 <= history.min() <= history.max() < q.shape[2] and bool(are_orders.all())
        learned = self.state.learned
        sizes = self.state.structure.plan.sizes
        return super()._is_sound() and bool((learned.best < sizes).all())
