"""The three ways to choose a tensor's range from its values."""

import math

import numpy as np

from weft._quantize.grids import Range
from weft._types import Array

METHODS = ("minmax", "kl", "outliers")

_OUTLIER_SHARE = 0.0001
_BINS = 2048
_LEVELS = 128


def trim_outliers(values: Array) -> Range:
    """The range without a ten-thousandth of the values at each end."""
    ranks = [math.floor(share * values.size) for share in (_OUTLIER_SHARE, 1 - _OUTLIER_SHARE)]
    low, high = np.sort(values, axis=None)[ranks]
    return float(low), float(high)


def count_magnitudes(values: Array, span: Range) -> Array:
    """A histogram up to the largest magnitude in `span`. Zeros are left out, being exact."""
    magnitudes = np.abs(values[values != 0]).astype(np.float64)
    bins = (magnitudes * (_BINS / (max(-span[0], span[1]) or 1))).astype(np.intp)
    return np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS)


def clip_by_divergence(counts: Array, span: Range) -> Range:
    """The part of `span` whose levels are the least KL divergence from the histogram."""
    if not counts.any():
        return span
    # Without a sign, twice as many levels are left for the magnitudes.
    levels = _LEVELS if span[0] < 0 < span[1] else 2 * _LEVELS
    cut = min(range(_BINS, levels - 1, -1), key=lambda cut: _divergence(counts, cut, levels))
    limit = (cut + 0.5) / _BINS * max(-span[0], span[1])
    return max(span[0], -limit), min(span[1], limit)


def _divergence(counts: Array, cut: int, levels: int) -> float:
    clipped = counts[:cut].astype(np.float64)
    clipped[-1] += counts[cut:].sum()
    used = clipped > 0
    level = np.arange(cut) * levels // cut
    # Each level's count is spread evenly over those of its bins that are in use.
    spread = np.bincount(level, counts[:cut]) / np.maximum(np.bincount(level, used), 1)
    # Both are shares of all the values, so that cutting off most of them never looks good.
    p, q = clipped[used], np.maximum(spread[level][used], 1e-4)
    return float(p @ np.log(p / q))
