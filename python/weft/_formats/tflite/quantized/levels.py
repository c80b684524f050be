"""What the levels of an operator's operands and result stand for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from weft import ops
from weft._error import Error
from weft._formats.tflite.activations import bounds, fused_name
from weft._formats.tflite.node import Node
from weft._formats.tflite.quantized.fixed_point import round_away, scale_by
from weft._formats.tflite.tensors import Declaration, Quantization
from weft._ir.tensor import Tensor, emit
from weft._types import Array, DType


@dataclass(frozen=True)
class Levels:
    """TFLite combines scales now in float32 and now in float64, and so must converters."""

    dtype: DType
    scale: np.float32
    zero: int

    @classmethod
    def of(cls, tensor: Declaration) -> "Levels":
        parameters = quantization(tensor)
        if parameters.scales.size != 1:
            raise Error(f"'{tensor.name}' must have one scale, not {parameters.scales.size}")
        return cls(tensor.dtype, parameters.scales[0], int(parameters.zero_points[0]))

    @property
    def wide_scale(self) -> np.float64:
        """Unlike a Python float, it may be divided by zero."""
        return np.float64(self.scale)

    @property
    def lowest(self) -> int:
        return int(np.iinfo(self.dtype).min)

    @property
    def highest(self) -> int:
        return int(np.iinfo(self.dtype).max)

    def centre(self, x: Tensor) -> Tensor:
        return x.astype(np.int32) - self.zero

    def rescaled(self, x: Tensor, real: ArrayLike) -> Tensor:
        return scale_by(x, real, self.dtype, self.zero)

    def clamped(self, x: Tensor, activation: str) -> Tensor:
        reals = np.array(bounds(activation), np.float32)
        steps = np.where(np.isfinite(reals) & (reals != 0), reals / self.scale, reals)
        low, high = np.clip(round_away(steps) + self.zero, self.lowest, self.highest).tolist()
        if low > high:
            raise Error(f"{activation} needs a result whose scale is not negative")
        return x if (low, high) == (self.lowest, self.highest) else ops.clamp(x, low, high)


def quantization(tensor: Declaration) -> Quantization:
    parameters = tensor.quantization
    if parameters is None:
        raise Error(f"'{tensor.name}' has no scale, though the operator is quantized")
    limits, zeros = np.iinfo(tensor.dtype), parameters.zero_points
    if not np.isfinite(parameters.scales).all():
        raise Error(f"'{tensor.name}' has a scale that is not finite")
    if not ((limits.min <= zeros) & (zeros <= limits.max)).all():
        raise Error(f"'{tensor.name}' has a zero point that {tensor.dtype} cannot hold")
    return parameters


def per_channel(tensor: Declaration, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The scales and zero points, shaped to broadcast against the tensor."""
    parameters = quantization(tensor)
    count, axis = parameters.scales.size, parameters.axis
    if count > 1 and not (0 <= axis < len(shape) and shape[axis] == count):
        raise Error(f"'{tensor.name}' has {count} scales for axis {axis} of the shape {shape}")
    spread = [count] + [1] * (len(shape) - axis - 1) if count > 1 else []
    return parameters.scales.reshape(spread), parameters.zero_points.astype(tensor.dtype).reshape(
        spread
    )


def operand(node: Node, index: int = 0) -> Levels:
    return Levels.of(node.declared(index))


def result(node: Node) -> Levels:
    return Levels.of(node.result())


def centred(node: Node, index: int = 0) -> Tensor:
    return operand(node, index).centre(node.input(index))


def dequantized(node: Node, index: int) -> Tensor:
    x = node.input(index)
    if node.declared(index).quantization is None:
        return x
    return emit("dequantize", x, *per_channel(node.declared(index), x.shape))


def finish(node: Node, x: Tensor, real: ArrayLike) -> Tensor:
    """The result's levels for `x` times `real`, after the fused activation."""
    levels = result(node)
    return levels.clamped(levels.rescaled(x, real), fused_name(node))
