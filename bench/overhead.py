"""What the Python package, checkpoints and default diagnostics add to a run."""

import timeit
from collections.abc import Iterator

from . import ours
from .table import Row
from .timing import Settings, best_seconds
from .workloads import torus_game


def rows(settings: Settings) -> Iterator[Row]:
    import saddlefield as sf

    small = torus_game(16, device=settings.device)
    simulation = sf.Simulation(small)
    seconds = min(timeit.repeat(lambda: simulation.advance(1), number=1000, repeat=20)) / 1000
    # The step is counted against Python too, so this bounds its cost from above.
    yield Row("Python, advance(1) with its step, N = 16", seconds, {"limit": 20e-6}, 1)

    large = torus_game(10**4 if settings.quick else 10**5, device=settings.device)
    large["dynamics"]["steps"] = 5000
    folder, patience = settings.scratch / "run", 5 * settings.seconds
    program = best_seconds(
        lambda: ours.command("run", large, settings, "-o", folder, "--force"), patience
    )
    python = best_seconds(lambda: sf.run(large, folder, force=True, progress=False), patience)
    case = f"Python, a whole run, N = {large['x']['n']:,}"
    yield Row(case, python, {"the program": program}, 1 / 1.02)

    large["dynamics"]["steps"] *= 10
    spent = ours.command("run", large, settings, "-o", folder, "--force")["seconds"]
    for part, share in (("checkpoints", 0.02), ("diagnostics", 0.25)):
        case = f"{part.capitalize()} of a default run, N = {large['x']['n']:,}"
        yield Row(case, spent[part], {"the whole run": spent["total"]}, 1 / share)
