"""Views."""

import math
from collections.abc import Sequence

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts, required
from weft._ir.extent import (
    ceil_div,
    is_at_least,
    is_fixed,
    is_same,
    maximum,
    minimum,
    require_at_least,
    require_equal,
)
from weft._ir.indexing import resolve_index
from weft._ir.tensor import Tensor
from weft._types import Size, as_axis
from weft.ops import _composed
from weft.ops._views import pad_with


@converts("Transpose")
def transpose(node: Node) -> Value:
    return ops.transpose(node.input(), node.ints("perm", None))


@converts("Concat")
def concat(node: Node) -> Value:
    axis = required("axis", node.integer("axis", None))
    pieces = [node.input(i) for i in range(node.input_count) if not is_same(node.value(i).size, 0)]
    return ops.concat(pieces or node.inputs(), axis)


@converts("Slice", fixed=(1, 2, 3, 4))
def strided_slice(node: Node) -> Value:
    x = node.value(0)
    starts = required("starts", node.extents(1, "starts"))
    ends = required("ends", node.extents(2, "ends"))
    axes = [as_axis(axis, x.ndim) for axis in node.int_list(3, "axes") or range(len(starts))]
    steps = node.int_list(4) or [1] * len(starts)
    if not len(starts) == len(ends) == len(set(axes)) == len(axes) == len(steps) or 0 in steps:
        raise Error("expected one start, one end and one step other than 0 for each axis")
    key = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        # Unlike Python, ONNX clamps a backward slice's start to the first element.
        key[axis] = slice(start if step > 0 else maximum(start, -x.shape[axis]), end, step)
    shape = resolve_index(tuple(key), x.shape)[-1]
    # An empty piece is common in shape arithmetic, where Concat drops it.
    if is_fixed(shape) and 0 in shape:
        return np.empty(shape, x.dtype)
    return node.input()[tuple(key)]


def cut(x: Tensor, axis: int, sizes: Sequence[Size]) -> list[Tensor]:
    complaint = f"cannot split an axis of extent {x.shape[axis]} into {sizes}"
    require_equal(sum(sizes), x.shape[axis], complaint)
    pieces, start, shape = [], [0] * x.ndim, list(x.shape)
    for size in sizes:
        require_at_least(size, 0, complaint)
        shape[axis] = size
        pieces.append(ops.slice(x, start, shape))
        start[axis] += size
    return pieces


@converts("Split", fixed=(1,))
def split(node: Node) -> list[Tensor]:
    x, count = node.input(), node.output_count
    axis = node.axis(x.ndim, 0)
    extent, sizes = x.shape[axis], node.extents(1, "split")
    node.require("num_outputs", count)
    if not sizes:
        chunk = ceil_div(extent, count)
        sizes = [chunk] * (count - 1) + [extent - chunk * (count - 1)]
    if len(sizes) != count:
        raise Error(f"expected {count} sizes, got {sizes}")
    return cut(x, axis, sizes)


@converts("Pad", fixed=(1, 3))
def pad(node: Node) -> Value:
    x, pads = node.input(), required("pads", node.extents(1, "pads"))
    mode = node.choice("mode", "constant", "edge", "reflect", "wrap")
    axes = [as_axis(axis, x.ndim) for axis in node.int_list(3) or range(x.ndim)]
    if len(pads) != 2 * len(axes):
        raise Error(f"expected {2 * len(axes)} pads, got {pads}")
    crop = [slice(None)] * x.ndim
    before: list[Size] = [0] * x.ndim
    after = before.copy()
    for i, axis in enumerate(axes):
        low, high = pads[i :: len(axes)]
        if is_at_least(minimum(low, high), 0):
            before[axis], after[axis] = low, high
            continue
        extent = x.shape[axis]
        complaint = f"the pads {pads} remove more than the shape {x.shape} holds"
        require_at_least(extent + low + high, 0, complaint)
        crop[axis] = slice(maximum(-low, 0), maximum(extent + minimum(high, 0), 0))
        # A crop that passes the far edge eats into the padding there.
        before[axis] = maximum(low + minimum(extent + high, 0), 0)
        after[axis] = maximum(high + minimum(extent + low, 0), 0)
    x, value = x[tuple(crop)], node.real("value", 0.0)
    if all(is_same(n, 0) for n in before + after):
        return x
    if mode == "edge":
        return ops.pad(x, before, after, "replicate")
    sides = zip(before, after, x.shape, strict=True)
    if mode == "reflect" and not any(is_at_least(maximum(a, b), n) for a, b, n in sides):
        return ops.pad(x, before, after, "reflect101")
    if mode != "constant":
        return _composed.pad_by_index(
            x, (*before,), (*after,), "wrap" if mode == "wrap" else "reflect"
        )
    if node.has_input(2) and node.value(2).size:
        if not node.is_constant(2):
            return pad_with(x, before, after, node.input(2).reshape(()))
        value = node.scalar(2) if x.dtype.kind == "f" else node.whole(2)
    return ops.pad(x, before, after, border_value=value)


@converts("Tile", fixed=(1,))
def tile(node: Node) -> Value:
    x, repeats = node.input(), required("repeats", node.extents(1))
    if len(repeats) != x.ndim:
        raise Error(f"expected {x.ndim} repeats, got {repeats}")
    for axis, count in enumerate(repeats):
        if not is_same(count, 1):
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
