import copy
import math

import numpy as np
import pytest

import saddlefield as sf

POINTS = np.arange(12.0).reshape(6, 2) / 4


def bilinear(**changes):
    plane = {"domain": "euclidean", "dim": 2}
    return {
        "payoff": "x @ P @ y",
        "params": {"P": [[1, 2], [3, 4]]},
        "x": plane,
        "y": plane | {"n": 3, "init": {"law": "point", "at": np.array([1, 0])}},
        "dynamics": {"beta": math.inf, "dt": 0.01},
        "compute": {"precision": "double"},
    } | changes


@pytest.mark.parametrize(
    "points",
    [POINTS, POINTS.astype("f4"), POINTS.astype(">f8"), np.asfortranarray(POINTS), POINTS.tolist()],
)
@pytest.mark.parametrize("key", ["x.init", "x.init.file"])
def test_an_array_of_any_layout_stands_in_for_a_file(key, points):
    np.testing.assert_array_equal(sf.Simulation(bilinear(), set={key: points}).x, POINTS)


def test_arrays_in_a_dict_are_read_and_the_dict_is_left_alone():
    matrix = np.array([[1, 2], [3, 4]]).T
    start = {"domain": "euclidean", "dim": np.int64(2), "init": {"file": POINTS[::2]}}
    experiment = bilinear(params={"P": matrix}, x=start)
    before = copy.deepcopy(experiment)
    simulation = sf.Simulation(experiment)
    np.testing.assert_array_equal(simulation.x, POINTS[::2])
    np.testing.assert_allclose(simulation.drift("x"), [[-1, -2]] * 3)
    np.testing.assert_equal(experiment, before)


def test_overrides_keep_their_types_and_text(game_file):
    changes = {
        "payoff": "a*sin(x)\n * sin(y)",
        "x.init": {"law": "point", "at": np.float32(0.5)},
        "dynamics.seed": 2**63 + 1,
        "output.diagnostics": ["w1"],
        "observe": {'a "quoted" name, é': "sin(x)"},
    }
    result = sf.run(game_file, set=changes)
    assert result.diagnostics['a "quoted" name, é'][0] == pytest.approx(math.sin(0.5), abs=1e-6)
    assert "kl_x" not in result.diagnostics
    assert int(result.experiment["dynamics"]["seed"]) == 2**63 + 1


@pytest.mark.parametrize(
    "value",
    [
        np.ones((2, 2), complex),
        np.array([["1", "2"], ["3", "4"]]),
        np.ma.masked_equal([[1, 2], [3, 4]], 1),
        np.full((2, 2), np.nan),
        {1: 2},
        object(),
    ],
)
def test_what_is_not_a_real_array_is_refused_by_name(value):
    with pytest.raises(sf.InputError, match=r"params\.P"):
        sf.plan(bilinear(params={"P": value}))


def test_other_kinds_of_argument_are_refused(game):
    with pytest.raises(sf.InputError, match="path or a dict"):
        sf.run(3)
    with pytest.raises(sf.InputError, match="must be a dict"):
        sf.run(game, set=["dynamics.eta=2"])
