"""Canny's edge detector."""

import math

import numpy as np

from weft._error import Error
from weft._ir.tensor import Operand, Tensor, as_tensor
from weft.ops import _elementwise
from weft.ops._bits import Raster
from weft.ops._contours import Runs
from weft.ops._elementwise import clamp, floor, maximum, minimum
from weft.ops._gradients import sobel, strongest_channel
from weft.ops._logic import where
from weft.ops._operands import as_choice, as_image, as_real, as_scalar, check_type
from weft.ops._planes import from_planes, neighbours, to_planes

_FRACTION_BITS = 15
_TAN_22_5 = round(math.tan(math.pi / 8) * 2**_FRACTION_BITS)
# Above every magnitude, and its square fits an int32.
_MAX_LEVEL = 32767
# OpenCV divides gradients of 7x7 pixels, and their thresholds, so that they fit an int16.
_DIVISOR_7X7 = 16
_WEAK, _STRONG = np.uint8(1), np.uint8(2)


def canny(src: Operand, low: Operand, high: Operand, *, size: int = 3, norm: str = "l1") -> Tensor:
    """The edges of a uint8 image, as a mask of 0 and 255 that equals OpenCV's.

    An edge is a ridge of gradients above `low`, somewhere along which one is above `high`. A pixel
    takes the gradient of its strongest channel, so the result is [H, W] or [N, H, W, 1].

    Args:
        low, high: numbers, or run-time scalars.
        size: of the Sobel filter: 3, 5 or 7.
        norm: "l1" for |gx| + |gy|, or "l2".
    """
    image = as_image("src", src)
    check_type("src", image, "uint8")
    is_l2 = as_choice("norm", norm, ("l1", "l2")) == "l2"
    gx, gy = sobel(image, size, "replicate")
    divisor = _DIVISOR_7X7 if size == 7 else 1
    if divisor > 1:
        gx, gy = (_elementwise.round(g / divisor) for g in (gx, gy))
    gx, gy = gx.astype(np.int32), gy.astype(np.int32)
    strength = gx * gx + gy * gy if is_l2 else (abs(gx) + abs(gy)).astype(np.int16)
    strength, gx, gy = strongest_channel(strength, gx, gy)

    first, second = _as_level("low", low, divisor, is_l2), _as_level("high", high, divisor, is_l2)
    grade = where(strength > maximum(first, second), _STRONG, _WEAK)
    is_candidate = _is_ridge(strength, gx, gy) & (strength > minimum(first, second))
    grades = to_planes(where(is_candidate, grade, 0))
    raster = Raster(grades.shape)
    candidates, seeds = raster.pack_both(grades >= _WEAK, grades == _STRONG)
    runs = Runs(raster, candidates, connectivity=8)
    is_edge = runs.find_connected(seeds)
    return from_planes(runs.paint(is_edge.astype(np.uint8) * 255), strength)


def _as_level(name: str, value: Operand, divisor: int, squared: bool) -> Tensor:
    """A threshold in the integers that strengths are compared in."""
    if isinstance(value, Tensor):
        level = clamp(as_scalar(name, value) / divisor, -1, _MAX_LEVEL)
        return floor(level * abs(level) if squared else level).astype(np.int32)
    if math.isnan(number := as_real(name, value)):
        raise Error(f"{name} must be a number, got nan")
    number = min(max(number / divisor, -1), _MAX_LEVEL)
    return as_tensor(np.int32(math.floor(number * abs(number) if squared else number)))


def _is_ridge(strength: Tensor, gx: Tensor, gy: Tensor) -> Tensor:
    """Whether a pixel beats both neighbours along its gradient, to the nearest 45 degrees."""
    at = neighbours(strength, (1, 1))
    run, rise = abs(gx), abs(gy) << _FRACTION_BITS
    is_horizontal = rise < run * _TAN_22_5
    is_vertical = rise > run * (_TAN_22_5 + (2 << _FRACTION_BITS))
    diagonal = where((gx ^ gy) < 0, maximum(at(-1, 1), at(1, -1)), maximum(at(-1, -1), at(1, 1)))
    # Of two equal pixels in a row or a column, the first wins.
    in_row, in_column = maximum(at(0, -1), at(0, 1) - 1), maximum(at(-1, 0), at(1, 0) - 1)
    return strength > where(is_horizontal, in_row, where(is_vertical, in_column, diagonal))
