"""Moving between scales. Expected values are exact fractions, or NumPy's f32 arithmetic."""

import math
from fractions import Fraction

import numpy as np
import pytest

import weft
from harness import random
from weft import ops
from weft._ir.tensor import emit

LEVELS = ["uint8", "int8", "uint16", "int16"]
SCALINGS = ["single", "single_away", "double", "double_up"]
HALF = Fraction(1, 2)


def rescale(x, multiplier, shift, scaling, to="int32", zero_point=0):
    return emit(
        "rescale", x, multiplier, shift, scaling=scaling, to=np.dtype(to), zero_point=zero_point
    )


def ties_up(x):
    return math.floor(x + HALF)


def ties_away(x):
    return ties_up(x) if x >= 0 else -ties_up(-x)


def rescaled(x, multiplier, shift, scaling, to="int32", zero_point=0):
    last = ties_away if scaling in ("single_away", "double") else ties_up

    def one(x, multiplier, shift):
        first = min(shift, 31) if scaling.startswith("double") else 0
        level = last(Fraction(ties_up(Fraction(x * multiplier, 2**first)), 2 ** (shift - first)))
        return min(max(level + zero_point, np.iinfo(to).min), np.iinfo(to).max)

    return np.frompyfunc(one, 3, 1)(x, multiplier, shift).astype(to)


def level(steps, zero, ties):
    steps = np.nan_to_num(steps.astype(np.float64), nan=0, posinf=1e9, neginf=-1e9)
    before, after = (steps + zero, 0) if ties == "offset_away" else (steps, zero)
    whole = np.rint(before) if ties == "even" else np.trunc(before + np.copysign(0.5, before))
    return np.clip(whole + after, np.iinfo(zero.dtype).min, np.iinfo(zero.dtype).max)


def test_five_rules_give_five_answers_for_a_quarter(check):
    def scale(x):
        return (
            *(rescale(x, np.int32(2**30), np.int32(32), scaling) for scaling in SCALINGS),
            emit("requantize", x, np.float32(0.25), np.int8(0)),
            emit("requantize", x, np.float32(0.25), np.int8(0), ties="away"),
        )

    wanted = (
        [-2, -1, -1, 0, 0, 0, 1, 1, 2, 3],
        [-3, -2, -1, -1, 0, 0, 1, 1, 2, 3],
        [-3, -2, -1, -1, 0, 1, 1, 2, 2, 3],
        [-2, -1, -1, 0, 0, 1, 1, 2, 2, 3],
        [-2, -2, -1, 0, 0, 0, 0, 1, 2, 2],
        [-3, -2, -1, -1, 0, 0, 1, 1, 2, 3],
    )
    check(scale, np.int32([-10, -6, -5, -2, -1, 1, 2, 5, 6, 10]), expected=wanted)


def test_each_framework_breaks_ties_its_own_way(check):
    def quantize(x):
        return tuple(ops.quantize(x, 0.5, 1, ties=t) for t in ("even", "away", "offset_away"))

    wanted = (
        [-128, -1, -1, 1, 1, 3, 3, 127],
        [-128, -2, -1, 0, 2, 3, 4, 127],
        [-128, -2, -1, 1, 2, 3, 4, 127],
    )
    check(quantize, np.float32([-200, -1.25, -0.75, -0.25, 0.25, 0.75, 1.25, 200]), expected=wanted)


@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize(("least", "constant"), [(1, False), (31, True), (32, True)])
def test_rescale_by_every_shift(check, scaling, least, constant):
    shift = np.arange(least, 63 if constant else 64, dtype=np.int32)
    x = random((48, shift.size), "int32") >> np.arange(48, dtype=np.int32)[:, None] % 32
    x[-2], x[-1] = -(2**31), 2**31 - 1
    # A power of two makes ties common.
    multiplier = np.stack([random(shift.shape, "int32"), np.full_like(shift, 2**30)])[:, None]
    multiplier = multiplier & (2**31 - 1) if constant else multiplier
    wanted = rescaled(x, multiplier, shift, scaling)
    if constant:
        check(lambda x: rescale(x, multiplier, shift, scaling), x, expected=wanted)
    else:
        check(lambda *inputs: rescale(*inputs, scaling), x, multiplier, shift, expected=wanted)


@pytest.mark.parametrize(
    ("x", "multiplier", "shift", "to", "zero_point"),
    [
        (random((64,), "int64") >> 16, 23456, 46, "int16", 0),
        (random((64,), "int32") >> 12, 1518500250, 42, "uint8", 200),
        (random((64,), "uint16"), 1518500250, 30, "uint16", 3),
        (random((64,), "int8"), 2**30, 5, "int32", -7),
    ],
)
def test_rescale_adds_the_zero_point_and_saturates(check, x, multiplier, shift, to, zero_point):
    rest = np.int32(multiplier), np.int32(shift), "double", to, zero_point
    check(lambda x: rescale(x, *rest), x, expected=rescaled(x, *rest))


@pytest.mark.parametrize("ties", ["even", "away", "offset_away"])
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_quantize_rounds_the_exact_quotient(check, dtype, ties):
    scale = np.exp(5 * random((16,)))
    scale[:3] = 1, 0.25, -0.3
    zero = random((16,), dtype) // 4
    halves = np.append(random((250,), dtype) - 100.5, [0.5, -0.5, 1.5, 2.5, 0.37, 1e-3])
    near = (halves[:, None] * scale).astype(np.float32).view(np.int32)
    x = (near + np.arange(-2, 3, dtype=np.int32)[:, None, None]).view(np.float32)

    def quantize(x, scale, zero):
        return ops.quantize(x, scale, zero, dtype, ties=ties)

    check(quantize, x, scale, zero, expected=level(x / scale, zero, ties))


def test_quantize_is_sound_for_nan_infinity_and_a_scale_of_zero(check):
    def quantize(x, zero_scale):
        return ops.quantize(x, 0.1, 5), ops.quantize(x, zero_scale, 5)

    x = np.float32([np.nan, np.inf, -np.inf, 3e38, 0, -0.0, 1e-30, -1])
    wanted = [5, 127, -128, 127, 5, 5, 5, -5], [5, 127, -128, 127, 5, 5, 127, -128]
    check(quantize, x, np.float32(0), expected=wanted)


@pytest.mark.parametrize("ties", ["even", "away", "offset_away"])
def test_requantize(check, ties):
    x = random((64, 4), "int32") >> np.int32([22, 20, 8, 0])
    scale, zero = np.float32([0.5, 0.0317, 1.3e-5, 2**-24]), np.int8([1, -20, 0, 127])
    wanted = level(x.astype(np.float32) * scale, zero, ties)
    check(lambda x: emit("requantize", x, scale, zero, ties=ties), x, expected=wanted)


@pytest.mark.parametrize("dtype", ["uint16", "int16"])
def test_requantize_by_any_scale(check, dtype):
    x, zero = np.int32([[0], [3], [-5], [70001], [-(2**31)]]), random((4,), dtype)
    scale = np.float32([0.5, np.inf, np.nan, -3e38])
    with np.errstate(all="ignore"):
        wanted = level(x.astype(np.float32) * scale, zero, "even")
    check(lambda *inputs: emit("requantize", *inputs), x, scale, zero, expected=wanted)
    check(lambda x: emit("requantize", x, scale, zero), x, expected=wanted)


@pytest.mark.parametrize("dtype", LEVELS)
def test_levels_survive_a_round_trip_along_an_axis(check, dtype):
    levels, scale, zero = random((3, 5, 7), dtype), np.exp(random((5,))), random((5,), dtype)

    def round_trip(levels):
        reals = ops.dequantize(levels, scale, zero, axis=1)
        return reals, ops.quantize(reals, scale, zero, dtype, axis=1)

    reals = (levels.astype(np.float32) - zero[:, None]) * scale[:, None]
    check(round_trip, levels, expected=(reals, levels), tolerance=0)


def test_a_narrow_range_is_symmetric(check):
    x = np.float16([-200, -127, 200])
    check(lambda x: ops.quantize(x, 1, narrow_range=True), x, expected=[-127, -127, 127])


def test_lower_precision_leaves_scales_alone(check):
    def network(x):
        levels = ops.quantize(ops.matmul(x, np.eye(8, dtype=np.float32)), 0.25)
        return ops.matmul(ops.dequantize(levels, 0.25), np.eye(8, dtype=np.float32))

    x = np.arange(-32, 32, dtype=np.float32).reshape(8, 8) / 4
    check(network, x, expected=x, precision="f16")


def test_count_leading_zeros(check):
    numbers = [0, -1, -(2**31), *(2**n for n in range(31)), *(2**n - 1 for n in range(1, 32))]
    wanted = [32 - (n % 2**32).bit_length() for n in numbers]
    check(lambda x: emit("count_leading_zeros", x), np.int32(numbers), expected=wanted)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "scale must be finite and above zero, got 0"),
        (([1, np.nan, 1],), "scale must be finite and above zero, got nan"),
        (([1, 2],), r"scale: expected one value, or 3 for axis 1, got shape \(2,\)"),
        ((1, 200), "zero_point: the constant 200 does not fit the type int8"),
        ((1, 0, "float32"), "dtype must be an integer type of 8 or 16 bits"),
    ],
)
def test_bad_parameters_are_refused(arguments, message):
    with pytest.raises(weft.Error, match=message):
        weft.jit(lambda x: ops.quantize(x, *arguments), device="reference")(random((2, 3)))
