"""In JAX: the pair sweep, whole steps by autodiff, and the torus game separated by hand."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from ..timing import Settings
from ..workloads import Cloud, Coupling, Workload
from .arrays import Sweep, Tile, block_rows, features, mean_gradient, tiles


def _waiting(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    compiled = jax.jit(function)
    return lambda: jax.block_until_ready(compiled(*arguments))


def _scan_blocks(tile: Tile, coupling: Coupling, rows: int, x: Any, y: Any) -> tuple[Any, Any]:
    u, v = features(jnp, coupling, x), features(jnp, coupling, y)

    def add_block(for_v: Any, block: Any) -> tuple[Any, Any]:
        for_block, columns = tile(jnp, coupling, block, v)
        return for_v + columns, for_block

    with jax.default_matmul_precision("float32"):  # The default on a GPU is TF32.
        for_v, for_u = jax.lax.scan(add_block, jnp.zeros_like(v), u.reshape(-1, rows, u.shape[1]))
    return mean_gradient(coupling, u, for_u.reshape(u.shape)), mean_gradient(coupling, v, for_v)


def sweeps(workload: Workload, x: Cloud, y: Cloud, settings: Settings) -> Iterator[Sweep]:
    assert workload.coupling
    for tile in tiles(workload.dim):
        for rows in block_rows(len(x), settings):
            sweep = partial(_scan_blocks, tile, workload.coupling, rows)
            yield _waiting(sweep, jnp.asarray(x), jnp.asarray(y))


_INTO_DOMAIN: dict[str, Callable[[Any], Any]] = {
    "euclidean": lambda points: points,
    "torus": lambda points: points % (2 * math.pi),
    "sphere": lambda points: points / jnp.linalg.norm(points, axis=1, keepdims=True),
    "box": lambda points: 1 - jnp.abs(2 - jnp.abs(points + 1)),
}


def autodiff_steps(
    payoff: Callable[[Any, Any, Any], Any], domain: str, x: Cloud, y: Cloud, steps: int
) -> Callable[[], Any]:
    """Takes `steps` Langevin steps. `payoff(xp, x, y)` broadcasts, with coordinates first."""
    dt, beta = 1e-5, 20

    def total(x: Any, y: Any) -> Any:
        return payoff(jnp, x.T[:, :, None], y.T[:, None, :]).sum()

    def move(points: Any, drift: Any, key: Any) -> Any:
        noise = jax.random.normal(key, points.shape, points.dtype)
        return _INTO_DOMAIN[domain](points + dt * drift + math.sqrt(2 * dt / beta) * noise)

    def step(state: Any, keys: Any) -> tuple[Any, None]:
        x, y = state
        for_x, for_y = jax.grad(total, (0, 1))(x, y)
        return (move(x, -for_x / len(y), keys[0]), move(y, for_y / len(x), keys[1])), None

    def take(state: Any, key: Any) -> Any:
        return jax.lax.scan(step, state, jax.random.split(key, (steps, 2)))[0]

    return _waiting(take, (jnp.asarray(x), jnp.asarray(y)), jax.random.key(1))


def _torus_steps(steps: int, state: Any, key: Any, beta: Any, eta: Any) -> Any:
    dt = 0.005

    def step(state: Any, key: Any) -> tuple[Any, None]:
        (x, y), noise = state, jax.random.normal(key, (2, len(state[0])))
        sin_x, sin_y = jnp.sin(x), jnp.sin(y)
        x += dt * jnp.cos(x) * (sin_x - 3 * sin_y.mean()) + jnp.sqrt(2 * dt / beta) * noise[0]
        y += eta * dt * jnp.cos(y) * (sin_y + 3 * sin_x.mean())
        y += jnp.sqrt(2 * eta * dt / beta) * noise[1]
        return (x % (2 * math.pi), y % (2 * math.pi)), None

    return jax.lax.scan(step, state, jax.random.split(key, steps))[0]


def torus_game(n: int, steps: int, replicas: int = 1) -> Callable[[], Any]:
    """Takes `steps` steps in float32, under `vmap` over beta and eta if there are replicas."""
    state = (jnp.full(n, 0.5), jnp.full(n, 1.0))
    key = jax.random.key(1)
    if replicas == 1:
        return _waiting(partial(_torus_steps, steps), state, key, 20.0, 1.0)
    batch = jax.vmap(partial(_torus_steps, steps), in_axes=(None, 0, 0, 0))
    beta, eta = jnp.linspace(2, 40, replicas), jnp.linspace(0.5, 2, replicas)
    return _waiting(batch, state, jax.random.split(key, replicas), beta, eta)
