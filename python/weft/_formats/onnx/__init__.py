"""The ONNX importer. Each module below registers the converters of one family of operators."""

from weft._formats.onnx import (  # noqa: F401
    activations,
    attention,
    contraction,
    control,
    convolution,
    detection,
    elementwise,
    functions,
    indexing,
    logic,
    normalization,
    pooling,
    quantization,
    quantized_layers,
    recurrent,
    reduction,
    resize,
    sampling,
    sequences,
    shapes,
    signal,
    views,
)
from weft._formats.onnx.source import OnnxSource

__all__ = ["OnnxSource"]
