"""Sums over each window that lies inside an [N, H, W, C] image."""

from typing import NamedTuple

from weft._ir.tensor import Tensor, emit
from weft._types import Shape
from weft.ops._views import pad
from weft.ops._window import pool2d


class Moments(NamedTuple):
    mean: Tensor
    # The sum of the squared deviations from that mean.
    scatter: Tensor


def window_sums(image: Tensor, size: Shape) -> Tensor:
    """Integers keep their type, which must hold the sums."""
    height, width = size
    if image.dtype.kind == "f":
        return pool2d(pool2d(image, "avg", (1, width)), "avg", (height, 1)) * (height * width)
    # The rows of sums keep the image's length, which is more likely whole vectors than theirs.
    padded = pad(image, (0, 0, 0, 0), (0, 0, width - 1, 0))
    rows = emit("pool2d", padded, pooling="sum", size=(1, width))
    return emit("pool2d", rows, pooling="sum", size=(height, 1))[:, :, : image.shape[2] - width + 1]


def window_scatter(image: Tensor, size: Shape) -> Tensor:
    """The sum of the squared deviations of floats from their window's mean.

    The sum of squares less the squared sum would cancel. This merges ever longer runs of pixels
    instead, which adds only positive terms, and gives a flat window exactly 0.
    """
    height, width = size
    rows = _grow(Moments(image, image - image), 1, 2, width)
    return _grow(rows, width, 1, height).scatter


def _grow(single: Moments, pixels: int, axis: int, length: int) -> Moments:
    """Of each run of `length` entries along `axis`. An entry stands for so many `pixels`."""
    if length == 1:
        return single
    half = length // 2
    halves = _grow(single, pixels, axis, half)
    runs = _merge(halves, halves, half, half, pixels, axis)
    return _merge(runs, single, 2 * half, 1, pixels, axis) if length % 2 else runs


def _merge(
    first: Moments, second: Moments, first_length: int, second_length: int, pixels: int, axis: int
) -> Moments:
    """Each run of `first`, with the run of `second` that follows it."""
    leading = (slice(None),) * axis
    a = Moments(*(x[(*leading, slice(None, -second_length))] for x in first))
    b = Moments(*(x[(*leading, slice(first_length, None))] for x in second))
    step, share = b.mean - a.mean, second_length / (first_length + second_length)
    between = step * step * (pixels * first_length * share)
    return Moments(a.mean + step * share, a.scatter + b.scatter + between)
