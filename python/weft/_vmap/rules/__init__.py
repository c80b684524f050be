"""How each named operator runs on all items at once. Importing a family registers its rules."""

from weft._vmap.operation import RULES
from weft._vmap.rules import axes, elementwise, images, indexing, products, views, windows

__all__ = ["RULES", "axes", "elementwise", "images", "indexing", "products", "views", "windows"]
