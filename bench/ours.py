"""Our side of a comparison: the public Simulation class through timer.cpp, or the program."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .timing import Settings
from .workloads import Experiment


class Refused(RuntimeError):
    """saddlefield does not take the experiment, such as one with a method that cannot be met."""


@dataclass(frozen=True)
class Timing:
    step_seconds: float
    first_step_seconds: float
    """From reading the experiment to the end of the first step."""
    peak_bytes: float
    method: str
    drift_x: list[float]
    """Of the first particle before any step, if it was asked for."""
    drift_y: list[float]


def json_of(*command: str | Path) -> Any:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise (Refused if done.returncode in (2, 3) else RuntimeError)(done.stderr.strip())
    return json.loads(done.stdout)


def write(experiment: Experiment, settings: Settings) -> Path:
    path = settings.scratch / "experiment.json"
    if "payoff" in experiment:
        compute = experiment.get("compute", {}) | {"device": settings.device}
        experiment = experiment | {"compute": compute}
    path.write_text(json.dumps(experiment))
    return path


def time_steps(
    experiment: Experiment, settings: Settings, seconds: float | None = None, drift: bool = False
) -> Timing:
    """Times steps in a process of their own, so that the peak memory is theirs."""
    arguments = [str(settings.seconds if seconds is None else seconds), *(["drift"] * drift)]
    return Timing(**json_of(settings.timer, "steps", write(experiment, settings), *arguments))


def command(name: str, experiment: Experiment, settings: Settings, *arguments: str | Path) -> Any:
    """Runs a command of the program and returns its JSON."""
    return json_of(settings.program, name, write(experiment, settings), "--json", *arguments)
