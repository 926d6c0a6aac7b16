"""Node-link JSON, as D3 and networkx write it."""

from netgames_env.networks.files.options import Options
from netgames_env.networks.network import Network


def read(data: bytes, options: Options) -> Network:
    raise ValueError("it is JSON, which cannot be read. Save it as GraphML.")
