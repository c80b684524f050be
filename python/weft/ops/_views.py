"""Operators that move elements without computing on them."""

import math
from collections.abc import Iterable, Sequence

from weft._error import Error
from weft._ir.tensor import Operand, Tensor
from weft._types import as_ints
from weft.ops._logic import where
from weft.ops._operands import (
    alike,
    as_axis,
    as_extents,
    as_tensor,
    border_attributes,
    emit,
)


def reshape(x: Operand, shape: int | Iterable[int]) -> Tensor:
    """The same elements in another shape, in which one extent may be -1."""
    x, extents = as_tensor(x), as_ints("shape", shape)
    if extents.count(-1) == 1:
        known = -math.prod(extents)
        if known <= 0 or x.size % known:
            raise Error(f"cannot reshape {x.shape} to {extents}")
        extents = tuple(x.size // known if extent == -1 else extent for extent in extents)
    return x if extents == x.shape else emit("reshape", x, shape=extents)


def transpose(x: Operand, permutation: Iterable[int] | None = None) -> Tensor:
    """Axis i of the result is axis permutation[i] of x. The default reverses the axes."""
    x = as_tensor(x)
    axes = range(x.ndim)[::-1] if permutation is None else as_ints("permutation", permutation)
    order = tuple(as_axis(axis, x.ndim) for axis in axes)
    return x if order == tuple(range(x.ndim)) else emit("transpose", x, permutation=order)


def slice(
    x: Operand, start: Iterable[int], size: Iterable[int], step: int | Iterable[int] = 1
) -> Tensor:
    """Along each axis, `size` elements from `start`, `step` apart. Indexing is the short way."""
    x = as_tensor(x)
    start, size = as_ints("start", start), as_ints("size", size)
    step = as_extents("step", step, x.ndim)
    if (start, size, step) == ((0,) * x.ndim, x.shape, (1,) * x.ndim):
        return x
    return emit("slice", x, start=start, size=size, step=step)


def broadcast(x: Operand, shape: Iterable[int]) -> Tensor:
    """Repeats x to fill `shape`, as numpy.broadcast_to does."""
    x, shape = as_tensor(x), as_ints("shape", shape)
    return x if shape == x.shape else emit("broadcast", x, shape=shape)


def pad(
    x: Operand,
    before: Iterable[int],
    after: Iterable[int],
    border: str = "constant",
    border_value: float = 0,
) -> Tensor:
    """Adds elements around each axis. `border` is "constant", "replicate" or "reflect101"."""
    before, after = as_ints("before", before), as_ints("after", after)
    return emit("pad", x, before=before, after=after, **border_attributes(border, border_value))


def pad_with(x: Tensor, before: Sequence[int], after: Sequence[int], filler: Operand) -> Tensor:
    """Pads with a scalar that is an operand, and so may be computed."""
    padded = pad(x, before, after)
    return where(pad(broadcast(True, x.shape), before, after), padded, filler)


def concat(tensors: Iterable[Operand], axis: int = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    operands = alike(*tensors) if isinstance(tensors, Iterable) else []
    if not operands:
        raise Error("concat takes a list of one or more tensors")
    return emit("concat", *operands, axis=as_axis(axis, operands[0].ndim))


def gather(x: Operand, indices: Operand, axis: int = 0) -> Tensor:
    """As numpy.take. Negative indices count from the end; those out of range are clamped."""
    x = as_tensor(x)
    return emit("gather", x, indices, axis=as_axis(axis, x.ndim))
