"""The program's commands as functions. Their remarks go to the logger "saddlefield"."""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _core
from .documents import Experiment, Overrides, PathLike, assignments, to_array, to_document
from .progress import ProgressBar, is_watched
from .result import Result

Progress: TypeAlias = bool | Callable[[float, float, str], object] | None


def _exit_on_signal(number: int, _frame: object) -> None:
    raise SystemExit(128 + number)


@contextmanager
def _saving_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM, which would end the process at once, into an exception as Ctrl-C is."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    )
    if ours:
        signal.signal(signal.SIGTERM, _exit_on_signal)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _call(
    command: Callable[..., Any],
    *arguments: object,
    output: PathLike | None = None,
    force: bool = False,
    progress: Progress = False,
) -> Result:
    bar = ProgressBar()
    if not callable(progress):
        progress = bar if (is_watched() if progress is None else progress) else lambda *_: None

    def remark(text: str) -> None:
        bar.clear()
        logging.getLogger("saddlefield").warning("%s", text)

    caller = _core.Caller(output or "", bool(force), progress, remark)
    try:
        with _saving_on_sigterm():
            record, text, arrays = command(caller, *arguments)
    finally:
        bar.clear()
    return Result(record, text, arrays, Path(output) if output else None)


class Command(Protocol):
    """A command that reads an experiment."""

    def __call__(
        self,
        experiment: Experiment,
        output: PathLike | None = None,
        *,
        set: Overrides | None = None,
        force: bool = False,
        progress: Progress = None,
    ) -> Result: ...


def _command(name: str, summary: str) -> Command:
    def command(
        experiment: Experiment,
        output: PathLike | None = None,
        *,
        set: Overrides | None = None,
        force: bool = False,
        progress: Progress = None,
    ) -> Result:
        document = to_document(experiment, set)
        return _call(getattr(_core, name), document, output=output, force=force, progress=progress)

    command.__name__ = command.__qualname__ = name
    command.__doc__ = f"{summary}\n\n{_ARGUMENTS}"
    return command


_ARGUMENTS = """\
experiment: the path of a file, or a dict of the same shape.
output: the folder for results. Without one, nothing is written.
set: values that replace the experiment's, by dotted key: {"dynamics.eta": 2}.
force: overwrites a folder that holds results.
progress: True, False, or a function of (done, total, unit). By default, a bar is drawn in
    terminals and notebooks.
"""

run = _command("run", "Simulates the particles.")
plan = _command("plan", "Explains the method, cost and memory without running.")
equilibrium = _command("equilibrium", "Solves the regularised equilibrium and its stability.")
flow = _command("flow", "Solves the equation of infinitely many particles.")
couple = _command("couple", "Runs two coupled copies of the particles.")
sweep = _command("sweep", "Runs the product of the lists in the experiment's `sweep` table.")
quadratic = _command("quadratic", "Analyses the quadratic game of the keys Q, P, R and eta.")
certify = _command("certify", "Certifies contraction from the game's constants.")


def resume(folder: PathLike, *, set: Overrides | None = None, progress: Progress = None) -> Result:
    """Continues the work in `folder`, or extends it with set={"dynamics.steps": ...}."""
    result = _call(_core.resume, folder, assignments(set), progress=progress)
    result.folder = Path(folder)
    return result


def report(folder: PathLike) -> Result:
    """Redraws report.html in `folder`."""
    return _call(_core.report, folder)


def distance(
    a: ArrayLike | PathLike,
    b: ArrayLike | PathLike,
    *,
    domain: str = "euclidean",
    period: float | str = "2*pi",
    weights_a: ArrayLike | PathLike | None = None,
    weights_b: ArrayLike | PathLike | None = None,
) -> Result:
    """W1 and W2 between two clouds: arrays of shape (n, dim) or (n,), or NPY or CSV files."""
    weights = {"weights_a": weights_a, "weights_b": weights_b}
    given = {"a": a, "b": b} | {name: w for name, w in weights.items() if w is not None}
    sources = {
        name: source if isinstance(source, str | os.PathLike) else to_array(source, name)
        for name, source in given.items()
    }
    formula = period if isinstance(period, str) else repr(float(period))
    return _call(_core.distance, sources, domain, formula)


def keys() -> Result:
    """Lists the keys of an experiment, with their defaults."""
    return Result(*_core.keys())


def info() -> Result:
    """Says which devices, compilers and cache this machine has, and what is missing."""
    return Result(*_core.info())
