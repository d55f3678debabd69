"""Runs the suites that are named, or all but `gpu`, and prints one table."""

import argparse
import ctypes
import importlib
import os
import sys
import tempfile
import traceback
from pathlib import Path

from .table import Row, cells, load, render, save
from .timing import Settings

CPU_SUITES = (
    "pairwise",
    "payoffs",
    "variety",
    "linear",
    "auto",
    "scaling",
    "startup",
    "sweep",
    "ranks",
    "commands",
    "overhead",
    "distances",
    "quadratic",
)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=", ".join([*CPU_SUITES, "gpu"]))
    add("--quick", action="store_true", help="small inputs, to see that the suites work")
    add("--markdown", action="store_true", help="print the table as docs/speed.md holds it")
    add("--only", default="", metavar="TEXT", help="only the cases whose name contains TEXT")
    add("--skip", default="", metavar="PEERS", help="pairwise peers to leave out: KeOps,JAX")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--build", type=Path, default=Path("build"), metavar="DIR")
    add("--save", type=Path, metavar="FILE", help="append each row to FILE as it is measured")
    add("--show", type=Path, metavar="FILE", help="print the median rows in FILE and run nothing")
    arguments = parser.parse_args()
    for suite in set(arguments.suites) - {*CPU_SUITES, "gpu"}:
        parser.error(f"there is no suite {suite!r}; the suites are {', '.join(CPU_SUITES)}, gpu")
    return arguments


def _favour_peers(device: str) -> None:
    """Keeps freed blocks in the process, or NumPy pays a page fault for each temporary's page."""
    trim_threshold, mmap_threshold = -1, -3
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 2**30)
    libc.mallopt(mmap_threshold, 2**30)
    os.environ["JAX_PLATFORMS"] = device
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def _run_suite(suite: str, settings: Settings, saved: Path | None, rows: list[Row]) -> bool:
    """Adds the suite's rows, and says whether it reached its end."""
    try:
        for row in importlib.import_module(f".{suite}", __package__).rows(settings):
            rows.append(row)
            print(" | ".join(cells(row)), file=sys.stderr, flush=True)
            if saved:
                save(row, saved)
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> int:
    arguments = _arguments()
    rows: list[Row] = []
    failed = []
    if arguments.show:
        rows = load(arguments.show)
    else:
        _favour_peers(arguments.device)
        with tempfile.TemporaryDirectory() as scratch:
            settings = Settings(
                build=arguments.build.resolve(),
                scratch=Path(scratch),
                quick=arguments.quick,
                seconds=0.1 if arguments.quick else 1.0,
                device=arguments.device,
                only=arguments.only,
                skip=tuple(arguments.skip.split(",")),
            )
            for suite in arguments.suites or CPU_SUITES:
                if not _run_suite(suite, settings, arguments.save, rows):
                    failed.append(suite)
    print(render(map(cells, rows), arguments.markdown))
    if failed:
        print(f"These suites failed before their end: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
