"""Comparisons, choices and bits."""

import math

import numpy as np

from weft import ops
from weft._formats.importing import Value
from weft._formats.onnx.elementwise import read_pair
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import full

_PREDICATES = {
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
}
_CONNECTIVES = {"And": ops.bitwise_and, "Or": ops.bitwise_or, "Xor": ops.bitwise_xor}


@converts(*_PREDICATES, pointwise=True)
def compare(node: Node) -> Value:
    a, b = read_pair(node)
    return ops.compare(a, _PREDICATES[node.operator], b)


@converts(*_CONNECTIVES, *(f"Bitwise{name}" for name in _CONNECTIVES), pointwise=True)
def connective(node: Node) -> Value:
    return _CONNECTIVES[node.operator.removeprefix("Bitwise")](*read_pair(node))


@converts("BitwiseNot", "Not", pointwise=True)
def negation(node: Node) -> Value:
    return ops.bitwise_not(node.input())


@converts("BitShift", pointwise=True)
def shift(node: Node) -> Value:
    left = node.choice("direction", "LEFT", "RIGHT", default="missing") == "LEFT"
    return (ops.shift_left if left else ops.shift_right)(node.input(0), node.input(1))


@converts("Where", pointwise=True)
def where(node: Node) -> Value:
    return ops.where(node.input(0), node.input(1), node.input(2))


@converts("IsNaN", pointwise=True)
def is_nan(node: Node) -> Value:
    x = node.input()
    return ops.compare(x, "not_equal", x)


@converts("IsInf", pointwise=True)
def is_inf(node: Node) -> Value:
    x = node.input()
    found = full(x.shape, False, np.dtype(bool))
    for name, infinity in (("detect_negative", -math.inf), ("detect_positive", math.inf)):
        if node.integer(name, 1):
            found = found | (x == infinity)
    return found
