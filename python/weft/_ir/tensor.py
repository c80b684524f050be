"""The values that a traced function computes with."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import weft
from weft._error import Error
from weft._types import DType, Shape, as_int, format_type

if TYPE_CHECKING:
    from weft._ir.graph import Graph


class Tensor:
    """A value inside a function that weft.jit traces: a shape and a type, but no data yet.

    Python's operators and basic indexing work as in NumPy, with float32 where NumPy would turn
    integers into float64. Two tensors in one expression must have the same element type.
    """

    __module__ = "weft"
    __slots__ = ("_dtype", "_graph", "_handle", "_shape")

    def __init__(self, graph: Graph, handle: int, shape: Shape, dtype: DType) -> None:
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
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def astype(self, dtype: DTypeLike) -> Tensor:
        """Integers wrap, as in NumPy; floats truncate and saturate."""
        return weft.ops.cast(self, dtype, overflow="wrap")

    def reshape(self, *shape: Any) -> Tensor:
        return weft.ops.reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Tensor:
        return weft.ops.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def __getitem__(self, key: object) -> Tensor:
        ranges: list[range] = []
        shape = []
        for entry in _spell_out(key, self.ndim):
            if entry is None:
                shape.append(1)
                continue
            ranges.append(_select(entry, len(ranges), self.shape[len(ranges)]))
            if isinstance(entry, slice):
                shape.append(len(ranges[-1]))
        starts, sizes = [r.start for r in ranges], [len(r) for r in ranges]
        steps = [r.step if len(r) > 1 else 1 for r in ranges]
        return weft.ops.slice(self, starts, sizes, steps).reshape(shape)

    def __len__(self) -> int:
        if not self.shape:
            raise Error("a tensor of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __add__(self, other: Operand) -> Tensor:
        return weft.ops.add(self._beside(other), other)

    def __radd__(self, other: Operand) -> Tensor:
        return weft.ops.add(other, self._beside(other))

    def __sub__(self, other: Operand) -> Tensor:
        return weft.ops.sub(self._beside(other), other)

    def __rsub__(self, other: Operand) -> Tensor:
        return weft.ops.sub(other, self._beside(other))

    def __mul__(self, other: Operand) -> Tensor:
        return weft.ops.mul(self._beside(other), other)

    def __rmul__(self, other: Operand) -> Tensor:
        return weft.ops.mul(other, self._beside(other))

    def __truediv__(self, other: Operand) -> Tensor:
        return weft.ops.div(_as_float(self), _as_float(other))

    def __rtruediv__(self, other: Operand) -> Tensor:
        return weft.ops.div(_as_float(other), _as_float(self))

    def __floordiv__(self, other: Operand) -> Tensor:
        return _floor_divide(self._beside(other), other)

    def __rfloordiv__(self, other: Operand) -> Tensor:
        return _floor_divide(other, self._beside(other))

    def __pow__(self, other: Operand) -> Tensor:
        return weft.ops.pow(self._beside(other), other)

    def __rpow__(self, other: Operand) -> Tensor:
        return weft.ops.pow(other, self._beside(other))

    def __matmul__(self, other: Operand) -> Tensor:
        return weft.ops.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Tensor:
        return weft.ops.matmul(other, self)

    def __mod__(self, other: Operand) -> Tensor:
        return _remainder(self._beside(other), other)

    def __rmod__(self, other: Operand) -> Tensor:
        return _remainder(other, self._beside(other))

    def __and__(self, other: Operand) -> Tensor:
        return weft.ops.bitwise_and(self, other)

    def __rand__(self, other: Operand) -> Tensor:
        return weft.ops.bitwise_and(other, self)

    def __or__(self, other: Operand) -> Tensor:
        return weft.ops.bitwise_or(self, other)

    def __ror__(self, other: Operand) -> Tensor:
        return weft.ops.bitwise_or(other, self)

    def __xor__(self, other: Operand) -> Tensor:
        return weft.ops.bitwise_xor(self, other)

    def __rxor__(self, other: Operand) -> Tensor:
        return weft.ops.bitwise_xor(other, self)

    def __lshift__(self, other: Operand) -> Tensor:
        return weft.ops.shift_left(self, other)

    def __rlshift__(self, other: Operand) -> Tensor:
        return weft.ops.shift_left(other, self)

    def __rshift__(self, other: Operand) -> Tensor:
        return weft.ops.shift_right(self, other)

    def __rrshift__(self, other: Operand) -> Tensor:
        return weft.ops.shift_right(other, self)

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
        return weft.ops.bitwise_not(self)

    def __neg__(self) -> Tensor:
        return weft.ops.neg(self)

    def __pos__(self) -> Tensor:
        return self

    def __abs__(self) -> Tensor:
        return weft.ops.abs(self)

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

    def _beside(self, other: Operand) -> Operand:
        """This tensor, as float32 if it holds integers and `other` is a float constant."""
        if not isinstance(other, Tensor) and np.asarray(other).dtype.kind == "f":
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


def _compare(tensor: Tensor, predicate: str, other: Operand) -> Tensor:
    """An integer tensor meets a number exactly, even one that its own type lacks."""
    if (
        tensor.dtype.kind in "iu"
        and isinstance(other, float | np.floating)
        and math.fabs(other) < 2**63
    ):
        if predicate in ("equal", "not_equal") and other != math.floor(other):
            return weft.ops.broadcast(predicate == "not_equal", tensor.shape)
        other = math.ceil(other) if predicate in ("less", "greater_equal") else math.floor(other)
    if isinstance(other, int) and tensor.dtype.kind in "iu":
        limits = np.iinfo(tensor.dtype)
        if not limits.min <= other <= limits.max:
            tensor = tensor.astype(np.int64)
    return weft.ops.compare(tensor._beside(other), predicate, other)


def _as_float(value: Operand) -> Operand:
    if isinstance(value, Tensor) and value.dtype.kind != "f":
        return value.astype(np.float32)
    return value


def _floor_divide(a: Operand, b: Operand) -> Tensor:
    ops = weft.ops
    quotient = ops.div(a, b)
    if quotient.dtype.kind == "f":
        # As in NumPy, it agrees with the exact remainder, which a rounded quotient may not.
        a, b = ops._operands.alike(a, b)
        rest = ops._operands.emit("remainder", a, b, floored=False)
        whole = ops.round((a - rest) / b)
        whole = ops.where((rest != 0) & ((rest < 0) != (b < 0)), whole - 1, whole)
        return ops.where((b == 0) | (whole == 0), ops.where(b == 0, quotient, quotient * 0), whole)
    if quotient.dtype.kind == "u":
        return quotient
    # Truncation went up where the remainder and the divisor differ in sign.
    remainder_sign = ops.clamp(ops.sub(a, quotient * b), -1, 1)
    return quotient + ops.clamp(remainder_sign * ops.clamp(b, -1, 1).astype(quotient.dtype), -1, 0)


def _remainder(a: Operand, b: Operand) -> Tensor:
    return weft.ops._operands.emit("remainder", *weft.ops._operands.alike(a, b), floored=True)


def _spell_out(key: object, rank: int) -> Sequence[object]:
    """The entries of an index, with whole slices for the axes that it leaves out."""
    entries = list(key) if isinstance(key, tuple) else [key]
    ellipses = [i for i, entry in enumerate(entries) if entry is Ellipsis]
    indexed = sum(entry is not None for entry in entries) - len(ellipses)
    if len(ellipses) > 1 or indexed > rank:
        raise Error(f"too many indices for a tensor of rank {rank}")
    at = ellipses[0] if ellipses else len(entries)
    entries[at : at + 1] = [slice(None)] * (rank - indexed)
    return entries


def _select(entry: object, axis: int, extent: int) -> range:
    if isinstance(entry, slice):
        try:
            return range(extent)[entry]
        except (TypeError, ValueError) as error:
            raise Error(str(error)) from None
    if isinstance(entry, bool) or not isinstance(entry, int | np.integer):
        raise Error("an index holds integers, slices, None and ...; ops.gather takes arrays")
    index = as_int("an index", entry)
    if not -extent <= index < extent:
        raise Error(f"index {index} is out of range for axis {axis} of extent {extent}")
    return range(index % extent, index % extent + 1)
