"""The pair sweep in NumPy, on its BLAS."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..timing import Settings
from ..workloads import Cloud, Workload
from .arrays import Sweep, block_rows, blocked, product_tile


def sweeps(workload: Workload, x: Cloud, y: Cloud, settings: Settings) -> Iterator[Sweep]:
    assert workload.coupling
    for rows in block_rows(len(x), settings):
        yield partial(blocked, np, product_tile, workload.coupling, x, y, rows)
