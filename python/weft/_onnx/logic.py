"""Comparisons, choices and remainders."""

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts

_PREDICATES = {
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
}
_CONNECTIVES = {"And": ops.bitwise_and, "Or": ops.bitwise_or, "Xor": ops.bitwise_xor}


@converts(*_PREDICATES)
def compare(node: Node) -> Value:
    return ops.compare(node.input(0), _PREDICATES[node.operator], node.input(1))


@converts(*_CONNECTIVES)
def connective(node: Node) -> Value:
    return _CONNECTIVES[node.operator](node.input(0), node.input(1))


@converts("Not")
def negation(node: Node) -> Value:
    return ops.bitwise_not(node.input())


@converts("Where")
def where(node: Node) -> Value:
    return ops.where(node.input(0), node.input(1), node.input(2))


@converts("Mod")
def remainder(node: Node) -> Value:
    a, b = node.input(0), node.input(1)
    if a.dtype.kind not in "iu":
        raise Error(f"only integers are supported, not {a.dtype}")
    truncated = a - ops.div(a, b) * b
    if node.integer("fmod", 0) or a.dtype.kind == "u":
        return truncated
    return ops.where((truncated != 0) & ((truncated < 0) ^ (b < 0)), truncated + b, truncated)
