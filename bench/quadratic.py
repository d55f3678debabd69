"""The spectrum of a quadratic game over eta, and a large game at one eta."""

import json
import subprocess
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .table import Row
from .timing import Settings, best_seconds

Matrix = NDArray[np.float64]
Game = dict[str, Matrix]


def _random_game(n: int) -> Game:
    q, p, r = np.random.default_rng(n).standard_normal((3, n, n))
    return {"Q": q @ q.T / n, "P": p, "R": r @ r.T / n}


def _numpy_curve(game: Game, etas: Matrix) -> list[float]:
    top = np.hstack([game["Q"], game["P"]])
    bottom = np.hstack([-game["P"].T, game["R"]])
    return [np.linalg.eigvals(np.vstack([top, eta * bottom])).real.min() for eta in etas]


def _command(game: Game, etas: Matrix, lyapunov: bool, settings: Settings) -> list[str]:
    lines = [f"eta = {etas.tolist()}", f"lyapunov = {json.dumps(lyapunov)}"]
    for name, matrix in game.items():
        np.save(settings.scratch / f"{name}.npy", matrix)
        lines.append(f'{name} = {{ file = "{name}.npy" }}')
    path = settings.scratch / "quadratic.toml"
    path.write_text("\n".join(lines))
    return [str(settings.program), "quadratic", str(path), "--json"]


def _program_seconds(game: Game, etas: Matrix, lyapunov: bool, settings: Settings) -> float:
    """Of the whole program, from its start to its JSON, which must agree with NumPy."""
    command = _command(game, etas, lyapunov, settings)
    outputs = []
    seconds = best_seconds(
        lambda: outputs.append(subprocess.run(command, check=True, capture_output=True).stdout),
        settings.seconds,
        warm_up=False,
    )
    found = [result["mu"] for result in json.loads(outputs[-1])["results"]]
    np.testing.assert_allclose(found, _numpy_curve(game, etas), rtol=1e-8)
    return seconds


def rows(settings: Settings) -> Iterator[Row]:
    game, etas = _random_game(10), np.linspace(0.01, 10, 100 if settings.quick else 1000)
    loop = {"NumPy loop": best_seconds(lambda: _numpy_curve(game, etas), settings.seconds)}
    case = f"Quadratic 10 x 10, {len(etas):,} etas"
    yield Row(f"{case}, spectrum", _program_seconds(game, etas, False, settings), loop, 1)
    yield Row(
        f"{case}, Lyapunov rates too (the loop has none)",
        _program_seconds(game, etas, True, settings),
        loop,
    )
    n = 50 if settings.quick else 500
    seconds = _program_seconds(_random_game(n), np.ones(1), True, settings)
    yield Row(f"Quadratic {n} x {n}, one eta", seconds, {"limit": 60}, 1)
