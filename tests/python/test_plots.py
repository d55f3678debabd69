import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

import saddlefield as sf

pytestmark = pytest.mark.filterwarnings("error")


def panels(result, *columns):
    """Renders the figure too: matplotlib finds many faults only then."""
    figure = result.plot(*columns)
    figure.savefig(io.BytesIO(), format="raw", dpi=30)
    plt.close(figure)
    return figure.axes


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_a_run_shows_its_distances_observables_and_clouds(game):
    result = sf.run(game, set={"observe": {"$cost^$": "sin(x)"}})
    distances, observed, x, _ = panels(result)
    assert distances.get_yscale() == "log"
    np.testing.assert_array_equal(distances.lines[0].get_ydata(), result.diagnostics["w1_x"])
    assert "sampling floor" in legend(distances)
    assert legend(observed) == [r"\$cost^\$"]
    assert legend(x) == ["particles", "equilibrium"]


def test_named_columns_are_drawn_alone(game):
    result = sf.run(game, set={"dynamics.replicas": 3})
    (axes,) = panels(result, "sin_x")
    assert legend(axes) == ["sin_x"]
    assert len(axes.collections) == 1
    with pytest.raises(sf.InputError, match="sin_x"):
        result.plot("cos_x")


def test_a_cloud_in_many_dimensions_shows_its_first_two():
    player = {"domain": "sphere", "dim": 5, "n": 40}
    game = {"payoff": "dot(x, y)", "x": player, "y": player, "dynamics": {"beta": 1, "steps": 5}}
    result = sf.run(game)
    np.testing.assert_array_equal(panels(result)[-1].lines[0].get_xydata(), result.y[:, :2])


@pytest.mark.parametrize("command", [sf.flow, sf.equilibrium])
def test_densities_are_drawn(game, command):
    assert panels(command(game))[-1].get_ylabel() == "density"


def test_a_coupling_shows_its_distances(game):
    assert panels(sf.couple(game))[0].get_yscale() == "log"


def test_a_quadratic_game_shows_its_rates_over_eta():
    (axes,) = panels(sf.quadratic({"Q": 1, "P": 2, "R": 1, "eta": np.geomspace(0.01, 100, 9)}))
    assert axes.get_xscale() == "log"
    assert "mu" in legend(axes)


def test_sweeps_give_curves_or_a_diagram(game):
    curves = panels(sf.sweep(game | {"sweep": {"dynamics.eta": [1, 2]}}), "w1_x")
    assert (curves[0].get_xlabel(), curves[0].get_ylabel()) == ("dynamics.eta", "w1_x")
    result = sf.sweep(game | {"sweep": {"dynamics.eta": [2, 1], "params.a": [1, 2, 3]}})
    assert panels(result)[0].images[0].get_array().shape == (3, 2)
    chosen = (result.summary["dynamics.eta"] == 2) & (result.summary["params.a"] == 1)
    assert panels(result, "w1_x")[0].images[0].get_array()[0, 1] == result.summary["w1_x"][chosen]


def test_a_plan_has_nothing_to_plot(game):
    with pytest.raises(sf.InputError, match="nothing to plot"):
        sf.plan(game).plot()
