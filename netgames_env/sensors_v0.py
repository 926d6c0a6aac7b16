"""Sensors that track targets. The version in this module's name rises whenever a seed's results change."""

from netgames_env.faces.tasks import interfaces_of
from netgames_env.mechanisms.sensors import Sensors

__all__ = ["env", "parallel_env", "vector_env"]

env, parallel_env, vector_env = interfaces_of(Sensors)
