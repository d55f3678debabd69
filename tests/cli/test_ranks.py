import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

SWEEP = ["--set", "sweep={dynamics.beta=[1, 2, 3], dynamics.eta=[1, 2]}"]


@pytest.fixture
def mpirun(call, monkeypatch):
    """The launcher for some ranks, which talk through this machine's memory alone."""
    if (
        not shutil.which("mpirun")
        or not json.loads(call("info", "--json").stdout)["mpi"]["available"]
    ):
        pytest.skip("no MPI")
    for name, value in {
        "ALLOW_RUN_AS_ROOT": "1",
        "ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "MCA_pml": "ob1",
        "MCA_btl": "self,vader",
        "MCA_oob_tcp_if_include": "lo",
    }.items():
        monkeypatch.setenv(f"OMPI_{name}", value)
    return lambda ranks: ["mpirun", "--oversubscribe", "-n", str(ranks)]


@pytest.mark.parametrize(("method", "rounding"), [("separable", 1e-12), ("pairwise", 1e-5)])
def test_a_run_agrees_on_any_ranks_and_resumes_on_others(call, mpirun, game_file, method, rounding):
    """A pairwise sweep adds floats, in an order that depends on the shards."""
    run = ["run", game_file, "--set", f"compute.method={method}"]
    call(*run, "-o", "alone")
    call(*run, "-o", "shared", "--set", "dynamics.steps=40", launcher=mpirun(2))
    done = call("resume", "shared", "--set", "dynamics.steps=100", "--json", launcher=mpirun(3))
    assert json.loads(done.stdout)["ranks"] == 3
    for name in ("x.npy", "y.npy"):
        assert np.load(f"shared/{name}") == pytest.approx(np.load(f"alone/{name}"), abs=rounding)
    alone, shared = (
        np.loadtxt(f"{folder}/diagnostics.csv", delimiter=",", skiprows=1)
        for folder in ("alone", "shared")
    )
    assert shared == pytest.approx(alone, abs=100 * rounding)


def test_a_sharded_cycle_is_confirmed_by_the_first_rank(call, mpirun, game_file):
    start = "{law='von_mises', mean=1, concentration=10}"
    sets = [f"x.init={start}", f"y.init={start}", "dynamics.beta=20", "dynamics.time=40"]
    words = [word for assignment in sets for word in ("--set", assignment)]
    done = call("run", game_file, "-o", "out", "--json", *words, launcher=mpirun(2))
    assert json.loads(done.stdout)["verdict"]["kind"] == "cycling"


def test_a_signal_to_one_rank_stops_all_at_one_step(mpirun, program, game_file):
    note = 'echo $$ > "pid$OMPI_COMM_WORLD_RANK"; exec "$0" "$@"'
    sets = ["--set", "dynamics.steps=1e12", "--set", "output.checkpoint_every=100"]
    line = [*mpirun(2), "sh", "-c", note, program, "run", game_file, "-o", "out", *sets]
    with subprocess.Popen(line) as job:
        while not Path("out/checkpoint.bin").exists():
            assert job.poll() is None
            time.sleep(0.005)
        os.kill(int(Path("pid1").read_text()), signal.SIGUSR1)
        assert job.wait(60) == 130
    assert json.loads(Path("out/run.json").read_text())["status"] == "interrupted"


def test_a_sweep_is_the_same_on_three_ranks(call, mpirun, game_file):
    call("sweep", game_file, "-o", "alone", *SWEEP)
    done = call("sweep", game_file, "-o", "shared", *SWEEP, "--json", launcher=mpirun(3))
    assert json.loads(done.stdout)["done"] == 6
    assert Path("shared/summary.csv").read_bytes() == Path("alone/summary.csv").read_bytes()


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_failing_rank_ends_the_job_with_its_message(call, mpirun, game_file, tmp_path, command):
    """The second rank works in a folder that has no such file."""
    (tmp_path / "elsewhere").mkdir()
    move = 'if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then cd elsewhere; fi; exec "$0" "$@"'
    launcher = [*mpirun(2), "sh", "-c", move]
    done = call(command, game_file.name, "-o", "out", *SWEEP, launcher=launcher, status=2)
    assert "(rank 1): cannot read game.toml" in done.stderr


def test_the_exchanges_hold_on_three_ranks(mpirun, program):
    subprocess.run([*mpirun(3), program.parent / "tests/cluster_tests"], check=True, timeout=60)
