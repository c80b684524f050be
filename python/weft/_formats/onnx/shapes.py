"""Constants and shapes."""

import math

import numpy as np
from onnx import AttributeProto

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.limits import check_table
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.tensors import positions
from weft._formats.onnx.values import is_foreign, to_dtype
from weft._types import as_axis


def _shape_input(node: Node, index: int) -> list[int]:
    return required("the shape", node.int_list(index))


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
        return np.broadcast_to(value.reshape(()), _shape_input(node, 0))
    element = ops.reshape(np.float32(0) if value is None else value, ())
    return ops.broadcast(element, _shape_input(node, 0))


@converts("Range", fixed=(0, 1, 2))
def arange(node: Node) -> Value:
    node.ignore("stash_type")
    start, limit, delta = (node.constant(index).item() for index in range(3))
    dtype = node.value(0).dtype
    if delta == 0:
        raise Error("delta is 0")
    count = math.ceil((limit - start) / delta) if dtype.kind == "f" else -((start - limit) // delta)
    check_table(count)
    return np.asarray(start + np.arange(max(count, 0)) * delta, dtype)


@converts("EyeLike")
def eye(node: Node) -> Value:
    (rows, columns), element_type = node.value(0).shape, node.integer("dtype", None)
    ones = positions(columns) - positions(rows, 1) == node.integer("k", 0)
    return ones.astype(node.value(0).dtype if element_type is None else to_dtype(element_type))


@converts("Shape")
def shape(node: Node) -> Value:
    extents = node.value(0).shape[node.integer("start", 0) : node.integer("end", None)]
    return np.array(extents, np.int64)


@converts("Size")
def size(node: Node) -> Value:
    return np.array(node.value(0).size, np.int64)


@converts("Reshape", fixed=(1,))
def reshape(node: Node) -> Value:
    x, extents = node.input(), _shape_input(node, 1)
    if not node.integer("allowzero", 0):
        extents = [x.shape[as_axis(i, x.ndim)] if n == 0 else n for i, n in enumerate(extents)]
    return x.reshape(extents)


@converts("Flatten")
def flatten(node: Node) -> Value:
    x, axis = node.input(), node.integer("axis", 1)
    split = axis if axis == x.ndim else as_axis(axis, x.ndim)
    return x.reshape(math.prod(x.shape[:split]), math.prod(x.shape[split:]))


@converts("Squeeze", fixed=(1,))
def squeeze(node: Node) -> Value:
    x = node.input()
    units = {axis for axis, extent in enumerate(x.shape) if extent == 1}
    axes = {as_axis(axis, x.ndim) for axis in node.int_list(1, "axes") or units}
    if not axes <= units:
        raise Error(f"cannot squeeze axis {min(axes - units)} of the shape {x.shape}")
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
    try:
        both = np.broadcast_shapes(x.shape, extents)
    except ValueError:
        raise Error(f"cannot expand the shape {x.shape} to {extents}") from None
    return ops.broadcast(x, both)
