"""Tells a call's run-time inputs from its compile-time constants."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from weft._calls.containers import CONTAINERS, is_container, is_only_items, plain, with_items
from weft._calls.contents import Shell, atom_key
from weft._device_array import DeviceArray
from weft._error import Error
from weft._ir.state import State
from weft._ir.tensor import Tensor
from weft._types import Array, Spec, Symbolic, as_array

_INPUTS = np.ndarray, DeviceArray, Spec, Tensor


def is_input(value: object) -> bool:
    """Arrays and NumPy scalars are inputs; Python numbers and the like are constants."""
    return isinstance(value, _INPUTS) or (
        not isinstance(value, type | Symbolic)
        and (
            hasattr(value, "__array__")
            or hasattr(value, "__array_interface__")
            or hasattr(value, "__dlpack__")
        )
    )


def as_input(value: object) -> Array | DeviceArray | Spec:
    return value if isinstance(value, DeviceArray | Spec) else as_array(value)


def as_arguments(case: object) -> tuple[Any, ...]:
    """One input, or a tuple of them."""
    return tuple(case) if isinstance(case, tuple | list) else (case,)


def as_data(values: Iterable[object]) -> list[Array | DeviceArray]:
    arrays = [as_input(value) for value in values]
    if any(isinstance(array, Spec) for array in arrays):
        raise Error("a weft.Spec has no data to run on; it is for compile()")
    return [array for array in arrays if not isinstance(array, Spec)]


def as_host_data(values: Iterable[object]) -> list[Array]:
    return list(map(as_array, as_data(values)))


def map_leaves(
    function: Callable[[str, Any], Any], name: str, value: Any, shells: list[Shell] | None
) -> Any:
    """Rebuilds nested tuples, lists and dicts, with function(name, leaf) for each leaf.

    `shells` gains those of the copies, in the order of `Arguments.shells`. It is None inside a
    trace, which may be watching the originals.
    """
    if not is_container(value):
        return function(name, value)
    old = plain(value)
    pairs = old.items() if type(old) is dict else enumerate(old)
    mapped = {key: map_leaves(function, f"{name}.{key}", item, shells) for key, item in pairs}
    new = mapped if type(old) is dict else type(old)(mapped.values())
    if old is value:
        return new
    if is_only_items(value):
        return with_items(value, new)
    if shells is None:
        if all(item is old[key] for key, item in mapped.items()):
            return value
        _ = value.__reduce_ex__  # This tells a watch that all of the attributes are taken.
    shell = Shell(value, old).around(new)
    if shells is not None:
        shells.append(shell)
    return shell.container


class Arguments:
    """A call's arguments, sorted by how a trace depends on them.

    Two calls trace to the same graph if they have one `key`, their inputs have the same shapes,
    and their objects read the same.
    """

    __slots__ = ("dict_keys", "inputs", "key", "objects", "shells", "states")

    def __init__(self, arguments: object) -> None:
        self.inputs: list[Array | DeviceArray | Spec] = []
        # Each once. The key holds only their types, and which of them are the same.
        self.states: list[State] = []
        # The constants, and the keys of dicts, that are more than a number or a string.
        self.objects: list[object] = []
        self.dict_keys: list[object] = []
        self.shells: list[Shell] = []
        self.key = self._sort(arguments)

    def _sort(self, value: Any) -> Hashable:
        if isinstance(value, _INPUTS):
            return self._add_input(value)
        kind = type(value)
        if kind is dict:
            return self._sort_dict(value)
        if kind is tuple or kind is list:
            return kind, *map(self._sort, value)
        if key := atom_key(value):
            return key
        if issubclass(kind, CONTAINERS):
            if is_only_items(value):
                if kind is OrderedDict:
                    return self._sort_dict(value)
                return kind, *map(self._sort, value)
            items = plain(value)
            inner, shell = self._sort(items), Shell(value, items)
            self.shells.append(shell)
            return Shell, kind, shell.aliases, inner
        if kind is State:
            if value not in self.states:
                self.states.append(value)
            return State, self.states.index(value), value.dtype, value.shape
        if is_input(value):
            return self._add_input(value)
        self.objects.append(value)
        return ...

    def _sort_dict(self, value: dict[Any, Any]) -> Hashable:
        names = [key if type(key) is str else self._add_dict_key(key) for key in value]
        return type(value), *names, *map(self._sort, value.values())

    def _add_input(self, value: object) -> Hashable:
        typed = as_input(value)
        self.inputs.append(typed)
        return None, typed.dtype, len(typed.shape)

    def _add_dict_key(self, value: object) -> Hashable:
        if key := atom_key(value):
            return key
        self.dict_keys.append(value)
        return ...
