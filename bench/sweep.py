"""A phase diagram of the torus game over beta and eta, beside the same steps under jax.vmap."""

import tempfile
import time
from collections.abc import Iterator

import numpy as np

from . import ours
from .table import Row
from .timing import Settings, best_seconds
from .workloads import torus_game


def rows(settings: Settings) -> Iterator[Row]:
    from .peers import with_jax

    side, n, steps = (4, 2000, 1000) if settings.quick else (20, 2000, 10_000)
    experiment = torus_game(n)
    experiment["dynamics"]["steps"] = steps
    experiment["sweep"] = {
        "dynamics.beta": np.linspace(2, 40, side).tolist(),
        "dynamics.eta": np.geomspace(0.25, 4, side).tolist(),
    }
    start = time.perf_counter()
    ours.command("sweep", experiment, settings, "-o", tempfile.mkdtemp(dir=settings.scratch))
    seconds = time.perf_counter() - start

    timed = 20
    peer = best_seconds(with_jax.torus_game(n, timed, side**2), settings.seconds) * steps / timed
    case = f"Sweep of {side} x {side} points, N = {n:,}, {steps:,} steps, with its report"
    yield Row(case, seconds, {f"jax.vmap, scaled from {timed} steps": peer}, 5)
