"""Result.plot: a first look at a result, on axes that the caller can go on with."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from .documents import Array
from .errors import InputError
from .result import Result

Panel: TypeAlias = Callable[[Axes], None]
Table: TypeAlias = Mapping[str, NDArray[Any]]

_DISTANCES = ("w1_x", "w1_y", "kl_x", "kl_y", "ni", "gap")
_RATES = ("mu", "lyapunov_rate", "rate")
_VERDICT_COLOURS = {
    "converged": "#0072b2",
    "cycling": "#d55e00",
    "metastable": "#e69f00",
    "undecided": "#bbbbbb",
    "failed": "#000000",
}
_MOST_DOTS = 20_000


def _literal(value: object) -> str:
    """Text that matplotlib does not read as mathematics."""
    return (f"{value:.3g}" if isinstance(value, float) else str(value)).replace("$", r"\$")


def _curves(table: Table, against: str, names: Sequence[str], log: bool, axes: Axes) -> None:
    for name in names:
        (line,) = axes.plot(table[against], table[name], label=_literal(name))
        colour = line.get_color()
        if f"{name}_floor" in table:
            axes.plot(table[against], table[f"{name}_floor"], ":", color=colour)
        if f"{name}_se" in table:
            low, high = table[name] - table[f"{name}_se"], table[name] + table[f"{name}_se"]
            axes.fill_between(table[against], low, high, color=colour, alpha=0.2)
    if any(f"{name}_floor" in table for name in names):
        axes.plot([], [], ":", color="grey", label="sampling floor")
    if log and any((table[name] > 0).any() for name in names):
        axes.set_yscale("log", nonpositive="mask")
    if against == "eta" and table["eta"].max() > 30 * table["eta"].min() > 0:
        axes.set_xscale("log")
    axes.set_xlabel(against)
    axes.legend(loc="upper right", fontsize="small")


def _grid_law(points: Array, density: Array, label: str, axes: Axes, colour: str) -> None:
    if density.ndim == 2:
        if points.shape[-1] == 3:
            points = _longitude_latitude(points)
        axes.contour(points[..., 0], points[..., 1], density, colors=colour, linewidths=0.8)
        axes.plot([], [], color=colour, label=label)
    elif points.shape[-1] == 1:
        axes.plot(points[:, 0], density, color=colour, label=label)


def _longitude_latitude(points: Array) -> Array:
    longitude = np.arctan2(points[..., 1], points[..., 0]) % (2 * np.pi)
    return np.stack([longitude, np.arcsin(points[..., 2].clip(-1, 1))], axis=-1)


def _player(arrays: Mapping[str, Array], player: str, axes: Axes) -> None:
    """The particles or the density, against the equilibrium."""
    grids = [
        name for name in arrays if name in (f"{player}_points", f"equilibrium/{player}_points")
    ]
    on_sphere = any(arrays[name].shape[-1] == 3 for name in grids)
    cloud = arrays.get(player)
    dim = (arrays[grids[0]] if cloud is None else cloud).shape[-1]
    if cloud is not None and dim == 1:
        bins = min(200, 10 + round(len(cloud) ** 0.5 / 2))
        weights = arrays.get(f"{player}_weights")
        axes.hist(cloud[:, 0], bins, density=True, weights=weights, alpha=0.6, label="particles")
    elif cloud is not None:
        dots = _longitude_latitude(cloud[:_MOST_DOTS]) if on_sphere else cloud[:_MOST_DOTS]
        axes.plot(dots[:, 0], dots[:, 1], ".", markersize=2, alpha=0.4, label="particles")
    for name in grids:
        density = arrays[name.removesuffix("points") + "density"]
        label, colour = ("equilibrium", "black") if "/" in name else ("density", "C0")
        _grid_law(arrays[name], density, label, axes, colour)
    if on_sphere:
        axes.set(xlabel=f"longitude of {player}", ylabel="latitude")
    elif dim == 1:
        axes.set(xlabel=player, ylabel="density")
    else:
        axes.set(xlabel=f"{player}[0]", ylabel=f"{player}[1]")
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper right", fontsize="small")


def _positions(values: NDArray[Any]) -> tuple[list[str], list[int]]:
    """The labels of a swept key's distinct values, and each row's place among them."""
    distinct = (
        sorted(set(values)) if values.dtype != object else list(dict.fromkeys(map(str, values)))
    )
    places = [distinct.index(str(value) if values.dtype == object else value) for value in values]
    return [_literal(value) for value in distinct], places


def _phase_diagram(table: Table, keys: Sequence[str], name: str, axes: Axes) -> None:
    """A cell for each pair of values of two swept keys, coloured by the column `name`."""
    (across, columns), (up, rows) = (_positions(table[key]) for key in keys)
    cells = np.full((len(up), len(across)), np.nan)
    if name == "verdict":
        kinds = list(_VERDICT_COLOURS)
        found = [kind if kind in kinds else "failed" for kind in table[name]]
        cells[rows, columns] = [kinds.index(kind) for kind in found]
        colours = ListedColormap(list(_VERDICT_COLOURS.values()))
        axes.imshow(cells, colours, vmin=0, vmax=len(kinds) - 1, origin="lower", aspect="auto")
        patches = [Patch(color=_VERDICT_COLOURS[k], label=k) for k in kinds if k in found]
        axes.legend(handles=patches, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
    else:
        cells[rows, columns] = table[name]
        plt.colorbar(axes.imshow(cells, origin="lower", aspect="auto"), label=_literal(name))
    for axis, key, labels in zip((axes.xaxis, axes.yaxis), keys, (across, up), strict=True):
        stride = -(-len(labels) // 7)
        axis.set_ticks(range(0, len(labels), stride), labels[::stride])
        axis.set_label_text(_literal(key))


def _against_key(table: Table, key: str, name: str, axes: Axes) -> None:
    """The column `name` against one swept key, with a dot for each run in its verdict's colour."""
    across, up = (
        np.array([_literal(v) for v in table[c]]) if table[c].dtype == object else table[c]
        for c in (key, name)
    )
    for kind, colour in _VERDICT_COLOURS.items():
        chosen = table["verdict"] == kind
        if chosen.any():
            axes.plot(across[chosen], up[chosen], "o", color=colour, label=kind)
    axes.set(xlabel=_literal(key), ylabel=_literal(name))
    axes.legend(fontsize="small")


def _sweep_panels(result: Result, names: Sequence[str]) -> list[Panel]:
    table, keys = result.summary, result["keys"]
    if len(keys) == 2:
        return [partial(_phase_diagram, table, keys, name) for name in names or ["verdict"]]
    names = names or [name for name in ("amplitude", "w1_x") if name in table] or ["verdict"]
    return [partial(_against_key, table, key, name) for key in keys for name in names]


def _table_panels(result: Result, table: Table, against: str) -> list[Panel]:
    """The distances on a log scale, then the observables or else the first other columns."""
    distances = [name for name in table if name in (_RATES if against == "eta" else _DISTANCES)]
    others = [name for name in result.get("experiment", {}).get("observe", {}) if name in table]
    if against == "time" and not others:
        others = [name for name in table if "mean" in name and not name.endswith(("_se", "_first"))]
    return [
        partial(_curves, table, against, names[:8], log)
        for names, log in ((distances, True), (others, False))
        if names
    ]


def _panels(result: Result, names: Sequence[str]) -> list[Panel]:
    table: Table = result.summary or result.diagnostics or result.group("curve")
    for name in names:
        if name not in table:
            raise InputError(f"There is no column {name!r}. The columns are: {', '.join(table)}.")
    if result.get("command") == "sweep":
        return _sweep_panels(result, names)
    against = "time" if "time" in table else "eta"
    if names:
        return [partial(_curves, table, against, names, set(names) <= {*_DISTANCES})]
    players = [
        partial(_player, result.arrays, player)
        for player in "xy"
        if {player, f"{player}_points", f"equilibrium/{player}_points"} & result.arrays.keys()
    ]
    return [*_table_panels(result, table, against), *players]


def draw(result: Result, names: Sequence[str]) -> Figure:
    panels = _panels(result, names)
    if not panels:
        raise InputError("This result has nothing to plot; print it instead.")
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure = plt.figure(figsize=(5.5 * columns, 3.8 * rows), layout="constrained")
    for index, panel in enumerate(panels):
        panel(figure.add_subplot(rows, columns, index + 1))
    if isinstance(result.get("verdict"), dict):
        figure.suptitle(f"Verdict: {result['verdict']['kind']}")
    return figure
