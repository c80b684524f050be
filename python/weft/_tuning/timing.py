"""Timing on a GPU whose clocks drop to a fraction whenever it is not kept busy."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from weft._runtime.device import Execution
from weft._types import Array

_WARM_UP_SECONDS = 0.5
# A visit counts if the reference ran within this factor of its usual time, before and after.
_STEADY = 1.1
_VISITS = 5
_ATTEMPTS = 3


def raise_clocks(executions: Sequence[Execution]) -> None:
    """Keeps the device's queue full for long enough."""
    deadline = time.perf_counter() + _WARM_UP_SECONDS * (not executions[0].device.is_software)
    while True:
        for execution in executions:
            execution.submit()
        if time.perf_counter() >= deadline:
            break
    for execution in executions:
        execution.wait()


@dataclass
class _Visit:
    pace: float
    seconds: Array


class Stopwatch:
    """Times programs in turns with a reference program, whose own time shows the clocks' pace."""

    def __init__(self, reference: Execution) -> None:
        self._reference = reference
        self._first_pace: float | None = None
        self._best_pace = float("inf")

    def time(
        self,
        executions: Sequence[Execution],
        measure: Callable[[Execution], float | list[float]],
        thoroughness: int = 1,
    ) -> list[Array]:
        """The median of `measure` for each, scaled to the pace of this stopwatch's first call."""
        wanted = _VISITS * thoroughness
        visits: list[list[_Visit]] = [[] for _ in executions]
        for _ in range(_ATTEMPTS):
            short = [i for i, made in enumerate(visits) if self._count_steady(made) <= wanted // 2]
            if not short:
                break
            raise_clocks([self._reference, *(executions[i] for i in short)])
            paces = [self._pace()]
            for i in short * wanted:
                executions[i].run()  # Brings its weights into the caches.
                seconds = np.asarray(measure(executions[i]))
                paces.append(self._pace())
                visits[i].append(_Visit(max(paces[-2:]), seconds))
            self._best_pace = min(self._best_pace, median(paces))

        steadiest = [sorted(made, key=lambda visit: visit.pace)[:wanted] for made in visits]
        pace = median(visit.pace for made in steadiest for visit in made)
        self._first_pace = self._first_pace or pace
        scale = self._first_pace / pace
        return [np.median([v.seconds for v in made], axis=0) * scale for made in steadiest]

    def _count_steady(self, visits: Sequence[_Visit]) -> int:
        return sum(visit.pace <= _STEADY * self._best_pace for visit in visits)

    def _pace(self) -> float:
        self._reference.run()
        return max(self._reference.time(), 1e-9)
