import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import saddlefield as sf


def test_any_division_of_the_steps_gives_the_runs_bytes(game):
    simulation = sf.Simulation(game)
    for steps in (1, 0, np.int32(49), 5e1):
        simulation.advance(steps)
    assert (simulation.step, simulation.total_steps) == (100, 100)
    assert simulation.time == pytest.approx(100 * simulation.dt)
    assert simulation.x.tobytes() == sf.run(game).x.tobytes()


def test_drifts_observables_and_weights_equal_numpys(game):
    simulation = sf.Simulation(game)
    x, y = simulation.x, simulation.y
    slope = 3 * np.cos(x) * np.sin(y).mean() - np.sin(2 * x) / 2
    np.testing.assert_allclose(simulation.drift("x"), -slope, atol=1e-5)
    assert simulation.observables() == {"sin_x": pytest.approx(np.sin(x).mean(), abs=1e-6)}
    np.testing.assert_allclose(simulation.weights("y"), np.full(200, 1 / 200))


def test_a_cloud_is_a_copy_that_outlives_the_simulation(game):
    simulation = sf.Simulation(game)
    x = simulation.x
    kept = x.copy()
    simulation.advance(3)
    del simulation
    np.testing.assert_array_equal(x, kept)


def test_a_saved_state_goes_on_to_the_same_bytes(game):
    first = sf.Simulation(game)
    first.advance(30)
    np.savez("state.npz", **first.save())
    second = sf.Simulation(game, state=np.load("state.npz"))
    first.advance(20)
    second.advance(20)
    assert second.step == 50
    assert second.y.tobytes() == first.y.tobytes()


def test_replicas_differ(game):
    simulation = sf.Simulation(game, set={"dynamics.replicas": 2})
    assert (simulation.cloud("x", 0) != simulation.cloud("x", 1)).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda simulation: simulation.advance(-1),
        lambda simulation: simulation.advance(1.5),
        lambda simulation: simulation.advance(float("nan")),
        lambda simulation: simulation.cloud("z"),
        lambda simulation: simulation.drift("x", 1),
    ],
)
def test_bad_arguments_are_refused(game, call):
    with pytest.raises(sf.InputError):
        call(sf.Simulation(game))


def test_threads_may_share_a_simulation(game):
    simulation = sf.Simulation(game)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(simulation.advance, [5] * 20))
    assert simulation.x.tobytes() == sf.run(game).x.tobytes()


def final_cloud(game):
    simulation = sf.Simulation(game, set={"x.n": 100_000, "compute.threads": 2})
    simulation.advance(5)
    return simulation.x


def test_a_forked_child_can_step_after_its_parent(game):
    game["compute"] = {"device": "cpu"}
    expected = final_cloud(game)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(final_cloud, [game]).get(60), expected)
