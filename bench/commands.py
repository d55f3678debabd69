"""Every command, small and large, through the program, C++ and Python. Kernels are cached."""

import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

import saddlefield as sf

from . import ours
from .table import Row
from .timing import Settings, best_seconds
from .workloads import Experiment

PAYOFF = "exp(sum(cos(x - y))) + sum(cos(x)) + sum(sin(2*y))/2"
STEPS = 200


@dataclass(frozen=True)
class Call:
    """One command, with its arguments as each of the three takes them."""

    case: str
    program: list[str]
    timer: list[str]
    python: Callable[[], object]
    prepare: Callable[[], object] = lambda: None


def _game(n: int, dim: int = 1) -> Experiment:
    player = {"domain": "torus", "dim": dim, "n": n, "init": {"law": "von_mises", "mean": 1}}
    dynamics = {"beta": 2, "dt": 0.01, "steps": STEPS}
    return {"payoff": PAYOFF, "x": player, "y": player, "dynamics": dynamics}


def _on_file(name: str, size: str, experiment: Experiment, settings: Settings) -> Call:
    path, output = str(ours.write(experiment, settings)), str(settings.scratch / "output")
    if name == "plan":
        return Call(f"plan, {size}", [name, path], [name, path], partial(sf.plan, path))
    return Call(
        f"{name}, {size}",
        [name, path, "-o", output],
        [name, path, output],
        partial(getattr(sf, name), path, output, progress=False),
        partial(shutil.rmtree, output, ignore_errors=True),
    )


def _on_folder(size: str, experiment: Experiment, settings: Settings) -> Iterator[Call]:
    finished, folder = settings.scratch / "finished", str(settings.scratch / "copy")
    sf.run(experiment, finished, force=True, progress=False)

    def copy() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(finished, folder)

    longer = f"dynamics.steps={STEPS + 1}"
    yield Call(
        f"resume for one step, {size}",
        ["resume", folder, "--set", longer],
        ["resume", folder, longer],
        partial(sf.resume, folder, set={"dynamics.steps": STEPS + 1}, progress=False),
        copy,
    )
    words = ["report", folder]
    yield Call(f"report, {size}", words, words, partial(sf.report, folder), copy)


def _on_clouds(size: str, n: int, settings: Settings) -> Call:
    a, b = (str(settings.scratch / f"{name}.npy") for name in "ab")
    for seed, path in enumerate((a, b)):
        np.save(path, np.random.default_rng(seed).normal(seed, 1, n))
    words = ["distance", a, b]
    return Call(f"distance, {size}", words, words, partial(sf.distance, a, b))


def _calls(settings: Settings) -> Iterator[Call]:
    """Each must be timed before the next is drawn, as they share their files."""
    for n in (100,) if settings.quick else (100, 100_000):
        size, game = f"N = {n:,}", _game(n)
        yield _on_file("plan", size, game, settings)
        for name in ("run", "couple"):
            yield _on_file(name, f"{size}, {STEPS} steps", game, settings)
        etas = {"sweep": {"dynamics.eta": [0.5, 1, 2, 4]}}
        yield _on_file("sweep", f"{size}, 4 points", game | etas, settings)
        yield from _on_folder(size, game, settings)
        yield _on_clouds(size, n, settings)
    for dim in (1,) if settings.quick else (1, 2):
        for name in ("equilibrium", "flow"):
            yield _on_file(name, f"{dim}-torus", _game(100, dim), settings)
    for n in (3,) if settings.quick else (3, 100):
        q, p = np.eye(n).tolist(), np.random.default_rng(1).normal(size=(n, n)).tolist()
        yield _on_file("quadratic", f"{n} x {n}", {"Q": q, "P": p, "R": q, "eta": 2}, settings)
    constants = {"kappa_x": 1, "kappa_y": 1, "m_x": 0.1, "m_y": 0.1, "R": 0.5, "beta": 1, "eta": 1}
    yield _on_file("certify", "one eta", constants | {"L_X": 0.01, "L_Y": 0.01}, settings)
    yield Call("info", ["info"], ["info"], sf.info)


def _best(call: Call, timed: Callable[[], float], seconds: float) -> float:
    deadline = time.perf_counter() + seconds
    found: list[float] = []
    while not found or time.perf_counter() < deadline:
        call.prepare()
        found.append(timed())
    return min(found)


def _compare(call: Call, settings: Settings) -> Row:
    """The program's time includes the start of its process; the others' do not."""
    once = partial(best_seconds, seconds=0, warm_up=False)
    program = partial(once, partial(ours.json_of, settings.program, *call.program, "--json"))
    ways: dict[str, Callable[[], float]] = {
        "C++": lambda: float(ours.json_of(settings.timer, *call.timer)["seconds"]),
        "Python": partial(once, call.python),
    }
    _best(call, program, 0)  # Compiles the kernels.
    others = {name: _best(call, timed, settings.seconds / 5) for name, timed in ways.items()}
    return Row(f"The program: {call.case}", _best(call, program, settings.seconds / 5), others)


def rows(settings: Settings) -> Iterator[Row]:
    for call in _calls(settings):
        if settings.only in call.case:
            yield _compare(call, settings)
