"""Arithmetic, activations, casts and batch normalization, against NumPy."""

import math

import numpy as np
import pytest

from harness import FLOATS, INTEGERS, NUMBERS, random
from weft import ops

erf = np.vectorize(math.erf)


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def with_extremes(dtype, count=67, seed=0):
    limits = np.iinfo(dtype)
    edges = np.array([limits.min, limits.max, 0, 1, limits.min + 1, limits.max - 1], dtype)
    return np.concatenate([edges, random((count - len(edges),), dtype, seed)])


@pytest.mark.parametrize("dtype", NUMBERS)
def test_arithmetic(check, dtype):
    a, b = random((3, 7, 5), dtype), random((3, 7, 5), dtype, seed=1)
    check(
        lambda a, b: (a + b, a - b, a * b, ops.maximum(a, b), ops.minimum(a, b)),
        a,
        b,
        expected=(a + b, a - b, a * b, np.maximum(a, b), np.minimum(a, b)),
    )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_truncates_and_gives_zero_for_zero(check, dtype):
    a = with_extremes(dtype)[:, None]
    b = np.array([0, 1, 2, 3, 7, 100, -1, -2, -7, np.iinfo(dtype).max]).astype(dtype)
    magnitudes = [[abs(x) // abs(y) if y else 0 for y in b.tolist()] for x in a.ravel().tolist()]
    quotients = np.array(magnitudes, np.uint64).astype(dtype) * np.sign(a) * np.sign(b)
    check(ops.div, a, b, expected=quotients)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_unary_operators(check, dtype):
    x = with_extremes(dtype)
    check(
        lambda x: (-x, abs(x), ops.relu(x), ops.clamp(x, 3, 100), ops.clamp(x, max=5)),
        x,
        expected=(-x, abs(x), np.maximum(x, 0), np.clip(x, 3, 100), np.minimum(x, 5)),
    )


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16"])
def test_fusion_rounds_at_every_operator(check, dtype):
    x = np.arange(120, 250).astype(dtype)
    scale = np.array(255, dtype)
    middle = x * scale
    wanted = middle.astype(np.float32) - x.astype(np.float32) * 255
    assert wanted.any()
    check(lambda x: (x * scale).astype("float32") - x.astype("float32") * 255, x, expected=wanted)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((), ()),
        ((1,), (1,)),
        ((4, 5), ()),
        ((6, 1), (1, 9)),
        ((2, 3, 5, 8), (8,)),
        ((2, 3, 5, 7), (3, 1, 1)),
        ((2, 1, 4, 1, 3), (5, 1, 2, 3)),
        ((1031,), (2, 1)),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
def test_broadcasting(check, dtype, left, right):
    a, b = random(left, dtype), random(right, dtype, seed=1)
    check(ops.sub, a, b, expected=np.subtract(a, b))


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "uint16", "int64"])
def test_constants_of_every_size(check, dtype):
    x, plane, row = random((5, 11), dtype), random((5, 11), dtype, 1), random((11,), dtype)
    check(lambda x: (x + plane, row - x, x * 3), x, expected=(x + plane, row - x, x * 3))


_ANYWHERE = {
    "neg": np.negative,
    "abs": np.abs,
    "relu": lambda x: np.maximum(x, 0),
    "floor": np.floor,
    "ceil": np.ceil,
    "erf": erf,
    "sigmoid": sigmoid,
    "tanh": np.tanh,
    "gelu": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
    "silu": lambda x: x * sigmoid(x),
    "hard_swish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "hard_sigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "leaky_relu": lambda x: np.where(x < 0, 0.01 * x, x),
}
_POSITIVE = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "reciprocal": np.reciprocal}


def check_functions(check, functions, x):
    check(
        lambda x: tuple(getattr(ops, name)(x) for name in functions),
        x,
        expected=tuple(function(x.astype(np.float64)) for function in functions.values()),
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions(check, dtype):
    check_functions(check, _ANYWHERE, np.linspace(-7, 7, 281).astype(dtype))
    check_functions(check, _POSITIVE, np.linspace(0.05, 9, 181).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS)
def test_activations_saturate_without_nan(check, dtype):
    x = np.array([-60000, -1000, -200, -89, -45, -12, 12, 45, 89, 200, 1000, 60000], dtype)
    check_functions(check, _ANYWHERE, x)


def test_activations_keep_small_values(check):
    x = np.linspace(-1e-3, 1e-3, 40, dtype=np.float32)
    expected = tuple(1000 * _ANYWHERE[name](x.astype(np.float64)) for name in ("tanh", "erf"))
    check(lambda x: (1000 * ops.tanh(x), 1000 * ops.erf(x)), x, expected=expected, tolerance=1e-4)


@pytest.mark.parametrize("dtype", FLOATS)
def test_activations_with_parameters(check, dtype):
    x = random((9, 13), dtype) * 4
    wide = x.astype(np.float64)
    check(
        lambda x: (
            ops.leaky_relu(x, 1.5),
            ops.hard_sigmoid(x, 0.2, 0.25),
            ops.clamp(x, -1.5, 6),
            ops.clamp(x, min=2),
        ),
        x,
        expected=(
            np.where(x < 0, 1.5 * wide, wide),
            np.clip(0.2 * wide + 0.25, 0, 1),
            np.clip(wide, -1.5, 6),
            np.maximum(wide, 2),
        ),
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_division_and_powers(check, dtype):
    a, b = np.abs(random((6, 7), dtype)) + 0.5, random((6, 7), dtype, seed=1)
    wide = a.astype(np.float64)
    check(lambda a, b: (b / a, a**b, a**0.5), a, b, expected=(b / wide, wide**b, wide**0.5))


def test_negative_and_zero_bases_take_whole_exponents(check):
    base = np.array([-3, -1.5, -1, 0, 1, 2], np.float32)
    exponent = np.array([[0], [1], [2], [3], [4]], np.float32)
    check(
        lambda a, b: (a**b, a**2, a**3), base, exponent, expected=(base**exponent, base**2, base**3)
    )


@pytest.mark.parametrize("source", INTEGERS)
@pytest.mark.parametrize("overflow", ["saturate", "wrap"])
def test_casts_between_integers(check, source, overflow):
    x = np.concatenate([with_extremes(source), np.arange(-300, 300, 7).astype(source)])

    def convert(to):
        if overflow == "wrap":
            return x.astype(to)
        return np.array([min(max(v, np.iinfo(to).min), np.iinfo(to).max) for v in x.tolist()], to)

    check(
        lambda x: tuple(ops.cast(x, to, overflow) for to in INTEGERS),
        x,
        expected=tuple(map(convert, INTEGERS)),
    )


@pytest.mark.parametrize("source", FLOATS)
def test_floats_truncate_and_saturate_and_nan_gives_zero(check, source):
    values = [0, -0.9, 0.9, 1.5, -2.5, 127.9, -128.9, 255.9, 256, 40000, -40000, 65504]
    values += [2**31, -(2**31), 3e9, 2**32, 1e15, 2**63, -1e30] * (source == "float32")
    x = np.array([*values, np.inf, -np.inf, np.nan], source)

    def convert(to):
        low, high = np.iinfo(to).min, np.iinfo(to).max
        return [0 if math.isnan(v) else int(min(max(v, low), high)) for v in x.tolist()]

    check(
        lambda x: tuple(ops.cast(x, to) for to in INTEGERS),
        x,
        expected=tuple(np.array(convert(to), to) for to in INTEGERS),
    )


@pytest.mark.parametrize("source", [*NUMBERS, "bool"])
def test_casts_to_floats_and_bool(check, source):
    x = random((37,), source)
    x[::5] = 0
    with np.errstate(over="ignore"):
        expected = tuple(x.astype(to) for to in [*FLOATS, "bool"])
    check(lambda x: tuple(ops.cast(x, to) for to in [*FLOATS, "bool"]), x, expected=expected)


def test_float16_rounds_to_nearest_even(check):
    ties = 1 + np.arange(1, 16, 2) * 2.0**-11
    x = np.concatenate([ties, -ties, ties + 2.0**-20, [65519, 65520, 1e6]]).astype(np.float32)
    with np.errstate(over="ignore"):
        check(lambda x: x.astype("float16"), x, expected=x.astype(np.float16), tolerance=0)


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", FLOATS)
def test_batch_norm(check, dtype, axis):
    x = random((3, 6, 5), dtype)
    scale, bias, mean, spread = (random((x.shape[axis],), dtype, seed) for seed in range(4))
    variance = spread * spread
    moved = np.moveaxis(x, axis, -1).astype(np.float64)
    wanted = (moved - mean) / np.sqrt(variance.astype(np.float64) + 0.1) * scale + bias
    wanted = np.moveaxis(wanted, -1, axis)

    def normalize(x, *parameters):
        return ops.batch_norm(x, *(parameters or (scale, bias, mean, variance)), 0.1, axis)

    check(normalize, x, expected=wanted)
    check(normalize, x, scale, bias, mean, variance, expected=wanted)


def test_a_product_of_two_values_rounded_to_f16_in_one_kernel(check):
    def multiply(a, b):
        return a.astype("float16") * b.astype("float16")

    a, b = (random((8, 32), seed=seed) for seed in (0, 1))
    a[0, :3] = 65519, 65520, -1e9
    with np.errstate(over="ignore"):
        wanted = multiply(a, b / 8)
    assert check(multiply, a, b / 8, expected=wanted).dispatches == 1
