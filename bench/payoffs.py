"""Other payoffs, and double precision, beside plain C++."""

from collections.abc import Iterator

from .pairwise import compare, cpu_size
from .table import Row
from .timing import Settings
from .workloads import GAUSS3, OTHERS, SOFTDIST8, VONMISES2


def rows(settings: Settings) -> Iterator[Row]:
    cases = [(workload, "mixed") for workload in OTHERS]
    cases += [(workload, "double") for workload in (GAUSS3, VONMISES2, SOFTDIST8, *OTHERS)]
    for workload, precision in cases[:: 5 if settings.quick else 1]:
        if settings.only in f"{workload.name}, {precision}":
            yield compare(workload, cpu_size(settings), ["C++"], settings, 2, precision)
