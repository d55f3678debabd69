"""A one-line progress bar for terminals and notebooks."""

import sys
import time
from datetime import timedelta


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    """Redraws its line five times a second, and not at all for work that is sooner done."""

    def __init__(self) -> None:
        self._drawn_at = time.monotonic()
        self._first: tuple[float, float] | None = None
        self._width = 0

    def __call__(self, done: float, total: float, unit: str) -> None:
        now = time.monotonic()
        # The rate is measured from the first report: a resumed run does not start at zero.
        self._first = started_at, started_with = self._first or (now, done)
        if now - self._drawn_at < 0.2 or total <= 0:
            return
        self._drawn_at = now
        filled = round(30 * done / total)
        line = f"[{'#' * filled:-<30}] {done / total:4.0%}  {done:,.0f} of {total:,.0f} {unit}"
        if done > started_with:
            left = (now - started_at) * (total - done) / (done - started_with)
            line += f", {timedelta(seconds=round(min(left, 1e9)))} left"
        self._draw(line)

    def clear(self) -> None:
        if self._width:
            self._draw("")

    def _draw(self, line: str) -> None:
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._width = len(line)
