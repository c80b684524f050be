"""The programs that one function or model keeps in memory."""

import contextlib
import itertools
import weakref
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

from weft._calls.snapshot import Snapshot
from weft._device_array import Signature
from weft._support.locks import new_lock
from weft._trace.graph_program import GraphProgram

# docs/limits.md states this.
MAX_PROGRAMS = 64
_MAX_WITH_BUFFERS = 8

_clock = itertools.count()


class Entry:
    """A program, and what must still hold, beside its key, for a call to use it."""

    def __init__(
        self, program: GraphProgram, snapshot: Snapshot | None = None, *, is_pinned: bool = False
    ) -> None:
        self.program, self.snapshot, self.is_pinned = program, snapshot, is_pinned
        self.last_use = next(_clock)
        self.is_kept = False
        self.watchers: list[object] = []
        self._file_stamps = program._options.file_stamps()

    def has_outdated_files(self) -> bool:
        """Whether its tuning file or its target's file has been written since it was made."""
        pairs = zip(self._file_stamps, self.program._options.file_stamps(), strict=True)
        return any(now not in (None, then) for then, now in pairs)


_Entry = TypeVar("_Entry", bound=Entry)


class ProgramCache(Generic[_Entry]):
    """Drops the entry used longest ago when it is full, and any whose objects have been freed."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, list[_Entry]] = {}
        # For calls on device arrays alone, which cannot afford to make a key.
        self._shortcuts: dict[Signature, _Entry] = {}
        # Finding and discarding take no lock, since a collection may discard at any moment.
        self._adding = new_lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty."""
        return type(self), ()

    def find(self, key: Hashable, objects: Sequence[object] = ()) -> _Entry | None:
        for entry in tuple(self._entries.get(key, ())):
            if entry.snapshot is None or entry.snapshot.matches(objects):
                entry.last_use = next(_clock)
                return entry
        return None

    def find_shortcut(self, signature: Signature, objects: Sequence[object] = ()) -> _Entry | None:
        entry = self._shortcuts.get(signature)
        if entry is None or not (entry.snapshot is None or entry.snapshot.matches(objects)):
            return None
        entry.last_use = next(_clock)
        return entry

    def add(self, key: Hashable, entry: _Entry) -> _Entry:
        subjects = [subject() for subject in entry.snapshot.subjects] if entry.snapshot else []
        if any(subject is None for subject in subjects):
            return entry
        cache, weak_entry = weakref.ref(self), weakref.ref(entry)

        def on_freed(_: object) -> None:
            if (owner := cache()) and (doomed := weak_entry()):
                owner.discard(key, doomed)

        entry.watchers = [weakref.ref(subject, on_freed) for subject in subjects]
        entry.is_kept = True
        with self._adding:
            self._entries = {known: alike for known, alike in self._entries.items() if alike}
            self._entries.setdefault(key, []).insert(0, entry)
            kept = [(known, each) for known, alike in self._entries.items() for each in alike[:]]
            droppable = [pair for pair in kept if not pair[1].is_pinned]
            if len(droppable) > MAX_PROGRAMS:
                self.discard(*min(droppable, key=lambda pair: pair[1].last_use))
        # Only a new program does this, so a loop over known shapes never allocates.
        for _, idle in sorted(kept, key=lambda pair: pair[1].last_use)[:-_MAX_WITH_BUFFERS]:
            idle.program._free_buffers()
        return entry

    def add_shortcut(self, signature: Signature, entry: _Entry) -> None:
        if entry.is_kept:
            self._shortcuts[signature] = entry

    def discard(self, key: Hashable, entry: _Entry) -> None:
        entry.is_kept = False
        with contextlib.suppress(KeyError, ValueError):
            self._entries[key].remove(entry)
        self._shortcuts = {sign: x for sign, x in self._shortcuts.copy().items() if x.is_kept}
