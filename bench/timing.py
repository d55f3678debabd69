"""The settings and the stopwatch that every suite shares."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    """How the suites were asked to run."""

    build: Path
    """Holds the program and bench/timer."""
    scratch: Path
    """A folder for temporary files, removed at the end."""
    quick: bool = False
    """Small inputs and short timings: it shows that a suite works, and its ratios mean little."""
    seconds: float = 1.0
    """How long one thing is timed for."""
    device: str = "cpu"
    only: str = ""
    """A suite with many cases runs those whose name contains this."""
    skip: tuple[str, ...] = ()
    """Peers that are left out."""

    @property
    def program(self) -> Path:
        return self.build / "saddlefield"

    @property
    def timer(self) -> Path:
        return self.build / "bench" / "timer"


def best_seconds(work: Callable[[], object], seconds: float, warm_up: bool = True) -> float:
    """The least wall-clock time of `work`, repeated for `seconds` and at least once."""
    if warm_up:
        work()
    best = math.inf
    deadline = time.perf_counter() + seconds
    while True:
        start = time.perf_counter()
        work()
        end = time.perf_counter()
        best = min(best, end - start)
        if end >= deadline:
            return best
