"""Takes any Python value apart, one level deep, without running the code of its properties."""

import array
import contextlib
import contextvars
import copyreg
import functools
import io
import logging
import mmap
import struct
import threading
import weakref
from collections import defaultdict, deque
from collections.abc import ItemsView, KeysView, ValuesView
from enum import Enum
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

import numpy as np

from weft._calls.containers import is_container, plain, with_items
from weft._error import Error
from weft._types import Array, Spec, as_array

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_EXACT = frozenset({type(None), bool, int, str, bytes, type(...)})
_pack = struct.Struct("d").pack
# Native objects that do not tell what they hold, but whose methods give a trace nothing new.
_INERT = type(threading.Lock()), type(threading.RLock()), io.IOBase, struct.Struct, CodeType


class Missing:
    """Stands for an attribute or a variable that is not set."""


class Shell:
    """An argument of a subclass of dict, list or tuple, apart from its items."""

    __slots__ = ("aliases", "container")

    def __init__(self, container: Any, items: object) -> None:
        self.container = container
        # The attributes that are also its items of those names, and so count as items.
        self.aliases: tuple[str, ...] = ()
        if type(items) is dict and type(container).__dictoffset__:
            own = plain(object.__getattribute__(container, "__dict__"))
            self.aliases = tuple([x for x in own if x in items and items[x] is own[x]])

    def around(self, items: Any) -> "Shell":
        """That of a copy with the same attributes and other items."""
        old, new = self.container, with_items(self.container, items)
        if type(old).__dictoffset__:
            own = object.__getattribute__(old, "__dict__")
            copied = new if own is old else plain(own) | {x: items[x] for x in self.aliases}
            object.__setattr__(new, "__dict__", copied)
        for slot in _slots(type(old)):
            if (held := _read(slot, old)) is not Missing:
                slot.__set__(new, held)
        shell = Shell(new, None)
        shell.aliases = self.aliases
        return shell

    def contents(self) -> list[Any]:
        kind, found = type(self.container), attributes(self.container)
        for name in self.aliases:
            found.pop(name, None)
        return [*found, *found.values(), *([kind] if _is_python_class(kind) else [])]


def atom_key(value: Any) -> tuple[object, ...] | None:
    """For a number, a string or the like: a key that tells 1 from 1.0, and 0.0 from -0.0."""
    kind = type(value)
    if kind in _EXACT:
        return kind, value
    if kind is float:
        return kind, _pack(value)
    if kind is complex:
        return kind, _pack(value.real), _pack(value.imag)
    return (kind, value) if issubclass(kind, np.dtype) else None


def stored(value: object, name: str) -> Any:
    """An attribute as it is stored: a method or a property is not bound or run."""
    kind = type(value)
    if kind.__dictoffset__ and name in (own := object.__getattribute__(value, "__dict__")):
        return own[name]
    found = class_attribute(kind, name)
    return _read(found, value) if type(found) is MemberDescriptorType else found


def class_attribute(kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return Missing


def attributes(value: object) -> dict[str, Any]:
    """All that an object keeps in its `__dict__` and its slots."""
    found: dict[str, Any] = {}
    with contextlib.suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for slot in _slots(type(value)):
        found[slot.__name__] = _read(slot, value)
    return found


def _slots(kind: type) -> list[MemberDescriptorType]:
    return [
        each
        for base in kind.__mro__
        if "__slots__" in base.__dict__
        for each in base.__dict__.values()
        if type(each) is MemberDescriptorType
    ]


def is_definition(value: object) -> bool:
    """A function, a class, a module or a descriptor, as opposed to the data beside them."""
    return isinstance(value, type | ModuleType | BuiltinMethodType | np.ufunc) or hasattr(
        type(value), "__get__"
    )


def has_identity(value: object) -> bool:
    """Whether another object with the same contents is still another value."""
    if isinstance(value, Enum) or class_attribute(type(value), "__eq__") is object.__eq__:
        return True
    return _native_contents(value) is None


def contents(value: Any) -> list[Any]:
    """The values that, with its type, say all that can be read from this one."""
    kind = type(value)
    if kind is tuple or kind is list:
        return list(value)
    if kind is dict:
        return [*value, *value.values()]
    if kind is FunctionType:
        cells = map(_read_cell, value.__closure__ or ())
        return [value.__defaults__, value.__kwdefaults__, vars(value), *cells]
    if issubclass(kind, type):
        return [x for base in value.__mro__ if _is_python_class(base) for x in _data(vars(base))]
    if issubclass(kind, ModuleType):
        return _data(vars(value))
    if issubclass(kind, Enum):
        return [value.value, *_data(attributes(value))]
    if is_jit_function(kind):
        return [value.__wrapped__]
    native, named = _native_contents(value), attributes(value)
    if named and hasattr(kind, "__array_interface__"):
        # Its elements say what its native storage, such as that of a Pillow image, does not.
        named = {k: x for k, x in named.items() if atom_key(x) or _native_contents(x) is not None}
    return [*(_visible_state(value) if native is None else native), *named, *named.values()]


def is_opaque(kind: type) -> bool:
    """Nothing that can change in such an object has a bearing on a trace."""
    if _is_ours(kind):
        return not (is_jit_function(kind) or kind is Spec)
    return issubclass(kind, logging.Logger | np.ufunc | property)


def is_all_attributes(kind: type) -> bool:
    """Whether reading such an object always means asking for its attributes."""
    return (
        kind is not object
        and all(map(_is_python_class, kind.__mro__[:-1]))
        and class_attribute(kind, "__array_interface__") is Missing
    )


def extends_a_container(kind: type) -> bool:
    """Whether it is a Python class on top of a native one that only stores values."""
    return issubclass(kind, dict | list | tuple | set | deque | threading.local) and (
        _is_python_class(kind)
    )


def is_jit_function(kind: type) -> bool:
    return _is_ours(kind) and hasattr(kind, "__get__")


def _is_python_class(kind: type) -> bool:
    """Whether the class itself, apart from its bases, is written in Python."""
    if kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE:
        return False
    return not isinstance(vars(kind).get("__new__"), BuiltinMethodType) and not any(
        isinstance(each, MethodDescriptorType | WrapperDescriptorType) and each.__objclass__ is kind
        for each in list(vars(kind).values())
    )


def _is_ours(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] == "weft"


def _native_contents(value: Any) -> list[Any] | None:
    """What an object holds apart from its attributes. None if it does not tell."""
    if is_container(value):
        factory = value.default_factory if isinstance(value, defaultdict) else None
        return [factory, *contents(plain(value))]
    match value:
        case dict() | MappingProxyType():
            return [*value, *value.values()]
        case tuple() | list() | set() | frozenset() | deque():
            return list(value)
        case KeysView() | ValuesView() | ItemsView():
            return list(value)
        case MethodType():
            return [value.__func__, value.__self__]
        case BuiltinMethodType():
            owner = value.__self__
            return [value.__name__, owner.__name__ if isinstance(owner, ModuleType) else owner]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case staticmethod() | classmethod():
            return [value.__func__]
        case weakref.ReferenceType():
            return [value()]
        case threading.local() if issubclass(type(value), threading.local):
            return [threading.local.__getattribute__(value, "__dict__")]
        case contextvars.ContextVar():
            try:
                return [value.get()]
            except LookupError:
                return []
        case mmap.mmap() if not value.closed:
            return [value.tell(), np.frombuffer(value, np.uint8)]
        case GeneratorType():
            return [object()]  # What comes next is unknown, so it never looks the same twice.
        case io.IOBase() if not value.closed and value.readable() and not value.writable():
            return [object()]
        case np.ndarray() if value.dtype.hasobject:
            return [value.shape, value.tolist()]
        case np.ndarray() | np.generic() | bytearray() | memoryview() | array.array():
            return [np.asarray(value)]
    if type(value) is object or is_all_attributes(type(value)):
        return []
    with contextlib.suppress(Error):
        return [_foreign_array(value)]
    with contextlib.suppress(Exception):  # Whatever cannot be pickled may raise anything.
        reduce = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return [recipe]
        return [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]
    return None


def _visible_state(value: object) -> list[Any]:
    """Of a native object that does not tell what it holds."""
    has_methods = any(
        type(member) is MethodDescriptorType and name[0] != "_"
        for base in type(value).__mro__
        for name, member in vars(base).items()
    )
    if has_methods and not isinstance(value, _INERT):
        return [object()]  # They may answer otherwise next time, so it never looks the same twice.
    fields = [
        _read(field, value)
        for base in type(value).__mro__
        for name, field in vars(base).items()
        if isinstance(field, GetSetDescriptorType | MemberDescriptorType) and name[0] != "_"
    ]
    # A native pointer is wrapped anew at each read.
    return [field for field in fields if type(field).__name__ != "PyCapsule"]


def _foreign_array(value: Any) -> Array:
    if not any(hasattr(value, name) for name in ("__array__", "__array_interface__", "__dlpack__")):
        raise Error("it is no array")
    # PyTorch does not give out a parameter's elements until it is detached.
    return as_array(value.detach().cpu() if hasattr(value, "detach") else value)


def _data(namespace: Any) -> list[Any]:
    """The names and values of a class or a module, without its machinery."""
    return [
        part
        for name, value in list(namespace.items())
        if not (name[0] == name[-1] == "_" or is_definition(value))
        for part in (name, value)
    ]


def _read(descriptor: Any, value: object) -> Any:
    try:
        return descriptor.__get__(value, type(value))
    except (AttributeError, ValueError, RuntimeError):
        return Missing


def _read_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return Missing
