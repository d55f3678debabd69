import json
import os
import signal
import threading
import time
from types import SimpleNamespace

import pytest

import saddlefield as sf
from saddlefield import progress

ENDLESS = {"dynamics.steps": 10**12, "output.every": 10**6}


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A shell that starts the tests in the background makes them ignore SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_advance_at_a_whole_step(game):
    simulation, fresh = sf.Simulation(game), sf.Simulation(game)
    # The timer's thread runs only if the GIL is free.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.advance(10**12)
    assert simulation.step > 0
    fresh.advance(simulation.step)
    assert simulation.x.tobytes() == fresh.x.tobytes()


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_a_signal_leaves_a_run_that_resumes(game, number, raised):
    def signal_once_moving(done, total, unit):
        if done > 0:
            threading.Timer(0, os.kill, [os.getpid(), number]).start()
            time.sleep(5)

    with pytest.raises(raised):
        sf.run(game, "out", set=ENDLESS, progress=signal_once_moving)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    with open("out/run.json") as file:
        record = json.load(file)
    assert record["status"] == "interrupted"
    length = {"dynamics.steps": record["steps"] + 10}
    assert (
        sf.resume("out", set=length).x.tobytes() == sf.run(game, set=ENDLESS | length).x.tobytes()
    )


def test_ctrl_c_stops_a_silent_run(game):
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        sf.run(game, set=ENDLESS)


def test_a_callbacks_exception_reaches_the_caller(game):
    with pytest.raises(ZeroDivisionError):
        sf.run(game, set=ENDLESS, progress=lambda done, total, unit: 1 / 0)


def test_the_bar_redraws_one_line_and_clears_it(capsys, monkeypatch):
    clock = iter([0, 0.1, 2.1])
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    bar = progress.ProgressBar()
    bar(1000, 4000, "steps")
    bar(2000, 4000, "steps")
    bar.clear()
    _, line, blank, end = capsys.readouterr().err.split("\r")
    assert line.endswith("50%  2,000 of 4,000 steps, 0:00:04 left")
    assert (blank, end) == (" " * len(line), "")
