"""Arithmetic, activations, casts and batch normalization."""

import math
from collections.abc import Callable
from functools import reduce

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts, required, to_dtype
from weft._tensor import Tensor


def _softplus(x: Tensor) -> Tensor:
    """log(1 + exp(x)), in a form that cannot overflow."""
    return ops.relu(x) + ops.log(1 + ops.exp(-abs(x)))


def _elu(x: Tensor, alpha: float) -> Tensor:
    return ops.relu(x) + alpha * (ops.exp(ops.minimum(x, 0)) - 1)


_UNARY: dict[str, Callable[[Tensor], Tensor]] = {
    "Abs": ops.abs,
    "Ceil": ops.ceil,
    "Erf": ops.erf,
    "Exp": ops.exp,
    "Floor": ops.floor,
    "HardSwish": ops.hard_swish,
    "Log": ops.log,
    "Mish": lambda x: x * ops.tanh(_softplus(x)),
    "Neg": ops.neg,
    "Reciprocal": ops.reciprocal,
    "Relu": ops.relu,
    "Sigmoid": ops.sigmoid,
    "Softplus": _softplus,
    "Softsign": lambda x: x / (1 + abs(x)),
    "Sqrt": ops.sqrt,
    "Tanh": ops.tanh,
}
_BINARY = {"Add": ops.add, "Div": ops.div, "Mul": ops.mul, "Sub": ops.sub}
_VARIADIC = {"Max": ops.maximum, "Min": ops.minimum, "Sum": ops.add}


@converts(*_UNARY)
def unary(node: Node) -> Value:
    return _UNARY[node.operator](node.input())


@converts(*_BINARY)
def binary(node: Node) -> Value:
    return _BINARY[node.operator](node.input(0), node.input(1))


@converts(*_VARIADIC)
def variadic(node: Node) -> Value:
    return reduce(_VARIADIC[node.operator], node.inputs())


@converts("Mean")
def mean(node: Node) -> Value:
    return ops.div(reduce(ops.add, node.inputs()), node.input_count)


@converts("Pow")
def power(node: Node) -> Value:
    base = node.input(0)
    return ops.pow(base, ops.cast(node.input(1), base.dtype))


@converts("Identity")
def identity(node: Node) -> Value:
    return node.value(0)


@converts("Dropout")
def dropout(node: Node) -> Value:
    node.ignore("ratio", "seed")
    if node.has_input(2) and node.scalar(2):
        raise Error("training mode is not supported")
    return node.value(0)


@converts("Cast", "CastLike")
def cast(node: Node) -> Value:
    node.ignore("saturate", "round_mode")  # These are for 8-bit floats.
    if node.operator == "CastLike":
        return node.input().astype(node.value(1).dtype)
    return node.input().astype(to_dtype(required("to", node.integer("to", None))))


@converts("Clip")
def clip(node: Node) -> Value:
    x = node.input()
    if x.dtype.kind == "f" and all(node.is_constant(i) for i in (1, 2) if node.has_input(i)):
        low = node.scalar(1) if node.has_input(1) else node.real("min", -math.inf)
        high = node.scalar(2) if node.has_input(2) else node.real("max", math.inf)
        return ops.clamp(x, min(low, high), high)
    if node.has_input(1):
        x = ops.maximum(x, node.input(1))
    return ops.minimum(x, node.input(2)) if node.has_input(2) else x


@converts("LeakyRelu")
def leaky_relu(node: Node) -> Value:
    return ops.leaky_relu(node.input(), node.real("alpha", 0.01))


@converts("PRelu")
def prelu(node: Node) -> Value:
    x = node.input()
    return ops.relu(x) + node.input(1) * ops.minimum(x, 0)


@converts("HardSigmoid")
def hard_sigmoid(node: Node) -> Value:
    return ops.hard_sigmoid(node.input(), node.real("alpha", 0.2), node.real("beta", 0.5))


@converts("Elu")
def elu(node: Node) -> Value:
    return _elu(node.input(), node.real("alpha", 1.0))


@converts("Selu")
def selu(node: Node) -> Value:
    return node.real("gamma", 1.050700987) * _elu(node.input(), node.real("alpha", 1.673263242))


@converts("Swish")
def swish(node: Node) -> Value:
    x, alpha = node.input(), node.real("alpha", 1.0)
    return ops.silu(x) if alpha == 1 else x * ops.sigmoid(alpha * x)


@converts("Gelu")
def gelu(node: Node) -> Value:
    x = node.input()
    if node.choice("approximate", "none", "tanh") == "none":
        return ops.gelu(x)
    return 0.5 * x * (1 + ops.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x)))


@converts("BatchNormalization")
def batch_normalization(node: Node) -> Value:
    node.ignore("momentum")
    node.require("spatial", 1)
    node.require("training_mode", 0)
    if node.output_count > 1:
        raise Error("training mode, which has several outputs, is not supported")
    x = node.input()
    scale, bias, mean, variance = (ops.cast(node.input(i), x.dtype) for i in range(1, 5))
    return ops.batch_norm(x, scale, bias, mean, variance, node.real("epsilon", 1e-5), axis=1)
