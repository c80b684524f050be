"""Gathers and scatters."""

import numpy as np

from weft import ops
from weft._error import Error
from weft._importing import Value, along
from weft._onnx.node import Node, converts
from weft._onnx.tensors import positions
from weft.ops import _composed
from weft.ops._operands import as_axis, emit


def _check_indices(indices: Value, extent: int, axis: int) -> None:
    is_known = isinstance(indices, np.ndarray) and indices.dtype.kind == "i"
    if is_known and np.any((indices < -extent) | (indices >= extent)):
        raise Error(f"an index is out of range for axis {axis} of extent {extent}")


@converts("Gather")
def gather(node: Node) -> Value:
    x, indices = node.input(), node.value(1)
    axis = node.axis(x.ndim, 0)
    _check_indices(indices, x.shape[axis], axis)
    if not indices.size:
        return np.empty(x.shape[:axis] + indices.shape + x.shape[axis + 1 :], x.dtype)
    if isinstance(indices, np.ndarray) and indices.dtype.kind == "i" and indices.ndim == 0:
        return along(x, axis, int(indices))
    return ops.gather(x, node.input(1), axis)


@converts("GatherElements")
def gather_elements(node: Node) -> Value:
    x = node.input()
    axis = node.axis(x.ndim, 0)
    _check_indices(node.value(1), x.shape[axis], axis)
    return emit("gather_elements", x, node.input(1), axis=axis)


@converts("GatherND")
def gather_nd(node: Node) -> Value:
    return _composed.gather_nd(node.input(0), node.input(1), node.integer("batch_dims", 0))


def _update(node: Node) -> str:
    return node.choice("reduction", "none", "add", "mul", "min", "max").replace("none", "replace")


@converts("Scatter", "ScatterElements")
def scatter_elements(node: Node) -> Value:
    x = node.input()
    axis = node.axis(x.ndim, 0)
    _check_indices(node.value(1), x.shape[axis], axis)
    return emit("scatter", x, node.input(1), node.input(2), axis=axis, update=_update(node))


@converts("ScatterND")
def scatter_nd(node: Node) -> Value:
    return _composed.scatter_nd(node.input(0), node.input(1), node.input(2), _update(node))


@converts("TensorScatter")
def tensor_scatter(node: Node) -> Value:
    cache, update = node.input(0), node.input(1)
    axis = node.axis(cache.ndim, -2)
    source = positions(cache.shape[axis], cache.ndim - 1 - axis)
    if node.has_input(2):
        source = source - ops.cast(node.input(2), "int32").reshape(-1, *[1] * (cache.ndim - 1))
    if node.choice("mode", "linear", "circular") == "circular":
        source = source % cache.shape[axis]
    taken = emit("gather_elements", update, ops.broadcast(source, cache.shape), axis=axis)
    return ops.where((source >= 0) & (source < update.shape[axis]), taken, cache)


@converts("ReverseSequence")
def reverse_sequence(node: Node) -> Value:
    x = node.input()
    batch_axis, time_axis = node.integer("batch_axis", 1), node.integer("time_axis", 0)
    time = positions(x.shape[time_axis], x.ndim - 1 - time_axis)
    lengths = ops.cast(node.input(1), "int32").reshape(-1, *[1] * (x.ndim - 1 - batch_axis))
    source = ops.where(time < lengths, lengths - 1 - time, time)
    return emit("gather_elements", x, ops.broadcast(source, x.shape), axis=time_axis)


@converts("OneHot", fixed=(1,))
def one_hot(node: Node) -> Value:
    indices, depth, values = ops.cast(node.input(0), "int32"), node.whole(1), node.input(2)
    axis = node.axis(indices.ndim + 1, -1)
    if node.opset >= 11:
        indices = ops.where(indices < 0, indices + depth, indices)
    is_hot = along(indices, axis, None) == positions(depth, indices.ndim - axis)
    return ops.where(is_hot, values[1], values[0])


@converts("Trilu")
def triangle(node: Node) -> Value:
    x = node.input()
    rows, columns = x.shape[-2:]
    diagonal = positions(columns) - positions(rows, 1)
    k = ops.cast(node.input(1), "int32").reshape(()) if node.has_input(1) else 0
    return ops.where(diagonal >= k if node.integer("upper", 1) else diagonal <= k, x, 0)


@converts("NonZero", constant=(0,))
def non_zero(node: Node) -> Value:
    return np.argwhere(node.constant(0)).T.astype(np.int64)


@converts("Compress", constant=(1,))
def compress(node: Node) -> Value:
    x, axis, kept = node.input(), node.integer("axis", None), np.flatnonzero(node.constant(1))
    x, axis = (x.reshape(-1), 0) if axis is None else (x, as_axis(axis, x.ndim))
    _check_indices(kept, x.shape[axis], axis)
    return ops.gather(x, kept, axis)
