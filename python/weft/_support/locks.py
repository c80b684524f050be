"""Locks that a forked child finds free, though the threads that held them are gone."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

_Value = TypeVar("_Value")

_locks: "weakref.WeakSet[Any]" = weakref.WeakSet()


def new_lock() -> "threading.RLock":
    lock = threading.RLock()
    _locks.add(lock)
    return lock


class cached_property(functools.cached_property[_Value]):
    """Before Python 3.12, it computes under a lock."""

    def __init__(self, function: Callable[[Any], _Value]) -> None:
        super().__init__(function)
        self.lock = new_lock()


def _free_abandoned_locks() -> None:
    for lock in _locks:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # As the standard library does for its own.


os.register_at_fork(after_in_child=_free_abandoned_locks)
