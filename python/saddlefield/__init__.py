"""Two-timescale mean-field Langevin descent-ascent.

Each command of the program is a function of the same name. An experiment is the path of a file or
a dict of the same shape, in which NumPy arrays may stand in for files.

>>> result = saddlefield.run("game.toml")
>>> result.x, result.diagnostics["w1_x"], result.plot()
"""

from . import _runtime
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
__version__ = _runtime.version
