import subprocess
import time

import pytest


@pytest.fixture
def call(program):
    """Runs the program to its end, and checks its exit status."""

    def run(*words, status=0, launcher=(), **options):
        line = [*launcher, program, *map(str, words)]
        done = subprocess.run(
            line, capture_output=True, text=True, timeout=120, check=False, **options
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def endless(program, game_file, tmp_path):
    """A run into `out` that is past its first checkpoint, and would never end."""
    sets = ["--set", "dynamics.steps=1e12", "--set", "output.checkpoint_every=1000"]
    with subprocess.Popen(
        [program, "run", game_file, "-o", "out", *sets], stderr=subprocess.PIPE, text=True
    ) as process:
        while not (tmp_path / "out/checkpoint.bin").exists():
            assert process.poll() is None
            time.sleep(0.005)
        yield process
        process.kill()
