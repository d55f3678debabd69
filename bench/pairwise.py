"""The four pairwise workloads beside every peer."""

import importlib
import math
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from . import ours
from .peers.arrays import Sweep
from .table import Row
from .timing import Settings, best_seconds
from .workloads import MAIN, Cloud, Workload

PEERS = {
    "C++": "plain",
    "NumPy": "with_numpy",
    "JAX": "with_jax",
    "torch.compile": "with_torch",
    "KeOps": "with_keops",
    "Triton": "with_triton",
}


def cpu_size(settings: Settings) -> int:
    return 1024 if settings.quick else 8192


def _check(sweep: Sweep, workload: Workload, x: Cloud, y: Cloud, timing: ours.Timing) -> None:
    """A peer counts only if it computes the same drifts."""
    expected = (-np.array(timing.drift_x), np.array(timing.drift_y))
    for gradients, point, drift in zip(sweep(), (x[0], y[0]), expected, strict=True):
        gradient = np.array(gradients[0].tolist())
        if workload.domain == "sphere":
            gradient -= point * (point @ gradient)
        np.testing.assert_allclose(gradient, drift, atol=1e-3 * np.abs(drift).max())


def compare(
    workload: Workload,
    n: int,
    peers: Iterable[str],
    settings: Settings,
    target: float,
    precision: str = "mixed",
) -> Row:
    """Times our whole step beside the peers' drifts alone, on the same clouds."""
    clouds = workload.clouds(n)
    experiment = workload.experiment(n, method="pairwise", precision=precision)
    for side, cloud in zip("xy", clouds, strict=True):
        np.save(settings.scratch / f"{side}.npy", cloud)
        experiment[side]["init"] = {"file": f"{side}.npy"}
    timing = ours.time_steps(experiment, settings, drift=True)

    x, y = (cloud.astype(np.float32) for cloud in clouds) if precision == "mixed" else clouds
    seconds = {}
    for peer in (peer for peer in peers if peer not in settings.skip):
        best = math.inf
        try:
            module = importlib.import_module(f".peers.{PEERS[peer]}", __package__)
            for sweep in module.sweeps(workload, x, y, settings):
                _check(sweep, workload, x, y, timing)
                best = min(best, best_seconds(sweep, settings.seconds / 2, warm_up=False))
        except Exception as error:  # One missing or broken peer must not lose the table.
            print(f"{peer} failed on {workload.name}: {error!r}", file=sys.stderr)
        if best < math.inf:
            seconds[peer] = best
    case = f"{workload.name}{', double' if precision == 'double' else ''}, N = {n:,}"
    return Row(case, timing.step_seconds, seconds, target, pairs=n * n)


def rows(settings: Settings) -> Iterator[Row]:
    peers = [peer for peer in PEERS if peer != "Triton"]
    for workload in MAIN:
        if settings.only in workload.name:
            yield compare(workload, cpu_size(settings), peers, settings, workload.target)
