"""The connected components of a mask, and their statistics."""

from typing import NamedTuple

import numpy as np

from weft._error import Error
from weft._ir.tensor import Operand, Tensor, arange, emit
from weft._types import as_int
from weft.ops._bits import Raster
from weft.ops._contours import Runs
from weft.ops._indices import scatter
from weft.ops._logic import where
from weft.ops._operands import as_image, row_axis
from weft.ops._planes import as_plane, columns, from_planes, to_planes
from weft.ops._reduction import reduce, reduce_in_type
from weft.ops._views import broadcast, concat, gather

_FAR = np.int32(2**30)


class Components(NamedTuple):
    """Row i of the last three is about label i. Points are (x, y)."""

    labels: Tensor
    count: Tensor  # type: ignore[assignment]
    boxes: Tensor
    areas: Tensor
    centroids: Tensor


def connected_components(mask: Operand, connectivity: int = 8) -> tuple[Tensor, Tensor]:
    """Labels the regions of pixels that are not zero: (labels, count), both int32.

    The background is 0, and regions are numbered from 1 in the order of their first pixels. As in
    OpenCV, `count` includes the background. Each channel of each image has its own count.

    Args:
        connectivity: 8 joins pixels that share a corner, and 4 only those that share a side.
    """
    image = as_image("mask", mask)
    runs = _find_runs(image, connectivity)
    labels, roots_so_far = _label(runs)
    last_runs = (runs.bits.rank(runs.raster.plane_starts()) >> 1) - 1
    earlier = gather(roots_so_far, last_runs)
    planes, rows = runs.paint(labels), row_axis(image)
    if image.ndim > 2:
        planes = where(planes > 0, planes - earlier[:-1, None, None], 0)
    counts = earlier[1:] - earlier[:-1] + 1
    return from_planes(planes, image), counts.reshape(image.shape[:rows] + image.shape[rows + 2 :])


def component_statistics(mask: Operand, capacity: int, connectivity: int = 8) -> Components:
    """connected_components of one plane, with statistics of the labels below `capacity`.

    `boxes` is int32 [capacity, 4], as (x1, y1, x2, y2), where x2 and y2 are just outside. `areas`
    is int32 [capacity], and `centroids` is float32 [capacity, 2]. Row 0 is the background's. A
    label without pixels has zeros. `count` may be greater than `capacity`.
    """
    image, capacity = as_plane("mask", mask), as_int("capacity", capacity)
    if capacity < 1:
        raise Error(f"capacity must be at least 1, got {capacity}")
    runs = _find_runs(image, connectivity)
    labels, roots_so_far = _label(runs)
    left, y = runs.raster.locate(runs.positions[::2])
    length = runs.positions[1::2] - runs.positions[::2]

    # The far sides are negated, so that one minimum finds all four.
    sides = columns(left, y, -left - length, -y - 1)
    sides = scatter(broadcast(_FAR, (capacity, 4)), labels[:, None], sides, update="min")
    moments = columns(2 * left + length - 1, 2 * y, y * 0 + 1).astype(np.int64) * length[:, None]
    moments = scatter(broadcast(np.int64(0), (capacity, 3)), labels[:, None], moments, update="add")

    background_sides, background_moments = _measure_background(image)
    sides = concat([background_sides[None], sides[1:]])
    moments = concat([background_moments[None], moments[1:]])
    areas = moments[:, 2].astype(np.int32)
    exists = areas[:, None] > 0
    sums = moments.astype(np.float32)
    return Components(
        from_planes(runs.paint(labels), image),
        roots_so_far[-1] + 1,
        where(exists, sides * [1, 1, -1, -1], 0),
        areas,
        where(exists, sums[:, :2] / (2 * sums[:, 2:]), 0),
    )


def _find_runs(image: Tensor, connectivity: int) -> Runs:
    if as_int("connectivity", connectivity) not in (4, 8):
        raise Error(f"connectivity must be 4 or 8, got {connectivity}")
    mask = to_planes(image.astype(np.bool_))
    raster = Raster(mask.shape)
    return Runs(raster, raster.pack(mask), connectivity)


def _label(runs: Runs) -> tuple[Tensor, Tensor]:
    """For each run: its label among all planes, and the greatest label up to it."""
    roots = runs.find_roots()
    is_root = roots == arange(0, runs.count)
    roots_so_far = emit("cumsum", is_root.astype(np.int32), axis=0) - 1
    return gather(roots_so_far, roots), roots_so_far


def _measure_background(image: Tensor) -> tuple[Tensor, Tensor]:
    """Its sides and its moments, from the number of its pixels in each column and each row."""
    is_blank = (~image.astype(np.bool_)).astype(np.int32)
    near, far, moments = [], [], []
    for axis in (0, 1):
        counts = reduce_in_type(is_blank, "sum", axis)
        at = arange(0, counts.shape[0])
        near.append(reduce(where(counts > 0, at, _FAR), "min"))
        far.append(reduce(where(counts > 0, -at - 1, _FAR), "min"))
        moments.append(reduce(counts.astype(np.int64) * (2 * at), "sum"))
    return columns(*near, *far), columns(*moments, reduce(counts.astype(np.int64), "sum"))
