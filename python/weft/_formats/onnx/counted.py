"""Follows the rows that NonMaxSuppression keeps through the nodes after it.

Those nodes are converted as if every row up to the capacity existed. That is sound where rows do
not mix, so each operator has a rule that finds them in its result, or refuses.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import positions
from weft._formats.indices import only_where
from weft._formats.onnx.node import CONVERTERS, Node, operator_name
from weft._formats.onnx.values import Counted, CountedShape, Item, Operands
from weft._ir.tensor import Tensor
from weft._types import Shape, as_axis

# For the index of each counted input, its counted axis.
_Axes = dict[int, int]
_Rule = Callable[[Node, _Axes, Shape], int | None]

_MOVING_EXTENTS = {"Cast", "Concat", "Gather", "Identity", "Slice", "Squeeze", "Unsqueeze"}
_REFUSAL = (
    "this use of the boxes that NonMaxSuppression keeps is not supported: their number varies"
)


def at_capacity(operands: Operands, extra: int = 0) -> Operands:
    """`extra` is added to the capacity where it is an entry of a shape."""

    def plain(x: Item | None) -> Item | None:
        if isinstance(x, CountedShape):
            return np.asarray(x.extents + extra * x.marked, x.extents.dtype)
        return x.tensor if isinstance(x, Counted) else x

    return [plain(x) for x in operands]


def _exists(item: Counted) -> Tensor:
    x = item.tensor
    return item.count > positions(x.shape[item.axis], x.ndim - 1 - item.axis)


def blank_the_rest(item: Counted) -> Tensor:
    return ops.where(_exists(item), item.tensor, -1 if item.tensor.dtype.kind == "i" else 0)


def follow(node: Node, operands: Operands, convert: Callable[[Operands], list[Item]]) -> list[Item]:
    count, *others = {x.count for x in operands if isinstance(x, Counted | CountedShape)}
    if others:
        raise Error(_REFUSAL)
    axes = {index: x.axis for index, x in enumerate(operands) if isinstance(x, Counted)}
    shapes = [index for index, x in enumerate(operands) if isinstance(x, CountedShape)]
    indices = operands[1] if node.operator in ("Gather", "GatherND") else None
    with only_where(_exists(indices)) if isinstance(indices, Counted) else nullcontext():
        results = convert(at_capacity(operands))
    first = results[0]

    if isinstance(first, np.ndarray):
        if node.operator == "Shape" and axes:
            marked = np.arange(node.value(0).ndim) == axes[0]
            marked = marked[node.integer("start", 0) : node.integer("end", None)]
        elif node.operator in _MOVING_EXTENTS and (shapes == [0] or node.operator == "Concat"):
            marked = np.asarray(first != convert(at_capacity(operands, extra=1))[0])
        else:
            raise Error(_REFUSAL)
        return [CountedShape(first, marked, count) if marked.any() else first]

    axis = None
    if node.operator == "Reshape" and isinstance(first, Tensor) and axes:
        axis = _reshape(node, axes, first.shape, operands[1])
    elif not shapes and isinstance(first, Tensor):
        pointwise = CONVERTERS[operator_name(node.proto)].pointwise
        rule = _pointwise if pointwise else _RULES.get(node.operator)
        axis = rule(node, axes, first.shape) if rule else None
        if node.operator == "Slice" and axis is not None:
            kept = first.shape[axis]
            count = count if kept == node.value(0).shape[axis] else ops.minimum(count, kept)
    if axis is None:
        raise Error(_REFUSAL)
    return [Counted(x, axis, count) for x in results if isinstance(x, Tensor)]


def _pointwise(node: Node, axes: _Axes, result: Shape) -> int | None:
    from_end, *others = {axis - node.value(index).ndim for index, axis in axes.items()}
    plain = [node.value(i) for i in range(node.input_count) if node.has_input(i) and i not in axes]
    if others or any(x.ndim >= -from_end and x.shape[from_end] != 1 for x in plain):
        return None
    return len(result) + from_end


def _gather(node: Node, axes: _Axes, result: Shape) -> int | None:
    axis = node.axis(node.value(0).ndim, 0)
    if 0 not in axes:
        return axis + axes[1]
    if 1 in axes or axes[0] == axis:
        return None
    return axes[0] if axes[0] < axis else axes[0] + node.value(1).ndim - 1


def _gather_nd(node: Node, axes: _Axes, result: Shape) -> int | None:
    if 0 in axes or not node.integer("batch_dims", 0) <= axes[1] < node.value(1).ndim - 1:
        return None
    return axes[1]


def _slice(node: Node, axes: _Axes, result: Shape) -> int | None:
    """Along the rows, only the first few may be taken."""
    starts, ends = node.int_list(1, "starts") or [], node.int_list(2, "ends") or []
    steps = node.int_list(4) or [1] * len(starts)
    sliced = node.int_list(3, "axes") or range(len(starts))
    for axis, start, end, step in zip(sliced, starts, ends, steps, strict=True):
        if as_axis(axis, len(result)) == axes[0] and (start != 0 or end < 0 or step != 1):
            return None
    return axes[0]


def _regroup(node: Node, axes: _Axes, result: Shape) -> int | None:
    """The axis that has the same extent, and as many elements before it."""
    shape = node.value(0).shape
    place = math.prod(shape[: axes[0]]), shape[axes[0]]
    found = [i for i, extent in enumerate(result) if (math.prod(result[:i]), extent) == place]
    return found[0] if len(found) == 1 else None


def _reshape(node: Node, axes: _Axes, result: Shape, target: Item | None) -> int | None:
    axis = _regroup(node, axes, result)
    if axis is None:
        return None
    if isinstance(target, CountedShape):
        return axis if np.flatnonzero(target.marked).tolist() == [axis] else None
    return axis if node.constant(1)[axis] <= 0 else None


def _transpose(node: Node, axes: _Axes, result: Shape) -> int | None:
    return list(node.ints("perm", range(len(result))[::-1])).index(axes[0])


def _concat(node: Node, axes: _Axes, result: Shape) -> int | None:
    axis, *others = set(axes.values())
    beside = not others and len(axes) == node.input_count and axis != node.axis(len(result), None)
    return axis if beside else None


def _split(node: Node, axes: _Axes, result: Shape) -> int | None:
    return None if axes[0] == node.axis(len(result), 0) else axes[0]


def _reduce(node: Node, axes: _Axes, result: Shape) -> int | None:
    rank = node.value(0).ndim
    named = [node.axis(rank, 0)] if node.operator.startswith("Arg") else node.int_list(1, "axes")
    reduced = [as_axis(axis, rank) for axis in named or range(rank)]
    if axes[0] in reduced:
        return None
    return axes[0] if len(result) == rank else axes[0] - sum(axis < axes[0] for axis in reduced)


_RULES: dict[str, _Rule] = {
    "Concat": _concat,
    "Gather": _gather,
    "GatherND": _gather_nd,
    "Slice": _slice,
    "Split": _split,
    "Transpose": _transpose,
    **dict.fromkeys(["Flatten", "Squeeze", "Unsqueeze"], _regroup),
    **dict.fromkeys(["ArgMax", "ArgMin", "ReduceMax", "ReduceMin", "ReduceSum"], _reduce),
}
