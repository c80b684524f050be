"""Operators that move elements without computing on them."""

import math
from itertools import accumulate

import numpy as np

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts, required
from weft._tensor import Tensor
from weft.ops._operands import as_axis, as_tensor

_BORDERS = {"constant": "constant", "edge": "replicate", "reflect": "reflect101"}


@converts("Transpose")
def transpose(node: Node) -> Value:
    return ops.transpose(node.input(), node.ints("perm", None))


@converts("Concat")
def concat(node: Node) -> Value:
    axis = required("axis", node.integer("axis", None))
    pieces = [node.input(i) for i in range(node.input_count) if node.value(i).size]
    return ops.concat(pieces, axis) if pieces else node.value(0)


@converts("Gather")
def gather(node: Node) -> Value:
    x, indices = node.input(), node.value(1)
    axis = as_axis(node.integer("axis", 0), x.ndim)
    extent = x.shape[axis]
    if isinstance(indices, np.ndarray) and indices.dtype.kind == "i":
        if ((indices < -extent) | (indices >= extent)).any():
            raise Error(f"an index is out of range for axis {axis} of extent {extent}")
        if indices.ndim == 0:
            return x[(*[slice(None)] * axis, int(indices))]
    return ops.gather(x, node.input(1), axis)


@converts("Slice")
def strided_slice(node: Node) -> Value:
    x = node.value(0)
    starts = required("starts", node.int_list(1, "starts"))
    ends = required("ends", node.int_list(2, "ends"))
    axes = [as_axis(axis, x.ndim) for axis in node.int_list(3, "axes") or range(len(starts))]
    steps = node.int_list(4) or [1] * len(starts)
    if not len(starts) == len(ends) == len(set(axes)) == len(axes) == len(steps) or 0 in steps:
        raise Error("expected one start, one end and one step other than 0 for each axis")
    key = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Unlike Python, ONNX clamps a backward slice's start to the first element.
        key[axis] = slice(max(start, -x.shape[axis]), end, step)
    shape = [len(range(extent)[entry]) for extent, entry in zip(x.shape, key, strict=True)]
    # An empty piece is common in shape arithmetic, where Concat drops it.
    return node.input()[tuple(key)] if all(shape) else np.empty(shape, x.dtype)


@converts("Split")
def split(node: Node) -> list[Tensor]:
    x, count = node.input(), node.output_count
    axis = as_axis(node.integer("axis", 0), x.ndim)
    extent, sizes = x.shape[axis], node.int_list(1, "split")
    node.require("num_outputs", count)
    if not sizes:
        chunk = -(-extent // count)
        sizes = [chunk] * (count - 1) + [extent - chunk * (count - 1)]
    if len(sizes) != count or sum(sizes) != extent or min(sizes) < 1:
        raise Error(f"cannot split an axis of extent {extent} into {count} parts of {sizes}")
    return [
        x[(*[slice(None)] * axis, slice(end - size, end))]
        for size, end in zip(sizes, accumulate(sizes), strict=True)
    ]


@converts("Pad")
def pad(node: Node) -> Value:
    x, pads = node.input(), required("pads", node.int_list(1, "pads"))
    border = _BORDERS[node.choice("mode", *_BORDERS)]
    value = node.scalar(2) if node.has_input(2) and node.value(2).size else node.real("value", 0.0)
    axes = [as_axis(axis, x.ndim) for axis in node.int_list(3) or range(x.ndim)]
    if len(pads) != 2 * len(axes):
        raise Error(f"expected {2 * len(axes)} pads, got {pads}")
    if x.dtype == np.int64 and abs(value) >= 2**53:
        raise Error("a constant of 2^53 or more is not supported")
    crop, before, after = [slice(None)] * x.ndim, [0] * x.ndim, [0] * x.ndim
    for i, axis in enumerate(axes):
        low, high = pads[i :: len(axes)]
        extent = x.shape[axis]
        if extent + low + high < 0:
            raise Error(f"the pads {pads} remove more than the shape {x.shape} holds")
        crop[axis] = slice(max(-low, 0), high if high < 0 else None)
        # A crop that passes the far edge eats into the padding there.
        before[axis] = max(low + min(extent + high, 0), 0)
        after[axis] = max(high + min(extent + low, 0), 0)
    x = x[tuple(crop)]
    if not x.size and border == "constant":
        shape = map(sum, zip(before, x.shape, after, strict=True))
        return ops.broadcast(as_tensor(value, x.dtype), shape)
    return ops.pad(x, before, after, border, value) if any(before + after) else x


@converts("Tile")
def tile(node: Node) -> Value:
    x, repeats = node.input(), required("repeats", node.int_list(1))
    if len(repeats) != x.ndim:
        raise Error(f"expected {x.ndim} repeats, got {repeats}")
    for axis, count in enumerate(repeats):
        if count != 1:
            before, (extent, *after) = x.shape[:axis], x.shape[axis:]
            rows, length = math.prod(before), math.prod(x.shape[axis:])
            copies = ops.broadcast(x.reshape(rows, 1, length), (rows, count, length))
            x = copies.reshape(*before, count * extent, *after)
    return x


def _read_blocks(node: Node) -> tuple[Tensor, int]:
    x, block = node.input(), required("blocksize", node.integer("blocksize", None))
    if x.ndim != 4 or block < 1:
        raise Error(f"expected rank 4 and a positive blocksize, got {x.shape} and {block}")
    return x, block


@converts("DepthToSpace")
def depth_to_space(node: Node) -> Value:
    x, block = _read_blocks(node)
    n, _, h, w = x.shape
    if node.choice("mode", "DCR", "CRD") == "DCR":
        blocks = x.reshape(n, block, block, -1, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(n, -1, block, block, h, w).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(n, -1, h * block, w * block)


@converts("SpaceToDepth")
def space_to_depth(node: Node) -> Value:
    x, block = _read_blocks(node)
    n, c, h, w = x.shape
    order = (3, 5, 1) if node.choice("mode", "DCR", "CRD") == "DCR" else (1, 3, 5)
    blocks = x.reshape(n, c, h // block, block, w // block, block).transpose(0, *order, 2, 4)
    return blocks.reshape(n, -1, h // block, w // block)
