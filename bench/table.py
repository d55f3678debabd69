"""The rows that suites yield, and the one table that shows them."""

import json
import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Row:
    """One comparison. Every figure is a cost, so less is better."""

    case: str
    ours: float
    peers: dict[str, float]
    """A fixed limit is a peer too, with a target of 1."""
    target: float | None = None
    """The least `ratio` that we aim for."""
    unit: Literal["seconds", "bytes"] = "seconds"
    pairs: float | None = None
    """Shows the times as pairs a second."""

    @property
    def ratio(self) -> float:
        """The best peer's cost over ours."""
        return min(self.peers.values(), default=math.nan) / self.ours

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.ratio >= self.target


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def _cost(row: Row, value: float) -> str:
    if row.unit == "bytes":
        return f"{_digits(value / 1e6)} MB"
    if row.pairs is not None:
        return f"{_digits(row.pairs / value / 1e9)} G/s"
    for unit, scale in (("s", 1.0), ("ms", 1e-3)):
        if value >= scale:
            return f"{_digits(value / scale)} {unit}"
    return f"{_digits(value / 1e-6)} us"


def cells(row: Row) -> list[str]:
    peers = sorted(row.peers, key=row.peers.__getitem__)
    target = "" if row.target is None else f"{_digits(row.target)}x"
    return [
        row.case,
        _cost(row, row.ours),
        ", ".join(f"{name} {_cost(row, row.peers[name])}" for name in peers),
        f"{_digits(row.ratio)}x",
        f"{target}, missed" if row.missed else target,
    ]


def save(row: Row, path: Path) -> None:
    with path.open("a") as file:
        print(json.dumps(asdict(row)), file=file)


def load(path: Path) -> list[Row]:
    """The rows that `save` appended. Of a case's repeats, the one with the median ratio is kept."""
    repeats: dict[str, list[Row]] = {}
    for line in path.read_text().splitlines():
        row = Row(**json.loads(line))
        repeats.setdefault(row.case, []).append(row)
    return [
        sorted(rows, key=lambda row: row.ratio)[(len(rows) - 1) // 2] for rows in repeats.values()
    ]


def render(body: Iterable[list[str]], markdown: bool = False) -> str:
    """The table of some rows' cells, aligned for a terminal or as Markdown."""
    lines = [["Case", "saddlefield", "Peers, best first", "Ratio", "Target"], *body]
    if markdown:
        lines.insert(1, ["---"] * len(lines[0]))
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
    # The widest column goes last, so that a narrow terminal wraps only that one.
    lines = [[case, ours, ratio, target, peers] for case, ours, peers, ratio, target in lines]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
