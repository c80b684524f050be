"""Turns what users pass to an operator into operands and attributes."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real

import numpy as np

from weft._error import Error, concerning
from weft._ir.graph import AttributeValue, active_graph
from weft._ir.tensor import Operand, Tensor
from weft._types import Array, DType, Shape, as_array, as_int, as_ints


def emit(operator: str, *operands: Operand, **attributes: AttributeValue) -> Tensor:
    return active_graph().add(operator, *map(as_tensor, operands), **attributes)


def emit_named(
    operator: str, operands: Mapping[str, Operand], /, **attributes: AttributeValue
) -> Tensor:
    """Like emit, but an error calls an operand what the user's call does."""
    tensors = []
    for name, operand in operands.items():
        with concerning(name):
            tensors.append(as_tensor(operand))
    try:
        return emit(operator, *tensors, **attributes)
    except Error as error:
        names = list(operands)
        message = re.sub(r"operand #(\d+)", lambda at: names[int(at[1])], str(error))
        message = re.sub(r"(\d+)-bit (?:(u)nsigned|signless) integer", r"\2int\1", message)
        message = re.sub(r"(\d+)-bit float", r"float\1", message)
        error.args = (message.replace("statically shaped tensor", "a tensor"),)
        raise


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


def as_image(name: str, value: Operand) -> Tensor:
    with concerning(name):
        image = as_tensor(value)
    if image.ndim not in (2, 3, 4) or image.size == 0:
        raise Error(
            f"{name} must be a non-empty image, [H, W], [H, W, C] or [N, H, W, C], "
            f"got the shape {image.shape}"
        )
    return image


def row_axis(image: Tensor) -> int:
    """Where an image's rows are. Its columns are the next axis."""
    return 1 if image.ndim == 4 else 0


def image_size(image: Tensor) -> tuple[int, int]:
    rows = row_axis(image)
    return image.shape[rows], image.shape[rows + 1]


def with_size(image: Tensor, size: Iterable[int], others: int) -> Shape:
    """One number for each axis: `size` for the rows and columns, and `others` for the rest."""
    rows = row_axis(image)
    return (*[others] * rows, *size, *[others] * (image.ndim - rows - 2))


def check_type(name: str, value: Tensor, *allowed: str) -> None:
    if value.dtype.name not in allowed:
        raise Error(f"{name} must hold {' or '.join(allowed)}, got {value.dtype}")


def border_attributes(border: str, border_value: float) -> dict[str, AttributeValue]:
    return {
        "border": as_case("border", border),
        "border_value": as_literal("border_value", border_value),
    }


def as_real(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise Error(f"{name} must be a Python number, got {value!r}")
    return float(value)


def as_literal(name: str, value: object) -> int | float:
    """A number that stands for an element. An int64 that a double would round stays whole."""
    real = as_real(name, value)
    if isinstance(value, Integral) and int(value) != real and abs(int(value)) < 2**63:
        return int(value)
    return real


def as_case(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise Error(f"{name} must be a string, got {value!r}")
    return value


def as_choice(name: str, value: object, choices: Iterable[str]) -> str:
    if as_case(name, value) not in choices:
        raise Error(f"{name} must be one of {', '.join(choices)}, got {value!r}")
    return str(value)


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
