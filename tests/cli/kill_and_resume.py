"""Kills runs with SIGKILL at random moments, and checks that each resumes to the same bytes.

python3 tests/cli/kill_and_resume.py build/saddlefield --kills 200
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GAME = """
payoff = "exp(cos(x - y)) + cos(2*x)/4"
x = { domain = "torus", n = 300, init = { law = "von_mises", mean = 1, concentration = 4 } }
y = { domain = "torus", n = 200 }
dynamics = { beta = 4, eta = 2, dt = 0.01, steps = 3000, seed = 7 }
output = { every = 70, checkpoint_every = 110, snapshots = 4 }
"""

# A command, then its overrides.
CASES = {
    "pairwise": ["run", "compute.method=pairwise"],
    "spectral": ["run", "compute.method=spectral", "x.n=3000"],
    "separable": ["run", "payoff=sin(x)*sin(y)", "x.n=5000"],
    "double": ["run", "compute.precision=double"],
    "replicas": ["run", "dynamics.replicas=3"],
    "annealed": ["run", "dynamics.beta=1 + t", "dynamics.dt=0.02/(1 + t/10)"],
    "alternating": ["run", "dynamics.algorithm=alternating", "dynamics.inner_steps=3"],
    "averaged": ["run", "dynamics.algorithm=averaged"],
    "extragradient": ["run", "dynamics.algorithm=extragradient"],
    "weighted": ["run", "dynamics.algorithm=weighted", "dynamics.beta=inf"],
    "mirror_prox": ["run", "dynamics.algorithm=mirror_prox", "dynamics.beta=inf"],
    "flow": ["flow"],
    "couple": ["couple"],
    "sweep": ["sweep", "sweep={dynamics.beta=[1, 2, 4], warm_start='dynamics.beta'}"],
}


def results(folder: Path) -> dict[str, bytes]:
    """Every file whose bytes must not depend on interruptions."""
    paths = [*folder.rglob("*.npy"), *folder.glob("*.csv")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def kill_case(program: Path, case: str, kills: int, work: Path, chance: random.Random) -> None:
    """Lands `kills` kills, in first runs and in resumed ones. Raises on any difference."""
    game, whole, broken = work / "game.toml", work / "whole", work / "broken"
    game.write_text(GAME)
    command, *overrides = CASES[case]
    start = [str(program), command, str(game), "--quiet", "--force"]
    start += [word for override in overrides for word in ("--set", override)]
    for _ in range(2):  # The second run finds the kernels compiled, as the killed ones will.
        began = time.monotonic()
        subprocess.run([*start, "-o", str(whole)], check=True, stdout=subprocess.DEVNULL)
        seconds = time.monotonic() - began

    while kills > 0:
        shutil.rmtree(broken, ignore_errors=True)
        status = None
        while status != 0:
            # A process killed before it wrote anything has left nothing to resume.
            begun = (broken / "run.json").exists()
            line = [str(program), "resume", str(broken), "--quiet"]
            process = subprocess.Popen(
                line if begun else [*start, "-o", str(broken)], stdout=subprocess.DEVNULL
            )
            try:
                status = process.wait(chance.uniform(0, seconds) if kills > 0 else None)
            except subprocess.TimeoutExpired:
                process.kill()
                status = process.wait()
                kills -= status != 0
            if status > 0:
                raise AssertionError(f"{case}: exit status {status}")
        expected, found = results(whole), results(broken)
        different = [name for name in expected | found if expected.get(name) != found.get(name)]
        if different or json.loads((broken / "run.json").read_text())["status"] != "finished":
            raise AssertionError(f"{case}: the resumed run differs in {different}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    each = -(-arguments.kills // len(arguments.cases))
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as work:
            kill_case(arguments.program.resolve(), case, each, Path(work), chance)
        sys.stdout.write(f"{case}: {each} kills, the same bytes\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
