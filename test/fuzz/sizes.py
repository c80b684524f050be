"""The dimensions of a random graph, and the sizes at which its one program is run."""

import math
from dataclasses import dataclass

import weft
from weft._ir.extent import Extent, bounds

# Each has a twin in the other case, whose value is always the same.
_NAMES = "aBcDeFg"
# How many times the elements of the largest run a program may be scheduled for.
_MAX_TYPICAL_GROWTH = 200


@dataclass(frozen=True)
class Range:
    """What makes a weft.Dim, and the largest value that is tried."""

    name: str
    min: int
    max: int
    multiple: int
    typical: int
    largest: int

    def make_dim(self, is_twin=False):
        name = self.name.swapcase() if is_twin else self.name
        return weft.Dim(name, self.min, self.max, self.multiple, self.typical)


def draw_ranges(draw, shape):
    """The shape with names for some axes, and their ranges. The last range is of no axis."""
    chances = [0.6] * (len(shape) - 1) + [0.25]
    axes = [axis for axis, chance in enumerate(chances) if draw.chance(chance)]
    named, ranges = list(shape), []
    for axis in axes or [draw.number(0, len(shape) - 1)]:
        shared = [x for x in ranges if x.largest <= shape[axis]]
        if not shared or draw.chance(0.85):
            ranges.append(_draw_range(draw, ranges, shape[axis]))
            shared = ranges[-1:]
        named[axis] = draw.pick(*shared).name
    return tuple(named), (*ranges, _draw_range(draw, ranges, draw.extent(33)))


def _draw_range(draw, earlier, extent):
    multiple = draw.pick(*(n for n in (1, 1, 1, 1, 1, 2, 3, 4, 8, 16) if n == 1 or 2 * n <= extent))
    # The rest counts in multiples.
    largest = max(extent // multiple, 2)
    low = draw.pick(1, 1, draw.number(1, largest - 1))
    high = draw.pick(largest, largest, 4 * largest, 1024 // multiple, 16384 // multiple)
    growth = _MAX_TYPICAL_GROWTH / math.prod(max(x.typical / x.largest, 1) for x in earlier)
    limit = min(high, int(largest * max(growth, 1)))
    typical = draw.pick(low, largest, limit, draw.number(low, limit))
    low, high, typical, largest = (multiple * x for x in (low, high, typical, largest))
    return Range(_NAMES[len(earlier)], low, high, multiple, typical, largest)


def draw_sizes(rng, ranges):
    """The least, the largest and two mixed ones, in any order. Without ranges there is one."""

    def draw_value(x):
        between = rng.randrange(x.min, x.largest + 1, x.multiple)
        odd = between | 1 if x.multiple == 1 and between < x.largest else between
        return rng.choice([x.min, x.largest, between, odd, odd])

    sizes = [{x.name: x.min for x in ranges}, {x.name: x.largest for x in ranges}]
    sizes += [{x.name: draw_value(x) for x in ranges} for _ in range(2)]
    distinct = list({tuple(size.values()): size for size in sizes}.values())
    return tuple(rng.sample(distinct, len(distinct)) if ranges else distinct)


def evaluate(value, size):
    """An extent, or a tuple of them, at a size. Python does the arithmetic, not the compiler."""
    if isinstance(value, tuple | list):
        return tuple(evaluate(x, size) for x in value)
    if not isinstance(value, Extent):
        return value
    twins = {name.swapcase(): x for name, x in size.items()}
    return eval(value.text.replace("floordiv", "//"), {}, size | twins)


def least(extent):
    """A tensor has no extent that varies down to zero."""
    return max(bounds(extent)[0], 1) if isinstance(extent, Extent) else extent
