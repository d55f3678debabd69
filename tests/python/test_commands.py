import json
import logging
import math
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import saddlefield as sf


def test_a_dict_a_file_and_the_program_give_the_same_bytes(game, game_file, program):
    subprocess.run([program, "run", game_file, "-o", "program"], check=True)
    table = np.genfromtxt("program/diagnostics.csv", delimiter=",", names=True)
    for result in (sf.run(game), sf.run(game_file), sf.run(str(game_file), "python")):
        assert result.x.tobytes() == np.load("program/x.npy").tobytes()
        assert result.y.shape == (200, 1)
        assert list(result.diagnostics) == list(table.dtype.names)
        np.testing.assert_array_equal(result.diagnostics["w1_x"], table["w1_x"])
    for name in ("x.npy", "y.npy", "diagnostics.csv"):
        assert Path("python", name).read_bytes() == Path("program", name).read_bytes()


def test_a_run_without_a_folder_writes_nothing(game, tmp_path):
    assert sf.run(game).folder is None
    assert not list(tmp_path.iterdir())


def test_results_are_overwritten_only_by_force(game):
    first = sf.run(game, "out")
    with pytest.raises(sf.InputError, match="force"):
        sf.run(game, "out", set={"dynamics.seed": 2})
    np.testing.assert_array_equal(np.load("out/x.npy"), first.x)
    assert (sf.run(game, "out", set={"dynamics.seed": 2}, force=True).x != first.x).all()


def test_resume_extends_a_run_to_the_same_bytes(game):
    sf.run(game, "out", set={"dynamics.steps": 40})
    extended = sf.resume("out", set={"dynamics.steps": 100})
    assert extended.x.tobytes() == sf.run(game).x.tobytes()
    assert extended.folder == Path("out")


def test_report_redraws_the_page(game):
    sf.run(game, "out")
    Path("out/report.html").unlink()
    sf.report("out")
    assert "<svg" in Path("out/report.html").read_text()


@pytest.mark.parametrize("command", ["plan", "equilibrium"])
def test_the_json_is_the_programs(command, game_file, program):
    printed = subprocess.check_output([program, command, game_file, "--json"])
    expected, result = json.loads(printed), getattr(sf, command)(game_file)
    assert list(result) == list(expected)
    for key in ("method", "rank", "value", "eigenvalue"):
        assert result.get(key) == expected.get(key)


def test_every_command_of_the_program_is_a_function(program):
    usage = subprocess.check_output([program, "--help"], text=True)
    commands = re.findall(r"^  ([a-z]+) {2,}[A-Z]", usage, re.MULTILINE)
    assert {"run", "couple", "info"} < set(commands)
    for name in commands:
        assert getattr(sf, name).__doc__
    assert "dynamics.beta" in str(sf.keys())
    assert "cpu" in str(sf.info())
    assert sf.__version__ in subprocess.check_output([program, "--version"], text=True)


def test_flow_keeps_its_mass(game):
    arrays = sf.flow(game).arrays
    assert (arrays["x_density"] * arrays["x_volumes"]).sum() == pytest.approx(1, abs=1e-10)


def test_couple_gives_its_rows(game):
    assert sf.couple(game).diagnostics["time"][-1] == pytest.approx(1)


def test_sweep_takes_arrays_of_values(game):
    lists = {"dynamics.eta": np.array([0.5, 1.0]), "dynamics.seed": np.arange(1, 4)}
    summary = sf.sweep(game | {"sweep": lists}).summary
    assert sorted(summary["dynamics.eta"]) == [0.5] * 3 + [1] * 3
    (row,) = np.flatnonzero((summary["dynamics.eta"] == 1) & (summary["dynamics.seed"] == 1))
    assert summary["sin_x"][row] == pytest.approx(sf.run(game).diagnostics["sin_x"][-1], abs=1e-5)


def test_quadratic_agrees_with_numpy():
    q, p, r = np.diag([1.0, 2.0]), np.array([[1.0, 2, 0], [0, 1, 3]]), np.eye(3)
    etas = np.array([0.1, 1, 7])
    for eta, row in zip(
        etas, sf.quadratic({"Q": q, "P": p, "R": r, "eta": etas}).results, strict=True
    ):
        spectrum = np.linalg.eigvals(np.block([[q, p], [-eta * p.T, eta * r]]))
        assert row["mu"] == pytest.approx(spectrum.real.min(), rel=1e-10)


def test_certify_admits_a_weak_coupling_only():
    constants = {"kappa_x": 1, "kappa_y": 1, "m_x": 0.1, "m_y": 0.1, "R": 0.5, "beta": 1, "eta": 1}
    assert sf.certify(constants | {"L_X": 0.01, "L_Y": 0.01}).admissible
    assert not sf.certify(constants | {"L_X": 100, "L_Y": 100}).admissible


def test_distance_takes_lists_arrays_and_files():
    np.save("b.npy", [5.0, 2.0])
    assert sf.distance([3, 0, 1], "b.npy").w1 == pytest.approx(13 / 6)
    weighted = sf.distance(np.array([3, 0, 1], "f4"), Path("b.npy"), weights_a=[0.5, 0.25, 0.25])
    assert weighted["w1"] == pytest.approx(1.75)
    around = sf.distance([0.05, 0.1, 0.3, 0.9], [0.2, 0.55, 0.6, 0.95], domain="torus", period=1)
    assert around.w1 == pytest.approx(0.1875)


def test_errors_have_their_kind_and_name_the_fault(game):
    with pytest.raises(ValueError, match="beta"):
        sf.run(game, set={"dynamics.betta": 1})
    with pytest.raises(sf.InputError, match=r"missing\.toml"):
        sf.run("missing.toml")
    runaway = {"payoff": "-x^4 - y^2", "x": {"domain": "euclidean"}, "y": {"domain": "euclidean"}}
    with pytest.raises(sf.NumericalError, match="step"):
        sf.run(runaway | {"dynamics": {"beta": math.inf, "dt": 0.001, "allow_unstable": True}})


def test_remarks_go_to_the_logger(caplog):
    line = {"domain": "euclidean", "n": 50}
    with caplog.at_level(logging.WARNING, "saddlefield"):
        result = sf.run({"payoff": "x*y", "x": line, "y": line, "dynamics": {"beta": 1, "time": 1}})
    assert "w1_x" not in result.diagnostics
    assert "equilibrium" in caplog.text


def test_a_result_names_what_it_has_and_can_be_pickled(game):
    result = sf.run(game)
    assert result.steps == result["steps"] == 100
    with pytest.raises(AttributeError, match="verdict"):
        _ = result.verdikt
    copy = pickle.loads(pickle.dumps(result))
    np.testing.assert_array_equal(copy.x, result.x)
    assert repr(copy) == repr(result)
