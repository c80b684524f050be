"""Windows and resampling in plain NumPy, in float64, written from the operators' definitions."""

import math
from fractions import Fraction

import numpy as np


def _window_count(extent, before, after, span, stride, rounding):
    room = extent + before + after - span
    count = (room // stride if rounding == "floor" else -(-room // stride)) + 1
    return count - (rounding == "ceil_inside" and (count - 1) * stride >= extent + before)


def windows(
    x,
    size,
    pad=(0, 0, 0, 0),
    stride=(1, 1),
    dilation=(1, 1),
    size_rounding="floor",
    *,
    padding=0,
    overhang=0,
):
    """[N, H, W, C, height, width]. `overhang` fills what rounding up adds beyond the padding."""
    sides = [(0, 0), pad[:2], pad[2:], (0, 0)]
    spans = [(size[i] - 1) * dilation[i] + 1 for i in range(2)]
    rows, columns = (
        _window_count(x.shape[i + 1], *sides[i + 1], spans[i], stride[i], size_rounding)
        for i in range(2)
    )
    x = np.pad(x.astype(np.float64), sides, constant_values=padding)
    x = np.pad(x, [(0, 0), (0, stride[0]), (0, stride[1]), (0, 0)], constant_values=overhang)
    view = np.lib.stride_tricks.sliding_window_view(x, spans, axis=(1, 2))
    return view[:, :: stride[0], :: stride[1], :, :: dilation[0], :: dilation[1]][
        :, :rows, :columns
    ]


def conv2d(x, weights, bias=0, groups=1, **window):
    taps = np.split(windows(x, weights.shape[1:3], **window), groups, axis=3)
    filters = np.split(weights.astype(np.float64), groups)
    parts = [np.tensordot(t, f, ([4, 5, 3], [1, 2, 3])) for t, f in zip(taps, filters, strict=True)]
    return np.concatenate(parts, axis=3) + bias


def depthwise_conv2d(x, weights, bias=0, depth_multiplier=1, **window):
    taps = np.repeat(windows(x, weights.shape[:2], **window), depth_multiplier, axis=3)
    return np.einsum("nyxcij,ijc->nyxc", taps, weights.astype(np.float64)) + bias


def pool2d(x, kind, size, exclude_padding=True, **window):
    if kind == "max":
        return windows(x, size, **window, padding=-np.inf, overhang=-np.inf).max((4, 5))
    counts = windows(np.ones_like(x), size, **window, padding=int(not exclude_padding)).sum((4, 5))
    taps = windows(x, size, **window)
    return taps.sum((4, 5)) / counts if kind == "avg" else np.sqrt((taps**2).sum((4, 5)) / counts)


_HALF = Fraction(1, 2)
_POSITIONS = {
    "half_pixel": lambda o, old, new: (o + _HALF) * old / new - _HALF,
    "asymmetric": lambda o, old, new: Fraction(o * old, new),
    "align_corners": lambda o, old, new: Fraction(o * (old - 1), max(new - 1, 1)),
}
_ROUNDINGS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "half_up": lambda position: math.floor(position + _HALF),
    "half_down": lambda position: math.ceil(position - _HALF),
}


def resize(x, size, method="bilinear", coordinates="half_pixel", nearest="half_up"):
    for axis, new in enumerate(size, 1):
        old = x.shape[axis]
        at = [min(max(_POSITIONS[coordinates](o, old, new), 0), old - 1) for o in range(new)]
        if method == "nearest":
            x = x.take([_ROUNDINGS[nearest](position) for position in at], axis)
        else:
            at = np.array(at, np.float64)
            x = np.apply_along_axis(lambda v, at=at: np.interp(at, np.arange(v.size), v), axis, x)
    return x


def softmax(x, axis=-1, beta=1.0, log=False):
    z = beta * x.astype(np.float64)
    z -= z.max(axis, keepdims=True)
    total = np.exp(z).sum(axis, keepdims=True)
    return z - np.log(total) if log else np.exp(z) / total
