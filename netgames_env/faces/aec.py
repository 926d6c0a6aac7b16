"""The PettingZoo AECEnv: the agents act in turn, and the round is played after the last."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from netgames_env.faces.actions import one_action
from netgames_env.faces.common import check_assignable, forwarded

_FORWARDED = ("game", "description", "graph", "edge_index", "edge_weight", "stats", "n_agents", "action_mask")
_SET_BY_RESET = ("agents", "agent_selection", "rewards", "terminations", "truncations", "infos", "_observations")


class AECNetworkGame(parallel_to_aec_wrapper):
    """PettingZoo's conversion, with each action checked when it is given and not at the end of the round."""

    max_cycles = forwarded("max_cycles", "env")
    render_mode = forwarded("render_mode", "env")
    np_random = forwarded("np_random", "env")

    def step(self, action: Any) -> None:
        simulation = self.env._simulation
        is_leaving = simulation.finished and self.agents  # after the last round, each agent steps once more
        if is_leaving and action is not None:
            raise ValueError(f"The episode has ended, so {self.agent_selection} must step with None, not {action!r}.")
        if not is_leaving:
            simulation.check_running()
            action = one_action(self.agent_selection, action, self._n_actions_of(self.agent_selection))
        super().step(action)

    def _n_actions_of(self, agent: str) -> int:
        description = self.env.description
        return description.n_actions if description.action_counts is None else int(self.env.action_space(agent).n)

    def render(self, *ignored: Any) -> Any:
        return self.env.render()

    def __setattr__(self, name: str, value: Any) -> None:
        check_assignable(name, getattr(vars(self).get("env"), "_own_arguments", ()))
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name in _FORWARDED:
            return getattr(self.env, name)
        if name in _SET_BY_RESET:
            raise AttributeError(f"{name} is not set, since the environment has not been reset. Call reset() first.")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
