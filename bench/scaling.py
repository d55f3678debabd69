"""Time and memory of the linear-time methods, from a million particles to ten million."""

from collections.abc import Iterator

from . import ours
from .table import Row
from .timing import Settings
from .workloads import VONMISES1, torus_game


def rows(settings: Settings) -> Iterator[Row]:
    n = 10**5 if settings.quick else 10**6
    for method, game in (("separable", torus_game), ("spectral", VONMISES1.experiment)):
        small, large = (ours.time_steps(game(size), settings) for size in (n, 10 * n))
        case, twelvefold = f"{method} at N = {10 * n:,}", f"12 times N = {n:,}:"
        yield Row(f"Step, {case}", large.step_seconds, {twelvefold: 12 * small.step_seconds}, 1)
        particle_bytes = 2 * 10 * n * 8
        limits = {
            twelvefold: 12 * small.peak_bytes,
            "3 times the particles + 100 MB:": 3 * particle_bytes + 1e8,
        }
        yield Row(f"Peak memory, {case}", large.peak_bytes, limits, 1, "bytes")
