"""Scales and zero points, from ranges and from weights."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from weft import ops
from weft._error import Error
from weft._ir.tensor import Tensor
from weft._quantize.layers import Layer
from weft._types import Array

Range = tuple[float, float]

LOWEST, HIGHEST = -128, 127
# These keep scales above 0, and the product of two a normal f32.
_MIN_WIDTH = 1e-10
MIN_SCALE = 2.0**-60


@dataclass(frozen=True)
class Grid:
    """The numbers that a tensor's int8 levels stand for: scale * (level - zero)."""

    scale: float
    zero: int

    @classmethod
    def covering(cls, span: Range) -> Grid:
        """The range is widened to hold 0, then slides until 0 is a level."""
        low, high = min(span[0], 0.0), max(span[1], span[0] + _MIN_WIDTH, 0.0)
        scale = (high - low) / (HIGHEST - LOWEST)
        return cls(float(np.float32(scale)), LOWEST + math.floor(-low / scale + 0.5))

    def level(self, number: float) -> int:
        return int(np.clip(np.rint(number / self.scale) + self.zero, LOWEST, HIGHEST))

    def quantize(self, x: Tensor) -> Levels:
        return Levels(ops.quantize(x, self.scale, self.zero), self)


@dataclass(frozen=True)
class Levels:
    tensor: Tensor
    grid: Grid

    def dequantize(self) -> Tensor:
        return ops.dequantize(self.tensor, self.grid.scale, self.grid.zero)


class Weights:
    """A layer's weights and bias, with the finest symmetric scale for each output channel."""

    def __init__(self, layer: Layer) -> None:
        self._axis = layer.channel_axis
        self._numbers = np.moveaxis(layer.weights.evaluate(), self._axis, -1)
        channels = self._numbers.shape[-1]
        self.terms: int = self._numbers.size // channels
        self.largest: Array = np.abs(self._numbers).max(tuple(range(self._numbers.ndim - 1)))
        self.bias: Array = np.zeros(channels)
        if layer.bias:
            self.bias += layer.bias.evaluate().reshape(-1)
        if not (np.isfinite(self.largest).all() and np.isfinite(self.bias).all()):
            raise Error(f"layer '{layer.name}' has NaN or infinite weights; keep it in float")
        self.scales: Array = np.maximum(self.largest.astype(np.float64) / HIGHEST, MIN_SCALE)

    def quantize(self, scales: Array) -> Array:
        """`scales` are at least self.scales, so the levels are from -127 to 127."""
        levels = np.rint(self._numbers / scales.astype(np.float32)).astype(np.int8)
        return np.moveaxis(levels, -1, self._axis)
