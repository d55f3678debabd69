"""The pair sweep in KeOps: one reduction for each player."""

import os
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..timing import Settings
from ..workloads import Cloud, Coupling, Workload
from .arrays import Sweep, features, mean_gradient

# KeOps reads these as it is imported. The flags about double its speed on a CPU.
os.environ.setdefault("CXXFLAGS", "-march=native -ffast-math")
os.environ.setdefault("PYKEOPS_VERBOSE", "0")
os.environ.setdefault("KEOPS_VERBOSE", "0")

_SYMBOLIC = SimpleNamespace(
    exp=lambda s: s.exp(), sqrt=lambda s: s.sqrt(), tanh=lambda s: 1 - 2 / ((2 * s).exp() + 1)
)


def _sweep(xp: Any, lazy: Any, coupling: Coupling, x: Any, y: Any, backend: str) -> tuple[Any, Any]:
    u, v = features(xp, coupling, x), features(xp, coupling, y)
    row, column = lazy(u[:, None, :]), lazy(v[None, :, :])
    if coupling.kind == "dot":
        weight = coupling.slope(_SYMBOLIC, row | column)
        for_row, for_column = weight * column, weight * row
    else:
        weight = coupling.slope(_SYMBOLIC, row.sqdist(column))
        for_row, for_column = weight * (row - column), weight * (column - row)
    return (
        mean_gradient(coupling, u, for_row.sum(1, backend=backend)),
        mean_gradient(coupling, v, for_column.sum(0, backend=backend)),
    )


def _gpu_sweep(coupling: Coupling, x: Any, y: Any, scheme: str) -> tuple[Any, Any]:
    import torch
    from pykeops.torch import LazyTensor

    from .with_torch import finished

    return finished(*_sweep(torch, LazyTensor, coupling, x, y, scheme))


def sweeps(workload: Workload, x: Cloud, y: Cloud, settings: Settings) -> Iterator[Sweep]:
    from pykeops.numpy import LazyTensor

    assert workload.coupling
    if settings.device == "cpu":
        yield partial(_sweep, np, LazyTensor, workload.coupling, x, y, "CPU")
        return
    import torch

    own, other = torch.tensor(x, device="cuda"), torch.tensor(y, device="cuda")
    for scheme in ("GPU_1D", "GPU_2D"):
        yield partial(_gpu_sweep, workload.coupling, own, other, scheme)
