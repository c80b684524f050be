"""The ONNX importer. Each module below registers the converters of one family of operators."""

from weft._onnx import contraction, elementwise, reduction, resize, shapes, views, window  # noqa: F401
from weft._onnx.source import OnnxSource

__all__ = ["OnnxSource"]
