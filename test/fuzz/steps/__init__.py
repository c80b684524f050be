"""Each module registers the steps of one family of operators."""

from steps import arithmetic, images, layers, quantized, selection, views  # noqa: F401
