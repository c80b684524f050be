"""Reductions, global pooling, softmax and layer normalization."""

import math
from collections.abc import Callable

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts
from weft._tensor import Tensor
from weft.ops._operands import as_axis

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


def _axes(node: Node) -> list[int] | None:
    skips_if_empty = node.integer("noop_with_empty_axes", 0)
    return node.int_list(1, "axes") or ([] if skips_if_empty else None)


def _widened(x: Tensor) -> Tensor:
    """For steps whose intermediate values could overflow float16."""
    return x.astype("float32") if x.dtype.kind == "f" else x


@converts(*_REDUCTIONS)
def reduction(node: Node) -> Value:
    before, kind, after = _REDUCTIONS[node.operator]
    x = node.input()
    elements = before(x if after is _same else _widened(x))
    combined = ops.reduce(elements, kind, _axes(node), bool(node.integer("keepdims", 1)))
    return after(combined).astype(x.dtype)


@converts("ReduceLogSumExp")
def log_sum_exp(node: Node) -> Value:
    x, axes = _widened(node.input()), _axes(node)
    # The peak is kept finite, or an infinite one would turn into NaN.
    peak = ops.clamp(ops.reduce(x, "max", axes, keep_dims=True), -3e38, 3e38)
    total = ops.reduce(ops.exp(x - peak), "sum", axes, bool(node.integer("keepdims", 1)))
    return (ops.log(total) + peak.reshape(total.shape)).astype(node.value(0).dtype)


@converts("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: Node) -> Value:
    x = node.input()
    kind = "max" if node.operator == "GlobalMaxPool" else "mean"
    return ops.reduce(x, kind, range(2, x.ndim), keep_dims=True)


@converts("Softmax", "LogSoftmax")
def softmax(node: Node) -> Value:
    x, log = node.input(), node.operator == "LogSoftmax"
    if node.opset >= 13:
        return ops.softmax(x, node.integer("axis", -1), log=log)
    # Earlier opsets normalize over all the axes from `axis` on, together.
    axis = as_axis(node.integer("axis", 1), x.ndim)
    rows = x.reshape(*x.shape[:axis], math.prod(x.shape[axis:]))
    return ops.softmax(rows, log=log).reshape(x.shape)


@converts("LayerNormalization")
def layer_normalization(node: Node) -> Value:
    node.require("stash_type", 1)
    x = _widened(node.input())
    axes = range(as_axis(node.integer("axis", -1), x.ndim), x.ndim)
    centered = x - ops.reduce(x, "mean", axes, keep_dims=True)
    variance = ops.reduce(centered * centered, "mean", axes, keep_dims=True)
    normalized = centered / ops.sqrt(variance + node.real("epsilon", 1e-5))
    result = normalized.astype(node.value(0).dtype) * node.input(1)
    if node.has_input(2):
        result = result + node.input(2)
    if result.shape != x.shape:
        raise Error(f"the scale and the bias must broadcast to the shape {x.shape}")
    return result
