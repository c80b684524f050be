"""The TFLite importer. Each module below registers the converters of one family of operators."""

from weft._formats.tflite import (  # noqa: F401
    activations,
    arithmetic,
    audio,
    control,
    detection,
    indexing,
    layers,
    logic,
    mediapipe,
    quantized,
    recurrent,
    reductions,
    resampling,
    shapes,
    views,
)
from weft._formats.tflite.source import TfliteSource

__all__ = ["TfliteSource"]
