"""The image operators in plain NumPy, for images of any of the three layouts."""

from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SHAPES = [(1, 1), (1, 9), (7, 1), (16, 32), (13, 21), (9, 10, 3), (2, 5, 7, 4)]
BORDERS = {"constant": "constant", "replicate": "edge", "reflect101": "reflect"}


def as_batch(x):
    return x if x.ndim == 4 else x.reshape(1, *x.shape[:2], -1)


def like(batch, x):
    """A batch in the layout of `x`."""
    return batch if x.ndim == 4 else batch[0] if x.ndim == 3 else batch[0, ..., 0]


def saturate(values, dtype):
    return np.clip(values, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def divide(sums, divisor, rounding):
    if rounding == "nearest":
        return (2 * sums + divisor) // (2 * divisor)
    return np.sign(sums) * (np.abs(sums) // divisor)


def boxes(x, size, border, value):
    """The neighbourhood of each pixel, on two more axes."""
    pads = [(0, 0), *((extent // 2, (extent - 1) // 2) for extent in size), (0, 0)]
    fill = {"constant_values": value} if border == "constant" else {}
    return sliding_window_view(np.pad(as_batch(x), pads, BORDERS[border], **fill), size, (1, 2))


def rank_filter(x, kind, border="replicate", value=0, mask=None):
    mask = np.ones((3, 3), bool) if mask is None else np.asarray(mask, bool)
    ordered = np.sort(boxes(x, mask.shape, border, value)[..., mask])
    return like(ordered[..., {"erode": 0, "median": mask.sum() // 2, "dilate": -1}[kind]], x)


def convolve(x, weights, border="replicate", value=0, scale=1, dtype=None, rounding="truncate"):
    weights = np.asarray(weights, np.int64)
    sums = like((boxes(x, weights.shape, border, value) * weights).sum((-2, -1)), x)
    if x.dtype.kind == "f":
        return sums / scale
    return saturate(divide(sums, scale, rounding), dtype or x.dtype)


def resize(x, size, method, rounding="truncate"):
    """Each axis is a matrix of whole weights, whose rows have one sum."""
    batch = as_batch(x)
    rows, columns = (_weights(batch.shape[1 + i], size[i], method) for i in (0, 1))
    sums = like(np.einsum("yh,nhwc,xw->nyxc", rows, batch, columns, optimize=True), x)
    total = rows[0].sum() * columns[0].sum()
    return sums / total if x.dtype.kind == "f" else divide(sums, total, rounding).astype(x.dtype)


def _weights(extent, size, method):
    if method == "area" and size <= extent:
        return np.eye(extent, dtype=np.int64).repeat(size, 0).reshape(size, extent, -1).sum(1)
    weights = np.zeros((size, extent), np.int64)
    for pixel in range(size):
        centre = Fraction(2 * pixel + 1, 2 * size) * extent
        if method != "bilinear":
            weights[pixel, int(centre)] = 1
            continue
        whole, rest = divmod(centre - Fraction(1, 2), 1)
        for source, share in [(whole, 1 - rest), (whole + 1, rest)]:
            weights[pixel, min(max(source, 0), extent - 1)] += int(share * 2 * size)
    return weights
