"""Sequences."""

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value, along, stack
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.values import Values
from weft._formats.onnx.views import cut


@converts("SequenceConstruct", "SequenceEmpty", folds=False)
def construct(node: Node) -> Values:
    node.ignore("dtype")
    return tuple(node.value(index) for index in range(node.input_count))


@converts("SequenceLength")
def length(node: Node) -> Value:
    return np.array(len(node.sequence(0)), np.int64)


def _position(node: Node, index: int, last: int) -> int:
    count = len(node.sequence(0))
    position = node.whole(index) if node.has_input(index) else last
    if not -count <= position <= last or last < 0:
        raise Error(f"the position {position} is outside a sequence of {count}")
    return position + count if position < 0 else position


@converts("SequenceAt", fixed=(1,))
def take(node: Node) -> Value:
    values = node.sequence(0)
    return values[_position(node, 1, len(values) - 1)]


@converts("SequenceInsert", fixed=(2,))
def insert(node: Node) -> Values:
    values = node.sequence(0)
    at = _position(node, 2, len(values))
    return (*values[:at], node.value(1), *values[at:])


@converts("SequenceErase", fixed=(1,))
def erase(node: Node) -> Values:
    values = node.sequence(0)
    at = _position(node, 1, len(values) - 1)
    return values[:at] + values[at + 1 :]


@converts("SplitToSequence", fixed=(1,), folds=False)
def split(node: Node) -> Values:
    x = node.input()
    axis, keeps_axis = node.axis(x.ndim, 0), node.integer("keepdims", 1)
    extent = x.shape[axis]
    if not node.has_input(1) and not keeps_axis:
        return tuple(along(x, axis, index) for index in range(extent))
    if node.has_input(1) and node.value(1).ndim:
        return tuple(cut(x, axis, node.int_list(1) or []))
    size = node.whole(1) if node.has_input(1) else 1
    return tuple(cut(x, axis, [min(size, extent - start) for start in range(0, extent, size)]))


@converts("ConcatFromSequence")
def concat(node: Node) -> Value:
    values = node.sequence(0)
    if not values:
        raise Error("the sequence is empty")
    if node.integer("new_axis", 0):
        return stack(values, node.axis(values[0].ndim + 1, None))
    return ops.concat(values, node.axis(values[0].ndim, None))
