"""Games on networks, as PettingZoo and Gymnasium environments."""

import gymnasium
import pettingzoo

from netgames_env import games, netgames_v0, sensors_v0, sysadmin_v0
from netgames_env.games import Game, GroupGame
from netgames_env.networks.files.reading import read_network

__all__ = ["Game", "GroupGame", "games", "netgames_v0", "read_network", "sensors_v0", "sysadmin_v0"]

gymnasium.register("netgames/Team-v0", "netgames_env.faces.single_agent:TeamEnv")
gymnasium.register("netgames/Focal-v0", "netgames_env.faces.single_agent:FocalEnv")
if hasattr(pettingzoo, "register"):  # since PettingZoo 1.27
    for _name in ("netgames", "sensors", "sysadmin"):
        pettingzoo.register("parallel", f"netgames/{_name}-v0", entry_point=f"netgames_env.{_name}_v0:parallel_env")
        pettingzoo.register("aec", f"netgames/{_name}-v0", entry_point=f"netgames_env.{_name}_v0:env")
