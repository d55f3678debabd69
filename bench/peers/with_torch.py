"""The pair sweep in PyTorch, with each tile under torch.compile."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

from ..timing import Settings
from ..workloads import Cloud, Coupling, Workload
from .arrays import Sweep, Tile, block_rows, blocked, tiles


def finished(for_x: Any, for_y: Any) -> tuple[Any, Any]:
    """Waits for the device."""
    if for_x.is_cuda:
        torch.cuda.synchronize()
    return for_x, for_y


def _sweep(tile: Tile, coupling: Coupling, x: Any, y: Any, rows: int) -> tuple[Any, Any]:
    return finished(*blocked(torch, tile, coupling, x, y, rows))


def sweeps(workload: Workload, x: Cloud, y: Cloud, settings: Settings) -> Iterator[Sweep]:
    assert workload.coupling
    # Column-major, so that fused loops read each coordinate contiguously.
    own, other = (torch.tensor(points.T.copy(), device=settings.device).T for points in (x, y))
    for tile in tiles(workload.dim):
        # Each height is a compilation of several seconds, so the extremes are left out.
        for rows in block_rows(len(x), settings)[1:3] or block_rows(len(x), settings):
            torch.compiler.reset()
            compiled = torch.compile(tile, dynamic=False)
            yield partial(_sweep, compiled, workload.coupling, own, other, rows)
