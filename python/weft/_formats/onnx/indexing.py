"""Gathers and scatters."""

import numpy as np

from weft import ops
from weft._formats.importing import Value, along, positions
from weft._formats.indices import checked, gather_checked, scatter_checked, within
from weft._formats.onnx.node import Node, converts
from weft._ir.extent import is_at_least, is_same, maximum
from weft._ir.tensor import Tensor, emit
from weft._types import as_axis


@converts("Gather")
def gather(node: Node) -> Value:
    x, indices = node.input(), node.value(1)
    axis = node.axis(x.ndim, 0)
    if is_same(indices.size, 0):
        return np.empty(x.shape[:axis] + indices.shape + x.shape[axis + 1 :], x.dtype)
    extent = x.shape[axis]
    if indices.ndim == 0 and indices.dtype.kind == "i" and not isinstance(node.item(1), Tensor):
        (index,) = node.extents(1) or ()
        if is_at_least(extent, maximum(index + 1, -index)):
            return along(x, axis, index)
    return ops.gather(x, checked(node.input(1), extent, from_end=True), axis)


@converts("GatherElements")
def gather_elements(node: Node) -> Value:
    x = node.input()
    axis = node.axis(x.ndim, 0)
    indices = checked(node.input(1), x.shape[axis], from_end=True)
    return emit("gather_elements", x, indices, axis=axis)


@converts("GatherND")
def gather_nd(node: Node) -> Value:
    return gather_checked(
        node.input(0), node.input(1), node.integer("batch_dims", 0), from_end=True
    )


def _update(node: Node) -> str:
    return node.choice("reduction", "none", "add", "mul", "min", "max").replace("none", "replace")


@converts("Scatter", "ScatterElements")
def scatter_elements(node: Node) -> Value:
    x = node.input()
    axis = node.axis(x.ndim, 0)
    indices = checked(node.input(1), x.shape[axis], from_end=True)
    return emit("scatter", x, indices, node.input(2), axis=axis, update=_update(node))


@converts("ScatterND")
def scatter_nd(node: Node) -> Value:
    return scatter_checked(
        node.input(0), node.input(1), node.input(2), update=_update(node), from_end=True
    )


@converts("TensorScatter")
def tensor_scatter(node: Node) -> Value:
    cache, update = node.input(0), node.input(1)
    axis = node.axis(cache.ndim, -2)
    source = positions(cache.shape[axis], cache.ndim - 1 - axis)
    is_circular = node.choice("mode", "linear", "circular") == "circular"
    if node.has_input(2):
        room = cache.shape[axis] - update.shape[axis]
        starts = (
            node.input(2) % cache.shape[axis] if is_circular else within(node.input(2), 0, room)
        )
        source = source - ops.cast(starts, "int32").reshape(-1, *[1] * (cache.ndim - 1))
    if is_circular:
        source = source % cache.shape[axis]
    taken = emit("gather_elements", update, ops.broadcast(source, cache.shape), axis=axis)
    return ops.where((source >= 0) & (source < update.shape[axis]), taken, cache)


@converts("ReverseSequence")
def reverse_sequence(node: Node) -> Value:
    x = node.input()
    batch_axis, time_axis = node.integer("batch_axis", 1), node.integer("time_axis", 0)
    time = positions(x.shape[time_axis], x.ndim - 1 - time_axis)
    lengths = ops.cast(within(node.input(1), 0, x.shape[time_axis]), "int32")
    lengths = lengths.reshape(-1, *[1] * (x.ndim - 1 - batch_axis))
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
    return ops.gather(x, checked(kept, x.shape[axis], from_end=False), axis)
