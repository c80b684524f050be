"""The search. Each candidate is the whole model, so that one run times every kernel in place."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import cycle, islice
from pathlib import Path

from weft._runtime.device import Description, describe_device
from weft._runtime.tuning_file import Choices, read_tuning_if_any, update_tuning
from weft._trace.model import Model
from weft._tuning.ceilings import measure_timestamp_seconds
from weft._tuning.fusions import combine, read_fusions
from weft._tuning.ledger import Ledger
from weft._tuning.timing import Stopwatch
from weft._tuning.trials import Trial, Trials
from weft._types import Array, Typed

# Shares of the budget by which fusions are chosen, and by which the search for schedules ends.
_FUSIONS_CHOSEN = 0.45
_SEARCH_ENDED = 0.85
_FINALISTS = 4
_THOROUGHNESS = 4  # Of the measurements that decide.


@dataclass(frozen=True)
class Result:
    device: str
    target: str  # The name that the choices are filed under.
    kernels: int
    candidates: int
    rejected: int
    complete: bool  # Whether every schedule of every kernel was tried.
    untuned_ms: float
    tuned_ms: float
    schedules_us: dict[str, dict[str, float]]  # All that were timed, by kernel.


def tune(
    model: Model,
    inputs: Sequence[Array],
    path: Path,
    seconds: float,
    progress: Callable[[float], object] = lambda share: None,
    specs: Sequence[Typed] = (),
) -> Result:
    """Adds the best choices found to a tuning file. `progress` gets the share of time spent.

    The program is for `specs`, whose extents may vary, or else for the inputs' shapes.
    """
    start, options = time.monotonic(), model._options

    def spent() -> float:
        share = (time.monotonic() - start) / seconds
        progress(min(share, 1.0))
        return share

    options.require_clock("tuning")
    target = options.describe_target()
    name = str(target["name"])
    known = read_tuning_if_any(path).get(name, Choices())
    trials = Trials(lambda: model._trace(specs or inputs, options), options, target, inputs)
    search = _Search(trials, target, spent)
    fusions = search.explore_fusions(known, options.selector)
    complete = search.explore_schedules(fusions)
    choices, winner, untuned, tuned = search.confirm(fusions, known)
    update_tuning(path, name, choices, search.fusion_keys)
    return Result(
        device=describe_device(options.selector)["name"],
        target=name,
        kernels=len({dispatch["key"] for dispatch in winner.dispatches}),
        candidates=trials.count,
        rejected=trials.rejected,
        complete=complete,
        untuned_ms=untuned * 1e3,
        tuned_ms=tuned * 1e3,
        schedules_us=search.ledger.microseconds(),
    )


@dataclass
class _Variant:
    """One way to fuse the model."""

    target: Description
    dispatches: list[Description]


class _Search:
    def __init__(self, trials: Trials, target: Description, spent: Callable[[], float]) -> None:
        self._trials, self._target, self._spent = trials, target, spent
        self._stopwatch = Stopwatch(trials.untuned.execution)
        self.ledger = Ledger()
        self._ranks_tried: Counter[str] = Counter()
        self._batch_share = 0.0
        self._shortlist: dict[str, str] = {}
        self.fusion_keys: set[str] = set()
        self._record([trials.untuned], self.ledger)

    def explore_fusions(self, known: Choices, selector: str) -> dict[str, bool]:
        if known != Choices():
            self._time([known.apply(self._target)], self.ledger)
        if not self.fusion_keys:
            return {}
        timestamp = measure_timestamp_seconds(selector)
        ways = [{}, *({"fuse_optional": on} for on in (False, True))]
        variants = self._begin([way | {"fusions": {}} for way in ways])
        self._explore(variants, _FUSIONS_CHOSEN)

        def seconds(dispatch: Description) -> float:
            return self.ledger.best_seconds(dispatch["key"]) - timestamp

        programs = [variant.dispatches for variant in variants] or [[]]
        return read_fusions(reduce(lambda best, other: combine(best, other, seconds), programs))

    def explore_schedules(self, fusions: dict[str, bool]) -> bool:
        variants = self._begin([Choices(fusions=fusions).apply(self._target)])
        if not variants:
            return False
        complete = self._explore(variants, _SEARCH_ENDED)
        # The fastest of many noisy times is partly luck, so the few best are timed afresh.
        (variant,) = variants
        rankings = {d["key"]: self.ledger.ranking(d["key"]) for d in variant.dispatches}
        places = [
            {key: ranking[place % len(ranking)] for key, ranking in rankings.items()}
            for place in range(min(_FINALISTS, max(map(len, rankings.values()), default=1)))
        ]
        finals = Ledger()
        self._time([variant.target | {"schedules": x} for x in places], finals, _THOROUGHNESS)
        self._shortlist = finals.best_schedules()
        return complete

    def confirm(
        self, fusions: dict[str, bool], known: Choices
    ) -> tuple[Choices, Trial, float, float]:
        """The choices and the program that are fastest as a whole, the untuned time, and theirs."""
        schedules = self.ledger.best_schedules() | self._shortlist
        contenders = [Choices(schedules, way) for way in ([fusions, {}] if fusions else [{}])]
        if known != Choices():
            contenders.append(known)
        loaded = self._trials.load([choices.apply(self._target) for choices in contenders])
        field = [(Choices(), self._trials.untuned)]
        field += [(c, trial) for c, trial in zip(contenders, loaded, strict=True) if trial]
        executions = [trial.execution for _, trial in field]
        times = list(
            map(float, self._stopwatch.time(executions, lambda x: x.time(), _THOROUGHNESS))
        )
        choices, winner = field[times.index(min(times))]
        used = {dispatch["key"]: dispatch["schedule"] for dispatch in winner.dispatches}
        return Choices(schedules | used, choices.fusions), winner, times[0], min(times)

    def _begin(self, changes: Sequence[Description]) -> list[_Variant]:
        """Times each variant with the cost model's schedules, which tells its kernels."""
        targets = [self._target | x | {"schedules": {}, "schedule_rank": 0} for x in changes]
        variants = []
        for target, trial in zip(targets, self._time(targets, self.ledger), strict=True):
            if trial:
                variants.append(_Variant(target, trial.dispatches))
                self._ranks_tried |= Counter({d["key"]: 1 for d in trial.dispatches})
        return variants

    def _explore(self, variants: Sequence[_Variant], until: float) -> bool:
        """Goes down the cost model's rankings while time lasts, and tells if they ran out."""
        while any(map(self._next_rank, variants)):
            before = self._spent()
            if before + self._batch_share > until:
                return False
            best = self.ledger.best_schedules()
            turns = (self._plan(variant, best) for variant in cycle(variants))
            size = self._trials.batch_size
            targets = list(islice(filter(None, islice(turns, size * len(variants))), size))
            self._time(targets, self.ledger)
            self._batch_share = self._spent() - before
        return True

    def _next_rank(self, variant: _Variant) -> int:
        """The first rank that some kernel has not been tried at, or 0 if there is none."""
        tried = ((self._ranks_tried[d["key"]], d["choices"]) for d in variant.dispatches)
        return min((count for count, choices in tried if count < choices), default=0)

    def _plan(self, variant: _Variant, best: dict[str, str]) -> Description | None:
        """Kernels with nothing new to try keep their best schedule, which the driver has seen."""
        if not (rank := self._next_rank(variant)):
            return None
        choices = {dispatch["key"]: dispatch["choices"] for dispatch in variant.dispatches}
        trying = {key for key, count in choices.items() if self._ranks_tried[key] == rank < count}
        self._ranks_tried.update(trying)
        resting = {key: best[key] for key in choices if key not in trying}
        return variant.target | {"schedule_rank": rank, "schedules": resting}

    def _time(
        self, targets: Sequence[Description], ledger: Ledger, thoroughness: int = 1
    ) -> list[Trial | None]:
        trials = self._trials.load(targets)
        if passed := list(filter(None, trials)):
            self._record(passed, ledger, thoroughness)
        self._spent()
        return trials

    def _record(self, trials: Sequence[Trial], ledger: Ledger, thoroughness: int = 1) -> None:
        executions = [trial.execution for trial in trials]
        times = self._stopwatch.time(executions, lambda x: x.time_dispatches(), thoroughness)
        for trial, seconds in zip(trials, times, strict=True):
            ledger.record(trial.dispatches, seconds)
            self.fusion_keys.update(read_fusions(trial.dispatches))
