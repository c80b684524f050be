"""Activations."""

import math
from collections.abc import Callable
from functools import partial

from weft import ops
from weft._formats.importing import Value, parametric_relu, positions
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import per_channel
from weft._ir.tensor import Tensor, emit


def _softplus(x: Tensor) -> Tensor:
    """log(1 + exp(x)), in a form that cannot overflow."""
    return ops.relu(x) + emit("math", ops.exp(-abs(x)), function="log1p")


def _elu(x: Tensor, alpha: float, width: float = 1) -> Tensor:
    return ops.relu(x) + alpha * emit("math", ops.minimum(x, 0) / width, function="expm1")


def _shrink(x: Tensor, lambd: float, bias: float) -> Tensor:
    real = x if x.dtype.kind == "f" else x.astype("float32")
    inner = ops.where(real > lambd, real - bias, 0)
    return ops.where(real < -lambd, real + bias, inner).astype(x.dtype)


# Each function, and the defaults of the attributes that it takes after the tensor.
ACTIVATIONS: dict[str, tuple[Callable[..., Tensor], dict[str, float]]] = {
    "Celu": (lambda x, alpha: _elu(x, alpha, alpha), {"alpha": 1.0}),
    "Elu": (_elu, {"alpha": 1.0}),
    "HardSigmoid": (ops.hard_sigmoid, {"alpha": 0.2, "beta": 0.5}),
    "HardSwish": (ops.hard_swish, {}),
    "LeakyRelu": (ops.leaky_relu, {"alpha": 0.01}),
    "Mish": (lambda x: x * ops.tanh(_softplus(x)), {}),
    "Relu": (ops.relu, {}),
    "Selu": (lambda x, a, gamma: gamma * _elu(x, a), {"alpha": 1.673263242, "gamma": 1.050700987}),
    "Shrink": (_shrink, {"lambd": 0.5, "bias": 0.0}),
    "Sigmoid": (ops.sigmoid, {}),
    "Softplus": (_softplus, {}),
    "Softsign": (lambda x: x / (1 + abs(x)), {}),
    "Swish": (lambda x, a: ops.silu(x) if a == 1 else x * ops.sigmoid(a * x), {"alpha": 1.0}),
    "Tanh": (ops.tanh, {}),
    "ThresholdedRelu": (lambda x, alpha: ops.where(x > alpha, x, 0), {"alpha": 1.0}),
}


@converts(*ACTIVATIONS, pointwise=True)
def activation(node: Node) -> Value:
    function, defaults = ACTIVATIONS[node.operator]
    return function(node.input(), *(node.real(name, value) for name, value in defaults.items()))


@converts("PRelu", pointwise=True)
def prelu(node: Node) -> Value:
    x, slope = node.input(0), node.input(1)
    if node.opset < 7 and slope.ndim == 1:
        slope = per_channel(slope, x.ndim)
    return parametric_relu(x, slope)


@converts("Gelu", pointwise=True)
def gelu(node: Node) -> Value:
    x = node.input()
    if node.choice("approximate", "none", "tanh") == "none":
        return ops.gelu(x)
    # (1 + tanh(z)) / 2 is sigmoid(2 z), which does not cancel.
    return x * ops.sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x))


def normalize_exponentials(
    x: Tensor, axis: int, flattens: bool, function: Callable[[Tensor, int], Tensor]
) -> Tensor:
    """Before opset 13, all the axes from `axis` on are flattened into one."""
    rows = x.reshape(*x.shape[:axis], math.prod(x.shape[axis:])) if flattens else x
    return function(rows, axis).reshape(x.shape)


def _hardmax(x: Tensor, axis: int) -> Tensor:
    first = emit("arg_reduce", x, reduction="max", axis=axis, keep_dims=True)
    return (first == positions(x.shape[axis], x.ndim - 1 - axis)).astype(x.dtype)


_ALONG_AN_AXIS: dict[str, Callable[[Tensor, int], Tensor]] = {
    "Hardmax": _hardmax,
    "LogSoftmax": partial(ops.softmax, log=True),
    "Softmax": ops.softmax,
}


@converts(*_ALONG_AN_AXIS)
def along_an_axis(node: Node) -> Value:
    x, flattens = node.input(), node.opset < 13
    axis = node.axis(x.ndim, 1 if flattens else -1)
    return normalize_exponentials(x, axis, flattens, _ALONG_AN_AXIS[node.operator])
