"""What a step of a random graph draws on: earlier tensors, new data and random attributes."""

import enum
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np

from harness import FLOATS, INTEGERS, random
from sizes import least
from weft._ir.extent import is_fixed, is_same
from weft._ir.tensor import Tensor

LEVELS = ["uint8", "int8", "uint16", "int16"]
PIXELS = LEVELS + FLOATS
ANY = [*FLOATS, *INTEGERS, "bool"]

EXTENTS = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17, 24, 31, 32, 33, 65]
CHANNELS = [1, 3, 4, 5, 8, 8, 12, 16, 16, 17, 24, 32, 32, 40, 64]
WEIGHT_LAYOUTS = ["KHWC", "KCHW", "HWCK", "HWKC", "CHWK", "CKHW"]
MAX_ELEMENTS = 20_000

SPECIAL_VALUES = [math.nan, math.inf, -math.inf, 0.0, -0.0]
# By whether f16 takes part. The offsets swallow some or all of an eighth's bits.
_OFFSETS = {False: [1e4, 3e6, 2.0**24, 1e8], True: [300, 1024, 4096]}
_EPSILONS = {False: [1e-8, 1e-12, 2.0**-24], True: [1e-3, 2.0**-12]}


class Grade(enum.IntEnum):
    """How closely a device must agree with the interpreter.

    A last bit can change the result of `floor` or `argmax` wholly, so they take no APPROXIMATE.
    """

    COARSE = enum.auto()  # Integers, or floats of so few bits that sums of products are exact.
    EXACT = enum.auto()
    ROUNDED = enum.auto()  # Exact once in f16, as fusion promises where an integer follows.
    APPROXIMATE = enum.auto()


@dataclass(frozen=True)
class Kind:
    """A kind of step. It is "selecting", "ordered", "linear" or "inexact", which grades its result.

    An ordered step has only sums of two terms. A `special` one is drawn only with special values,
    and one that `varies` only with dimensions.
    """

    function: Callable
    takes: list[str]
    arithmetic: str
    worst: Grade
    weight: float
    special: bool
    varies: bool

    @property
    def family(self):
        return self.function.__module__.rpartition(".")[2]


KINDS: dict[str, Kind] = {}


def step(takes, arithmetic, worst=Grade.APPROXIMATE, weight=1, special=False, varies=False):
    """Registers `function(draw, x)`, which gives one more tensor."""

    def register(function):
        assert function.__name__ not in KINDS
        KINDS[function.__name__] = Kind(function, takes, arithmetic, worst, weight, special, varies)
        return function

    return register


class Unsuitable(Exception):
    """The step cannot follow this tensor."""


def require(condition):
    if not condition:
        raise Unsuitable


def has_elements(x):
    return all(map(least, x.shape))


def is_float(x):
    return x.dtype.kind == "f"


def _may_vary(method):
    """For a shape that varies, the array is drawn for the largest size and becomes an input."""

    @functools.wraps(method)
    def draw_array(draw, shape, *arguments, **keywords):
        if is_fixed(shape):
            return method(draw, shape, *arguments, **keywords)
        array = method(draw, draw.largest(shape), *arguments, **keywords)
        return draw._builder.add_input(array, shape)

    return draw_array


class Draw:
    def __init__(self, builder, seed, worst=Grade.APPROXIMATE):
        self.rng, self._builder, self._worst = Random(seed), builder, worst
        self.used = []

    def pick(self, *options):
        return self.rng.choice(options)

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def dares(self, probability=0.5):
        """Whether to take a chance that only graphs with special values take."""
        return self._builder.recipe.special and self.chance(probability)

    def offset(self, dtype):
        return self.pick(1, 1, -1) * self.pick(*_OFFSETS[self._is_half(dtype)])

    def epsilon(self, dtype):
        return self.pick(*_EPSILONS[self._is_half(dtype)])

    def _is_half(self, dtype):
        return dtype == "float16" or bool(self._builder.recipe.precision)

    def largest(self, extents):
        """An extent or a shape, at the largest size that is tried."""
        return self._builder.largest(extents)

    def number(self, low, high):
        if is_fixed((low, high)):
            return self.rng.randint(low, high)
        if is_fixed((low,)) and low <= least(high) and self.chance():
            return self.rng.randint(low, least(high))
        return self.pick(low, high, (low + high + 1) // 2)

    def numbers(self, count, low, high):
        return tuple(self.number(low, high) for _ in range(count))

    def extent(self, limit=EXTENTS[-1]):
        return self.pick(*(extent for extent in EXTENTS if extent <= limit))

    def length(self, limit=EXTENTS[-1]):
        """An extent that may vary."""
        dims = [x for x in self._builder.dims.values() if self.largest(x) <= limit]
        return self.pick(*dims) if dims and self.chance() else self.extent(limit)

    def channels(self):
        return self.pick(*CHANNELS)

    def axis(self, x):
        require(x.ndim)
        return self.rng.randrange(x.ndim)

    @_may_vary
    def integers(self, shape, low, high, dtype="int32"):
        generator = np.random.default_rng(self.rng.getrandbits(32))
        return np.asarray(generator.integers(low, high, shape, endpoint=True), dtype)

    @_may_vary
    def array(self, shape, dtype, daring=0.3):
        """A plain array, which by the chance `daring` gets offsets, special values or both."""
        values = self.plain(shape, dtype)
        if not is_float(values) or not self.dares(daring):
            return values
        if self.chance(0.35):
            # Offsets of both signs cancel in sums.
            signs = self.integers(shape, -1, 1) if self.chance(0.4) else 1
            values = np.asarray(values + signs * self.offset(values.dtype), dtype)
            if self.chance(0.6):
                return values
        return self.sprinkle(values)

    def sprinkle(self, values):
        """Mostly few elements become special, since one NaN hides all that it is summed with."""
        kinds = self.rng.sample(SPECIAL_VALUES, self.pick(1, 1, 2, 3, 5))
        count = self.pick(1, 2, 3, 1 + values.size // 50, 1 + values.size // 4)
        if not any(kinds) and self.chance():
            count = 4 * values.size
        values = values.copy()
        if values.size:
            places = self.integers([count], 0, values.size - 1)
            values.flat[places] = np.take(kinds, self.integers([count], 0, len(kinds) - 1))
        return values

    @_may_vary
    def plain(self, shape, dtype):
        """Floats are eighths from -2 to 2. Integers are small, or any, edges included."""
        require(math.prod(shape) <= 4 * MAX_ELEMENTS and min(shape, default=0) >= 0)
        dtype = np.dtype(dtype)
        if dtype.kind == "f":
            return np.asarray(self.integers(shape, -16, 16) / 8, dtype)
        if dtype.kind != "b" and self.chance(0.3):
            return self.integers(shape, -9 if dtype.kind == "i" else 0, 9, dtype)
        values = random(tuple(shape), dtype, self.rng.random())
        if dtype.kind != "b" and self.chance(0.4):
            edges = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, -1]).astype(dtype)
            choices = self.integers(shape, 0, 15)
            return np.where(choices < len(edges), edges[choices % len(edges)], values)
        return values

    def data(self, array, at_run_time=0.3):
        """The array as a constant, or as one more input."""
        if isinstance(array, Tensor):
            return array
        return self._builder.add_data(np.asarray(array), self.chance(at_run_time))

    def weights(self, shape, dtype, terms):
        """Scaled by a power of two, so that a sum of so many terms stays near 1."""
        return self.data(self._scaled(shape, dtype, self.largest(terms)), 0.1)

    @_may_vary
    def _scaled(self, shape, dtype, terms):
        scale = 2.0 ** -math.ceil(math.log2(terms) / 2)
        return np.asarray(self.array(shape, dtype, 0.1) * scale, dtype)

    def indices(self, shape, extent):
        """Some count from the end, and some are far out of range."""
        dtype = self.pick("int32", "int32", "int64", "uint8", "int16", "uint32")
        if self.chance(0.15):
            return self.data(self.array(shape, dtype), 0.6)
        extent = self.largest(extent)
        low = -extent - 2 if np.dtype(dtype).kind == "i" else 0
        return self.data(self.integers(shape, low, extent + 1).astype(dtype), 0.6)

    def earlier(self, suits):
        """An earlier tensor that suits, or None."""
        found = [x for x in self._builder.values if x.grade <= self._worst and suits(x.tensor)]
        if not found:
            return None
        self.used.append(self.rng.choice(found))
        return self.used[-1].tensor

    def like(self, x, dtype=None, broadcasts=True):
        """An earlier or a new tensor that goes with `x` in an elementwise operator."""
        dtype = np.dtype(dtype or x.dtype)

        def suits(y):
            pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
            fits = broadcasts and all(
                is_same(a, b) or is_same(a, 1) or is_same(b, 1) for a, b in pairs
            )
            return y.dtype == dtype and (fits or is_same(x.shape, y.shape))

        if self.chance(0.6) and (other := self.earlier(suits)) is not None:
            return other
        shape = x.shape
        if broadcasts:
            shape = [self.pick(1, extent, extent) for extent in shape[self.number(0, x.ndim) :]]
        if not is_fixed(shape) and self.chance(0.3):
            shape = list(map(self._builder.get_twin, shape))
        return self.data(self.array(shape, dtype))

    def ranked(self, x, *ranks):
        """`x` with one of these ranks, and its last axis if it can be kept."""
        require(has_elements(x))
        if x.ndim in ranks:
            return x
        rank, shape = self.pick(*ranks), list(x.shape)
        while len(shape) > rank:
            at = self.rng.randrange(max(len(shape) - 2, 1))
            shape[at : at + 2] = [shape[at] * shape[at + 1]]
        while len(shape) < rank:
            first = shape.pop(0) if len(shape) > 1 else 1
            factors = [n for n in range(1, least(first) + 1) if is_same(first % n, 0)]
            factor = self.pick(*factors, *[first] * (not is_fixed((first,))))
            shape = [factor, first // factor, *shape] if shape else [1]
            shape = shape[len(shape) > rank :]
        return x.reshape(shape)

    def window(self, extents, limit=3, dilates=True):
        """A size, and attributes with which every window holds a real pixel."""
        size, dilation, pad = [], [], []
        for extent in map(least, extents):
            size.append(self.pick(*range(1, limit + 1)) if self.chance(0.3) else self.pick(1, 3))
            dilation.append(2 if dilates and extent > 2 and self.chance(0.15) else 1)
            reach = (size[-1] - 1) * dilation[-1]
            sides = (reach // 2, reach - reach // 2) if self.chance() else self.numbers(2, 0, reach)
            pad += sides if extent + sum(sides) > reach else (reach, reach)
        stride = tuple(self.pick(1, 1, 1, 2, 2, 3) for _ in extents)
        return tuple(size), {"pad": tuple(pad), "stride": stride, "dilation": tuple(dilation)}

    def border(self, x):
        border = self.pick("constant", "replicate", "reflect101")
        if is_float(x) and self.dares(0.3):
            return {"border": border, "border_value": self.pick(*SPECIAL_VALUES)}
        return {"border": border, "border_value": self.pick(0, 1, 2)}

    def rounding(self):
        return self.pick("truncate", "nearest")
