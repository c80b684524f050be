"""Operators that move elements without computing on them."""

from collections.abc import Iterable, Sequence

import numpy as np

from weft._error import Error
from weft._ir import tensor
from weft._ir.extent import Extent, is_same, require_equal
from weft._ir.promotion import promote_tensors
from weft._ir.tensor import Operand, Tensor, as_tensor, emit
from weft._types import Size, as_axis, as_int, as_size, as_sizes
from weft.ops._logic import where
from weft.ops._operands import as_extents, border_attributes


def arange(start: Size, stop: Size | None = None, step: int = 1) -> Tensor:
    """As numpy.arange for integers, which may be extents that vary. The result is int32."""
    if as_int("step", step) == 0:
        raise Error("step must not be 0")
    first, end = (0, start) if stop is None else (start, stop)
    return tensor.arange(as_size("start", first), as_size("stop", end), int(step))


def reshape(x: Operand, shape: Size | Iterable[Size]) -> Tensor:
    """The same elements in another shape, in which one extent may be -1."""
    return as_tensor(x).reshape(shape)


def transpose(x: Operand, permutation: Iterable[int] | None = None) -> Tensor:
    """Axis i of the result is axis permutation[i] of x. The default reverses the axes."""
    return as_tensor(x).transpose(permutation)


def slice(
    x: Operand, start: Iterable[Size], size: Iterable[Size], step: int | Iterable[int] = 1
) -> Tensor:
    """Along each axis, `size` elements from `start`, `step` apart. Indexing is the short way."""
    x = as_tensor(x)
    start, size = as_sizes("start", start), as_sizes("size", size)
    return x._slice(start, size, as_extents("step", step, x.ndim))


def broadcast(x: Operand, shape: Iterable[Size]) -> Tensor:
    """Repeats x to fill `shape`, as numpy.broadcast_to does."""
    x, shape = as_tensor(x), as_sizes("shape", shape)
    return x if is_same(shape, x.shape) else emit("broadcast", x, shape=shape)


def pad(
    x: Operand,
    before: Iterable[Size],
    after: Iterable[Size],
    border: str = "constant",
    border_value: float = 0,
) -> Tensor:
    """Adds elements around each axis. `border` is "constant", "replicate" or "reflect101"."""
    before, after = as_sizes("before", before), as_sizes("after", after)
    return emit("pad", x, before=before, after=after, **border_attributes(border, border_value))


def pad_with(x: Tensor, before: Sequence[Size], after: Sequence[Size], filler: Operand) -> Tensor:
    """Pads with a scalar that is an operand, and so may be computed."""
    padded = pad(x, before, after)
    return where(pad(broadcast(True, x.shape), before, after), padded, filler)


def concat(tensors: Iterable[Operand], axis: int = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    operands = promote_tensors(*tensors) if isinstance(tensors, Iterable) else []
    if not operands:
        raise Error("concat takes a list of one or more tensors")
    return emit("concat", *operands, axis=as_axis(axis, operands[0].ndim))


def gather(x: Operand, indices: Operand, axis: int = 0) -> Tensor:
    """As numpy.take. Negative indices count from the end; those out of range are clamped."""
    x = as_tensor(x)
    axis = as_axis(axis, x.ndim)
    is_empty = isinstance(x.shape[axis], int) and x.shape[axis] == 0
    if is_empty and isinstance(indices, Tensor) and isinstance(indices.size, Extent):
        # A count of indices may be 0 too, but a kernel needs some element to clamp them to.
        require_equal(indices.size, 0, f"cannot take elements from the empty axis {axis}")
        x = broadcast(np.zeros((), x.dtype), (*x.shape[:axis], 1, *x.shape[axis + 1 :]))
    return emit("gather", x, indices, axis=axis)
