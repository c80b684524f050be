"""One layer, in each of the three modes."""

import numpy as np

from weft import ops
from weft._ir.graph import active_graph
from weft._ir.tensor import Tensor, as_tensor, emit
from weft._quantize.grids import HIGHEST, LOWEST, MIN_SCALE, Grid, Levels, Weights
from weft._quantize.layers import Layer

# An i32 holds 2^30 of products, 2^29 of bias and 2^29 of residual.
_MAX_TERMS = 2**15
_MAX_BIAS_STEPS = 2**29
_MAX_RESIDUAL_STEPS = 2**21
# Rounding a residual's steps down coarsens the weights by up to their reciprocal.
_MIN_RESIDUAL_STEPS = 4


def build_weights_only(layer: Layer, x: Tensor, residual: Tensor | None) -> Tensor:
    weights = Weights(layer)
    levels = weights.quantize(weights.scales)
    numbers = ops.dequantize(levels, weights.scales.astype(np.float32), axis=layer.channel_axis)
    dtype = layer.product.value.dtype
    y = layer.product.repeat(x.astype(dtype), numbers.astype(dtype), *_own_bias(layer))
    if layer.bias and not _own_bias(layer):
        y += layer.bias.value
    return _finish(layer, y, residual)


def build_dynamic(layer: Layer, x: Tensor, residual: Tensor | None) -> Tensor:
    """Each run finds the input's range: one for each row of a matrix, or one for all images."""
    weights = Weights(layer)
    if weights.terms > _MAX_TERMS:
        return build_weights_only(layer, x, residual)
    x = x.astype(np.float32)
    by_row = layer.product.operator == "matmul"
    axes = [x.ndim - 1] if by_row else list(range(x.ndim))
    shape = (*x.shape[:-1], 1) if by_row else ()
    low = ops.minimum(ops.reduce(x, "min", axes=axes), 0).reshape(shape)
    high = ops.maximum(ops.reduce(x, "max", axes=axes), 0).reshape(shape)
    scale = ops.maximum((high - low) / (HIGHEST - LOWEST), MIN_SCALE)
    zero = emit("quantize", -low, scale, as_tensor(np.int8(LOWEST)))
    levels = emit("quantize", x, scale, zero)
    sums = _multiply(layer, levels, zero, as_tensor(weights.quantize(weights.scales)))
    y = sums.astype(np.float32) * scale * weights.scales.astype(np.float32)
    return _finish(layer, y + weights.bias.astype(np.float32), residual)


def build_static(
    layer: Layer, x: Levels, residual: Levels | None, grid: Grid | None
) -> tuple[Tensor, Levels | None]:
    """The layer's result as numbers, and as levels if they have a grid."""
    weights = Weights(layer)
    addend = residual.dequantize() if residual else None
    if weights.terms > _MAX_TERMS:
        y = build_weights_only(layer, x.dequantize(), addend)
        return y, grid.quantize(y) if grid else None

    # What one step of each channel's sums stands for.
    step = np.maximum(x.grid.scale * weights.scales, np.abs(weights.bias) / _MAX_BIAS_STEPS)
    multiples = np.zeros_like(step)
    if residual and (residual.grid.scale / step).min() >= _MIN_RESIDUAL_STEPS:
        # A level of the residual is made a whole number of steps, so adding it is exact.
        multiples = np.minimum(np.floor(residual.grid.scale / step), _MAX_RESIDUAL_STEPS)
        step, addend = residual.grid.scale / multiples, None
    offsets = np.rint(weights.bias / step) - multiples * (residual.grid.zero if residual else 0)
    sums = _multiply(
        layer,
        x.tensor,
        as_tensor(np.int8(x.grid.zero)),
        as_tensor(weights.quantize(step / x.grid.scale)),
        as_tensor(offsets.astype(np.int32)),
    )
    if residual and addend is None:
        sums += residual.tensor.astype(np.int32) * multiples.astype(np.int32)

    y = _finish(layer, ops.dequantize(sums, step.astype(np.float32)), addend)
    if grid is None or addend is not None:
        return y, grid.quantize(y) if grid else None
    factors = as_tensor((step / grid.scale).astype(np.float32))
    levels = emit("requantize", sums, factors, as_tensor(np.int8(grid.zero)))
    low, high = map(grid.level, _find_bounds(layer))
    if (low, high) != (LOWEST, HIGHEST):
        levels = ops.clamp(levels, low, high)
    return y, Levels(levels, grid)


def _own_bias(layer: Layer) -> list[Tensor]:
    return [operand.value for operand in layer.product.operands[2:]]


def _multiply(layer: Layer, x: Tensor, zero: Tensor, weights: Tensor, *bias: Tensor) -> Tensor:
    operands = x, weights, zero, as_tensor(np.int8(0)), *bias
    return layer.product.repeat(*operands, operator=f"integer_{layer.product.operator}")


def _finish(layer: Layer, y: Tensor, residual: Tensor | None) -> Tensor:
    y = y.astype(layer.end.value.dtype)
    if residual is not None:
        y += residual.astype(y.dtype)
    return layer.activation.repeat(y) if layer.activation else y


def _find_bounds(layer: Layer) -> list[float]:
    """The least and the greatest result of the activation."""
    bounds = as_tensor(np.array([-np.inf, np.inf], layer.end.value.dtype))
    bounded = layer.activation.repeat(bounds) if layer.activation else bounds
    return [float(bound) for bound in active_graph().evaluate(bounded)]
