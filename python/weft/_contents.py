"""Takes any Python value apart, one level deep, without running the code of its properties."""

import array
import contextlib
import functools
import io
import logging
import struct
import weakref
from collections import defaultdict, deque
from collections.abc import ItemsView, KeysView, ValuesView
from enum import Enum
from types import (
    BuiltinMethodType,
    CellType,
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

from weft._error import Error
from weft._types import Array, Spec, as_array

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_EXACT = frozenset({type(None), bool, int, str, bytes, type(...)})
_pack = struct.Struct("d").pack


class Missing:
    """Stands for an attribute or a variable that is not set."""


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
    kind = type(value)
    found: dict[str, Any] = {}
    with contextlib.suppress(AttributeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for base in kind.__mro__:
        if "__slots__" in base.__dict__:
            slots = (x for x in base.__dict__.values() if type(x) is MemberDescriptorType)
            found.update((slot.__name__, _read(slot, value)) for slot in slots)
    return found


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
    return [*(_public_fields(value) if native is None else native), *named, *named.values()]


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
    match value:
        case dict() | MappingProxyType():
            factory = value.default_factory if isinstance(value, defaultdict) else None
            return [factory, *value, *value.values()]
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
        recipe = value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return [recipe]
        return [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]
    return None


def _public_fields(value: object) -> list[Any]:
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
