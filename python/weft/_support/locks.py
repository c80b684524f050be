"""Locks that a forked child finds free, though the threads that held them are gone."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

_Value = TypeVar("_Value")

_locks: "weakref.WeakSet[Any]" = weakref.WeakSet()


def new_lock() -> "threading.RLock":
    lock = threading.RLock()
    _locks.add(lock)
    return lock


class cached_property(functools.cached_property[_Value]):
    """One thread computes an instance's value, and the others wait for it.

    The standard one takes no lock from Python 3.12 on, and one for all instances before.
    """

    def __init__(self, function: Callable[[Any], _Value]) -> None:
        super().__init__(function)
        self._finding = new_lock()
        self._computing: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def _get(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        with self._finding:
            lock = self._computing.setdefault(id(instance), new_lock())
        with lock:
            known, name = vars(instance), str(self.attrname)
            if name not in known:
                known[name] = self.func(instance)
            return known[name]

    if not TYPE_CHECKING:  # The base class has the better signatures.
        __get__ = _get


def _free_abandoned_locks() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # As the standard library does for its own.


os.register_at_fork(after_in_child=_free_abandoned_locks)
