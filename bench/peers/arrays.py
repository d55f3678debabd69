"""The pair sweep written once for NumPy, JAX and PyTorch; `xp` is the array namespace."""

from collections.abc import Callable
from typing import Any

from ..timing import Settings
from ..workloads import Coupling

Sweep = Callable[[], tuple[Any, Any]]
"""Computes both players' mean gradients, (n, dim) each, and waits for them."""

Tile = Callable[[Any, Coupling, Any, Any], tuple[Any, Any]]
"""Sums the gradients in the features over some rows u and all columns v, for both."""


def features(xp: Any, coupling: Coupling, points: Any) -> Any:
    return xp.hstack([xp.cos(points), xp.sin(points)]) if coupling.angles else points


def mean_gradient(coupling: Coupling, own_features: Any, sums: Any) -> Any:
    """From sums of gradients in the features to their mean in the coordinates."""
    if coupling.angles:
        dim = sums.shape[1] // 2
        sums = own_features[:, :dim] * sums[:, dim:] - own_features[:, dim:] * sums[:, :dim]
    return sums / len(sums)


def product_tile(xp: Any, coupling: Coupling, u: Any, v: Any) -> tuple[Any, Any]:
    """Three matrix products; one evaluation of a pair serves both players."""
    if coupling.kind == "dot":
        weights = coupling.slope(xp, u @ v.T)
        return weights @ v, (u.T @ weights).T
    # With columns of ones and of squared norms, the products also give the distances and the sums.
    wide_u = xp.hstack([u, xp.ones_like(u[:, :1]), (u * u).sum(1)[:, None]])
    wide_v = xp.hstack([-2 * v, (v * v).sum(1)[:, None], xp.ones_like(v[:, :1])])
    weights = coupling.slope(xp, wide_u @ wide_v.T)
    rows, columns = weights @ wide_v, (wide_u.T @ weights).T
    return u * rows[:, -1:] + rows[:, :-2] / 2, v * columns[:, -2:-1] - columns[:, :-2]


def fused_tile(xp: Any, coupling: Coupling, u: Any, v: Any) -> tuple[Any, Any]:
    """A coordinate at a time, for a compiler to fuse into loops."""
    pairs = [(u[:, k, None], v[None, :, k]) for k in range(u.shape[1])]
    if coupling.kind == "dot":
        weights = coupling.slope(xp, sum(a * b for a, b in pairs))
        terms = [(weights * b, weights * a) for a, b in pairs]
    else:
        weights = coupling.slope(xp, sum((a - b) * (a - b) for a, b in pairs))
        terms = [(weights * (a - b), weights * (b - a)) for a, b in pairs]
    return xp.stack([a.sum(1) for a, _ in terms]).T, xp.stack([b.sum(0) for _, b in terms]).T


def blocked(xp: Any, tile: Tile, coupling: Coupling, x: Any, y: Any, rows: int) -> tuple[Any, Any]:
    """The sweep as a Python loop over blocks of rows."""
    u, v = features(xp, coupling, x), features(xp, coupling, y)
    for_u, for_v = [], xp.zeros_like(v)
    for start in range(0, len(u), rows):
        block, columns = tile(xp, coupling, u[start : start + rows], v)
        for_u.append(block)
        for_v += columns
    return mean_gradient(coupling, u, xp.vstack(for_u)), mean_gradient(coupling, v, for_v)


def tiles(dim: int) -> list[Tile]:
    return [product_tile] if dim > 16 else [product_tile, fused_tile]


def block_rows(n: int, settings: Settings) -> list[int]:
    """The block heights to try. The suites choose sizes that they divide."""
    if settings.device == "cuda":
        return [min(n, 2**30 // n)]
    return [128] if settings.quick else [32, 128, 512, 2048]
