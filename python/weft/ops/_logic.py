"""Comparisons, choices and operators on bits."""

from weft._ir.tensor import Operand, Tensor, alike, as_tensor, emit, emit_bitwise, emit_named
from weft.ops._operands import as_case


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
    return emit_bitwise("bitwise_and", a, b)


def bitwise_or(a: Operand, b: Operand) -> Tensor:
    """a | b."""
    return emit_bitwise("bitwise_or", a, b)


def bitwise_xor(a: Operand, b: Operand) -> Tensor:
    """a ^ b."""
    return emit_bitwise("bitwise_xor", a, b)


def bitwise_not(a: Operand) -> Tensor:
    """~a."""
    return ~as_tensor(a)


def shift_left(a: Operand, b: Operand) -> Tensor:
    """a << b. Integers wrap."""
    return emit_bitwise("shift_left", a, b)


def shift_right(a: Operand, b: Operand) -> Tensor:
    """a >> b, which keeps the sign."""
    return emit_bitwise("shift_right", a, b)
