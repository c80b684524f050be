"""Runs the checks within a time limit, and tries the switches on those that fail."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing

from weft._error import Error
from weft._selftest.worker import DISABLING, NO_FUSE, OPENING, Result, Worker

# Those that cost the least come first. A program is only affected by one that it uses.
_FEATURES = (
    "dispatch_overlap",
    "lane_layouts",
    "float16_round_to_nearest",
    "integer_dot_product",
    "int8",
    "cooperative_matrix",
    "memory_model",
    "storage_8bit",
    "storage_16bit",
    "float16",
    "subgroup_shuffle",
)
# These change how any program is built.
_GENERAL = (
    "unchecked_buffers",
    "float_controls2",
    "short_submissions",
    "host_memory",
    "all",
    NO_FUSE,
    "float_controls",
)
# A step that takes this share of the whole time counts as hung, if that is long enough to tell.
_STEP_SHARE, _LEAST_STEP_SECONDS = 1 / 8, 10

_INTERMITTENT = "unknown, since the check passed when it was repeated"
_INCURABLE = "none of the switches"


class Session:
    """`announce` is called before each step, with its name."""

    def __init__(
        self, selector: str, names: Sequence[str], seconds: float, announce: Callable[[str], None]
    ) -> None:
        self.results = {name: Result() for name in (OPENING, *names)}
        self.kept_off: list[str] = []
        self._selector, self._announce = selector, announce
        self._step_seconds = max(seconds * _STEP_SHARE, _LEAST_STEP_SECONDS)
        self._last_start = time.monotonic() + seconds * (1 - _STEP_SHARE)

    def run(self) -> None:
        with closing(Worker(self._selector, self.kept_off)) as worker:
            for name in self.results:
                if self._is_late() or self.results[OPENING].is_fault:
                    break
                self._announce(name)
                result = self.results[name] = worker.run(name, self._step_seconds)
                if name == OPENING and result.status == "failed" and not result.facts:
                    raise Error(result.detail)  # There is no such device.
                # More hangs of the same cause would use up the time.
                if result.status == "hung" and (switch := self._find_cure(name)) in _FEATURES:
                    self.kept_off.append(str(switch))
        for name, result in self.results.items():
            if result.is_fault and result.status != "hung":
                self._find_cure(name)

    def _find_cure(self, name: str) -> str | None:
        """The first attempt has no switch, or else any would seem to cure a fault that is rare."""
        result = self.results[name]
        used = result.facts.get("uses", _FEATURES)
        for switch in (None, *(x for x in _FEATURES if x in used), *_GENERAL):
            if self._is_late():
                return None
            self._announce(f"{name}, with {_spell(switch)}" if switch else name)
            with closing(Worker(self._selector, result.kept_off, switch)) as worker:
                if worker.run(name, self._step_seconds).status == "passed":
                    result.cure = _spell(switch) if switch else _INTERMITTENT
                    return switch
        result.cure = _INCURABLE
        return None

    def _is_late(self) -> bool:
        return time.monotonic() > self._last_start


def _spell(switch: str) -> str:
    return switch if switch == NO_FUSE else f"{DISABLING}={switch}"
