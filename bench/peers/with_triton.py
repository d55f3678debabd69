"""The pair sweep as Triton kernels: one launch for each player, over tiles kept in registers."""

# Triton evaluates annotations, and refuses a bare Any.
# ruff: noqa: UP037
# mypy: allow-untyped-decorators

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from ..timing import Settings
from ..workloads import Cloud, Workload
from .arrays import Sweep, features, mean_gradient
from .with_torch import finished

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # Read as Triton is imported.

import triton
import triton.language as tl


@triton.jit
def _slope(s: tl.tensor, name: tl.constexpr) -> tl.tensor:
    if name == "gauss3":
        weight = -tl.exp(s * -0.5)
    elif name == "vonmises2":
        weight = tl.exp(s)
    elif name == "softdist8":
        weight = tl.rsqrt(1 + s)
    else:
        tanh = 2 * tl.sigmoid(2 * s) - 1
        weight = 1 - tanh * tanh
    return weight


@triton.jit
def few_features(
    own: tl.tensor,
    others: tl.tensor,
    sums: tl.tensor,
    n: tl.tensor,
    name: tl.constexpr,
    distance: tl.constexpr,
    dim: tl.constexpr,
    height: tl.constexpr,
    width: tl.constexpr,
) -> None:
    """Arrays are (dim, n). Each feature has a tile of sums, which is reduced once at the end."""
    rows = tl.program_id(0) * height + tl.arange(0, height)
    u: "Any" = ()
    totals: "Any" = ()
    for k in tl.static_range(dim):
        u += (tl.load(own + k * n + rows)[:, None],)
        totals += (tl.zeros((height, width), tl.float32),)
    for start in range(0, n, width):
        s = tl.zeros((height, width), tl.float32)
        terms: "Any" = ()
        for k in tl.static_range(dim):
            v = tl.load(others + k * n + start + tl.arange(0, width))[None, :]
            terms += (u[k] - v if distance else v,)
            s += terms[k] * (terms[k] if distance else u[k])
        weight = _slope(s, name)
        added: "Any" = ()
        for k in tl.static_range(dim):
            added += (totals[k] + weight * terms[k],)
        totals = added
    for k in tl.static_range(dim):
        tl.store(sums + k * n + rows, tl.sum(totals[k], 1))


@triton.jit
def many_features(
    own: tl.tensor,
    others: tl.tensor,
    sums: tl.tensor,
    n: tl.tensor,
    name: tl.constexpr,
    distance: tl.constexpr,
    dim: tl.constexpr,
    height: tl.constexpr,
    width: tl.constexpr,
) -> None:
    """The same through two matrix products a tile, in full single precision."""
    tl.static_assert(not distance)
    rows = tl.program_id(0) * height + tl.arange(0, height)
    offsets = tl.arange(0, dim)[None, :] * n
    u = tl.load(own + offsets + rows[:, None])
    totals = tl.zeros((height, dim), tl.float32)
    for start in range(0, n, width):
        v = tl.load(others + offsets + start + tl.arange(0, width)[:, None])
        weight = _slope(tl.dot(u, tl.trans(v), input_precision="ieee"), name)
        totals = tl.dot(weight, v, totals, input_precision="ieee")
    tl.store(sums + offsets + rows[:, None], totals)


def _sweep(workload: Workload, x: Any, y: Any, height: int, width: int) -> tuple[Any, Any]:
    coupling = workload.coupling
    assert coupling
    u, v = (features(torch, coupling, points).T.contiguous() for points in (x, y))
    dim, n = u.shape
    kernel = (many_features if dim > 16 else few_features)[(n // height,)]

    def one_side(own: Any, others: Any) -> Any:
        sums = torch.empty_like(own)
        kernel(own, others, sums, n, workload.name, coupling.kind == "distance", dim, height, width)
        return mean_gradient(coupling, own.T, sums.T)

    return finished(one_side(u, v), one_side(v, u))


def sweeps(workload: Workload, x: Cloud, y: Cloud, settings: Settings) -> Iterator[Sweep]:
    own, other = (torch.tensor(points.T.copy(), device=settings.device).T for points in (x, y))
    shapes = [(64, 32), (64, 64)] if workload.dim > 16 else [(16, 64), (32, 32), (128, 8)]
    for height, width in shapes[: 1 if settings.quick else None]:
        yield partial(_sweep, workload, own, other, height, width)
