"""`auto` beside the best forced method, at its worst size from 100 to a million particles."""

from collections.abc import Iterator
from dataclasses import replace

from . import ours
from .linear import pairwise_seconds
from .table import Row
from .timing import Settings
from .workloads import GAUSS3, VONMISES1, VONMISES2, Workload

WORKLOADS = (
    VONMISES1,
    VONMISES2,
    GAUSS3,
    Workload("rank1", "3*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4", 1, "torus"),
    Workload("fourier12", "sum(cos(k*(x - y))/k^2 for k in range(1, 13))", 1, "torus"),
    Workload("peak1", "exp(30*(cos(x - y) - 1))", 1, "torus"),
    Workload("quartic3", "sqnorm(x - y)^2/10 + sqnorm(x) - sqnorm(y)", 3, "box"),
    Workload("cubic8", "dot(x, y)^3", 8, "sphere"),
    Workload("gauss1", "exp(-(x - y)^2) + x^2 - y^2", 1),
    Workload("gauss2", "exp(-sqnorm(x - y)) + sqnorm(x)/20 - sqnorm(y)/20", 2),
    Workload("cauchy2, box", "1/(1 + sqnorm(x - y))", 2, "box"),
    Workload("tanh1, box", "tanh(3*x*y)", 1, "box"),
    Workload("kink1", "abs(x - y) + x*y", 1, "box"),
)


def _forced(workload: Workload, n: int, settings: Settings) -> dict[str, float]:
    seconds = {"pairwise": pairwise_seconds(workload, n, settings)}
    for method in ("separable", "spectral"):
        try:
            timing = ours.time_steps(workload.experiment(n, method=method), settings)
        except ours.Refused:
            continue
        seconds[method] = timing.step_seconds
    return seconds


def _compare(workload: Workload, n: int, settings: Settings) -> Row:
    forced = _forced(workload, n, settings)
    method = ours.command("plan", workload.experiment(n), settings)["method"]
    if method == "pairwise" and n > 10**4:
        seconds = forced["pairwise"]
    else:
        seconds = ours.time_steps(workload.experiment(n), settings).step_seconds
    peers = {f"{name} (N = {n:,})": cost for name, cost in forced.items()}
    return Row(f"auto, {workload.name}", seconds, peers, 1 / 1.5)


def rows(settings: Settings) -> Iterator[Row]:
    sizes = [100, 10**4] if settings.quick else [10**power for power in range(2, 7)]
    brief = replace(settings, seconds=min(settings.seconds, 0.2))
    for workload in WORKLOADS[:: 4 if settings.quick else 1]:
        if settings.only in workload.name:
            yield min((_compare(workload, n, brief) for n in sizes), key=lambda row: row.ratio)
