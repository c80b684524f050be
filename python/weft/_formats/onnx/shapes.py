"""Constants and shapes."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from onnx import AttributeProto

from weft import ops
from weft._error import Error
from weft._formats.importing import Value, positions
from weft._formats.limits import check_table
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.values import Item, Ratio, Symbolic, is_foreign, to_dtype
from weft._ir.extent import Extent, is_same, require_equal
from weft._ir.tensor import arange
from weft._types import Size, as_axis


def _shape_input(node: Node, index: int) -> Sequence[Size]:
    return required("the shape", node.extents(index))


@converts("Constant")
def constant(node: Node) -> Value:
    if (array := node.array("value")) is not None:
        return array
    if (array := node.array("sparse_value", AttributeProto.SPARSE_TENSOR)) is not None:
        return array
    for value, dtype in (
        (node.integer("value_int", None), "int64"),
        (node.ints("value_ints", None), "int64"),
        (node.real("value_float", None), "float32"),
        (node.reals("value_floats", None), "float32"),
    ):
        if value is not None:
            return np.array(value, dtype)
    raise Error("only constants of numbers are supported")


@converts("ConstantOfShape", fixed=(0,))
def constant_of_shape(node: Node) -> Value:
    value = node.array("value")
    if value is not None and is_foreign(value.dtype):
        return np.broadcast_to(value.reshape(()), [int(n) for n in _shape_input(node, 0)])
    element = ops.reshape(np.float32(0) if value is None else value, ())
    return ops.broadcast(element, _shape_input(node, 0))


@converts("Range", fixed=(0, 1, 2))
def evenly_spaced(node: Node) -> Value:
    node.ignore("stash_type")
    start, limit, delta = _read_bound(node, 0), _read_bound(node, 1), node.constant(2).item()
    dtype = node.value(0).dtype
    if delta == 0:
        raise Error("delta is 0")
    if isinstance(start, Extent) or isinstance(limit, Extent):
        if not any(isinstance(x, float) and not x.is_integer() for x in (start, limit, delta)):
            start, limit = (int(x) if isinstance(x, float) else x for x in (start, limit))
            return arange(start, limit, int(delta)).astype(dtype)
        start, limit = (node.constant(index).item() for index in range(2))
    count = math.ceil((limit - start) / delta) if dtype.kind == "f" else -((start - limit) // delta)
    check_table(count)
    return np.asarray(start + np.arange(max(count, 0)) * delta, dtype)


def _read_bound(node: Node, index: int) -> Any:
    item = node.item(index)
    if isinstance(item, Symbolic) and [entry.denominator for entry in item.entries] == [1]:
        return item.entries[0].numerator
    return node.constant(index).item()


@converts("EyeLike")
def eye(node: Node) -> Value:
    (rows, columns), element_type = node.value(0).shape, node.integer("dtype", None)
    ones = positions(columns) - positions(rows, 1) == node.integer("k", 0)
    return ones.astype(node.value(0).dtype if element_type is None else to_dtype(element_type))


@converts("Shape")
def shape(node: Node) -> Item:
    extents = node.value(0).shape[node.integer("start", 0) : node.integer("end", None)]
    return Symbolic.of([Ratio(n) for n in extents], (len(extents),), np.dtype(np.int64))


@converts("Size")
def size(node: Node) -> Item:
    return Symbolic.of([Ratio(node.value(0).size)], (), np.dtype(np.int64))


@converts("Reshape", fixed=(1,))
def reshape(node: Node) -> Value:
    x, extents = node.input(), _shape_input(node, 1)
    if not node.integer("allowzero", 0):
        extents = [
            x.shape[as_axis(i, x.ndim)] if is_same(n, 0) else n for i, n in enumerate(extents)
        ]
    return x.reshape(extents)


@converts("Flatten")
def flatten(node: Node) -> Value:
    x, axis = node.input(), node.integer("axis", 1)
    split = axis if axis == x.ndim else as_axis(axis, x.ndim)
    return x.reshape(math.prod(x.shape[:split]), math.prod(x.shape[split:]))


@converts("Squeeze", fixed=(1,))
def squeeze(node: Node) -> Value:
    x = node.input()
    named = node.int_list(1, "axes") or [i for i, extent in enumerate(x.shape) if extent == 1]
    axes = {as_axis(axis, x.ndim) for axis in named}
    for axis in sorted(axes):
        require_equal(x.shape[axis], 1, f"cannot squeeze axis {axis} of the shape {x.shape}")
    return x.reshape([extent for axis, extent in enumerate(x.shape) if axis not in axes])


@converts("Unsqueeze", fixed=(1,))
def unsqueeze(node: Node) -> Value:
    x, axes = node.input(), required("axes", node.int_list(1, "axes"))
    rank = x.ndim + len(axes)
    added = {as_axis(axis, rank) for axis in axes}
    if len(added) != len(axes):
        raise Error(f"the axes {axes} repeat")
    return x[tuple(None if axis in added else slice(None) for axis in range(rank))]


@converts("Expand", fixed=(1,))
def expand(node: Node) -> Value:
    x, extents = node.input(), _shape_input(node, 1)
    pairs = zip_longest(reversed(x.shape), reversed(extents), fillvalue=1)
    return ops.broadcast(x, [own if is_same(n, 1) else n for own, n in pairs][::-1])
