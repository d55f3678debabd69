"""Runs the examples and draws the gallery. Usage: redraw.py PROGRAM [FIGURE...]"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
BLUE, RED, GREEN, INK = "#0072b2", "#d55e00", "#009e73", "#222222"
STYLE: dict[Any, Any] = {
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "path.simplify_threshold": 0.3,
    "svg.fonttype": "none",
    "svg.hashsalt": "saddlefield",
}

# What each row of the table changes in the `dynamics` of torus_cycle.toml.
VARIANTS: list[tuple[str, ...]] = [
    ("eta=1",),
    ("beta=8",),
    ("eta=5",),
    ("eta=20", "dt=0.002"),
    ("eta=0.2", "time=400"),
    ("eta=0.05", "dt=0.04", "time=20000"),
    ("eta=min(20, 1 + t/5)", "dt=0.002"),
    ("beta=min(20, 1 + t/5)",),
    ("algorithm=alternating",),
    ("algorithm=alternating", "eta=100", "inner_steps=40", "time=60"),
    ("algorithm=extragradient",),
    ("algorithm=averaged",),
    ("algorithm=averaged", "average_power=2"),
    ("algorithm=weighted", "beta=inf", "weight_rate=10"),
    ("algorithm=mirror_prox", "beta=inf"),
    ("algorithm=mirror_prox", "beta=inf", "weight_rate=10"),
]


@dataclass(frozen=True)
class Outcome:
    folder: Path
    record: dict[str, Any]

    @property
    def rows(self) -> Any:
        return np.genfromtxt(self.folder / "diagnostics.csv", delimiter=",", names=True)

    @property
    def verdict(self) -> str:
        return str(self.record["verdict"]["kind"])

    def copy(self, figure: str, name: str) -> None:
        shutil.copyfile(self.folder / f"{figure}.svg", HERE / f"{name}.svg")


@dataclass(frozen=True)
class Program:
    path: Path
    scratch: Path

    def json(self, *arguments: str | Path) -> Any:
        done = subprocess.run([self.path, *arguments, "--json"], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return json.loads(done.stdout)

    def __call__(self, command: str, example: str, *overrides: str) -> Outcome:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        options = [word for override in overrides for word in ("--set", override)]
        return Outcome(
            folder, self.json(command, EXAMPLES / f"{example}.toml", "-o", folder, *options)
        )

    def w1(self, cloud: Path, laws: Path) -> float:
        """From x.npy or y.npy on the circle to that player's density in a folder."""
        nodes, density = (
            np.load(laws / f"{cloud.stem}_{name}.npy").ravel() for name in ("points", "density")
        )
        fine = np.linspace(0, 2 * np.pi, 50_000, endpoint=False)
        points, mass = self.scratch / "points.npy", self.scratch / "mass.npy"
        np.save(points, fine)
        np.save(mass, np.interp(fine, nodes, density, period=2 * np.pi))
        found = self.json("distance", cloud, points, "--weights-b", mass, "--domain", "torus")
        return float(found["w1"])


def panels(columns: int, rows: int = 1, **options: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8.3 if columns > 1 else 5, 2.5 * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def save(figure: Figure, name: str) -> None:
    figure.savefig(HERE / f"{name}.svg", metadata={"Date": None, "Creator": None})


def torus_cycle(program: Program) -> None:
    figure, axes = panels(3, 2, width_ratios=[1, 1.4, 1.4], sharey="col")
    for eta, (portrait, means, distance) in zip((1, 20), (axes[:3], axes[3:]), strict=True):
        run = program("run", "torus_cycle", f"dynamics.eta={eta}", "output.every=10")
        rows = run.rows
        portrait.plot(rows["sin_x"], rows["sin_y"], color=INK, linewidth=0.8)
        portrait.set(title=f"η = {eta}: {run.verdict}", xlim=(-1, 1), ylim=(-1, 1))
        portrait.set(xlabel="mean of sin x", ylabel="mean of sin y")
        for player, colour in (("x", BLUE), ("y", RED)):
            means.plot(rows["time"], rows[f"sin_{player}"], color=colour)
            distance.semilogy(rows["time"], rows[f"w1_{player}"], color=colour, label=player)
        distance.semilogy(rows["time"], rows["w1_x_floor"], "--", color=INK, label="floor")
        means.set(xlabel="time", ylabel="mean of the sine")
        distance.set(xlabel="time", ylabel="W1 to the equilibrium")
    axes[2].legend(ncols=3, loc="center", columnspacing=1, handlelength=1.5)
    save(figure, "torus_cycle")


def variants(program: Program) -> None:
    lines = ["| Change in `[dynamics]` | Verdict | Swing | W1 | Gap |", "|---|---|---|---|---|"]
    common = ("x.n=4000", "y.n=4000", "dynamics.dt=0.01", "dynamics.time=200", "output.snapshots=0")
    runs = [
        program("run", "torus_cycle", *common, *(f"dynamics.{change}" for change in changes))
        for changes in VARIANTS
    ]
    for changes, run in zip(VARIANTS, runs, strict=True):
        rows = run.rows
        swing = np.ptp(rows["sin_x"][rows["time"] > 0.75 * rows["time"][-1]]) / 2
        w1 = ""
        if "beta=inf" not in changes:
            # An annealed run solves no equilibrium, and ends at the first run's beta.
            laws = run.folder / "equilibrium"
            laws = laws if laws.exists() else runs[0].folder / "equilibrium"
            w1 = f"{sum(program.w1(run.folder / f'{p}.npy', laws) for p in 'xy'):.2f}"
        gap = f"{rows['gap'][-1]:.2g}" if "gap" in rows.dtype.names else ""
        change = ", ".join(f"`{change.replace('=', ' = ')}`" for change in changes)
        lines.append(f"| {change} | {run.verdict} | {swing:.2f} | {w1} | {gap} |")
    page = HERE.parent / "gallery.md"
    table = re.compile(r"^\| Change in .*\n(\|.*\n)*", re.MULTILINE)
    page.write_text(table.sub("\n".join(lines) + "\n", page.read_text()))


def torus_phases(program: Program) -> None:
    program("sweep", "torus_phases").copy("verdicts", "torus_phases")


def torus_bump(program: Program) -> None:
    program("run", "torus_bump", "output.every=20").copy("distances", "torus_bump")


def double_well(program: Program) -> None:
    figure, axes = panels(3, sharey=True)
    cases = {
        "β = 32": (),
        "β = 8": ("dynamics.beta=8",),
        "β = 32, wide start": ("x.init.std=0.5", "y.init.std=0.5"),
    }
    for panel, (title, overrides) in zip(axes, cases.items(), strict=True):
        for command, label, colour in (("run", "500 particles", BLUE), ("flow", "flow", INK)):
            outcome = program(command, "double_well", *overrides)
            rows = outcome.rows
            panel.plot(rows["time"], rows["mean_x"], color=colour, label=label, linewidth=0.9)
        panel.set(title=f"{title}: {outcome.verdict}", xlabel="time")
    axes[0].set(ylabel="mean of x")
    axes[2].legend()
    save(figure, "double_well")


def weighted_particles(program: Program) -> None:
    figure, (gap, atoms) = panels(2)
    for algorithm, colour in (("weighted", INK), ("mirror_prox", GREEN)):
        run = program(
            "run", "weighted_particles", f"dynamics.algorithm={algorithm}", "output.every=20"
        )
        gap.semilogy(run.rows["step"], run.rows["gap"], color=colour, label=algorithm)
    for player, colour in (("x", BLUE), ("y", RED)):
        at, weights = (np.load(run.folder / f"{player}{end}.npy") for end in ("", "_weights"))
        places, atom = np.unique(at.ravel().round(3), return_inverse=True)
        mass = np.bincount(atom, weights)
        atoms.vlines(places, 0, mass, color=colour)
        atoms.plot(places, mass, "o", color=colour, markersize=4, label=player)
    gap.set(title="Unregularised gap", xlabel="step")
    atoms.set(title="Where mirror prox ends", xlabel="position", ylabel="mass")
    atoms.set(xlim=(0, 1), ylim=(0, 0.7))
    gap.legend()
    atoms.legend(ncols=2)
    save(figure, "weighted_particles")


def quadratic_random(program: Program) -> None:
    program("quadratic", "quadratic_random").copy("rates", "quadratic_random")


def certified_wells(program: Program) -> None:
    figure, axes = panels(3, sharey=True)
    for panel, eta in zip(axes, (0.25, 1, 4), strict=True):
        rows = program("run", "certified_wells", f"dynamics.eta={eta}", "output.every=20").rows
        bound = program("certify", "certified_wells", f"dynamics.eta={eta}").record
        time, measured = rows["time"], rows["w1_x"] + rows["w1_y"]
        limit = bound["prefactor"] * np.exp(-bound["rate"] * time) * measured[0]
        panel.semilogy(time, limit, color=GREEN, label="certified bound")
        panel.semilogy(time, measured, color=INK, label="measured")
        panel.semilogy(
            time, rows["w1_x_floor"] + rows["w1_y_floor"], "--", color=INK, label="floor"
        )
        panel.set(title=f"η = {eta}", xlabel="time")
    axes[0].set(ylabel="W1 of x plus W1 of y")
    axes[0].legend(loc=(0.03, 0.17))
    save(figure, "certified_wells")


def chaos(program: Program) -> None:
    flow = program("flow", "chaos").folder

    def distance(n: int, seed: int) -> float:
        sizes = (f"x.n={n}", f"y.n={n}", "output.diagnostics=[]", "output.every=2000")
        run = program("run", "chaos", *sizes, f"dynamics.seed={seed}")
        return program.w1(run.folder / "x.npy", flow)

    counts = np.array([100, 300, 1000, 3000, 10_000, 30_000])
    found = np.array([[distance(n, seed) for seed in range(12)] for n in counts])
    means = found.mean(axis=1)
    slope = np.polyfit(np.log(counts), np.log(means), 1)[0]
    figure, (panel,) = panels(1)
    panel.loglog(counts, np.mean(means * counts**0.5) / counts**0.5, "--", color=INK)
    panel.errorbar(counts, means, found.std(axis=1, ddof=1) / 12**0.5, fmt="o", color=BLUE, ms=4)
    panel.legend(["slope -1/2", f"12 seeds; fitted slope {slope:.2f}"])
    panel.set(xlabel="particles a player", ylabel="W1 of x to the flow")
    save(figure, "chaos")


def beyond_a_grid(program: Program) -> None:
    figure, (gap, fit) = panels(2)
    rows = program("run", "spheres").rows
    gap.semilogy(rows["time"], rows["gap"], color=INK)
    gap.set(title="Two spheres in 50 dimensions", xlabel="time", ylabel="gap (a lower bound)")
    rows = program("run", "network", "output.every=4", "output.diagnostics=[]").rows
    for column, label, colour in (("at_plus_plus", 1.125, BLUE), ("at_plus_minus", -1.125, RED)):
        fit.plot(rows["time"], rows[column], color=colour)
        fit.axhline(label, color=colour, linestyle="--")
    fit.set(title="A network at two data points", xlabel="time", ylabel="output (dashed: label)")
    save(figure, "beyond_a_grid")


def main() -> None:
    drawers: list[Callable[[Program], None]] = [
        torus_cycle,
        variants,
        torus_phases,
        torus_bump,
        double_well,
        weighted_particles,
        quadratic_random,
        certified_wells,
        chaos,
        beyond_a_grid,
    ]
    by_name = {drawer.__name__: drawer for drawer in drawers}
    names = sys.argv[2:] or list(by_name)
    if len(sys.argv) < 2 or not set(names) <= set(by_name):
        sys.exit(f"{__doc__}\nThe figures are: {', '.join(by_name)}")
    with mpl.rc_context(STYLE), tempfile.TemporaryDirectory() as scratch:
        for name in names:
            print(name, flush=True)
            by_name[name](Program(Path(sys.argv[1]).resolve(), Path(scratch)))


if __name__ == "__main__":
    main()
