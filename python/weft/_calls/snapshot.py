"""Records what a trace read from its constant arguments, to tell later whether that still holds.

Of an object of a Python class, only the attributes that the trace read count, so it may keep
counters or the last frame beside its weights. Anything else counts whole.
"""

from __future__ import annotations

import functools
import inspect
import weakref
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, Protocol

import numpy as np

from weft._calls.attribute_watch import AttributeWatch
from weft._calls.contents import (
    Missing,
    Shell,
    atom_key,
    class_attribute,
    contents,
    extends_a_container,
    has_identity,
    is_all_attributes,
    is_definition,
    is_jit_function,
    is_opaque,
    stored,
)
from weft._error import Error
from weft._types import Array

# Through these, an object's attributes can be had without asking for each.
_WHOLESALE = frozenset({"__dict__", "__getstate__", "__reduce__", "__reduce_ex__"})
# What gives a named tuple's field, which is one of its items.
_FIELD = type(vars(inspect.FullArgSpec)["args"])
_SPECIAL = ("__call__", "__getattr__", "__getattribute__", "__getitem__", "__missing__")

# The pairs of a record and a value that a comparison has reached, by id. Values may form cycles.
_Visited = dict[tuple[int, int], object]


class _Record(Protocol):
    def matches(self, value: Any, visited: _Visited) -> bool: ...


class _Atom:
    def __init__(self, value: object, key: Hashable) -> None:
        self._value, self._key = value, key

    def matches(self, value: object, _: _Visited) -> bool:
        return value is self._value or atom_key(value) == self._key


class _Same:
    """That very object. It is not kept alive, if its class allows a weak reference."""

    def __init__(self, value: object) -> None:
        self.target: Callable[[], object]
        try:
            self.target = weakref.ref(value)
        except TypeError:
            self.target = lambda: value

    def matches(self, value: object, _: _Visited) -> bool:
        return value is self.target() and value is not None


class _Elements:
    """A copy of an array. Comparing with it is faster than any hash, and certain."""

    def __init__(self, array: Array) -> None:
        self._type = array.dtype, array.shape, array.strides
        self._bytes = bytearray(_memory(array))

    @classmethod
    def of(cls, array: Array) -> _Elements:
        """The programs for many shapes share one copy of each weight."""
        known = _copies.get(id(array))
        if known is None or not known.matches(array, {}):
            known = _copies[id(array)] = cls(array)
        return known

    def matches(self, value: Any, _: _Visited) -> bool:
        return (
            type(value) is np.ndarray
            and (value.dtype, value.shape, value.strides) == self._type
            and self._bytes == _memory(value)
        )


_copies = weakref.WeakValueDictionary[int, _Elements]()


def _memory(array: Array) -> memoryview:
    return array.ravel("K").view(np.uint8).data


class _Object:
    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.identity: _Same | int | None = None
        self.attributes: list[tuple[str, _Record]] = []
        self.class_attributes: list[tuple[str, _Record]] = []
        self.contents: list[_Record] | None = None

    def matches(self, value: object, visited: _Visited) -> bool:
        if type(value) is not self.kind:
            return False
        identity = self.identity
        if isinstance(identity, _Same):
            if value is not identity.target():
                return False
        elif identity not in (None, id(value)):
            return False
        if (pair := (id(self), id(value))) in visited:
            return True
        visited[pair] = value
        for name, record in self.attributes:
            if not record.matches(stored(value, name), visited):
                return False
        for name, record in self.class_attributes:
            if not record.matches(class_attribute(self.kind, name), visited):
                return False
        return self.contents is None or _all_match(self.contents, contents(value), visited)


class _Shell:
    """The key has the container's type and items. This has what else was read from it."""

    def __init__(self, shell: Shell) -> None:
        self.read = _Object(type(shell.container))
        self.contents: list[_Record] | None = None

    def matches(self, value: Shell, visited: _Visited) -> bool:
        return self.read.matches(value.container, visited) and (
            self.contents is None or _all_match(self.contents, value.contents(), visited)
        )


def _all_match(records: Sequence[_Record], values: Sequence[object], visited: _Visited) -> bool:
    if len(records) != len(values):
        return False
    for record, value in zip(records, values, strict=False):
        if not record.matches(value, visited):
            return False
    return True


class Snapshot:
    def __init__(self, records: list[_Record], subjects: list[Callable[[], object]]) -> None:
        self._records = records
        # Weak references to the objects without which it can never match again.
        self.subjects = subjects

    @classmethod
    def of(cls, values: Sequence[object]) -> Snapshot:
        """Of all that the values hold, for want of a trace that tells what matters."""
        return _Recorder(None).snapshot(values)

    def matches(self, values: Sequence[object]) -> bool:
        return _all_match(self._records, values, {})

    @property
    def is_empty(self) -> bool:
        return not self._records

    def part(self, start: int, count: int) -> Snapshot:
        """The snapshot of only some of the values."""
        return Snapshot(self._records[start : start + count], self.subjects)


@contextmanager
def recording(values: Sequence[object], function: object) -> Iterator[Snapshot]:
    """A snapshot of what the block, which calls `function`, reads from `values`."""
    recorder = _Recorder(function)
    try:
        yield recorder.snapshot(values)
    finally:
        recorder.close()


class _Recorder:
    def __init__(self, traced: object) -> None:
        self._watch = None if traced is None else AttributeWatch(self._record_attribute)
        # By id. Holding the value keeps that id from being reused.
        self._known: dict[int, tuple[object, _Object]] = {}
        self._shells: dict[int, tuple[Shell, _Shell]] = {}
        self._subjects: list[Callable[[], object]] = []
        # The names that the code of the methods in use mentions.
        self._mentioned = set(_names_in(traced))
        self._evades_watches = "__getattribute__" in self._mentioned

    def snapshot(self, values: Sequence[object]) -> Snapshot:
        try:
            return Snapshot(list(map(self._record, values)), self._subjects)
        except RecursionError:
            raise Error("an argument is nested too deeply to be compared") from None

    def close(self) -> None:
        assert self._watch
        self._watch.close()
        self._watch = None
        # No watch sees `type(self).gain`, or `cls.gain` in a class method.
        for _, record in list(self._known.values()):
            if is_all_attributes(record.kind) or extends_a_container(record.kind):
                for name in self._mentioned - {name for name, _ in record.attributes}:
                    found = class_attribute(record.kind, name)
                    if found is not Missing and not is_definition(found) and name[:2] != "__":
                        record.class_attributes.append((name, self._record(found)))
        self._known.clear()
        self._shells.clear()

    def _record(self, value: Any) -> _Record:
        kind = type(value)
        if (key := atom_key(value)) is not None:
            return _Atom(value, key)
        if kind is np.ndarray and not value.dtype.hasobject:
            return _Elements.of(value)
        if kind is Shell:
            return self._record_shell(value)
        if value is Missing or is_opaque(kind):
            return self._same(value)
        if id(value) in self._known:
            return self._known[id(value)][1]
        record = _Object(kind)
        self._known[id(value)] = value, record
        if has_identity(value):
            # Should the id pass to another object, that one must still have the same attributes.
            record.identity = (
                id(value)
                if is_all_attributes(kind) and not kind.__weakrefoffset__
                else self._same(value)
            )
        self._mentioned.update(_names_in(value))
        # A container's items are read unseen, but the watch still finds its class's attributes.
        if not (self._start_watching(value) and _is_users(kind)):
            record.contents = list(map(self._record, contents(value)))
        return record

    def _record_shell(self, shell: Shell) -> _Shell:
        value, record = shell.container, _Shell(shell)
        self._known[id(value)] = value, record.read
        self._shells[id(value)] = shell, record
        if isinstance(value, defaultdict):
            self._record_attribute(value, "default_factory")
        if not self._start_watching(value):
            self._record_attribute(value, "__dict__")
        return record

    def _start_watching(self, value: object) -> bool:
        """False if what the trace reads from it cannot be seen."""
        kind = type(value)
        # Python finds these in the class, and does not ask the object.
        special = {name for hook in _SPECIAL for name in _names_in(class_attribute(kind, hook))}
        self._mentioned.update(special)
        # A proxy reads its own attributes with `object.__getattribute__`, which no watch sees.
        if self._watch is None or self._evades_watches or "__getattribute__" in special:
            return False
        if not (_is_users(kind) or extends_a_container(kind)):
            return False
        self._watch.add(value)
        return True

    def _record_attribute(self, value: object, name: str) -> None:
        record = self._known[id(value)][1]
        shell, of_shell = self._shells.get(id(value), (None, None))
        if name in _WHOLESALE:
            whole = of_shell or record
            if whole.contents is None:
                whole.contents = []
                held = shell.contents() if shell else contents(value)
                whole.contents = list(map(self._record, held))
        elif name != "__class__" and not (shell and name in shell.aliases):
            found = stored(value, name)
            is_method = found is class_attribute(record.kind, name) and is_definition(found)
            if is_method and type(found) is _FIELD:
                return
            if (
                is_method
                and not isinstance(found, type | ModuleType)
                and not _is_users(type(found))
            ):
                # What a method reads from outside is fixed, as it is for the traced function.
                self._mentioned.update(_names_in(found))
                record.attributes.append((name, self._same(found)))
            else:
                record.attributes.append((name, self._record(found)))

    def _same(self, value: object) -> _Same:
        same = _Same(value)
        if isinstance(same.target, weakref.ReferenceType):
            self._subjects.append(same.target)
        return same


def _is_users(kind: type) -> bool:
    return is_all_attributes(kind) and not is_jit_function(kind)


def _names_in(value: Any) -> Iterator[str]:
    """The attributes and the globals that a function's code mentions."""
    while issubclass(type(value), functools.partial):
        value = value.func
    if type(value) is property:
        value = value.fget
    if type(value) in (FunctionType, MethodType, classmethod) or is_jit_function(type(value)):
        value = getattr(inspect.unwrap(value), "__code__", None)
    if type(value) is CodeType:
        yield from value.co_names
        for constant in value.co_consts:
            yield from _names_in(constant)
