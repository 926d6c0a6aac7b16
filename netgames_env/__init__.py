"""Games on networks, as PettingZoo and Gymnasium environments."""

import gymnasium
import pettingzoo

from netgames_env import games, netgames_v0
from netgames_env.games import Game, GroupGame
from netgames_env.networks.files.reading import read_network

__all__ = ["Game", "GroupGame", "games", "netgames_v0", "read_network"]

gymnasium.register("netgames/Team-v0", "netgames_env.faces.single_agent:TeamEnv")
gymnasium.register("netgames/Focal-v0", "netgames_env.faces.single_agent:FocalEnv")
if hasattr(pettingzoo, "register"):  # since PettingZoo 1.27
    pettingzoo.register("parallel", "netgames/netgames-v0", entry_point="netgames_env.netgames_v0:parallel_env")
    pettingzoo.register("aec", "netgames/netgames-v0", entry_point="netgames_env.netgames_v0:env")
