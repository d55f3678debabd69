"""From a new formula to its first step, and the same once its kernels are cached."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from unittest import mock

import numpy as np

from . import ours
from .table import Row
from .timing import Settings
from .workloads import GAUSS3, Experiment, torus_game


def _compare(
    name: str, experiment: Experiment, jax_step: Callable[[], object], settings: Settings
) -> Iterator[Row]:
    start = time.perf_counter()
    jax_step()
    limit = time.perf_counter() - start + 1
    with mock.patch.dict(os.environ, SADDLEFIELD_CACHE=tempfile.mkdtemp(dir=settings.scratch)):
        cold, *cached = (
            ours.time_steps(experiment, settings, seconds=0).first_step_seconds for _ in range(4)
        )
    yield Row(f"First step, {name}, new formula", cold, {"JAX + 1 s:": limit}, 1)
    yield Row(f"First step, {name}, cached", min(cached), {"limit": 0.05}, 1)


def rows(settings: Settings) -> Iterator[Row]:
    from .peers import with_jax

    n = 1024
    x, y = (cloud.astype(np.float32) for cloud in GAUSS3.clouds(n))
    sweep = next(with_jax.sweeps(GAUSS3, x, y, settings))
    yield from _compare("gauss3", GAUSS3.experiment(n), sweep, settings)
    yield from _compare("torus game", torus_game(n), with_jax.torus_game(n, 1), settings)
