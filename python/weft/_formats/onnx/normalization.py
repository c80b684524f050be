"""Normalizations."""

from collections.abc import Iterable
from functools import reduce

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.tensors import per_channel, widened
from weft._ir.extent import require_equal
from weft._ir.tensor import Tensor


def _standardize(node: Node, x: Tensor, axes: Iterable[int]) -> tuple[Tensor, Tensor, Tensor]:
    """In float32: the result, the mean and the variance."""
    x, axes = widened(x), list(axes)
    mean = ops.reduce(x, "mean", axes, keep_dims=True)
    centered = x - mean
    variance = ops.reduce(centered * centered, "mean", axes, keep_dims=True)
    return centered / _deviation(node, variance), mean, variance


def _deviation(node: Node, variance: Tensor) -> Tensor:
    return ops.sqrt(variance + node.real("epsilon", 1e-5))


def _scale_and_shift(x: Tensor, scale: Tensor, bias: Tensor | None) -> Tensor:
    result = x.astype(scale.dtype) * scale
    if bias is not None:
        result = result + bias
    complaint = f"the scale and the bias must broadcast to the shape {x.shape}"
    require_equal(result.shape, x.shape, complaint)
    return result


@converts("BatchNormalization", limits="Training mode from opset 14")
def batch_normalization(node: Node) -> Value | list[Tensor]:
    node.ignore("is_test", "momentum")
    x = node.input()
    if node.integer("training_mode", 0):
        return _normalize_by_batch(node, x)
    if any(map(node.has_output, range(1, 5))):
        raise Error("training mode, which has several outputs, is not supported")
    parameters = [ops.cast(node.input(i), x.dtype) for i in range(1, 5)]
    epsilon = node.real("epsilon", 1e-5)
    if node.integer("spatial", 1) and x.ndim > 1:
        scale, bias, mean, variance = parameters
        return ops.batch_norm(x, scale, bias, mean, variance, epsilon, axis=1)
    scale, bias, mean, variance = (per_channel(p, x.ndim) for p in parameters)
    return _scale_and_shift((x - mean) / _deviation(node, variance), scale, bias)


def _normalize_by_batch(node: Node, x: Tensor) -> list[Tensor]:
    standard, *statistics = _standardize(node, x, [0, *range(2, x.ndim)])
    scale, bias = (per_channel(node.input(i), x.ndim) for i in (1, 2))
    momentum = node.real("momentum", 0.9)
    running = [
        old * momentum + new.reshape(-1).astype(old.dtype) * (1 - momentum)
        for old, new in zip((node.input(3), node.input(4)), statistics, strict=True)
    ]
    return [_scale_and_shift(standard, scale, bias).astype(x.dtype), *running]


@converts("LayerNormalization")
def layer_normalization(node: Node) -> list[Tensor]:
    node.require("stash_type", 1)
    x = node.input()
    standard, mean, variance = _standardize(node, x, range(node.axis(x.ndim, -1), x.ndim))
    result = _scale_and_shift(standard, node.input(1), node.optional(2))
    return [result, mean, ops.reciprocal(_deviation(node, variance))]


@converts("RMSNormalization")
def rms_normalization(node: Node) -> Value:
    node.ignore("stash_type")
    x = widened(node.input())
    power = ops.reduce(x * x, "mean", range(node.axis(x.ndim, -1), x.ndim), keep_dims=True)
    return _scale_and_shift(x / _deviation(node, power), node.input(1), None)


@converts("InstanceNormalization")
def instance_normalization(node: Node) -> Value:
    x = node.input()
    scale, bias = (per_channel(node.input(i), x.ndim) for i in (1, 2))
    return _scale_and_shift(_standardize(node, x, range(2, x.ndim))[0], scale, bias)


@converts("GroupNormalization")
def group_normalization(node: Node) -> Value:
    node.ignore("stash_type")
    x, groups = node.input(), required("num_groups", node.integer("num_groups", None))
    grouped = x.reshape(x.shape[0], groups, -1, *x.shape[2:])
    standard = _standardize(node, grouped, range(2, grouped.ndim))[0]
    # Before opset 21, there is a scale for each group instead of each channel.
    scale, bias = (per_channel(node.input(i).reshape(groups, -1), grouped.ndim) for i in (1, 2))
    return _scale_and_shift(standard, scale, bias).reshape(x.shape)


@converts("LpNormalization")
def lp_normalization(node: Node) -> Value:
    x, p = widened(node.input()), node.integer("p", 2)
    if p not in (1, 2):
        raise Error(f"p must be 1 or 2, got {p}")
    total = ops.reduce(abs(x) if p == 1 else x * x, "sum", node.axis(x.ndim, -1), keep_dims=True)
    norm = total if p == 1 else ops.sqrt(total)
    return ops.where(norm == 0, 0, x / norm).astype(node.value(0).dtype)


@converts("LRN")
def local_response_normalization(node: Node) -> Value:
    x, size = widened(node.input()), required("size", node.integer("size", None))
    channels, rest = x.shape[1], [0] * (x.ndim - 2)
    if not 0 < size <= 2 * channels + 64:
        raise Error(f"size = {size} does not suit {channels} channels")
    squares = ops.pad(x * x, [0, (size - 1) // 2, *rest], [0, size // 2, *rest])
    total = reduce(ops.add, (squares[:, i : i + channels] for i in range(size)))
    base = node.real("bias", 1.0) + node.real("alpha", 1e-4) / size * total
    return (x * base ** -node.real("beta", 0.75)).astype(node.value(0).dtype)
