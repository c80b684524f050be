"""Tells a call's run-time inputs from its compile-time constants."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from weft._device_array import DeviceArray
from weft._error import Error
from weft._tensor import Tensor
from weft._types import Array, Spec, as_array


def is_input(value: object) -> bool:
    """Arrays and NumPy scalars are inputs; Python numbers and the like are constants."""
    return (
        isinstance(value, Spec | Tensor)
        or hasattr(value, "__array__")
        or hasattr(value, "__array_interface__")
        or hasattr(value, "__dlpack__")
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


def map_leaves(function: Callable[[str, Any], Any], name: str, value: Any) -> Any:
    """Rebuilds nested tuples, lists and dicts, with function(name, leaf) for each leaf."""
    if isinstance(value, dict):
        return {key: map_leaves(function, f"{name}.{key}", item) for key, item in value.items()}
    if not isinstance(value, tuple | list):
        return function(name, value)
    items = [map_leaves(function, f"{name}.{i}", item) for i, item in enumerate(value)]
    return value._make(items) if hasattr(value, "_make") else type(value)(items)


def leaves(value: object) -> list[Any]:
    found: list[Any] = []
    map_leaves(lambda _, leaf: found.append(leaf), "", value)
    return found


def cache_key(value: object) -> Hashable:
    """Equal for two arguments just when they trace to the same graph."""
    if isinstance(value, dict):
        return dict, tuple((key, cache_key(item)) for key, item in value.items())
    if isinstance(value, tuple | list):
        return type(value), tuple(cache_key(item) for item in value)
    if is_input(value):
        typed = as_input(value)
        return typed.dtype, typed.shape
    if isinstance(value, float):
        return float, value.hex()  # Tells -0.0 from 0.0, and makes NaN equal itself.
    try:
        hash(value)
    except TypeError:
        raise Error(f"an argument must be an array or hashable, got {value!r}") from None
    return type(value), value
