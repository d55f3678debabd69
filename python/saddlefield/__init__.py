"""Two-timescale mean-field Langevin descent-ascent.

Each command of the program is a function of the same name. An experiment is the path of a file or
a dict of the same shape, in which NumPy arrays may stand in for files.

>>> result = saddlefield.run("game.toml")
>>> result.x, result.diagnostics["w1_x"], result.plot()
"""

import os

from . import _core
from .commands import (
    certify,
    couple,
    distance,
    equilibrium,
    flow,
    info,
    keys,
    plan,
    quadratic,
    report,
    resume,
    run,
    sweep,
)
from .errors import Error, InputError, NumericalError
from .result import Result
from .simulation import Simulation

__all__ = [
    "Error",
    "InputError",
    "NumericalError",
    "Result",
    "Simulation",
    "certify",
    "couple",
    "distance",
    "equilibrium",
    "flow",
    "info",
    "keys",
    "plan",
    "quadratic",
    "report",
    "resume",
    "run",
    "sweep",
]
__version__: str = _core.version

# A forked child would wait for ever on OpenMP threads that it does not have.
os.register_at_fork(before=_core.end_threads)
