"""Dynamic-range quantization: scales that each run takes from its data."""

import numpy as np

from weft import ops
from weft._ir.tensor import Tensor, as_tensor
from weft._types import Shape


def quantize_dynamically(
    x: Tensor, axes: Shape, *, symmetric: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Levels of int8, with a scale and a zero point for each part that `axes` span."""
    if symmetric:
        peak = ops.reduce(abs(x), "max", axes, keep_dims=True)
        peak = ops.where(peak > 0, peak, 127)
        return _nearest(x * (127 / peak)), peak / 127, as_tensor(np.int8(0))
    low = ops.minimum(ops.reduce(x, "min", axes, keep_dims=True), 0)
    high = ops.maximum(ops.reduce(x, "max", axes, keep_dims=True), 0)
    scale = ops.where(high > low, (high - low) / 255, 1)
    zeros = _nearest(-128 - low / scale)
    return _nearest(x * (1 / scale) + zeros.astype(x.dtype)), scale, zeros


def _nearest(x: Tensor) -> Tensor:
    return ops.quantize(x, 1.0, ties="away")
