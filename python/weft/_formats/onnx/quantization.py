"""Quantization."""

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import full, widened
from weft._formats.onnx.values import to_dtype
from weft._ir.tensor import Tensor, emit
from weft._types import DType, as_axis

_LIMITS = "8 and 16 bits"


def read_zero_point(node: Node, index: int, dtype: DType) -> Tensor:
    return node.input(index) if node.has_input(index) else full((), 0, dtype)


def _spread(node: Node, parameter: Tensor) -> Tensor:
    """Makes a scale or zero point, for a tensor, an axis or blocks, broadcast against input 0."""
    shape, axis, block = node.value(0).shape, node.integer("axis", 1), node.integer("block_size", 0)
    if parameter.size == 1:
        return parameter.reshape(())
    axis = as_axis(axis, len(shape))
    if block:
        return ops.gather(parameter, np.arange(shape[axis], dtype=np.int32) // block, axis)
    return parameter.reshape(shape[axis], *[1] * (len(shape) - 1 - axis))


@converts("QuantizeLinear", "com.microsoft.QuantizeLinear", limits=_LIMITS)
def quantize(node: Node) -> Value:
    node.ignore("precision", "saturate")
    x, scale = node.input(0), _spread(node, widened(node.input(1)))
    declared = node.integer("output_dtype", 0)
    zero = read_zero_point(node, 2, to_dtype(declared) if declared else np.dtype("uint8"))
    real = x if x.dtype.kind == "f" else x.astype("float32")
    return emit("quantize", real, scale, _spread(node, zero))


@converts("com.microsoft.DequantizeLinear", limits=_LIMITS)
@converts("DequantizeLinear", limits=f"{_LIMITS}; constants of any type")
def dequantize(node: Node) -> Value:
    x, scale, declared = node.input(0), node.input(1), node.integer("output_dtype", 0)
    zero = _spread(node, read_zero_point(node, 2, x.dtype))
    real = emit("dequantize", x, _spread(node, widened(scale)), zero)
    return real.astype(to_dtype(declared) if declared else scale.dtype)


def quantize_dynamically(x: Tensor) -> list[Tensor]:
    """The levels, their scale and their zero point."""
    if x.dtype != np.float32:
        raise Error(f"expected float32, got {x.dtype}")
    low, high = ops.minimum(ops.reduce(x, "min"), 0), ops.maximum(ops.reduce(x, "max"), 0)
    scale = ops.where(high == low, 1, (high - low) / 255)
    zero = emit("quantize", -low, scale, np.uint8(0))
    return [emit("quantize", x, scale, zero), scale, zero]


@converts("DynamicQuantizeLinear")
def dynamic_quantize(node: Node) -> list[Tensor]:
    return quantize_dynamically(node.input())
