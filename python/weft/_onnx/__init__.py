"""The ONNX importer. Each module below registers the converters of one family of operators."""

from weft._onnx import (  # noqa: F401
    contraction,
    elementwise,
    logic,
    reduction,
    resize,
    shapes,
    views,
    window,
)
from weft._onnx.source import OnnxSource

__all__ = ["OnnxSource"]
