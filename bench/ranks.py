"""Two MPI ranks of one thread beside one, on this machine."""

import os
import shutil
import sys
from collections.abc import Iterator

from . import ours
from .table import Row
from .timing import Settings, best_seconds
from .workloads import GAUSS3, Experiment, torus_game


def _compare(case: str, command: str, experiment: Experiment, settings: Settings) -> Row:
    experiment["compute"] = experiment.get("compute", {}) | {"threads": 1}
    path, folder = ours.write(experiment, settings), settings.scratch / "ranks"
    launcher = ["mpirun", "--oversubscribe", *["--allow-run-as-root"] * (os.geteuid() == 0)]

    def seconds(ranks: int) -> float:
        words = [*launcher, "-n", str(ranks), str(settings.program), command, str(path)]
        return best_seconds(lambda: ours.json_of(*words, "-o", folder, "--force", "--json"), 0)

    return Row(f"Two ranks, {case}", seconds(2), {"one rank": seconds(1)}, 1.7)


def rows(settings: Settings) -> Iterator[Row]:
    if shutil.which("mpirun") is None:
        print("The ranks suite needs mpirun.", file=sys.stderr)
        return
    n = 5000 if settings.quick else 50_000
    pairwise = GAUSS3.experiment(n, method="pairwise")
    pairwise["output"] = {"diagnostics": []}
    pairwise["dynamics"]["steps"] = 20
    yield _compare(f"20 pairwise steps, N = {n:,}", "run", pairwise, settings)
    sweep = torus_game(2000)
    sweep["sweep"] = {"dynamics.beta": {"from": 2, "to": 40, "count": 64}}
    sweep["dynamics"]["steps"] = n // 5
    yield _compare("a sweep of 64 points, N = 2,000", "sweep", sweep, settings)
