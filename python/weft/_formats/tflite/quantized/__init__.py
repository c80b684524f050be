"""Converters for quantized operators, which follow the arithmetic of TFLite's reference kernels."""

from weft._formats.tflite.quantized import (  # noqa: F401
    arithmetic,
    conversions,
    functions,
    layers,
    normalization,
    resampling,
)
