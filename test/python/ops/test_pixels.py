"""The operators on single pixels, which are exact, against NumPy and OpenCV."""

import operator

import cv2
import numpy as np
import pytest

from harness import NUMBERS, random
from image_oracles import SHAPES, saturate
from weft import ops

LEVELS = ["uint8", "int8", "uint16", "int16"]


def every_pair():
    return np.indices((256, 256), np.uint8)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_accumulate_and_accumulate_squared(check, shape):
    acc, src = random(shape, "int16"), random(shape, "uint8")
    acc.flat[::3] = 32700
    wide, shifts = src.astype(np.int64), (0, 4, 15)
    sums = [acc + wide, *(acc + (wide * wide >> shift) for shift in shifts)]
    check(
        lambda a, s: (ops.accumulate(a, s), *(ops.accumulate_squared(a, s, n) for n in shifts)),
        acc,
        src,
        expected=tuple(np.minimum(total, 32767).astype(np.int16) for total in sums),
    )


@pytest.mark.parametrize("alpha", [0.0, 0.05, 0.1, 1 / 3, 0.5, 1.0])
def test_accumulate_weighted_on_every_pair_of_pixels(check, alpha):
    acc, src = every_pair()
    blend = (np.float32(1) - np.float32(alpha)) * acc + np.float32(alpha) * src
    assert blend.dtype == np.float32
    check(
        lambda a, s: tuple(
            ops.accumulate_weighted(a, s, alpha, r) for r in ("truncate", "nearest")
        ),
        acc,
        src,
        expected=(np.trunc(blend).astype(np.uint8), np.rint(blend).astype(np.uint8)),
    )


def test_a_float_background_follows_opencv(check):
    acc, src = random((13, 21, 3)) * 50 + 128, random((13, 21, 3), "uint8")
    wanted = cv2.accumulateWeighted(src, acc.copy(), 0.05)
    check(lambda acc, src: ops.accumulate_weighted(acc, src, 0.05), acc, src, expected=wanted)


def test_alpha_at_run_time_equals_the_constant(check):
    acc, src = every_pair()

    def blend(acc, src, alpha):
        return tuple(ops.accumulate_weighted(acc, src, alpha, r) for r in ("truncate", "nearest"))

    program = check(blend, acc, src, np.float32(0.5))
    for alpha in np.float32([0, 0.05, 0.1, 1]):
        wanted = (1 - alpha) * acc + alpha * src
        np.testing.assert_array_equal(program(acc, src, alpha), (wanted // 1, np.rint(wanted)))


@pytest.mark.parametrize("dtype", LEVELS)
def test_saturating_arithmetic_equals_opencv(check, dtype):
    a, b = random((13, 21, 3), dtype), random((13, 21, 3), dtype, seed=1)
    b[::2] //= 100
    functions = ops.absdiff, ops.add_saturate, ops.sub_saturate, ops.mul_saturate
    product = saturate(a.astype(np.int64) * b, dtype)
    check(
        lambda a, b: (*(function(a, b) for function in functions), ops.absdiff(a, 100)),
        a,
        b,
        expected=(
            *(function(a, b) for function in (cv2.absdiff, cv2.add, cv2.subtract)),
            product,
            saturate(np.abs(a.astype(int) - 100), dtype),
        ),
    )


def test_absdiff_and_magnitude_of_floats(check):
    a, b = random((5, 7)), random((5, 7), seed=1)
    check(
        lambda a, b: (ops.absdiff(a, b), ops.magnitude(a, b), ops.magnitude(a, b, "l1")),
        a,
        b,
        expected=(np.abs(a - b), np.hypot(a, b), np.abs(a) + np.abs(b)),
    )


def test_threshold_equals_opencv(check):
    x, levels = np.arange(256, dtype=np.uint8).reshape(16, 16), (-1, 0, 25, 99.5, 255, 10**12)
    check(
        lambda x: (*(ops.threshold(x, t) for t in levels), ops.threshold(x, 9, upper=200)),
        x,
        expected=(
            *(cv2.threshold(x, min(t, 300), 255, cv2.THRESH_BINARY)[1] for t in levels),
            cv2.inRange(x, 9, 200),
        ),
    )


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int32", "float32"])
@pytest.mark.parametrize("bound_type", ["uint8", "int64", "float32"])
def test_thresholds_at_run_time(check, dtype, bound_type):
    x = random((4, 40), dtype)
    x[0] = np.arange(40)
    bounds = [(7, 30), (0, 0), (30, 7)]
    if bound_type == "int64":
        bounds += [(-(2**40), 2**40), (2**31, 2**32)]
    if bound_type == "float32":
        bounds += [(6.5, 30.5), (-np.inf, np.inf), (np.nan, 9), (3, np.nan), (-0.5, 1e20)]
    bounds = np.array(bounds, bound_type)

    def masks(x, low, high):
        return ops.threshold(x, low), ops.threshold(x, low, upper=high, true_value=1, false_value=9)

    program, exact = check(masks, x, *bounds[0]), x.astype(np.float64)
    for low, high in bounds:
        wanted = (exact > low) * 255, np.where((exact >= low) & (exact <= high), 1, 9)
        np.testing.assert_array_equal(program(x, low, high), wanted)


def test_a_threshold_for_each_pixel(check):
    x, levels = every_pair()
    check(ops.threshold, x, levels, expected=(x > levels) * 255)


def gradients():
    """Every small gradient, the extremes, and large ones on both sides of each rounding."""
    x, y = (np.indices((129, 129)) - 64).reshape(2, -1)
    ends = np.array(np.meshgrid(*[[-32768, -32767, -1, 0, 1, 23170, 32767]] * 2)).reshape(2, -1)
    # The root of n**4 + n**2 is just below n**2 + 1/2.
    n = np.arange(182)
    turns = np.concatenate([(np.arange(256) + 0.5) / 256, np.arange(360) / 360]) * 2 * np.pi
    radii = np.arange(32767, 32700, -1)[:, None]
    near = np.rint([radii * np.cos(turns), radii * np.sin(turns)]).reshape(2, -1)
    parts = [[x, y], ends, [n * n, n], near, random((2, 20000), "int16")]
    return np.concatenate(parts, 1).astype(np.int16)


def test_magnitude_and_phase_are_exact(check):
    gx, gy = gradients()
    x, y = gx.astype(np.longdouble), gy.astype(np.longdouble)
    turn = np.arctan2(y, x) / (8 * np.arctan(np.longdouble(1)))
    check(
        lambda gx, gy: (
            *(ops.magnitude(gx, gy, norm) for norm in ("l1", "l2")),
            *(ops.phase(gx, gy, angles) for angles in ("signed", "unsigned")),
        ),
        gx,
        gy,
        expected=(
            saturate(np.abs(x) + np.abs(y), np.int16),
            saturate(np.hypot(x, y) + 0.5, np.int16),
            (np.rint(turn * 256) % 256).astype(np.uint8),
            (turn * 360 + 180 * (turn < 0) + 1e-13).astype(np.uint8),
        ),
    )


@pytest.mark.parametrize("dtype", [*LEVELS, "uint32", "int32"])
def test_operators_on_bits(check, dtype):
    a, b = random((3, 41), dtype), random((3, 41), dtype, seed=1)
    counts = np.arange(-1, 40).astype(dtype)

    def every(a, b, counts):
        return a & b, a | b, a ^ b, ~a, a << counts, a >> counts, a & 15, 7 | a, a >> 3, 1 << counts

    check(every, a, b, counts, expected=every(a, b, counts))


def test_logic_on_booleans(check):
    a, b = np.indices((2, 2)).astype(bool)

    def every(a, b):
        return a & b, a | b, a ^ b, ~a, a == b, a < b

    check(every, a, b, expected=every(a, b))


@pytest.mark.parametrize("dtype", NUMBERS)
def test_comparisons_and_choices(check, dtype):
    a, b = random((6, 7), dtype), random((7,), dtype)
    a[0] = b
    if a.dtype.kind == "f":
        a[1, :3] = np.nan, np.inf, -np.inf
    tests = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge

    def every(a, b):
        where = np.where if isinstance(a, np.ndarray) else ops.where
        return (*(test(a, b) for test in tests), a > 0.5, 1 >= a, where(b < a, a, b))  # noqa: SIM300

    check(every, a, b, expected=every(a, b), tolerance=0)


def test_comparing_with_a_number_beyond_the_type(check):
    x = random((5,), "uint8")

    def every(x):
        return x < 256, x > -1, x == 300, np.uint8(9) < x

    check(every, x, expected=every(x))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_remainders_follow_the_divisor(check, dtype):
    a, b = np.arange(-20, 20).astype(dtype), np.array([[7], [-3]]).astype(dtype)
    check(lambda a, b: (a % b, a % 4), a, b, expected=(a % b, a % 4))


def test_depth_conversion(check):
    bytes_, shorts = random((4, 9), "uint8"), random((4, 9), "int16")
    reals = np.float32([[-7, -0.5, 0.5, 1.5, 2.5, 99.51, 254.5, 255.5, 1e9]])
    check(
        lambda b, s, r: (
            ops.convert_depth(b, "int16", 7),
            ops.convert_depth(b, "int16", 8),
            ops.convert_depth(b, "int16", 8, "wrap"),
            ops.convert_depth(s, "uint8", 6),
            ops.convert_depth(s, "int32", 15),
            ops.convert_depth(b, "float32"),
            ops.convert_depth(r, "uint8"),
        ),
        bytes_,
        shorts,
        reals,
        expected=(
            bytes_.astype(int) << 7,
            saturate(bytes_.astype(int) << 8, np.int16),
            bytes_.astype(np.int16) << 8,
            saturate(shorts >> 6, np.uint8),
            shorts.astype(int) << 15,
            bytes_,
            cv2.add(reals, 0, dtype=cv2.CV_8U),
        ),
    )


def test_table_lookup(check):
    x, shorts = random((9, 10, 3), "uint8"), np.int16([[-32768, -4, -3, 0, 2, 3, 32767]])
    table, tables = random((256,), "uint8"), random((256, 3), "float32")
    check(
        lambda x, s, table: (
            ops.lookup(x, table),
            ops.lookup(x, tables),
            ops.lookup(s, [10, 11, 12, 13, 14, 15], offset=3),
        ),
        x,
        shorts,
        table,
        expected=(cv2.LUT(x, table), cv2.LUT(x, tables[None]), [[10, 10, 10, 13, 15, 15, 15]]),
    )
