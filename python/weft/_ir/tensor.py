"""The values that a traced function computes with, and Python's operators on them.

weft.ops builds on this module, so an operator that has a method here is defined here.
"""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from weft._error import Error, concerning
from weft._ir.counts import count_slice_ends, index_by_mask, index_by_tensor, is_mask
from weft._ir.extent import (
    Extent,
    bounds,
    ceil_div,
    has_counts,
    is_fixed,
    is_same,
    maximum,
    require_at_least,
    require_equal,
    settle,
)
from weft._ir.indexing import resolve_index
from weft._types import (
    Array,
    DType,
    Shape,
    Size,
    Typed,
    as_array,
    as_axis,
    as_dtype,
    as_ints,
    as_sizes,
    format_type,
)

if TYPE_CHECKING:
    from typing_extensions import Self

# A string is a case of an enum.
AttributeValue = bool | int | float | Shape | str | DType

_active: ContextVar[Builder | None] = ContextVar("builder", default=None)


class Builder(ABC):
    """What tensors and states need of the graph that they are traced into."""

    # The latest value of each state in use.
    states: dict[Any, Tensor]
    # How many loops and branches have begun and not ended.
    open_bodies = 0

    @abstractmethod
    def add_input(self, name: str, like: Typed) -> Tensor: ...
    @abstractmethod
    def add_constant(self, array: Array) -> Tensor: ...
    @abstractmethod
    def add(self, operator: str, *operands: Tensor, **attributes: AttributeValue) -> Tensor: ...
    @abstractmethod
    def add_count(self, value: Tensor, most: Size) -> Size: ...
    @abstractmethod
    def is_constant(self, value: Tensor) -> bool: ...
    @abstractmethod
    def evaluate(self, value: Tensor) -> Array: ...

    def refuse_assignment(self) -> None:
        if self.open_bodies:
            raise Error(
                "a state cannot change inside a loop or a branch: return its value from there, "
                "and assign or append it afterwards"
            )

    @contextmanager
    def activate(self) -> Iterator[Self]:
        """Makes this the graph that operators add to."""
        token = _active.set(self)
        try:
            yield self
        finally:
            _active.reset(token)


def is_tracing() -> bool:
    return _active.get() is not None


def active_builder() -> Builder:
    builder = _active.get()
    if builder is None:
        raise Error("operators work only inside a function that weft.jit traces")
    return builder


class Tensor:
    """A value inside a function that weft.jit traces: a shape and a type, but no data yet.

    Python's operators, basic indexing and masks work as in NumPy, with float32 where NumPy would
    turn integers into float64. Two tensors in one expression must have the same element type.
    """

    __module__ = "weft"
    __slots__ = ("_dtype", "_graph", "_handle", "_shape")

    def __init__(self, graph: Builder, handle: int, shape: Shape, dtype: DType) -> None:
        self._graph, self._handle, self._shape, self._dtype = graph, handle, shape, dtype

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> Size:
        return math.prod(self._shape)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def astype(self, dtype: DTypeLike) -> Tensor:
        """Integers wrap, as in NumPy; floats truncate and saturate."""
        return self._cast(as_dtype(dtype), "wrap")

    def reshape(self, *shape: Any) -> Tensor:
        extents = as_sizes("shape", shape[0] if len(shape) == 1 else shape)
        left_open = [is_same(extent, -1) for extent in extents]
        if sum(left_open) == 1:
            known, complaint = -math.prod(extents), f"cannot reshape {self.shape} to {extents}"
            require_at_least(known, 0 if has_counts(known) else 1, complaint)
            require_equal(self.size % known, 0, complaint)
            at = left_open.index(True)
            extents = (*extents[:at], self.size // known, *extents[at + 1 :])
        return self if is_same(extents, self.shape) else emit("reshape", self, shape=extents)

    def transpose(self, *axes: Any) -> Tensor:
        given, identity = axes[0] if len(axes) == 1 else axes or None, tuple(range(self.ndim))
        listed = identity[::-1] if given is None else as_ints("permutation", given)
        order = tuple(as_axis(axis, self.ndim) for axis in listed)
        return self if order == identity else emit("transpose", self, permutation=order)

    def __getitem__(self, key: object) -> Tensor:
        entries = list(key) if isinstance(key, tuple) else [key]
        if any(map(is_mask, entries)):
            return cast(Tensor, index_by_mask(self, entries))
        if any(isinstance(entry, Tensor) for entry in entries):
            return cast(Tensor, index_by_tensor(self, entries))
        starts, sizes, steps, shape = resolve_index(count_slice_ends(self, entries), self.shape)
        return self._slice(starts, sizes, steps).reshape(shape)

    def __len__(self) -> int:
        if not self.shape:
            raise Error("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __add__(self, other: Operand) -> Tensor:
        return emit_binary("add", self._beside(other), other)

    def __radd__(self, other: Operand) -> Tensor:
        return emit_binary("add", other, self._beside(other))

    def __sub__(self, other: Operand) -> Tensor:
        return emit_binary("sub", self._beside(other), other)

    def __rsub__(self, other: Operand) -> Tensor:
        return emit_binary("sub", other, self._beside(other))

    def __mul__(self, other: Operand) -> Tensor:
        return emit_binary("mul", self._beside(other), other)

    def __rmul__(self, other: Operand) -> Tensor:
        return emit_binary("mul", other, self._beside(other))

    def __truediv__(self, other: Operand) -> Tensor:
        return emit_binary("div", _as_float(self), _as_float(other))

    def __rtruediv__(self, other: Operand) -> Tensor:
        return emit_binary("div", _as_float(other), _as_float(self))

    def __floordiv__(self, other: Operand) -> Tensor:
        return _floor_divide(self._beside(other), other)

    def __rfloordiv__(self, other: Operand) -> Tensor:
        return _floor_divide(other, self._beside(other))

    def __pow__(self, other: Operand) -> Tensor:
        return emit_binary("pow", self._beside(other), other)

    def __rpow__(self, other: Operand) -> Tensor:
        return emit_binary("pow", other, self._beside(other))

    def __matmul__(self, other: Operand) -> Tensor:
        return _matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Tensor:
        return _matmul(other, self)

    def __mod__(self, other: Operand) -> Tensor:
        return _remainder(self._beside(other), other)

    def __rmod__(self, other: Operand) -> Tensor:
        return _remainder(other, self._beside(other))

    def __and__(self, other: Operand) -> Tensor:
        return emit_bitwise("bitwise_and", self, other)

    def __rand__(self, other: Operand) -> Tensor:
        return emit_bitwise("bitwise_and", other, self)

    def __or__(self, other: Operand) -> Tensor:
        return emit_bitwise("bitwise_or", self, other)

    def __ror__(self, other: Operand) -> Tensor:
        return emit_bitwise("bitwise_or", other, self)

    def __xor__(self, other: Operand) -> Tensor:
        return emit_bitwise("bitwise_xor", self, other)

    def __rxor__(self, other: Operand) -> Tensor:
        return emit_bitwise("bitwise_xor", other, self)

    def __lshift__(self, other: Operand) -> Tensor:
        return emit_bitwise("shift_left", self, other)

    def __rlshift__(self, other: Operand) -> Tensor:
        return emit_bitwise("shift_left", other, self)

    def __rshift__(self, other: Operand) -> Tensor:
        return emit_bitwise("shift_right", self, other)

    def __rrshift__(self, other: Operand) -> Tensor:
        return emit_bitwise("shift_right", other, self)

    def __eq__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return _compare(self, "equal", other)

    def __ne__(self, other: Operand) -> Tensor:  # type: ignore[override]
        return _compare(self, "not_equal", other)

    def __lt__(self, other: Operand) -> Tensor:
        return _compare(self, "less", other)

    def __le__(self, other: Operand) -> Tensor:
        return _compare(self, "less_equal", other)

    def __gt__(self, other: Operand) -> Tensor:
        return _compare(self, "greater", other)

    def __ge__(self, other: Operand) -> Tensor:
        return _compare(self, "greater_equal", other)

    def __invert__(self) -> Tensor:
        if self.dtype.kind == "f":
            raise Error(f"a must hold booleans or integers, got {self.dtype}")
        return self ^ ~np.zeros((), self.dtype)

    def __neg__(self) -> Tensor:
        return emit("neg", self)

    def __pos__(self) -> Tensor:
        return self

    def __abs__(self) -> Tensor:
        return emit("abs", self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy hands `array + tensor` over here, and also `numpy.exp(tensor)`."""
        reflected = _REFLECTED.get(ufunc)
        if reflected is None or method != "__call__" or options or inputs[1] is not self:
            raise Error(f"numpy.{ufunc.__name__} cannot take a traced tensor; use weft.ops")
        return reflected(self, inputs[0])

    def __repr__(self) -> str:
        return f"<weft.Tensor {format_type(self.dtype, self.shape)}>"

    def _refuse_data(self, *_: object, **__: object) -> NoReturn:
        raise Error(f"{self!r} has no data while it is traced; compute on it with weft.ops")

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise Error("a traced tensor takes no assignment; ops.where chooses between two")

    __array__ = __bool__ = __float__ = __int__ = _refuse_data
    __hash__ = object.__hash__

    def _cast(self, to: DType, overflow: str) -> Tensor:
        return self if self.dtype == to else emit("cast", self, to=to, overflow=overflow)

    def _slice(self, start: Shape, size: Shape, step: Shape) -> Tensor:
        if is_same((start, size, step), ((0,) * self.ndim, self.shape, (1,) * self.ndim)):
            return self
        return emit("slice", self, start=start, size=size, step=step)

    def _beside(self, other: Operand) -> Operand:
        """This tensor, as float32 if it holds integers and `other` is a float constant."""
        if (
            not (isinstance(other, Tensor) or _varies(other))
            and np.asarray(other).dtype.kind == "f"
        ):
            return _as_float(self)
        return self


Operand = Tensor | ArrayLike

_REFLECTED: dict[np.ufunc, Callable[[Tensor, Operand], Tensor]] = {
    np.add: Tensor.__radd__,
    np.subtract: Tensor.__rsub__,
    np.multiply: Tensor.__rmul__,
    np.divide: Tensor.__rtruediv__,
    np.floor_divide: Tensor.__rfloordiv__,
    np.power: Tensor.__rpow__,
    np.matmul: Tensor.__rmatmul__,
    np.remainder: Tensor.__rmod__,
    np.bitwise_and: Tensor.__rand__,
    np.bitwise_or: Tensor.__ror__,
    np.bitwise_xor: Tensor.__rxor__,
    np.left_shift: Tensor.__rlshift__,
    np.right_shift: Tensor.__rrshift__,
    np.equal: Tensor.__eq__,
    np.not_equal: Tensor.__ne__,
    np.less: Tensor.__gt__,
    np.less_equal: Tensor.__ge__,
    np.greater: Tensor.__lt__,
    np.greater_equal: Tensor.__le__,
}


# The integers that each type takes, where NumPy does not say.
_RANGES = {"bool": (0, 1), "float16": (-65519, 65519), "float32": (-(2**31), 2**31)}


def emit(operator: str, *operands: Operand, **attributes: AttributeValue) -> Tensor:
    return active_builder().add(operator, *map(as_tensor, operands), **attributes)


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
        error.args = (message.replace("ranked tensor", "a tensor"),)
        raise


def as_tensor(value: Operand, dtype: DType | None = None) -> Tensor:
    """A traced value. A constant takes `dtype`, or else keeps its type (float64 narrows)."""
    if isinstance(value, Tensor):
        return value
    if _varies(value):
        return _values_of(value, dtype or np.dtype(np.int64))
    array = as_array(value)
    if array.dtype.kind not in "biuf":
        raise Error(f"expected a tensor or numbers, got {value!r}")
    if dtype is None:
        dtype = np.dtype(np.float32) if array.dtype == np.float64 else array.dtype
    return active_builder().add_constant(_convert(array, dtype))


def arange(start: Size, stop: Size, step: int = 1) -> Tensor:
    """As numpy.arange, in int32."""
    if is_fixed((start, stop)):
        return as_tensor(np.arange(start, stop, step), np.dtype(np.int32))
    count = ceil_div(stop - start if step > 0 else start - stop, abs(step))
    return emit("range", start=(start,), size=(maximum(count, 0),), step=step)


def alike(*values: Operand) -> list[Tensor]:
    """Traced values, among which constants take the element type of the first tensor."""
    dtype = next((value.dtype for value in values if isinstance(value, Tensor)), None)
    return [as_tensor(value, dtype) for value in values]


def emit_binary(operator: str, a: Operand, b: Operand) -> Tensor:
    return emit(operator, *alike(a, b))


def emit_bitwise(operator: str, a: Operand, b: Operand) -> Tensor:
    a, b = alike(a, b)
    return emit_named(operator, {"a": a, "b": b})


def _varies(value: object) -> bool:
    """Whether it is an extent that varies, or a list of integers and such extents."""
    entries = [settle(x) for x in value] if isinstance(value, tuple | list) else [settle(value)]
    return not is_fixed(entries) and all(isinstance(x, int | Extent) for x in entries)


def _values_of(extents: Any, dtype: DType) -> Tensor:
    if isinstance(extents, tuple | list):
        return emit("concat", *(as_tensor(x, dtype)[None] for x in extents), axis=0)
    low, high = _RANGES.get(dtype.name) or (np.iinfo(dtype).min, np.iinfo(dtype).max)
    complaint = f"the extent {extents} does not fit the type {dtype}"
    require_at_least(extents, max(low, -(2**31)), complaint)
    require_at_least(min(high, 2**31 - 1), extents, complaint)
    return arange(extents, extents + 1).reshape(()).astype(dtype)


def _convert(array: Array, dtype: DType) -> Array:
    if array.dtype == dtype:
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
    kept = np.isfinite(converted) == np.isfinite(array) if dtype.kind == "f" else converted == array
    if not kept.all():
        raise Error(f"the constant {array[~kept].flat[0]} does not fit the type {dtype}")
    return converted


def _matmul(a: Operand, b: Operand) -> Tensor:
    a, b = alike(a, b)
    product = emit("matmul", a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b)
    *batch, rows, columns = product.shape
    return product.reshape(batch + [rows] * (a.ndim > 1) + [columns] * (b.ndim > 1))


def _compare(tensor: Tensor, predicate: str, other: Operand) -> Tensor:
    """An integer tensor meets a number exactly, even one that its own type lacks."""
    if (
        tensor.dtype.kind in "iu"
        and isinstance(other, float | np.floating)
        and math.fabs(other) < 2**63
    ):
        if predicate in ("equal", "not_equal") and other != math.floor(other):
            return emit("broadcast", predicate == "not_equal", shape=tensor.shape)
        other = math.ceil(other) if predicate in ("less", "greater_equal") else math.floor(other)
    if isinstance(other, int | Extent) and tensor.dtype.kind in "iu":
        limits, (low, high) = np.iinfo(tensor.dtype), bounds(other)
        if low < limits.min or limits.max < high:
            tensor = tensor.astype(np.int64)
    return emit("compare", *alike(tensor._beside(other), other), predicate=predicate)


def _as_float(value: Operand) -> Operand:
    if isinstance(value, Tensor) and value.dtype.kind != "f":
        return value.astype(np.float32)
    return value


def _floor_divide(a: Operand, b: Operand) -> Tensor:
    a, b = alike(a, b)
    quotient = emit("div", a, b)
    if quotient.dtype.kind == "f":
        # As in NumPy, it agrees with the exact remainder, which a rounded quotient may not.
        rest = emit("remainder", a, b, floored=False)
        whole = emit("round", (a - rest) / b)
        whole = emit("where", (rest != 0) & ((rest < 0) != (b < 0)), whole - 1, whole)
        is_special = (b == 0) | (whole == 0)
        return emit("where", is_special, emit("where", b == 0, quotient, quotient * 0), whole)
    if quotient.dtype.kind == "u":
        return quotient
    # Truncation went up where the remainder and the divisor differ in sign.
    remainder_sign, divisor_sign = (
        emit("clamp", x, min=-1.0, max=1.0) for x in (a - quotient * b, b)
    )
    return quotient + emit("clamp", remainder_sign * divisor_sign, min=-1.0, max=0.0)


def _remainder(a: Operand, b: Operand) -> Tensor:
    return emit("remainder", *alike(a, b), floored=True)
