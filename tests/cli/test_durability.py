import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from kill_and_resume import kill_case, results


@pytest.mark.parametrize("case", ["separable", "flow", "sweep"])
def test_killed_runs_resume_to_the_same_bytes(program, tmp_path, case):
    kill_case(program, case, 3, tmp_path, random.Random(1))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_at_a_whole_step(call, endless, game_file, number):
    endless.send_signal(number)
    assert endless.wait(20) == 130
    assert "saddlefield resume out" in endless.stderr.read()
    record = json.loads(Path("out/run.json").read_text())
    assert record["status"] == "interrupted"
    length = ["--set", f"dynamics.steps={record['steps'] + 25}"]
    call("resume", "out", *length)
    call("run", game_file, "-o", "whole", *length)
    assert results(Path("out")) == results(Path("whole"))


def test_a_kill_does_not_undo_an_extension(call, program, game_file):
    call("run", game_file, "-o", "out")
    checkpoint = Path("out/checkpoint.bin")
    before = checkpoint.read_bytes()
    with subprocess.Popen([program, "resume", "out", "--set", "dynamics.steps=1e12"]) as process:
        while checkpoint.read_bytes() == before and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert b'"steps":1000000000000' in checkpoint.read_bytes()
    assert b'"step":100,' in checkpoint.read_bytes()


def test_a_second_run_on_a_folder_is_refused(call, endless, game_file):
    assert "in use" in call("run", game_file, "-o", "out", "--force", status=2).stderr
    assert "in use" in call("resume", "out", status=2).stderr
    assert endless.poll() is None


def test_a_full_disk_loses_nothing(call, game_file):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    run = ["run", game_file, "--set", "dynamics.steps=1000"]
    run += ["--set", "output={every=1, checkpoint_every=100}"]
    call(*run, "-o", "whole")
    assert "Free some space" in call(*run, "-o", "out", status=1, preexec_fn=fill).stderr
    rows = Path("out/diagnostics.csv").read_text()
    assert rows.endswith("\n")
    assert Path("whole/diagnostics.csv").read_text().startswith(rows)
    call("resume", "out")
    assert results(Path("out")) == results(Path("whole"))


def test_a_damaged_checkpoint_is_refused(call, game_file):
    call("run", game_file, "-o", "out")
    checkpoint = Path("out/checkpoint.bin")
    sound = checkpoint.read_bytes()
    for damaged in (b"", sound[:-100], sound[:-100] + bytes([sound[-100] ^ 1]) + sound[-99:]):
        checkpoint.write_bytes(damaged)
        assert "checkpoint.bin is damaged" in call("resume", "out", status=2).stderr


def test_memory_does_not_grow_with_the_steps(program, game_file):
    def peak_kilobytes(steps):
        sets = [f"dynamics.steps={steps}", "x.n=8", "y.n=8", "output={diagnostics=[]}"]
        line = [program, "run", game_file, "-o", "out", "--force", "--quiet"]
        process = subprocess.Popen(line + [word for s in sets for word in ("--set", s)])
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0
        return usage.ru_maxrss

    peak_kilobytes(10)  # The compiler would count as a child.
    # Both runs have their most rows, and a leak of a byte a step would be 9,000 kB.
    assert peak_kilobytes(10**7) < peak_kilobytes(10**6) + 4000


def test_a_folder_of_format_1_opens(call, root):
    """Never remake this folder: it stands for the ones that users have."""
    kept = root / "tests/cli/format1"
    shutil.copytree(kept, "old")
    call("report", "old")
    call("resume", "old")
    assert np.array_equal(np.load("old/x.npy"), np.load(kept / "x.npy"))
    extended = call("resume", "old", "--set", "dynamics.steps=30", "--json")
    assert json.loads(extended.stdout)["steps"] == 30
    call("run", "old/run.json", "-o", "new")
    assert np.load("old/x.npy") == pytest.approx(np.load("new/x.npy"), abs=1e-5)
