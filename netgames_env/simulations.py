"""Simulations in which each replica has a network of its own, and gives the numbers that it would give alone.

Where a mechanism can, it plays all the networks as one graph over the lanes. Any other plays one replica after another.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from netgames_env.engine.state import Setup, World
from netgames_env.engine.threads import Portion, whole
from netgames_env.engine.totals import take_stock
from netgames_env.games import AnyGame
from netgames_env.kernels.compiler import Pinned
from netgames_env.kernels.lanes import Replicas, arrays_in, map_leaves, put_replicas, take_replicas
from netgames_env.mechanisms.prosocial import blend_for
from netgames_env.mechanisms.registry import mechanism_for
from netgames_env.networks.network import Network
from netgames_env.simulation import Simulation


def simulation_for(
    games: Sequence[AnyGame], network: Network, *, interaction: str, self_play: bool, **options: Any
) -> Simulation:
    """Return the kind of simulation that the network needs. The `options` are those of `Simulation`."""
    first = Simulation(mechanism_for(games, network.parts[0], interaction, self_play), **options)
    if len(network.parts) == 1:
        return first
    kind = Joined if can_join(first) else Apart
    return kind(first, games, network)


def can_join(simulation: Simulation) -> bool:
    return simulation.mechanism.joins_networks and not simulation.description.prosocial


class _OnOwnNetworks(Simulation):
    """Starts as a copy of `first`, a new simulation on the first network, and replaces what depends on the network."""

    def __init__(self, first: Simulation, games: Sequence[AnyGame], network: Network) -> None:
        vars(self).update(vars(first))
        description = first.description
        own_games = games if len(games) > 1 else [games[0]] * self.replicas
        self.mechanisms = tuple(
            mechanism_for([game], part, description.interaction, description.self_play)
            for game, part in zip(own_games, network.parts, strict=True)
        )
        for replica, mechanism in enumerate(self.mechanisms):
            if not np.array_equal(mechanism.action_counts, first.mechanism.action_counts):  # type: ignore[arg-type]
                raise ValueError(
                    f"An agent has other actions on network {replica} than on network 0. List the nodes in the same "
                    "order, or make an environment for each network."
                )
            if description.action_noise:
                mechanism.check_takes_noise()
        self.network = network
        self.mechanism.network = network  # so that nothing uses the first network's links by mistake
        pairwise = all(mechanism.pairwise for mechanism in self.mechanisms)
        self.description = replace(description, network=network, pairwise=pairwise)
        self.world = self._new_world(first.world.mechanism)

    @property
    def games(self) -> tuple[AnyGame, ...]:
        return tuple(mechanism.game for mechanism in self.mechanisms)

    def _numbers(self, chosen: Replicas) -> tuple[int, ...]:
        return tuple(np.arange(self.replicas)[chosen].tolist())


class Joined(_OnOwnNetworks):
    """The state is laid out as on a shared network. Only the constants depend on which replicas run together."""

    def __init__(self, first: Simulation, games: Sequence[AnyGame], network: Network) -> None:
        super().__init__(first, games, network)
        constants = self.mechanism.joined_constants(self.setup.mechanism, network.parts)
        self.setup = self.setup._replace(mechanism=constants)
        self.world = self.world._replace(mechanism=self.mechanism.joined_state(self.world.mechanism, constants))
        self.work_by_block = self.mechanism.work_by_block(constants)
        self._setups: dict[tuple[int, ...], Setup] = {}  # kept, since training takes the same replicas again and again

    @property
    def constants(self) -> list[Any]:
        return [*super().constants, self._setups]

    def take(self, chosen: Replicas) -> tuple[Setup, World, Portion]:
        _, world, portion = super().take(chosen)
        numbers = self._numbers(chosen)
        setup = self._setups.get(numbers)
        if setup is None:
            if sum(map(len, self._setups.copy())) > 2 * self.replicas:  # another thread may be adding one
                self._setups.clear()
            networks = [self.network.parts[replica] for replica in numbers]
            constants = self.mechanism.joined_constants(self.setup.mechanism, networks)
            setup = self.setup._replace(mechanism=constants)
            self._setups[numbers] = setup
        return setup, world, portion


class Apart(_OnOwnNetworks):
    """`setup` and `world` hold what all mechanisms have in common. Each replica has the rest to itself."""

    runs_apart = True

    def __init__(self, first: Simulation, games: Sequence[AnyGame], network: Network) -> None:
        super().__init__(first, games, network)
        prosocial = self.description.prosocial
        constants, self._states = zip(*(mechanism.arrays(1) for mechanism in self.mechanisms), strict=True)
        self._setups = tuple(
            self.setup._replace(mechanism=own, blend=blend_for(part, prosocial) if prosocial else None)
            for own, part in zip(constants, network.parts, strict=True)
        )
        self._portion = whole(network.n_agents, self.work_by_block)
        self.world = self.world._replace(mechanism=None)
        self.setup = self.setup._replace(mechanism=None, blend=None)

    @property
    def constants(self) -> list[Any]:
        return [*super().constants, self._setups]

    @property
    def blends(self) -> list[Any]:
        return [setup.blend for setup in self._setups]

    def take(self, chosen: Replicas) -> tuple[Setup, World, Portion]:
        (replica,) = self._numbers(chosen)
        state = take_replicas(self._states[replica], slice(None), 1)
        world = take_replicas(self.world, chosen, self.replicas)._replace(mechanism=state)
        return self._setups[replica], world, self._portion

    def put(self, chosen: Replicas, world: World, places: Replicas) -> None:
        (replica,) = self._numbers(chosen)
        super().put(chosen, world._replace(mechanism=None), places)
        put_replicas(self._states[replica], slice(None), 1, world.mechanism)

    @cached_property
    def _pinned(self) -> dict[str, Any]:
        one_by_one = _OneByOne(self.world, self._setups, self._states)
        phases = {
            name: partial(one_by_one.run, [Pinned(phase) for _ in self._setups]) for name, phase in self.phases.items()
        }
        return phases | {"take_stock": Pinned(take_stock)}


class _OneByOne:
    """Runs a phase on each replica in turn. The lanes are regrouped before and after, in one copy for each array."""

    def __init__(self, world: World, setups: Sequence[Setup], states: Sequence[Any]) -> None:
        replicas = len(setups)
        self._in_lanes = {
            path: np.moveaxis(array.reshape(*array.shape[:-1], -1, replicas), -1, 0)
            for path, array, _ in arrays_in(world)
        }
        self._by_replica = {path: np.empty(array.shape, array.dtype) for path, array in self._in_lanes.items()}
        self._setups = setups
        self._worlds = [
            self._world_of(replica, world)._replace(mechanism=state) for replica, state in enumerate(states)
        ]

    def _world_of(self, replica: int, world: World) -> World:
        return map_leaves(lambda path, array, layout: self._by_replica[path][replica], world)

    def run(self, kernels: Sequence[Pinned], setup: Setup, world: World, *arguments: Any) -> None:
        """Take the place of a kernel that is called on the whole `setup` and `world`."""
        for path, array in self._by_replica.items():
            array[...] = self._in_lanes[path]
        for kernel, own_setup, own_world in zip(kernels, self._setups, self._worlds, strict=True):
            kernel(own_setup, own_world, *arguments)
        for path, array in self._by_replica.items():
            self._in_lanes[path][...] = array
