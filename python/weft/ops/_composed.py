"""What importers need beyond the named operators, made of them. Internal.

Channels are last, axes are not negative, and `pad` has (before, after) for each spatial axis.
"""

import math
from typing import Literal

import numpy as np

from weft._error import Error
from weft._ir.tensor import Tensor, emit
from weft._types import Array, Shape
from weft.ops._reduction import reduce
from weft.ops._views import gather
from weft.ops._window import pool2d


def pool(
    x: Tensor,
    kind: str,
    size: Shape,
    stride: Shape,
    dilation: Shape,
    pad: Shape,
    *,
    exclude_padding: bool = True,
    size_rounding: str = "floor",
) -> Tensor:
    """pool2d for one to three spatial axes. Every kind is separable, counts included."""

    def pool_plane(images: Tensor, first: int, last: int) -> Tensor:
        ones = (1,) * (2 - (last - first))
        return pool2d(
            images,
            kind,
            ones + size[first:last],
            ones + stride[first:last],
            (0, 0) * len(ones) + pad[2 * first : 2 * last],
            exclude_padding,
            size_rounding,
            dilation=ones + dilation[first:last],
        )

    _check_window(x, size, stride, dilation, pad)
    batch, *extents, channels = x.shape
    if len(extents) == 2:
        return pool_plane(x, 0, 2)
    if len(extents) == 3:
        x = pool_plane(x.reshape(batch * extents[0], *extents[1:], channels), 1, 3)
    rest = x.shape[-len(extents) :]
    x = pool_plane(x.reshape(batch, 1, extents[0], math.prod(rest)), 0, 1)
    return x.reshape(batch, x.shape[2], *rest)


def arg_max_pool(
    x: Tensor,
    size: Shape,
    stride: Shape,
    dilation: Shape,
    pad: Shape,
    *,
    size_rounding: str = "floor",
) -> Tensor:
    """The row-major position, among the spatial axes, of each window's first maximum."""
    shape = pool(x, "max", size, stride, dilation, pad, size_rounding=size_rounding).shape
    batch, *extents, channels = x.shape
    positions = np.zeros((1, 1), np.int32)
    for axis, extent in enumerate(extents):
        starts = np.arange(shape[axis + 1]) * stride[axis] - pad[2 * axis]
        taps = starts[:, None] + np.arange(size[axis]) * dilation[axis]
        # A tap in the padding repeats the nearest real one, which changes no first maximum.
        first = np.where(taps >= 0, taps, extent).min(1, keepdims=True)
        last = np.where(taps < extent, taps, 0).max(1, keepdims=True)
        both = positions[:, None, :, None] * extent + taps.clip(first, last)[:, None, :]
        positions = both.reshape(len(positions) * len(taps), -1).astype(np.int32)
    windows = gather(x.reshape(batch, math.prod(extents), channels), positions, 1)
    best = emit("arg_reduce", windows, reduction="max", axis=2)
    rows = np.arange(len(positions), dtype=np.int32)[:, None] * positions.shape[1]
    return gather(positions.ravel(), best + rows).reshape(shape)


def top_k(x: Tensor, k: int, axis: int, largest: bool = True) -> tuple[Tensor, Tensor]:
    """The values, and their int32 indices."""
    indices = emit("arg_sort", x, axis=axis, count=k, descending=largest)
    return emit("gather_elements", x, indices, axis=axis), indices


def pad_by_index(
    x: Tensor, before: Shape, after: Shape, mode: Literal["wrap", "symmetric", "reflect", "edge"]
) -> Tensor:
    """As numpy.pad."""
    for axis, (extent, *added) in enumerate(zip(x.shape, before, after, strict=True)):
        if any(added) and extent == 0:
            raise Error(f"cannot extend the empty axis {axis} in the mode {mode}")
        if any(added):
            x = gather(x, np.pad(np.arange(extent, dtype=np.int32), added, mode), axis)
    return x


def resample(x: Tensor, axis: int, indices: Array, weights: Array) -> Tensor:
    """Along `axis`, output o is the sum over t of weights[o, t] * x[indices[o, t]]."""
    factors = weights.reshape(weights.shape + (1,) * (x.ndim - axis - 1)).astype(np.float32)
    taps = gather(x, indices.astype(np.int32), axis).astype(np.float32)
    return reduce(taps * factors, "sum", axis + 1).astype(x.dtype)


def _check_window(x: Tensor, size: Shape, stride: Shape, dilation: Shape, pad: Shape) -> None:
    axes = x.ndim - 2
    if not 1 <= axes <= 3:
        raise Error(f"expected one to three spatial axes, got the shape {x.shape}")
    if (len(size), len(stride), len(dilation), len(pad)) != (axes, axes, axes, 2 * axes):
        raise Error(
            f"expected a window on {axes} axes, got size {size}, stride {stride}, "
            f"dilation {dilation} and pad {pad}"
        )
