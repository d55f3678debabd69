"""The games that the suites time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Cloud = NDArray[np.floating[Any]]
Experiment = dict[str, Any]


@dataclass(frozen=True)
class Coupling:
    """A payoff as phi(s), in the form that array libraries run fastest.

    s is the squared distance or the dot product of the players' features. The features are the
    coordinates or, for angles, their cosines and sines.
    """

    kind: Literal["distance", "dot"]
    slope: Callable[[Any, Any], Any]
    """From an array namespace and s to phi'(s), doubled for a distance."""
    angles: bool = False


@dataclass(frozen=True)
class Workload:
    name: str
    payoff: str
    dim: int
    domain: str = "euclidean"
    target: float = 2
    coupling: Coupling | None = None

    def clouds(self, n: int) -> tuple[Cloud, Cloud]:
        """Seeded starts for both players."""
        random = np.random.default_rng(1)
        if self.domain == "torus":
            x, y = random.vonmises(1, 1, (2, n, self.dim)) % (2 * math.pi)
            return x, y
        points = random.normal(0.2, 1, (2, n, self.dim))
        if self.domain == "sphere":
            points /= np.linalg.norm(points, axis=2, keepdims=True)
        return points[0], points[1]

    def experiment(self, n: int, **compute: object) -> Experiment:
        """Its steps are so short that the clouds keep their shape while they are timed."""
        player = {"domain": self.domain, "dim": self.dim, "n": n}
        if self.domain == "box":
            player |= {"low": -1, "high": 1}
        return {
            "payoff": self.payoff,
            "x": dict(player),
            "y": dict(player),
            "dynamics": {"beta": 20, "dt": 1e-5, "steps": 1000},
            "compute": compute,
        }


GAUSS3 = Workload(
    "gauss3",
    "exp(-sqnorm(x - y)/2)",
    3,
    target=4,
    coupling=Coupling("distance", lambda xp, s: -xp.exp(s * -0.5)),
)
VONMISES2 = Workload(
    "vonmises2",
    "exp(sum(cos(x - y)))",
    2,
    "torus",
    target=6,
    coupling=Coupling("dot", lambda xp, s: xp.exp(s), angles=True),
)
SOFTDIST8 = Workload(
    "softdist8",
    "sqrt(1 + sqnorm(x - y))",
    8,
    coupling=Coupling("distance", lambda xp, s: 1 / xp.sqrt(1 + s)),
)
TANH64 = Workload(
    "tanh64",
    "tanh(dot(x, y))",
    64,
    "sphere",
    target=1.5,
    coupling=Coupling("dot", lambda xp, s: 1 - xp.tanh(s) ** 2),
)
MAIN = (GAUSS3, VONMISES2, SOFTDIST8, TANH64)
VONMISES1 = Workload("vonmises1", "exp(cos(x - y))", 1, "torus")

# Their gradients are in peers/plain.cpp alone.
OTHERS = (
    Workload("cauchy2", "1/(1 + sqnorm(x - y))", 2),
    Workload("laplace3", "exp(-norm(x - y))", 3),
    Workload("logistic4", "softplus(dot(x, y))", 4),
    Workload("wave1", "sin(x*y)", 1),
    Workload("neuron2", "y[1]*tanh(x[0]*y[0] + x[1])", 2),
    Workload("power2", "(1 + sqnorm(x - y))^0.3", 2),
)


def torus_game(n: int, **compute: object) -> Experiment:
    """The game whose means cycle on the circle. Its coupling has rank one."""

    def player(mean: float) -> Experiment:
        start = {"law": "von_mises", "mean": mean, "concentration": 10}
        return {"domain": "torus", "n": n, "init": start}

    return {
        "payoff": "3*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4",
        "x": player(0.5),
        "y": player(1),
        "dynamics": {"beta": 20, "eta": 1, "dt": 0.005, "steps": 10_000},
        "compute": compute,
    }
