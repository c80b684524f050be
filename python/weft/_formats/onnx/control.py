"""Control flow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from weft import ops
from weft._error import Error
from weft._formats.importing import along, known_value, stack
from weft._formats.indices import only_where
from weft._formats.limits import MAX_STEPS, check_steps
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.values import Item, as_value, to_numpy_dtype
from weft._ir.tensor import as_tensor
from weft._types import as_axis


@converts("If", folds=False, limits="On data, both branches run and must give equal shapes")
def branch(node: Node) -> list[Any]:
    if_true, if_false = node.graph("then_branch"), node.graph("else_branch")
    if node.is_constant(0):
        return node.builder.call(if_true if node.scalar(0) else if_false, [])
    condition, results = node.input(0).reshape(()), []
    with only_where(condition):
        then = node.builder.call(if_true, [])
    with only_where(~condition):
        otherwise = node.builder.call(if_false, [])
    pairs = zip(then, otherwise, strict=True)
    for name, pair in zip(node.proto.output, pairs, strict=True):
        a, b = (as_tensor(as_value(name, item)) for item in pair)
        if a.shape != b.shape:
            raise Error(f"the model's data chooses between the shapes {a.shape} and {b.shape}")
        results.append(ops.where(condition, a, b))
    return results


@converts("Loop", fixed=(0, 1), folds=False, limits="Unrolled; data may not end it")
def loop(node: Node) -> list[Any]:
    body = node.graph("body")
    limit = node.whole(0) if node.has_input(0) else MAX_STEPS + 1
    if not node.has_input(1):
        check_steps(limit)
    goes_on: Item = node.value(1) if node.has_input(1) else np.array(True)
    states = [node.item(index) for index in range(2, node.input_count)]
    # Some exporters declare the counter as a vector of one.
    rank = len(body.input[0].type.tensor_type.shape.dim) if body.input else 0
    steps: list[list[Item]] = []
    while len(steps) < limit and (not node.has_input(1) or _decide(goes_on)):
        check_steps(len(steps) + 1)
        step = np.full((1,) * rank, len(steps), np.int64)
        left = 1 if node.has_input(1) else limit - len(steps)
        goes_on, *results = node.builder.call(body, [step, goes_on, *states], repeats=left)
        states = results[: len(states)]
        steps.append(results[len(states) :])
    scanned = enumerate(body.output[1 + len(states) :])
    return [*states, *(_collect(info, [step[i] for step in steps], 0) for i, info in scanned)]


def _decide(condition: Item) -> bool:
    if (value := known_value(as_value("the condition", condition))) is None:
        raise Error("the number of steps must not depend on the model's data")
    return bool(value.item())


@converts("Scan", folds=False, limits="Unrolled; from opset 9")
def scan(node: Node) -> list[Any]:
    if node.opset < 9:
        raise Error("its form of opset 8 is not supported")
    body = node.graph("body")
    scanned = required("num_scan_inputs", node.integer("num_scan_inputs", None))
    carried = node.input_count - scanned
    states = [node.item(index) for index in range(carried)]
    inputs = []
    for index, (axis, backward) in enumerate(_read_scans(node, "input", scanned), carried):
        x = node.input(index)
        axis = as_axis(axis, x.ndim)
        check_steps(x.shape[axis])
        inputs.append([along(x, axis, i) for i in range(x.shape[axis])][:: -1 if backward else 1])
    steps: list[list[Item]] = []
    for slices in zip(*inputs, strict=True):
        results = node.builder.call(body, [*states, *slices], repeats=len(inputs[0]) - len(steps))
        states = results[:carried]
        steps.append(results[carried:])
    outputs = body.output[carried:]
    return states + [
        _collect(outputs[i], [step[i] for step in steps][:: -1 if backward else 1], axis)
        for i, (axis, backward) in enumerate(_read_scans(node, "output", len(outputs)))
    ]


def _read_scans(node: Node, side: str, count: int) -> list[tuple[int, int]]:
    axes = node.ints(f"scan_{side}_axes", [0] * count)
    return list(zip(axes, node.ints(f"scan_{side}_directions", [0] * count), strict=True))


def _collect(info: onnx.ValueInfoProto, items: Sequence[Item], axis: int) -> Item:
    if items:
        values = [as_value(info.name, item) for item in items]
        return stack(values, as_axis(axis, values[0].ndim + 1))
    declared = info.type.tensor_type
    shape = [dim.dim_value for dim in declared.shape.dim]
    if not declared.HasField("shape") or not all(shape):
        raise Error(f"it takes no steps, so the shape of '{info.name}' is unknown")
    shape.insert(as_axis(axis, len(shape) + 1), 0)
    return np.empty(shape, to_numpy_dtype(declared.elem_type))
