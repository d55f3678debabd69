"""Loads the extension, and fits its threads into the Python process."""

import importlib
import os

# An idle thread of GCC's OpenMP spins for milliseconds, which stalls two runs that share their
# cores. The library reads this setting once, as it is loaded; child processes keep their own.
_is_ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
if _is_ours:
    os.environ["GOMP_SPINCOUNT"] = "10000"
try:
    _core = importlib.import_module("._core", __package__)
finally:
    if _is_ours:
        del os.environ["GOMP_SPINCOUNT"]

version: str = _core.version

# A forked child would wait for ever on OpenMP threads that it does not have.
os.register_at_fork(before=_core.end_threads)
