"""Separable steps beside JAX, and spectral steps beside our own pairwise step."""

from collections.abc import Iterator

from . import ours
from .table import Row
from .timing import Settings, best_seconds
from .workloads import VONMISES1, VONMISES2, Workload, torus_game


def beside_jax(n: int, steps: int, target: float, settings: Settings, replicas: int = 1) -> Row:
    """A step of the torus game. JAX takes `steps` steps in a call."""
    from .peers import with_jax

    experiment = torus_game(n)
    experiment["dynamics"]["replicas"] = replicas
    peer = best_seconds(with_jax.torus_game(n, steps, replicas), settings.seconds) / steps
    case = f"Torus game, step, N = {n:,}" + (f", {replicas:,} replicas" if replicas > 1 else "")
    return Row(case, ours.time_steps(experiment, settings).step_seconds, {"JAX": peer}, target)


def pairwise_seconds(workload: Workload, n: int, settings: Settings) -> float:
    """Our pairwise step. Past a size that takes about a second, it is scaled by N^2."""
    timed = min(n, 2048 if settings.quick else 2**18 if settings.device == "cuda" else 2**14)
    timing = ours.time_steps(workload.experiment(timed, method="pairwise"), settings)
    return timing.step_seconds * (n / timed) ** 2


def spectral(workload: Workload, n: int, target: float, settings: Settings) -> Row:
    timing = ours.time_steps(workload.experiment(n, method="spectral", tolerance=1e-6), settings)
    peer = {"our pairwise, scaled by N^2": pairwise_seconds(workload, n, settings)}
    return Row(f"{workload.name}, spectral step, N = {n:,}", timing.step_seconds, peer, target)


def rows(settings: Settings) -> Iterator[Row]:
    n = 10**5 if settings.quick else 10**6
    if settings.only in "separable":
        yield beside_jax(n, 5, 10, settings)
        yield beside_jax(500, 2000, 8, settings)
    if settings.only in "spectral":
        yield spectral(VONMISES1, n, 10_000, settings)
        yield spectral(VONMISES2, n, 1_000, settings)
