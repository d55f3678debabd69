import csv
import json
import os
import pty
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest


def test_the_folder_opens_with_no_help(call, game_file):
    printed = json.loads(call("run", game_file, "-o", "out", "--json").stdout)
    assert printed == json.loads(Path("out/run.json").read_text())
    assert (printed["format"], printed["status"], printed["steps"]) == (1, "finished", 100)
    assert {"compile", "stepping", "diagnostics"} <= printed["seconds"].keys()
    assert printed["experiment"]["dynamics"]["algorithm"] == "langevin"
    x = np.load("out/x.npy")
    assert (x.shape, x.dtype) == ((300, 1), np.float64)
    rows = np.genfromtxt("out/diagnostics.csv", delimiter=",", names=True)
    assert list(rows["step"]) == list(range(0, 101, 10))
    assert rows["sin_x"][-1] == pytest.approx(np.sin(x).mean(), abs=1e-6)
    assert list(printed["columns"]) == list(rows.dtype.names)
    assert Path("out/report.html").exists()


def test_results_are_overwritten_only_by_force(call, game_file):
    call("run", game_file, "-o", "out", "--set", "output.snapshots=2")
    assert "--force" in call("run", game_file, "-o", "out", status=2).stderr
    call("run", "--set", "dynamics.steps=5", game_file, "-o", "out", "--force")
    assert not Path("out/snapshots").exists()


def test_numpy_files_of_any_form_give_the_same_run(call, game_file):
    start = np.arange(300) % 6
    forms = [start.astype(t) for t in ("f8", "f4", "f2", ">f8", "i4", "u1")]
    forms += [start[:, None], np.asfortranarray(start[None, :])]
    for form in forms:
        np.save("x0.npy", form)
        sets = ["--set", "x.init={file='x0.npy'}", "--set", "dynamics.steps=0"]
        call("run", game_file, "-o", "out", "--force", *sets, "--set", "output.diagnostics=[]")
        assert np.array_equal(np.load("out/x.npy")[:, 0], start)


def test_bad_input_is_status_2_with_json_that_says_why(call, game_file):
    done = call("plan", game_file, "--set", "x.nn=5", "--json", status=2)
    assert "Did you mean n?" in done.stderr
    assert json.loads(done.stdout)["exit_status"] == 2
    assert "Did you mean sweep?" in call("swep", status=2).stderr
    assert "--output" in call("run", game_file, status=2).stderr
    assert "empty" in call("run", game_file, "-o", "", status=2).stderr
    assert "No such file" in call("plan", "absent.toml", status=2).stderr


def test_a_blow_up_is_status_3_and_keeps_its_rows(call, game_file):
    game_file.write_text("""
        payoff = "-x^4 - y^2"
        x = { domain = "euclidean", n = 10, init = { law = "point", at = 1 } }
        y = { domain = "euclidean", n = 10 }
        dynamics = { beta = inf, dt = 0.001, time = 1 }
        output = { every = 10, checkpoint_every = 50 }
    """)
    assert re.search(r"step \d+", call("run", game_file, "-o", "out", status=3).stderr)
    assert json.loads(Path("out/run.json").read_text())["status"] == "failed"
    rows = Path("out/diagnostics.csv").read_text()
    assert "\n120," in rows
    call("resume", "out", status=3)
    assert Path("out/diagnostics.csv").read_text() == rows


@pytest.mark.parametrize(
    "assignment",
    [
        "x.n=1e12",
        "payoff=" + "(" * 100_000 + "x",
        "payoff=sum(sin(k*x) for k in range(1e9))",
        "x.n=1e9",
        "x.init=huge.npy",
    ],
    ids=["particles", "brackets", "loop", "memory", "file"],
)
def test_oversized_input_is_refused_within_a_gigabyte(call, game_file, assignment):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    with Path("huge.npy").open("wb") as sparse:
        sparse.truncate(2 << 30)
    done = call("run", game_file, "-o", "out", "--set", assignment, status=2, preexec_fn=cap)
    assert "limit" in done.stderr


def test_names_and_paths_stay_text(call, game_file):
    name, folder = '=1+<script>"a,b"', "it's <b>$(touch hit)"
    call("run", game_file, "-o", folder, "--set", f"observe={{'{name}'='sin(x)'}}")
    with Path(folder, "diagnostics.csv").open() as file:
        assert "'" + name in next(csv.reader(file))
    assert "1+<script>" not in Path(folder, "report.html").read_text()
    assert not Path("hit").exists()


def test_a_terminal_gets_a_progress_bar(program, game_file):
    ours, theirs = pty.openpty()
    subprocess.run([program, "run", game_file, "-o", "out"], stderr=theirs, check=True)
    assert re.search(rb"\r\[[# ]+\] +\d+% +\d+/100 steps", os.read(ours, 4096))


def test_the_manual_lists_the_programs_keys_and_commands(call, root):
    assert call("keys").stdout in (root / "docs/experiment-file.md").read_text()
    manual = (root / "docs/commands.md").read_text()
    for command in re.findall(r"^  ([a-z]+)  ", call("--help").stdout, re.MULTILINE):
        assert f"| `{command}" in manual
