"""TFLite's fixed-point arithmetic on int32 tensors. Qn has n integer bits and 31 - n others."""

import math

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from weft import ops
from weft._ir.tensor import Operand, Tensor, as_tensor, emit
from weft._types import Array

_INT32 = np.dtype(np.int32)
_ONE = 2**31 - 1
# Any gain from here on saturates every product but 0, even after a division by a count.
_LARGEST_GAIN = 2.0**128


def round_away(x: ArrayLike) -> Array:
    """In float64, where adding a half to a float32 is exact."""
    wide = np.asarray(x, np.float64)
    return np.asarray(np.trunc(wide + np.copysign(0.5, wide)))


def split(real: ArrayLike) -> tuple[Array, Array]:
    """A multiplier in Q0 and an exponent of two. A ratio of two zero scales counts as 0."""
    gain = np.clip(np.asarray(real, np.float64), -_LARGEST_GAIN, _LARGEST_GAIN)
    fraction, exponent = np.frexp(np.nan_to_num(gain))
    multiplier = round_away(fraction * 2**31)
    carried, vanishes = multiplier == 2**31, exponent + (multiplier == 2**31) < -31
    multiplier = np.where(vanishes, 0, np.where(carried, 2**30, multiplier))
    return multiplier.astype(np.int32), np.where(vanishes, 0, exponent + carried).astype(np.int32)


def rescale(
    x: Operand,
    multiplier: Operand,
    shift: Operand,
    scaling: str = "double",
    to: DTypeLike = _INT32,
    zero: int = 0,
) -> Tensor:
    """x * multiplier / 2^shift + zero, rounded and saturated."""
    operands = (as_tensor(each, _INT32) for each in (x, multiplier, shift))
    return emit("rescale", *operands, scaling=scaling, to=np.dtype(to), zero_point=zero)


def scale_by(x: Tensor, real: ArrayLike, to: DTypeLike = _INT32, zero: int = 0) -> Tensor:
    """A 64-bit sum takes a multiplier of 16 bits, and is rounded once.

    A shift is at least 1, so gains are capped, but only where they saturate levels anyway.
    """
    multiplier, exponent = split(real)
    if x.dtype == np.int64:
        short = np.minimum((multiplier.astype(np.int64) + 2**15) >> 16, 2**15 - 1)
        short = short << np.clip(exponent - 14, 0, 4)
        return rescale(x, short, np.maximum(15 - exponent, 1), "single", to, zero)
    return rescale(x, multiplier, np.maximum(31 - exponent, 1), "double", to, zero)


def multiply(a: Operand, b: Operand) -> Tensor:
    """Qm times Qn gives Qm+n."""
    return rescale(a, b, 31, "single")


def halve(x: Operand, times: Operand) -> Tensor:
    """x / 2^times, with ties away from zero."""
    return rescale(x, 2, ops.add(as_tensor(times, _INT32), 1), "single_away")


def double(x: Operand, times: int) -> Tensor:
    """x * 2^times, saturated."""
    return rescale(x, 2 << times, 1, "single")


def leading_zeros(x: Tensor) -> Tensor:
    return emit("count_leading_zeros", x)


def _fixed(real: float, integer_bits: int = 0) -> int:
    return round(math.ldexp(real, 31 - integer_bits))


def exp_of_negative(x: Tensor) -> Tensor:
    """From Q5 to Q0: a series on the last quarter, and a factor for each higher bit."""
    quarter = _fixed(0.25, 5)
    near = (x & (quarter - 1)) - quarter
    t = double(near, 5) + _fixed(1 / 8)
    square = multiply(t, t)
    higher = multiply(halve(multiply(square, square), 2) + multiply(square, t), _fixed(1 / 3))
    centre = _fixed(math.exp(-1 / 8))
    result = multiply(t + halve(higher + square, 1), centre) + centre
    for bit in range(7):
        is_set = ((near - x) & (quarter << bit)) != 0
        result = ops.where(is_set, multiply(result, _fixed(math.exp(-(2**bit) / 4))), result)
    return ops.where(x == 0, _ONE, result)


def reciprocal(x: Tensor) -> tuple[Tensor, Tensor]:
    """In Q0, 1 over positive x once that is shifted into [1, 2); and x's leading zeros."""
    zeros = leading_zeros(x)
    half = x << (zeros - 1)
    guess = multiply(half, _fixed(-32 / 17, 2)) + _fixed(48 / 17, 2)
    for _ in range(3):
        guess += double(multiply(guess, _fixed(1, 2) - multiply(half, guess)), 2)
    return double(guess, 1), zeros


def reciprocal_root(x: Tensor) -> tuple[Tensor, Tensor]:
    """1 / sqrt(x), as a multiplier in Q0 and a shift to the right. It is 1 where x is 1 or less."""
    pairs = ((leading_zeros(x) - 1) >> 1) - 1
    scaled = ops.where(pairs < 0, x >> 2, x << 2 * pairs)
    half = halve(scaled >> 1, 1)
    guess = ops.broadcast(np.int32(_fixed(1, 3)), x.shape)
    for _ in range(5):
        cube = double(multiply(multiply(guess, guess), guess), 6)
        guess = double(multiply(guess, _fixed(1.5, 3)) - multiply(half, cube), 3)
    guess, shift = multiply(guess, _fixed(math.sqrt(0.5))), 11 - pairs
    guess <<= ops.maximum(-shift, 0)
    return ops.where(x <= 1, _ONE, guess), ops.where(x <= 1, 0, ops.maximum(shift, 0))
