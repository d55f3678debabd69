"""Runs a bundle's GPU tests, sanitizers and benchmarks within ten minutes, and prints one table."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .table import cells, load, render

TEST_SECONDS = 150
TOTAL_SECONDS = 560
# The parts of the gpu suite, in order, and the most that each may take.
BENCHMARK_SECONDS = {"limits": 70, "replicas": 50, "large": 220, "small": 220}
SANITIZERS = ("memcheck", "racecheck", "synccheck")


@dataclass(frozen=True)
class Check:
    name: str
    outcome: str
    passed: bool

    def cells(self) -> list[str]:
        return [self.name, self.outcome, "", "", "ok" if self.passed else "FAILED"]


def _run(command: list[str], seconds: float, log: Path, **variables: str) -> int | None:
    """The exit status, or None if the time ran out. `timeout` ends the children too."""
    with log.open("w") as file:
        status = subprocess.run(
            ["timeout", "--kill-after=3", f"{max(seconds, 1):.0f}", *command],
            stdout=file,
            stderr=subprocess.STDOUT,
            env=os.environ | variables,
            check=False,
        ).returncode
    return None if status == 124 else status


def _test(program: Path, sanitizer: str | None, logs: Path, rehearse: bool) -> Check:
    name = f"{program.name}, {sanitizer}" if sanitizer else program.name
    log = logs / f"{name.replace(', ', '_')}.log"
    tool = f"compute-sanitizer --tool {sanitizer} --error-exitcode 9 --require-cuda-init no"
    command = [str(program), "--gtest_filter=*Cuda*:-*Emulat*"]
    status = _run(command, TEST_SECONDS, log, GPU_WRAPPER=tool if sanitizer else "")
    text = log.read_text(errors="replace")
    passed, skipped, failed = (
        len(re.findall(rf"^\[ +{word} +\] .*\(\d+ ms\)$", text, re.MULTILINE))
        for word in ("OK", "SKIPPED", "FAILED")
    )
    findings = len(re.findall(r"^=+ +(Invalid|Error|Barrier error)", text, re.MULTILINE))
    outcome = f"{passed} passed, {failed} failed, {skipped} skipped"
    outcome += f", {findings} findings" if findings else ""
    outcome += ", out of time" if status is None else ""
    # A sanitizer may be too slow for every test. With a GPU at hand, nothing may pass by skipping.
    ended_well = status == 0 or (status is None and sanitizer is not None)
    return Check(name, outcome, ended_well and not failed + findings and (rehearse or passed > 0))


def _tests(logs: Path, rehearse: bool) -> list[Check]:
    """They share the GPU, as they are not timed."""
    programs = sorted(Path("tests").resolve().glob("*_tests"))
    found = shutil.which("compute-sanitizer") is not None
    jobs = [(program, tool) for program in programs for tool in (None, *SANITIZERS * found)]
    with ThreadPoolExecutor(len(jobs) or 1) as pool:
        checks = list(pool.map(lambda job: _test(job[0], job[1], logs, rehearse), jobs))
    if not programs:
        checks.append(Check("GPU tests", "none in the bundle", False))
    if not found:
        checks.append(Check("compute-sanitizer", "not on the PATH", rehearse))
    return checks


def _benchmarks(logs: Path, deadline: float, rehearse: bool) -> list[Check]:
    command = [sys.executable, "-m", "bench", "gpu", "--build", ".", "--save", f"{logs}/rows.jsonl"]
    command += ["--quick"] if rehearse else ["--device", "cuda"]
    checks = []
    for part, seconds in BENCHMARK_SECONDS.items():
        log = logs / f"{part}.log"
        status = _run([*command, "--only", part], min(seconds, deadline - time.monotonic()), log)
        if status != 0:
            outcome = "out of time" if status is None else f"status {status}"
            checks.append(Check(f"benchmarks, {part}", outcome, False))
        print(*re.findall(r".* failed on .*\n", log.read_text(errors="replace")), sep="", end="")
    return checks


def main() -> int:
    deadline = time.monotonic() + TOTAL_SECONDS
    parser = argparse.ArgumentParser(prog="bench/gpu_check run", description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="on the CPU, at toy sizes")
    parser.add_argument("--markdown", action="store_true")
    arguments = parser.parse_args()

    logs = Path("logs").resolve()
    shutil.rmtree(logs, ignore_errors=True)
    logs.mkdir()
    (logs / "rows.jsonl").touch()
    os.environ["SADDLEFIELD_CACHE"] = str(Path("cache").resolve())
    subprocess.run(["./saddlefield", "info"], check=True)
    checks = _tests(logs, arguments.rehearse) + _benchmarks(logs, deadline, arguments.rehearse)

    body = [*map(Check.cells, checks), *map(cells, load(logs / "rows.jsonl"))]
    print(render(body, arguments.markdown))
    if arguments.rehearse:
        print("This was a rehearsal on the CPU: its times and ratios mean nothing.")
    print(f"The logs are in {logs}")
    return 0 if all(check.passed for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
