"""The programs that one function or model keeps in memory."""

import contextlib
import itertools
import weakref
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from weft._calls.snapshot import Snapshot
from weft._device_array import Notes, Signature
from weft._support.locks import new_lock
from weft._trace.graph_program import GraphProgram
from weft._trace.history import History
from weft._types import Shape

# docs/limits.md states this.
MAX_PROGRAMS = 64
_MAX_WITH_BUFFERS = 8
_MAX_ROUTES = 1024

# All that a program depends on but the inputs' shapes, and then those.
Key = tuple[Hashable, tuple[Shape, ...]]

_clock = itertools.count()


class Entry:
    """A program, and what must still hold, beside its key, for a call to use it."""

    def __init__(
        self, program: GraphProgram, snapshot: Snapshot | None = None, *, is_pinned: bool = False
    ) -> None:
        self.program, self.snapshot, self.is_pinned = program, snapshot, is_pinned
        self.first_use = self.last_use = next(_clock)
        self.is_kept = False
        # What calls had seen when it was made, unless its shapes may never vary.
        self.history: History | None = None
        # Whether it has the history's dims. Calls then find it through routes.
        self.is_wide = False
        self.watchers: list[object] = []
        self._file_stamps = program._options.file_stamps()

    @property
    def owns_states(self) -> bool:
        """Whether a program for other shapes would have other states."""
        return bool(self.program._states)

    def has_outdated_files(self) -> bool:
        """Whether its tuning file or its target's file has been written since it was made."""
        pairs = zip(self._file_stamps, self.program._options.file_stamps(), strict=True)
        return any(now not in (None, then) for then, now in pairs)


_Entry = TypeVar("_Entry", bound=Entry)


class ProgramCache(Generic[_Entry]):
    """Drops the entry used longest ago when it is full, and any whose objects have been freed."""

    def __init__(self) -> None:
        self._entries: dict[Key, list[_Entry]] = {}
        self._routes: dict[Key, _Entry] = {}
        # For calls on arrays alone, which cannot afford to make a key.
        self._shortcuts = Notes[_Entry]()
        # Finding and discarding take no lock, since a collection may discard at any moment.
        self._adding = new_lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts empty."""
        return type(self), ()

    def find(self, key: Key, objects: Sequence[object] = ()) -> _Entry | None:
        for entry in tuple(self._entries.get(key, ())):
            if entry.snapshot is None or entry.snapshot.matches(objects):
                entry.last_use = next(_clock)
                return entry
        return None

    def find_for_call(self, key: Key, objects: Sequence[object] = ()) -> _Entry | None:
        """A call also takes a wide program, which `compile` does not hand out."""
        entry = self._routes.get(key)
        if entry is None or not (entry.snapshot is None or entry.snapshot.matches(objects)):
            return self.find(key, objects)
        entry.last_use = next(_clock)
        return entry

    def find_relatives(
        self, family: Hashable, objects: Sequence[object]
    ) -> Iterator[tuple[_Entry, History]]:
        """Those that differ only in their shapes, the newest first."""
        entries = [
            x for key, alike in self._entries.copy().items() if key[0] == family for x in alike
        ]
        for entry in sorted(entries, key=lambda entry: -entry.first_use):
            if entry.history and (entry.snapshot is None or entry.snapshot.matches(objects)):
                yield entry, entry.history

    def add_route(self, key: Key, entry: _Entry) -> _Entry:
        if len(self._routes) >= _MAX_ROUTES:
            self._routes = {}
        if entry.is_kept:
            self._routes[key] = entry
        entry.last_use = next(_clock)
        return entry

    def find_shortcut(self, signature: Signature, objects: Sequence[object] = ()) -> _Entry | None:
        entry = self._shortcuts.get(signature)
        if entry is None or not (entry.snapshot is None or entry.snapshot.matches(objects)):
            return None
        entry.last_use = next(_clock)
        return entry

    def add(self, key: Key, entry: _Entry) -> _Entry:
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
            self._shortcuts.add(signature, entry)

    def discard(self, key: Key, entry: _Entry) -> None:
        entry.is_kept = False
        with contextlib.suppress(KeyError, ValueError):
            self._entries[key].remove(entry)
        self._routes = {known: x for known, x in self._routes.copy().items() if x.is_kept}
        for signature, noted in self._shortcuts.copy().items():
            if not noted.is_kept:
                self._shortcuts.forget(signature)
