"""The modes of Resize that weft.resize lacks, as a table of taps for each axis."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from weft import ops
from weft._formats.limits import check_table
from weft._ir.extent import is_same
from weft._ir.tensor import Tensor
from weft._types import Array, Size
from weft.ops import _composed

_HALF = Fraction(1, 2)
_WHOLE = Fraction(0), Fraction(1)
# Each position is an exact fraction, which takes microseconds.
_LONGEST_AXIS = 2**20
_ROUNDINGS = {
    "floor": math.floor,
    "ceil": math.ceil,
    "half_up": lambda position: math.floor(position + _HALF),
    "half_down": lambda position: math.ceil(position - _HALF),
}


@dataclass(frozen=True)
class Axis:
    """How one axis is sampled. The defaults leave it as it is."""

    size: Size
    # None stands for the ratio of the two extents, where that varies.
    step: Fraction | None = Fraction(1)
    coordinates: str = "asymmetric"
    nearest: str = "floor"
    region: tuple[Fraction, Fraction] = _WHOLE

    def keeps(self, extent: Size) -> bool:
        return is_same(self.size, extent) and self.step == 1 and self.region == _WHOLE

    def find_step(self, extent: Size) -> Fraction:
        """This looks at the extents' values, if their ratio varies."""
        return Fraction(int(extent), int(self.size)) if self.step is None else self.step

    def locate(self, index: int, extent: int) -> Fraction:
        """Where an output lies in the input."""
        step, size = self.find_step(extent), int(self.size)
        centre, (start, end) = (index + _HALF) * step, self.region
        match self.coordinates:
            case "asymmetric":
                return index * step
            case "half_pixel":
                return centre - _HALF
            case "half_pixel_symmetric":
                return centre - _HALF + (extent - size * step) / 2
            case "tf_half_pixel_for_nn":
                return centre
        alone = _HALF if self.coordinates == "tf_crop_and_resize" else 0
        progress = Fraction(index, size - 1) if size > 1 else alone
        return (start + progress * (end - start)) * (extent - 1)


@dataclass(frozen=True)
class Filter:
    mode: str
    antialias: bool
    cubic_coefficient: float
    excludes_outside: bool
    extrapolation: float

    def stretch(self, axis: Axis, extent: Size) -> float:
        smooths = self.antialias and self.mode != "nearest"
        return max(float(axis.find_step(extent)), 1) if smooths else 1

    def weigh(self, distances: Array) -> Array:
        d, a = np.abs(distances), self.cubic_coefficient
        if self.mode == "linear":
            return np.asarray(np.maximum(1 - d, 0))
        near, far = ((a + 2) * d - (a + 3)) * d * d + 1, a * (((d - 5) * d + 8) * d - 4)
        return np.where(d <= 1, near, np.where(d < 2, far, 0))


def resample(x: Tensor, index: int, axis: Axis, sampler: Filter) -> Tensor:
    extent = int(x.shape[index])
    check_table(axis.size, _LONGEST_AXIS)
    places = [axis.locate(i, extent) for i in range(axis.size)]
    if sampler.mode == "nearest":
        chosen = [_ROUNDINGS[axis.nearest](place) for place in places]
        y = ops.gather(x, np.clip(chosen, 0, extent - 1).astype(np.int32), index)
    else:
        stretch, centres = sampler.stretch(axis, extent), np.array(places, np.float64)[:, None]
        reach = math.ceil(stretch * (1 if sampler.mode == "linear" else 2))
        taps = np.floor(centres).astype(np.int64) + np.arange(1 - reach, reach + 1)
        weights, inside = sampler.weigh((taps - centres) / stretch), np.clip(taps, 0, extent - 1)
        if sampler.excludes_outside:
            weights *= taps == inside
        totals = weights.sum(1, keepdims=True)
        y = _composed.resample(x, index, inside, weights / np.where(totals == 0, 1, totals))
    outside = np.array([not 0 <= place <= extent - 1 for place in places])
    if axis.coordinates == "tf_crop_and_resize" and outside.any():
        y = ops.where(outside.reshape(-1, *[1] * (x.ndim - 1 - index)), sampler.extrapolation, y)
    return y
