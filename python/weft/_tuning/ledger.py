"""What the search has measured, and what follows from it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

from weft._runtime.device import Description


class Ledger:
    def __init__(self) -> None:
        self._samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def record(self, dispatches: Sequence[Description], seconds: Iterable[float]) -> None:
        for dispatch, time in zip(dispatches, seconds, strict=True):
            self._samples[dispatch["key"]][dispatch["schedule"]].append(float(time))

    def ranking(self, key: str) -> list[str]:
        """The schedules that were timed, fastest first."""
        samples = self._samples[key]
        return sorted(samples, key=lambda schedule: median(samples[schedule]))

    def best_schedules(self) -> dict[str, str]:
        return {key: self.ranking(key)[0] for key in self._samples}

    def microseconds(self) -> dict[str, dict[str, float]]:
        return {
            key: {schedule: round(median(times) * 1e6, 3) for schedule, times in samples.items()}
            for key, samples in self._samples.items()
        }

    def best_seconds(self, key: str) -> float:
        return min(map(median, self._samples[key].values()))
