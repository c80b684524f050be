"""Learns which attributes of some objects a trace reads.

The objects themselves go into the trace, since a proxy would fail `isinstance` and `super`. So for
as long as the trace lasts, their classes get a `__getattribute__` and a `__setattr__` that report.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any

from weft._support.locks import new_lock

_HOOKS = ("__getattribute__", "__setattr__")

_lock = new_lock()
_watches: list["AttributeWatch"] = []
# What each hooked class itself defined, if anything, under the names of the hooks.
_replaced: dict[type, dict[str, Any]] = {}


class AttributeWatch:
    """Reports the first read of each attribute, unless the trace has set that attribute."""

    def __init__(self, on_read: Callable[[object, str], None]) -> None:
        self._on_read = on_read
        # What these do is their own business. A thread that starts later may work for the trace.
        self._bystanders = {each.ident for each in threading.enumerate()} - {threading.get_ident()}
        self._classes: set[type] = set()
        # By the object's id: the object, which keeps that id taken, and the names seen so far.
        self._seen: dict[int, tuple[object, set[str]]] = {}

    def add(self, value: object) -> None:
        with _lock:
            if self not in _watches:
                _watches.append(self)
            if type(value) not in _replaced:
                _hook(type(value))
            self._classes.add(type(value))
            self._seen[id(value)] = value, set()

    def close(self) -> None:
        with _lock:
            if self in _watches:
                _watches.remove(self)
            for kind in self._classes.difference(*(watch._classes for watch in _watches)):
                _unhook(kind)
            self._classes.clear()
            self._seen.clear()

    def _notice(self, value: object, name: str, *, is_read: bool) -> None:
        if id(value) not in self._seen or threading.get_ident() in self._bystanders:
            return
        with _lock:
            seen = self._seen.get(id(value))
            if seen and name not in seen[1]:
                seen[1].add(name)
                if is_read:
                    self._on_read(value, name)


def _hook(kind: type) -> None:
    own = _replaced[kind] = {name: vars(kind)[name] for name in _HOOKS if name in vars(kind)}

    def report_and_forward(hook: str) -> Callable[..., Any]:
        def method(value: Any, name: str, *assigned: object) -> Any:
            for watch in tuple(_watches):
                watch._notice(value, name, is_read=not assigned)
            if hook in own:
                return own[hook](value, name, *assigned)
            return getattr(super(kind, value), hook)(name, *assigned)

        return functools.wraps(own[hook])(method) if hook in own else method

    for hook in _HOOKS:
        type.__setattr__(kind, hook, report_and_forward(hook))


def _unhook(kind: type) -> None:
    own = _replaced.pop(kind)
    for hook in _HOOKS:
        if hook in own:
            type.__setattr__(kind, hook, own[hook])
        else:
            type.__delattr__(kind, hook)
