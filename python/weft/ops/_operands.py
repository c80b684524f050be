"""Turns what users pass to an operator into operands and attributes."""

from collections.abc import Iterable
from numbers import Real

import numpy as np

from weft._error import Error
from weft._graph import AttributeValue, active_graph
from weft._tensor import Operand, Tensor
from weft._types import Array, DType, Shape, as_array, as_int, as_ints


def emit(operator: str, *operands: Operand, **attributes: AttributeValue) -> Tensor:
    return active_graph().add(operator, *map(as_tensor, operands), **attributes)


def as_tensor(value: Operand, dtype: DType | None = None) -> Tensor:
    """A traced value. A constant takes `dtype`, or else keeps its type (float64 narrows)."""
    if isinstance(value, Tensor):
        return value
    array = as_array(value)
    if array.dtype.kind not in "biuf":
        raise Error(f"expected a tensor or numbers, got {value!r}")
    if dtype is None:
        dtype = np.dtype(np.float32) if array.dtype == np.float64 else array.dtype
    return active_graph().add_constant(_convert(array, dtype))


def alike(*values: Operand) -> list[Tensor]:
    """Traced values, among which constants take the element type of the first tensor."""
    dtype = next((value.dtype for value in values if isinstance(value, Tensor)), None)
    return [as_tensor(value, dtype) for value in values]


def as_real(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise Error(f"{name} must be a Python number, got {value!r}")
    return float(value)


def as_case(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise Error(f"{name} must be a string, got {value!r}")
    return value


def as_flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise Error(f"{name} must be True or False, got {value!r}")
    return bool(value)


def as_extents(name: str, value: int | Iterable[int], count: int) -> Shape:
    """`count` integers, for which a single one may stand."""
    return as_ints(name, value) * (1 if np.iterable(value) else count)


def as_axis(axis: int, rank: int) -> int:
    index = as_int("axis", axis)
    if not -rank <= index < rank:
        raise Error(f"axis {index} is out of range for rank {rank}")
    return index % rank


def _convert(array: Array, dtype: DType) -> Array:
    if array.dtype == dtype:
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    kept = np.isfinite(converted) == np.isfinite(array) if dtype.kind == "f" else converted == array
    if not kept.all():
        raise Error(f"the constant {array[~kept].flat[0]} does not fit the type {dtype}")
    return converted
