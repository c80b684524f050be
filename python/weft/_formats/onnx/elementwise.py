"""Arithmetic and casts."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.tensors import full
from weft._formats.onnx.values import Item, is_foreign, to_dtype
from weft._ir.tensor import Tensor, emit
from weft._types import as_axis


def _sign(x: Tensor) -> Tensor:
    return ops.clamp(x, None, 1) if x.dtype.kind == "u" else ops.where(x < 0, -1, _step(x))


def _step(x: Tensor) -> Tensor:
    """Leaves zero and NaN as they are."""
    return ops.where(x > 0, 1, x)


_UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    "Abs": ops.abs,
    "Ceil": ops.ceil,
    "Erf": ops.erf,
    "Exp": ops.exp,
    "Floor": ops.floor,
    "Log": ops.log,
    "Neg": ops.neg,
    "Reciprocal": ops.reciprocal,
    "Round": ops.round,
    "Sign": _sign,
    "Sqrt": ops.sqrt,
}
_MATH = ["Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Tan"]
_MATH += ["Expm1", "Log1p"]
_BINARY = {"Add": ops.add, "Div": ops.div, "Mul": ops.mul, "Sub": ops.sub}
_VARIADIC = {"Max": ops.maximum, "Min": ops.minimum, "Sum": ops.add}


def read_pair(node: Node) -> tuple[Tensor, Tensor]:
    """In opset 6, the second operand broadcasts from an `axis` on."""
    a, b = node.input(0), node.input(1)
    if node.opset < 7:
        node.ignore("broadcast")
        if (axis := node.integer("axis", None)) is not None:
            b = b.reshape(b.shape + (1,) * (a.ndim - as_axis(axis, a.ndim) - b.ndim))
    return a, b


@converts(*_UNARY, pointwise=True)
def unary(node: Node) -> Value:
    return _UNARY[node.operator](node.input())


@converts(*_MATH, pointwise=True)
def transcendental(node: Node) -> Value:
    return emit("math", node.input(), function=node.operator.lower())


@converts(*_BINARY, pointwise=True)
def binary(node: Node) -> Value:
    return _BINARY[node.operator](*read_pair(node))


@converts(*_VARIADIC, pointwise=True)
def variadic(node: Node) -> Value:
    return reduce(_VARIADIC[node.operator], node.inputs())


@converts("Mean", pointwise=True)
def mean(node: Node) -> Value:
    return ops.div(reduce(ops.add, node.inputs()), node.input_count)


@converts("Mod", pointwise=True)
def remainder(node: Node) -> Value:
    return emit("remainder", node.input(0), node.input(1), floored=not node.integer("fmod", 0))


@converts("Pow", pointwise=True)
def power(node: Node) -> Value:
    base, exponent = read_pair(node)
    if base.dtype.kind == "f":
        return ops.pow(base, ops.cast(exponent, base.dtype))
    exact = _raise_integers(base, ops.cast(exponent, "int32"))
    if exponent.dtype.kind != "f":
        return exact
    # A root that is whole must not be truncated to the integer below it.
    real = ops.pow(base.astype("float32"), exponent.astype("float32"))
    real = ops.where(abs(real - ops.round(real)) <= 1e-6 * real, ops.round(real), real)
    return ops.where(ops.floor(exponent) == exponent, exact, real.astype(base.dtype))


def _raise_integers(base: Tensor, exponent: Tensor) -> Tensor:
    """By repeated squaring. Beyond 63, only the powers of -1, 0 and 1 fit any type."""
    size = abs(exponent)
    bits = ops.where(size > 63, 62 + (size & 1), size)
    result = full((), 1, base.dtype)
    for bit in range(6):
        result, base = ops.where((bits & (1 << bit)) != 0, result * base, result), base * base
    return ops.where(exponent < 0, ops.div(1, result), result)


@converts("Clip", pointwise=True)
def clip(node: Node) -> Value:
    x = node.input()
    if x.dtype.kind == "f" and all(node.is_constant(i) for i in (1, 2) if node.has_input(i)):
        low = node.scalar(1) if node.has_input(1) else node.real("min", -math.inf)
        high = node.scalar(2) if node.has_input(2) else node.real("max", math.inf)
        return ops.clamp(x, min(low, high), high)
    if node.has_input(1):
        x = ops.maximum(x, node.input(1))
    return ops.minimum(x, node.input(2)) if node.has_input(2) else x


@converts("Identity", pointwise=True)
def identity(node: Node) -> Item:
    return node.item(0)


@converts("Dropout", constant=(2,), limits="Inference only")
def dropout(node: Node) -> list[Any]:
    node.ignore("is_test", "ratio", "seed")
    if node.has_input(2) and node.scalar(2):
        raise Error("training mode is not supported")
    x = node.value(0)
    return [x, full(x.shape, 1, np.dtype(bool) if node.opset >= 10 else x.dtype)]


@converts("Cast", "CastLike", pointwise=True)
def cast(node: Node) -> Value:
    node.ignore("saturate", "round_mode")  # These are for 8-bit floats.
    if node.operator == "Cast":
        to = required("to", node.integer("to", None))
        # PyTorch widens a float before IsInf, which changes no answer.
        if to == TensorProto.DOUBLE and node.builder.find_users(node.proto.output[0]) == {"IsInf"}:
            return (
                node.value(0) if node.value(0).dtype.kind == "f" else node.input().astype("float32")
            )
        return node.input().astype(to_dtype(to))
    x, dtype = node.value(0), node.value(1).dtype
    if isinstance(x, np.ndarray) and (is_foreign(x.dtype) or x.size == 1):
        with np.errstate(all="ignore"):
            return x.astype(dtype)
    return node.input().astype(dtype)


@converts("BitCast", pointwise=True, limits="Between integers")
def bit_cast(node: Node) -> Value:
    x, dtype = node.input(), to_dtype(required("to", node.integer("to", None)))
    if x.dtype.kind == "f" or dtype.kind not in "iu" or x.dtype.itemsize != dtype.itemsize:
        raise Error(f"only integers of one width are supported, not {x.dtype} and {dtype}")
    return x.astype(dtype)
