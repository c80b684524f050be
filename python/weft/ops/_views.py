"""Operators that move elements without computing on them."""

from collections.abc import Iterable, Sequence

from weft._error import Error
from weft._ir.tensor import Operand, Tensor, alike, as_tensor, emit
from weft._types import as_axis, as_ints
from weft.ops._logic import where
from weft.ops._operands import as_extents, border_attributes


def reshape(x: Operand, shape: int | Iterable[int]) -> Tensor:
    """The same elements in another shape, in which one extent may be -1."""
    return as_tensor(x).reshape(shape)


def transpose(x: Operand, permutation: Iterable[int] | None = None) -> Tensor:
    """Axis i of the result is axis permutation[i] of x. The default reverses the axes."""
    return as_tensor(x).transpose(permutation)


def slice(
    x: Operand, start: Iterable[int], size: Iterable[int], step: int | Iterable[int] = 1
) -> Tensor:
    """Along each axis, `size` elements from `start`, `step` apart. Indexing is the short way."""
    x = as_tensor(x)
    start, size = as_ints("start", start), as_ints("size", size)
    return x._slice(start, size, as_extents("step", step, x.ndim))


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
