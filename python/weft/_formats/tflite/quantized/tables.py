"""Functions of one level, as lookup tables."""

from collections.abc import Callable

import numpy as np

from weft import ops
from weft._formats.tflite.quantized.fixed_point import round_away
from weft._formats.tflite.quantized.levels import Levels
from weft._ir.graph import Graph
from weft._ir.tensor import Tensor
from weft._types import Array

Function = Callable[[Array], Array]

_SEGMENTS = 512


def tabulate(function: Callable[[Tensor], Tensor], arguments: Array) -> Array:
    """Computes a function of weft.ops now."""
    with Graph().activate() as graph:
        return graph.evaluate(function(graph.add_constant(arguments.astype(np.int32))))


def all_levels(levels: Levels) -> Array:
    return np.arange(levels.lowest, levels.highest + 1)


def look_up(x: Tensor, table: Array, to: Levels) -> Tensor:
    """The table has an entry for each level of x's type, from the least. It is saturated."""
    entries = np.clip(np.nan_to_num(table), to.lowest, to.highest).astype(to.dtype)
    return ops.gather(entries, x.astype(np.int32) - int(np.iinfo(x.dtype).min))


def apply(function: Function, x: Tensor, source: Levels, to: Levels) -> Tensor:
    """The levels nearest to a function of the real numbers."""
    if x.dtype == np.int16:
        return interpolate(x.astype(np.int32), sample(function, source, to)).astype(np.int16)
    reals = source.scale * (all_levels(source) - source.zero).astype(np.float32)
    return look_up(x, round_away(_times(_call(function, reals), 1 / to.scale)) + to.zero, to)


def sample(function: Function, source: Levels, to: Levels, precision: type = np.float32) -> Array:
    """The ends of segments for 16-bit levels, each moved to share its error with the middle."""
    first, last = (
        precision(source.scale) * precision(x - source.zero)
        for x in (source.lowest, source.highest)
    )
    low, high = (precision(to.scale) * precision(x - to.zero) for x in (to.lowest, to.highest))
    step, gain = (last - first) / precision(_SEGMENTS), precision(2**16) / (high - low)
    starts = first + np.arange(_SEGMENTS + 1).astype(precision) * step
    ends, middles = (_times(_call(function, x), gain) for x in (starts, starts[:-1] + step / 2))
    knots: Array = round_away(ends).astype(precision)
    errors = round_away((ends[1:] + knots[:-1]) / 2) - round_away(middles)
    knots[:-1] -= round_away(np.where(np.isfinite(errors), errors, 0) / 2)
    knots[-1:] = round_away(_times(_call(function, np.array([last])), gain))
    return np.asarray(
        np.clip(np.nan_to_num(knots, nan=to.highest), to.lowest, to.highest), np.int32
    )


def interpolate(x: Tensor, knots: Array) -> Tensor:
    """Of 16-bit levels, held as int32."""
    segment, slopes = (x >> 7) + _SEGMENTS // 2, np.diff(knots).astype(np.int16).astype(np.int32)
    return ops.gather(knots, segment) + ((ops.gather(slopes, segment) * (x & 127) + 64) >> 7)


def _times(reals: Array, gain: np.floating) -> Array:
    """Zero stays zero, even if the gain has overflowed."""
    return np.where(reals == 0, reals, reals * gain)


def _call(function: Function, x: Array) -> Array:
    """Through float64, so that no table depends on the host's float32 functions."""
    return function(x.astype(np.float64)).astype(x.dtype)
