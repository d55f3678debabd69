"""The GPU's targets. On the CPU it runs the same cases at toy sizes, as a rehearsal."""

import statistics
from collections.abc import Iterator
from dataclasses import replace

from . import ours
from .linear import beside_jax, spectral
from .pairwise import compare
from .table import Row
from .timing import Settings
from .workloads import GAUSS3, MAIN, VONMISES1, torus_game

PEERS = ("Triton", "JAX", "torch.compile", "KeOps")


def _pairwise(n: int, target: float, settings: Settings) -> Iterator[Row]:
    """No workload may be slower than a peer; `target` is for their geometric mean."""
    found = []
    for workload in MAIN:
        found.append(compare(workload, n, PEERS, settings, 1))
        yield found[-1]
    mean = statistics.geometric_mean(row.ours for row in found)
    peer = statistics.geometric_mean(row.ours * row.ratio for row in found)
    yield Row(f"Geometric mean, N = {n:,}", mean, {"best peers": peer}, target, pairs=n * n)


def _limits(settings: Settings, shrink: int) -> Iterator[Row]:
    n = 2**20 // shrink
    seconds = ours.time_steps(GAUSS3.experiment(n, method="pairwise"), settings).step_seconds
    yield Row(f"gauss3, N = {n:,}", seconds, {"goal": n * n / 1.5e12}, 1, pairs=n * n)
    n = 10**8 // shrink
    seconds = ours.time_steps(torus_game(n), settings).step_seconds
    yield Row(f"Torus game, step, N = {n:,}", seconds, {"limit": 2.5e-3 / shrink}, 1)
    yield replace(spectral(VONMISES1, 10**7 // shrink, 0, settings), target=None)


def rows(settings: Settings) -> Iterator[Row]:
    shrink = 1 if settings.device == "cuda" else 512
    if settings.only in "limits":
        yield from _limits(settings, shrink)
    if settings.only in "replicas":
        yield beside_jax(500, 1000, 20, settings, replicas=max(2, 1024 // shrink))
    if settings.only in "large":
        yield from _pairwise(2**17 // shrink, 2, settings)
    if settings.only in "small":
        yield from _pairwise(10_240 if settings.device == "cuda" else 128, 4, settings)
