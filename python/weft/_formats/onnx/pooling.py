"""Pooling."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.indices import checked
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.tensors import full, to_channels_first, to_channels_last, widened
from weft._formats.onnx.window import Window, read_explicit_window, read_window
from weft._ir.tensor import Tensor, emit
from weft.ops import _composed


def _read(node: Node, x: Tensor) -> tuple[Window, str]:
    """The window, and how the number of windows is rounded."""
    size = required("kernel_shape", node.ints("kernel_shape", None))
    rounding = "ceil_inside" if node.integer("ceil_mode", 0) else "floor"
    window = read_window(node, x.shape[2:], size)
    if node.builder.strict and node.text("auto_pad").startswith("SAME"):
        # ONNX would pad by a negative amount here, and the frameworks that export to it would not.
        covered = window.cover(window.count(x.shape[2:]))
        if any(extent - reach > 1 for extent, reach in zip(x.shape[2:], covered, strict=True)):
            raise Error("runtimes disagree on auto_pad where windows leave two or more pixels over")
    return window, rounding


def _pool(x: Tensor, kind: str, window: Window, **options: Any) -> Tensor:
    if not window.has_fixed_padding:
        lowest = -math.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
        y = _pool(window.pad(x, lowest if kind == "max" else 0), kind, window.unpadded(), **options)
        if not options.get("exclude_padding"):
            return y
        inside = window.pad(full((1, 1, *x.shape[2:]), 1, x.dtype))
        return y / _pool(inside, kind, window.unpadded(), **options)
    keywords = window.keywords() | options
    return to_channels_first(
        _composed.pool(to_channels_last(x), kind, tuple(window.size), **keywords)
    )


def average(node: Node, x: Tensor) -> Tensor:
    window, rounding = _read(node, x)
    exclude = not node.integer("count_include_pad", 0)
    return _pool(x, "avg", window, size_rounding=rounding, exclude_padding=exclude)


@converts("AveragePool")
def average_pool(node: Node) -> Value:
    return average(node, node.input())


@converts("MaxPool")
def max_pool(node: Node) -> list[Tensor]:
    x = node.input()
    window, rounding = _read(node, x)
    column_major = node.integer("storage_order", 0)
    values = _pool(x, "max", window, size_rounding=rounding)
    if not node.has_output(1):
        return [values]
    image, extents = to_channels_last(x), x.shape[2:]
    found = _composed.arg_max_pool(
        image, tuple(window.size), size_rounding=rounding, **window.keywords()
    )
    found, area = to_channels_first(found), math.prod(extents)
    if column_major:
        found = ops.gather(np.arange(area, dtype=np.int32).reshape(extents[::-1]).T.ravel(), found)
    planes = np.arange(0, x.size, area, dtype=np.int64).reshape(*x.shape[:2], *[1] * len(extents))
    return [values, found.astype("int64") + planes]


@converts("LpPool")
def lp_pool(node: Node) -> Value:
    x, p = widened(node.input()), node.integer("p", 2)
    window, rounding = _read(node, x)
    if rounding != "floor":
        # As padding, the overhang counts in the mean, which is then a fixed share of the sum.
        axes = zip(
            x.shape[2:], window.before, window.after, window.spans, window.strides, strict=True
        )
        window = replace(window, after=[_reach_last_window(*axis) for axis in axes])
    mean = _pool(abs(x) ** p, "avg", window, exclude_padding=False)
    return ((mean * math.prod(window.size)) ** (1 / p)).astype(node.value(0).dtype)


def _reach_last_window(extent: int, before: int, after: int, span: int, stride: int) -> int:
    overhang = -(extent + before + after - span) % stride
    starts_inside = after + overhang < span
    return after + overhang if starts_inside else after


@converts("GlobalAveragePool", "GlobalMaxPool")
def global_pool(node: Node) -> Value:
    x = node.input()
    kind = "max" if node.operator == "GlobalMaxPool" else "mean"
    return ops.reduce(x, kind, range(2, x.ndim), keep_dims=True)


@converts("GlobalLpPool")
def global_lp_pool(node: Node) -> Value:
    x, p = widened(node.input()), node.integer("p", 2)
    total = ops.reduce(abs(x) ** p, "sum", range(2, x.ndim), keep_dims=True)
    return (total ** (1 / p)).astype(node.value(0).dtype)


@converts("MaxUnpool", fixed=(2,), limits="`output_shape` must be what the window implies")
def max_unpool(node: Node) -> Value:
    x, size = node.input(), required("kernel_shape", node.ints("kernel_shape", None))
    window = read_explicit_window(node, x.ndim - 2, size)
    shape = [*x.shape[:2], *window.cover(x.shape[2:])]
    if (node.int_list(2) or shape) != shape:
        raise Error(f"runtimes disagree on the indices where output_shape is not {shape}")
    zeros = full([math.prod(shape)], 0, x.dtype)
    indices = checked(node.input(1).reshape(-1), zeros.size, from_end=False)
    return emit("scatter", zeros, indices, x.reshape(-1), axis=0).reshape(shape)
