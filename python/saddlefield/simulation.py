"""The particle system, a few steps at a time."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from .documents import Array, Experiment, Overrides, to_array, to_document
from .errors import InputError

Player: TypeAlias = Literal["x", "y"]


class Simulation:
    """Compiles an experiment and holds its particles. Arrays that it returns are copies.

    With `state`, which `save` gave for the same experiment, it goes on from there.
    """

    __slots__ = ("_core",)

    def __init__(
        self,
        experiment: Experiment,
        *,
        set: Overrides | None = None,
        state: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        arrays = {name: to_array(array, name) for name, array in (state or {}).items()}
        self._core = _core.Simulation(to_document(experiment, set), arrays)

    def advance(self, steps: int = 1) -> None:
        """Takes steps without the GIL. Ctrl-C stops it at a whole step, from which it can go on."""
        if not (0 <= steps < 2**63 and steps == int(steps)):
            raise InputError(f"steps must be a whole number from 0 to 2^63, not {steps!r}.")
        self._core.advance(int(steps))

    @property
    def x(self) -> Array:
        """The minimiser's particles, (n, dim), in the first replica."""
        return self.cloud("x")

    @property
    def y(self) -> Array:
        """The maximiser's particles, (n, dim), in the first replica."""
        return self.cloud("y")

    @property
    def step(self) -> int:
        return self._core.step()

    @property
    def time(self) -> float:
        return self._core.time()

    @property
    def dt(self) -> float:
        """The size of the first step."""
        return self._core.dt()

    @property
    def total_steps(self) -> int:
        """The length of the run that the experiment asks for. `advance` may go past it."""
        return self._core.total_steps()

    @property
    def replicas(self) -> int:
        return self._core.replicas()

    def cloud(self, player: Player, replica: int = 0) -> Array:
        return self._core.cloud(_side(player), self._checked(replica))[0]

    def weights(self, player: Player, replica: int = 0) -> Array:
        """One for each particle, summing to 1."""
        points, weights = self._core.cloud(_side(player), self._checked(replica))
        return weights if len(weights) else np.full(len(points), 1 / len(points))

    def drift(self, player: Player, replica: int = 0) -> Array:
        """Minus the mean gradient for x; the mean gradient, without eta, for y."""
        return self._core.drift(_side(player), self._checked(replica))

    def observables(self, replica: int = 0) -> dict[str, float]:
        """The means of the experiment's `observe` formulas, by name."""
        return self._core.observables(self._checked(replica))

    def save(self) -> dict[str, Array]:
        """Everything that is needed, beside the experiment, to go on to the same bytes."""
        return self._core.save()

    def __repr__(self) -> str:
        return f"<Simulation at step {self.step}, time {self.time:g}>"

    def _checked(self, replica: int) -> int:
        if not 0 <= replica < self.replicas:
            raise InputError(f"replica must be from 0 to {self.replicas - 1}, not {replica}.")
        return replica


def _side(player: Player) -> _core.Side:
    if player not in ("x", "y"):
        raise InputError(f'player must be "x" or "y", not {player!r}.')
    return _core.Side[player]
