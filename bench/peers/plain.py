"""Compiles and calls plain.cpp."""

import ctypes
import os
import platform
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..timing import Settings
from ..workloads import Cloud, Workload
from .arrays import Sweep


def _compile(workload: Workload, real: str, folder: Path) -> ctypes.CDLL:
    source, compiler = Path(__file__).with_name("plain.cpp"), os.environ.get("CXX", "c++")
    stem = folder / f"{workload.name}_{real}"
    flags = ["-std=c++20", "-O3", "-ffast-math", "-march=native", "-fopenmp", "-fPIC"]
    if platform.machine() == "x86_64":
        flags.append("-mprefer-vector-width=512")
    flags += [f"-DPAYOFF={workload.name}", f"-DREAL={real}"]
    subprocess.run([compiler, *flags, "-c", source, "-o", f"{stem}.o"], check=True)
    # Linked without -ffast-math, which would turn on flush-to-zero for the other peers too.
    subprocess.run([compiler, "-shared", "-fopenmp", f"{stem}.o", "-o", f"{stem}.so"], check=True)
    return ctypes.CDLL(f"{stem}.so")


def sweeps(workload: Workload, x: Cloud, y: Cloud, settings: Settings) -> Iterator[Sweep]:
    if workload.dim > 16:  # Its sums would not fit in registers.
        return
    library = _compile(workload, "float" if x.dtype == np.float32 else "double", settings.scratch)
    own, other, for_x, for_y = (points.T.copy() for points in (x, y, x, y))

    def sweep() -> tuple[Cloud, Cloud]:
        size = ctypes.c_size_t(len(x))
        library.mean_gradients(own.ctypes, other.ctypes, size, for_x.ctypes, for_y.ctypes)
        return for_x.T, for_y.T

    yield sweep
