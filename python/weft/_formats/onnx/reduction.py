"""Reductions, running sums and ranking."""

import math
from collections.abc import Callable

from weft import ops
from weft._error import Error
from weft._formats.importing import Value, along
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.tensors import widened
from weft._ir.tensor import Tensor, emit
from weft._types import as_axis
from weft.ops import _composed
from weft.ops._reduction import reduce_in_type

_Step = Callable[[Tensor], Tensor]


def _same(x: Tensor) -> Tensor:
    return x


def _square(x: Tensor) -> Tensor:
    return x * x


# What is done to each element, how they are combined, and what is done to the result.
_REDUCTIONS: dict[str, tuple[_Step, str, _Step]] = {
    "ReduceL1": (ops.abs, "sum", _same),
    "ReduceL2": (_square, "sum", ops.sqrt),
    "ReduceLogSum": (_same, "sum", ops.log),
    "ReduceMax": (_same, "max", _same),
    "ReduceMean": (_same, "mean", _same),
    "ReduceMin": (_same, "min", _same),
    "ReduceProd": (_same, "prod", _same),
    "ReduceSum": (_same, "sum", _same),
    "ReduceSumSquare": (_square, "sum", _same),
}


def _axes(node: Node) -> list[int]:
    rank, skips_if_empty = node.value(0).ndim, node.integer("noop_with_empty_axes", 0)
    axes = node.int_list(1, "axes") or range(0 if skips_if_empty else rank)
    return sorted({as_axis(axis, rank) for axis in axes})


@converts(*_REDUCTIONS, fixed=(1,))
def reduction(node: Node) -> Value:
    before, kind, after = _REDUCTIONS[node.operator]
    x, axes, keep_dims = node.input(), _axes(node), bool(node.integer("keepdims", 1))
    if x.dtype.kind == "b":
        return reduce_in_type(x.astype("uint8"), kind, axes, keep_dims).astype(bool)
    if kind == "mean" and x.dtype.kind != "f":
        total = ops.reduce(x, "sum", axes, keep_dims)
        return ops.div(total, math.prod(x.shape[axis] for axis in axes)).astype(x.dtype)
    if after is not _same and x.dtype.kind != "f":
        raise Error(f"only floats are supported, not {x.dtype}")
    elements = before(x if after is _same else widened(x))
    return after(reduce_in_type(elements, kind, axes, keep_dims)).astype(x.dtype)


@converts("ReduceLogSumExp", fixed=(1,))
def log_sum_exp(node: Node) -> Value:
    x, axes = widened(node.input()), _axes(node)
    # The peak is kept finite, or an infinite one would turn into NaN.
    peak = ops.clamp(ops.reduce(x, "max", axes, keep_dims=True), -3e38, 3e38)
    total = ops.reduce(ops.exp(x - peak), "sum", axes, bool(node.integer("keepdims", 1)))
    return (ops.log(total) + peak.reshape(total.shape)).astype(node.value(0).dtype)


@converts("ArgMax", "ArgMin")
def arg_reduction(node: Node) -> Value:
    x = node.input()
    return emit(
        "arg_reduce",
        x,
        reduction="max" if node.operator == "ArgMax" else "min",
        axis=node.axis(x.ndim, 0),
        last=bool(node.integer("select_last_index", 0)),
        keep_dims=bool(node.integer("keepdims", 1)),
    ).astype("int64")


@converts("TopK", fixed=(1,))
def top_k(node: Node) -> list[Tensor]:
    node.ignore("sorted")
    x = node.input()
    axis = node.axis(x.ndim, -1)
    k = node.whole(1) if node.has_input(1) else required("k", node.integer("k", None))
    values, indices = _composed.top_k(x, k, axis, bool(node.integer("largest", 1)))
    return [values, indices.astype("int64")]


@converts("CumProd", "CumSum", fixed=(1,))
def running(node: Node) -> Value:
    x = node.input()
    axis, sums = as_axis(node.whole(1), x.ndim), node.operator == "CumSum"
    order = slice(None, None, -1 if node.integer("reverse", 0) else 1)
    x = along(x, axis, order)
    if node.integer("exclusive", 0):
        x = _delay(x, axis, 1, 0 if sums else 1)
    return along(emit("cumsum", x, axis=axis) if sums else _multiply_up(x, axis), axis, order)


def _delay(x: Tensor, axis: int, steps: int, fill: int) -> Tensor:
    before = [steps * (i == axis) for i in range(x.ndim)]
    return along(ops.pad(x, before, [0] * x.ndim, border_value=fill), axis, slice(x.shape[axis]))


def _multiply_up(x: Tensor, axis: int) -> Tensor:
    """Each step doubles the number of factors that an element has."""
    product = widened(x)
    for step in range((x.shape[axis] - 1).bit_length()):
        product = product * _delay(product, axis, 2**step, 1)
    return product.astype(x.dtype)
