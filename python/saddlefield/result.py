"""What a command gives back."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .documents import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _with_infinities(value: Any) -> Any:
    """JSON spells them as text."""
    if isinstance(value, dict):
        return {name: _with_infinities(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_infinities(item) for item in value]
    return float(value) if value in ("inf", "-inf") else value


class Result(Mapping[str, Any]):
    """The command's JSON, by key or by attribute, and its arrays. It prints as the program does."""

    def __init__(
        self, record: str, text: str, arrays: dict[str, Array], folder: Path | None = None
    ) -> None:
        self._record: dict[str, Any] = _with_infinities(json.loads(record))
        self._text = text
        self.arrays = arrays
        """Named as the output folder's files are: "x", "x_weights", "equilibrium/x_density"."""
        self.folder = folder
        """Where the results were written, if anywhere."""

    @property
    def x(self) -> Array:
        """The minimiser's final particles, (n, dim)."""
        return self._particles("x")

    @property
    def y(self) -> Array:
        """The maximiser's final particles, (n, dim)."""
        return self._particles("y")

    @property
    def diagnostics(self) -> dict[str, Array]:
        """The columns of diagnostics.csv."""
        return self.group("diagnostics")

    @property
    def summary(self) -> dict[str, NDArray[Any]]:
        """The columns of a sweep's summary.csv. A missing number is NaN."""
        rows = self.get("rows", [])
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: _column([row.get(name) for row in rows]) for name in names}

    def group(self, prefix: str) -> dict[str, Array]:
        """The arrays whose names start with `prefix` and a slash, under the rest of their names."""
        return {
            name.removeprefix(f"{prefix}/"): array
            for name, array in self.arrays.items()
            if name.startswith(f"{prefix}/")
        }

    def plot(self, *columns: str) -> "Figure":
        """Draws the result, or the named columns of its table, on a new matplotlib figure."""
        from .plots import draw

        return draw(self, columns)

    def _particles(self, player: str) -> Array:
        if player not in self.arrays:
            raise AttributeError(player)
        return self.arrays[player]

    def __getitem__(self, key: str) -> Any:
        return self._record[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._record)

    def __len__(self) -> int:
        return len(self._record)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._record:
            known = ", ".join([*self._record, *self.arrays])
            raise AttributeError(f"This result has no {name!r}. It has: {known}.")
        return self._record[name]

    def __repr__(self) -> str:
        return self._text.rstrip()


def _column(cells: list[Any]) -> NDArray[Any]:
    if all(isinstance(cell, int | float | None) for cell in cells):
        return np.array([np.nan if cell is None else cell for cell in cells])
    return np.fromiter(cells, dtype=object, count=len(cells))
