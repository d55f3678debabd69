"""Exact W1 between two clouds, beside POT. Our time includes W2, and POT's does not."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import ot
from numpy.typing import NDArray

from .table import Row
from .timing import Settings, best_seconds

Points = NDArray[np.float64]
Peer = Callable[[Points, Points], float]


def _pot_in_the_plane(a: Points, b: Points) -> float:
    return float(ot.emd2([], [], ot.dist(a, b, metric="euclidean"), numItermax=10**9))


def _compare(
    case: str, a: Points, b: Points, peer: Peer, target: float, settings: Settings, **domain: str
) -> Row:
    import saddlefield as sf

    expected: list[float] = []
    peer_seconds = best_seconds(
        lambda: expected.append(peer(a, b)), settings.seconds, warm_up=False
    )
    ours = partial(sf.distance, a, b, **domain)
    np.testing.assert_allclose(ours()["w1"], expected[0], rtol=1e-9)
    case = f"W1 {case}, {len(a):,} points"
    return Row(case, best_seconds(ours, settings.seconds), {"POT": peer_seconds}, target)


def rows(settings: Settings) -> Iterator[Row]:
    random = np.random.default_rng(1)
    n = 10**4 if settings.quick else 10**6
    a, b = random.normal(0, 1, n), random.normal(0.3, 1.5, n)
    yield _compare("on the line", a, b, ot.wasserstein_1d, 10, settings)

    a, b = random.normal(0.1, 0.2, n) % 1, random.normal(0.7, 0.1, n) % 1
    circle = {"domain": "torus", "period": "1"}
    yield _compare("on the circle", a, b, ot.wasserstein_circle, 50, settings, **circle)

    n = 400 if settings.quick else 4000
    a, b = random.normal(0, 1, (n, 2)), random.normal(0.3, 1.5, (n, 2))
    yield _compare("in the plane", a, b, _pot_in_the_plane, 2, settings)
