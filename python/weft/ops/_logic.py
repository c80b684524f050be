"""Comparisons, choices and operators on bits."""

import numpy as np

from weft._error import Error
from weft._ir.tensor import Operand, Tensor
from weft.ops._operands import alike, as_case, as_tensor, emit, emit_named


def compare(a: Operand, predicate: str, b: Operand) -> Tensor:
    """Booleans: whether a is "equal", "not_equal", "less", "less_equal", "greater" or
    "greater_equal" to b. Python's comparison operators are the short way.
    """
    return emit("compare", *alike(a, b), predicate=as_case("predicate", predicate))


def where(condition: Operand, a: Operand, b: Operand) -> Tensor:
    """a where the boolean condition holds, else b, with NumPy's broadcasting."""
    a, b = alike(a, b)
    return emit_named("where", {"condition": condition, "a": a, "b": b})


def bitwise_and(a: Operand, b: Operand) -> Tensor:
    """a & b, for booleans and integers."""
    return _combine("bitwise_and", a, b)


def bitwise_or(a: Operand, b: Operand) -> Tensor:
    """a | b."""
    return _combine("bitwise_or", a, b)


def bitwise_xor(a: Operand, b: Operand) -> Tensor:
    """a ^ b."""
    return _combine("bitwise_xor", a, b)


def bitwise_not(a: Operand) -> Tensor:
    """~a."""
    a = as_tensor(a)
    if a.dtype.kind == "f":
        raise Error(f"a must hold booleans or integers, got {a.dtype}")
    return bitwise_xor(a, ~np.zeros((), a.dtype))


def shift_left(a: Operand, b: Operand) -> Tensor:
    """a << b. Integers wrap."""
    return _combine("shift_left", a, b)


def shift_right(a: Operand, b: Operand) -> Tensor:
    """a >> b, which keeps the sign."""
    return _combine("shift_right", a, b)


def _combine(operator: str, a: Operand, b: Operand) -> Tensor:
    a, b = alike(a, b)
    return emit_named(operator, {"a": a, "b": b})
