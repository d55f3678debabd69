"""Every domain and algorithm, odd sizes and long formulas, beside what a user writes in JAX."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import jax
import numpy as np

from . import ours
from .peers import with_jax
from .table import Row
from .timing import Settings, best_seconds
from .workloads import Workload, torus_game

ALGORITHMS = ("alternating", "averaged", "extragradient", "weighted", "mirror_prox")


@dataclass(frozen=True)
class Game:
    workload: Workload
    payoff: Callable[[Any, Any, Any], Any]
    """The same payoff, from an array namespace and the players' coordinates."""


def _square(x: Any, y: Any) -> Any:
    return ((x - y) ** 2).sum(0)


def _square_by_product(x: Any, y: Any) -> Any:
    u, v = x[:, :, 0].T, y[:, 0, :]
    return (u * u).sum(1)[:, None] + (v * v).sum(0) - 2 * u @ v


SPACE = Game(
    Workload("R^5", "log(1 + sqnorm(x - y))", 5),
    lambda xp, x, y: xp.log(1 + _square(x, y)),
)
GAMES = (
    SPACE,
    Game(
        Workload("3-torus", "1/(4 + sum(cos(x - y)))", 3, "torus"),
        lambda xp, x, y: 1 / (4 + (xp.cos(x) * xp.cos(y) + xp.sin(x) * xp.sin(y)).sum(0)),
    ),
    Game(
        Workload("sphere in R^16", "relu(dot(x, y))", 16, "sphere"),
        lambda xp, x, y: xp.maximum(x[:, :, 0].T @ y[:, 0, :], 0),
    ),
    Game(
        Workload("box in R^2", "exp(-sum(abs(x - y)))", 2, "box"),
        lambda xp, x, y: xp.exp(-xp.abs(x - y).sum(0)),
    ),
    Game(
        Workload("R^784", "exp(-sqnorm(x - y)/1568)", 784),
        lambda xp, x, y: xp.exp(-_square_by_product(x, y) / 1568),
    ),
    Game(
        Workload("24 terms in R^3", "sum(k/(k + sqnorm(x - y/k)) for k in range(1, 25))", 3),
        lambda xp, x, y: sum(k / (k + _square(x, y / k)) for k in range(1, 25)),
    ),
)


def _jax_seconds(game: Game, n: int, m: int, settings: Settings, double: bool = False) -> float:
    steps = max(1, 10**5 // (n * m))
    real: Any = np.float64 if double else np.float32
    x, y = (cloud.astype(real) for cloud in game.workload.clouds(max(n, m)))
    with jax.enable_x64(double):
        take = with_jax.autodiff_steps(game.payoff, game.workload.domain, x[:n], y[:m], steps)
        return best_seconds(take, settings.seconds) / steps


def _beside_jax(
    game: Game, n: int, m: int, settings: Settings, precision: str = "mixed", simd: str = ""
) -> Row:
    experiment = game.workload.experiment(n, precision=precision)
    experiment["y"]["n"] = m
    with mock.patch.dict(os.environ, {"SADDLEFIELD_SIMD": simd} if simd else {}):
        seconds = ours.time_steps(experiment, settings).step_seconds
    peer = _jax_seconds(game, n, m, settings, precision == "double")
    notes = [game.workload.name, f"{n:,} x {m:,}", precision.replace("mixed", ""), simd.upper()]
    return Row(f"Step, {', '.join(filter(None, notes))}", seconds, {"JAX": peer}, 1)


def _games(n: int, settings: Settings) -> Iterator[Row]:
    for game in GAMES[: 2 if settings.quick else None]:
        yield _beside_jax(game, 10, 10, settings)
        yield _beside_jax(game, n, n, settings)
    yield _beside_jax(SPACE, 7, 100 * n, settings)
    yield _beside_jax(SPACE, 100 * n, 7, settings)
    yield _beside_jax(SPACE, n, n, settings, precision="double")
    yield _beside_jax(SPACE, n, n, settings, simd="avx2")


def _algorithms(n: int, settings: Settings) -> Iterator[Row]:
    """The peer takes plain steps, which no other algorithm can beat."""
    pairwise = _jax_seconds(SPACE, n, n, settings)
    separable = best_seconds(with_jax.torus_game(100 * n, 5), settings.seconds) / 5
    for algorithm in ALGORITHMS[: 1 if settings.quick else None]:
        for case, experiment, peer in (
            (f"{SPACE.workload.name}, N = {n:,}", SPACE.workload.experiment(n), pairwise),
            (f"torus game, N = {100 * n:,}", torus_game(100 * n), separable),
        ):
            experiment["dynamics"]["algorithm"] = algorithm
            seconds = ours.time_steps(experiment, settings).step_seconds
            yield Row(f"Step, {algorithm}, {case}", seconds, {"JAX's plain step": peer}, 1)


def _row_at_every_step(n: int, settings: Settings) -> Row:
    """A whole run with its moments, files and report, beside JAX's steps alone."""
    steps = min(20_000, 10**8 // n) // (10 if settings.quick else 1)
    experiment = torus_game(n) | {"output": {"every": 1, "diagnostics": []}}
    experiment["dynamics"]["steps"] = steps
    output = ("-o", settings.scratch / "rows", "--force")
    seconds = best_seconds(lambda: ours.command("run", experiment, settings, *output), 0) / steps
    peer = best_seconds(with_jax.torus_game(n, 100), settings.seconds) / 100
    return Row(f"Step with a row, torus game, N = {n:,}", seconds, {"JAX, no rows": peer}, 1)


def rows(settings: Settings) -> Iterator[Row]:
    brief = replace(settings, seconds=min(settings.seconds, 0.2))
    n = 200 if settings.quick else 1500
    if settings.only in "games":
        yield from _games(n, brief)
    if settings.only in "algorithms":
        yield from _algorithms(n, brief)
    if settings.only in "rows":
        yield _row_at_every_step(500, brief)
        yield _row_at_every_step(100 * n, brief)
