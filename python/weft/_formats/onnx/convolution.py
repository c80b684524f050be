"""Convolutions."""

import math
from dataclasses import replace

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.tensors import to_channels_first, to_channels_last
from weft._formats.onnx.window import (
    Window,
    per_axis,
    read_auto_pad,
    read_explicit_window,
    read_window,
    share_padding,
)
from weft._ir.tensor import Tensor, as_tensor, emit


@converts("Conv")
def conv(node: Node) -> Value:
    x, weights, bias = node.input(0), node.input(1), node.optional(2)
    window, groups = read_window(node, x.shape[2:], weights.shape[2:]), node.integer("group", 1)
    if not window.has_fixed_padding:
        x, window = window.pad(x), window.unpadded()
    if x.ndim == 3:
        return _conv2d(x[:, :, None], weights[:, :, None], bias, window.as_2d(), groups)[:, :, 0]
    if x.ndim == 4:
        return _conv2d(x, weights, bias, window, groups)
    operands = [to_channels_last(x), to_channels_last(weights), *([] if bias is None else [bias])]
    return to_channels_first(emit("conv3d", *operands, groups=groups, **window.keywords()))


def is_depthwise(x: Tensor, weights: Tensor, groups: int) -> bool:
    return groups == x.shape[1] > 1 and weights.shape[1] == 1 and len(weights) % groups == 0


def _conv2d(x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
    image = to_channels_last(x)
    if is_depthwise(x, weights, groups):
        taps, multiplier = weights[:, 0].transpose(1, 2, 0), len(weights) // groups
        y = ops.depthwise_conv2d(
            image, taps, bias, depth_multiplier=multiplier, **window.keywords()
        )
    else:
        y = ops.conv2d(image, to_channels_last(weights), bias, groups=groups, **window.keywords())
    return to_channels_first(y)


@converts("ConvTranspose")
def conv_transpose(node: Node) -> Value:
    x, weights, groups = node.input(0), node.input(1), node.integer("group", 1)
    image, extents = to_channels_last(x), x.shape[2:]
    window = read_explicit_window(node, len(extents), weights.shape[2:])
    extra = per_axis(node, "output_padding", [0] * len(extents))
    auto_pad, wanted = read_auto_pad(node, window), node.ints("output_shape", None)
    if not wanted and auto_pad.startswith("SAME"):
        wanted = [n * stride for n, stride in zip(extents, window.strides, strict=True)]
    if wanted:
        window = share_padding(window, [0] * len(extents), auto_pad)
        axes = zip(window.cover(extents), extra, wanted[-len(extents) :], strict=True)
        window = share_padding(window, [whole + more - n for whole, more, n in axes], auto_pad)
    window = replace(window, after=[a - more for a, more in zip(window.after, extra, strict=True)])

    grouped = weights.reshape(groups, -1, *weights.shape[1:])
    taps = grouped.transpose(0, *range(2, grouped.ndim), 1).reshape(
        -1, *window.size, grouped.shape[1]
    )
    operands = [image, taps, *([node.input(2)] if node.has_input(2) else [])]
    return to_channels_first(emit("conv_transpose", *operands, groups=groups, **window.keywords()))


@converts("Col2Im", fixed=(1, 2), limits="Floats")
def col2im(node: Node) -> Value:
    """A transposed convolution, in which each tap takes one of a channel's columns."""
    x, extents = node.input(), required("image_shape", node.int_list(1))
    window = read_explicit_window(node, len(extents), required("block_shape", node.int_list(2)))
    counts, taps = window.count(extents), math.prod(window.size)
    if x.ndim != 3 or x.shape[1] % taps or x.shape[2] != math.prod(counts):
        raise Error(f"the shape {x.shape} does not hold {counts} blocks of {window.size}")
    # Each channel is an image of its own.
    columns = to_channels_last(x.reshape(-1, taps, *counts))
    choice = as_tensor(np.eye(taps).reshape(1, *window.size, taps), x.dtype)
    axes = zip(window.cover(counts), window.after, extents, strict=True)
    window = replace(window, after=[after + covered - n for covered, after, n in axes])
    image = emit("conv_transpose", columns, choice, **window.keywords())
    return image.reshape(x.shape[0], -1, *extents)
