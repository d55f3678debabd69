import os
from pathlib import Path

import pytest

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def program(root):
    return root / "build" / "saddlefield"


@pytest.fixture(autouse=True)
def own_folders(root, tmp_path, monkeypatch):
    """Each test works outside the checkout, and none touches the user's kernel cache."""
    monkeypatch.setenv("SADDLEFIELD_CACHE", str(root / "build" / "test-cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def game():
    return {
        "payoff": "a*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4",
        "params": {"a": 3},
        "x": {"domain": "torus", "n": 300},
        "y": {"domain": "torus", "n": 200},
        "dynamics": {"beta": 2, "dt": 0.01, "steps": 100, "seed": 1},
        "output": {"every": 10},
        "observe": {"sin_x": "sin(x)"},
    }


@pytest.fixture
def game_file(tmp_path):
    """The same experiment as `game`."""
    path = tmp_path / "game.toml"
    path.write_text("""
        payoff = "a*sin(x)*sin(y) + (cos(2*x) - cos(2*y))/4"
        params = { a = 3 }
        x = { domain = "torus", n = 300 }
        y = { domain = "torus", n = 200 }
        dynamics = { beta = 2, dt = 0.01, steps = 100, seed = 1 }
        output = { every = 10 }
        observe = { sin_x = "sin(x)" }
    """)
    return path
