"""Sums that must not wrap, and integers that must not pass through a float."""

import operator

import numpy as np
import pytest

import harness
import weft
from harness import random
from weft import ops

# The nearest double is 21 less.
BIG = 1700000000123456789
AROUND_BIG = BIG + np.arange(-3, 3)


def extremes(dtype, count):
    """A row of the type's least value, and one of its greatest."""
    ends = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.repeat(np.array(ends, dtype)[:, None], count, 1)


@pytest.mark.parametrize(
    ("dtype", "count", "wide"),
    [
        ("bool", 300, "int32"),
        ("uint8", 10_000, "uint32"),
        ("int8", 300, "int32"),
        ("uint16", 65_537, "uint32"),
        ("uint16", 65_538, "int64"),
        ("int16", 65_536, "int32"),
        ("int16", 65_537, "int64"),
        ("uint32", 2, "int64"),
        ("int32", 1, "int32"),
        ("int32", 2, "int64"),
    ],
)
def test_a_sum_takes_a_type_that_holds_it(dtype, count, wide):
    def sums(x):
        results = ops.reduce(x, "sum", 1), ops.cumsum(x, 1)
        assert [y.dtype for y in results] == [wide] * 2
        return results

    x = extremes(dtype, count)
    harness.check(sums, x, expected=(x.sum(1, np.int64), x.cumsum(1, np.int64)))


@pytest.mark.parametrize(
    ("dtype", "count"), [("uint8", 4), ("uint8", 5), ("int8", 5), ("int32", 2)]
)
def test_a_product_takes_a_type_that_holds_it(dtype, count):
    x = extremes(dtype, count)
    harness.check(lambda x: ops.reduce(x, "prod", 1), x, expected=x.prod(1, np.int64))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32"])
def test_a_mean_of_integers_is_a_float(dtype):
    x = np.concatenate([extremes(dtype, 700), random((2, 700), dtype)])
    harness.check(lambda x: ops.reduce(x, "mean", 1), x, expected=x.mean(1))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32"])
def test_a_window_of_sums_does_not_wrap(dtype):
    x = extremes(dtype, 6).repeat(2, 0)
    wanted = x.reshape(2, 2, 3, 2).sum((1, 3), np.int64)
    harness.check(lambda x: ops.pool2d(x, "sum", 2, 2), x, expected=wanted)


@pytest.mark.parametrize(
    ("dtype", "side", "wide"),
    [
        ("uint16", 256, "uint32"),
        ("uint16", 257, "int64"),
        ("int16", 257, "int64"),
        ("int32", 2, "int64"),
    ],
)
def test_an_integral_image_does_not_wrap(dtype, side, wide):
    x = extremes(dtype, side * side).T.reshape(side, side, 2)
    program = harness.check(ops.integral, x, expected=x.cumsum(0, np.int64).cumsum(1))
    assert program(x).dtype == wide


@pytest.mark.parametrize(
    "bounds",
    [
        (0, BIG),
        (BIG, None),
        (None, np.int64(BIG)),
        (BIG - 1, BIG + 1),
        (-BIG, np.inf),
        (BIG, 2**64),
    ],
)
def test_clamp_keeps_every_bit_of_its_bounds(bounds):
    x = np.r_[AROUND_BIG, -AROUND_BIG, -(2**63), 2**63 - 1]
    low, high = (sign * np.inf if b is None else b for sign, b in zip((-1, 1), bounds, strict=True))
    wanted = np.int64([min(max(each, low), high) for each in x.tolist()])
    harness.check(lambda x: ops.clamp(x, *bounds), x, expected=wanted)


def test_clamp_refuses_bounds_that_cross_by_one():
    with pytest.raises(weft.Error, match="min <= max"):
        weft.jit(lambda x: ops.clamp(x, BIG + 1, BIG))(AROUND_BIG)


@pytest.mark.parametrize("value", [BIG, -BIG, 2**63 - 1])
def test_pad_keeps_every_bit_of_its_border(value):
    wanted = np.pad(AROUND_BIG, (1, 2), constant_values=value)
    harness.check(lambda x: ops.pad(x, [1], [2], border_value=value), AROUND_BIG, expected=wanted)


@pytest.mark.parametrize(("function", "rank"), [(ops.erode, 0), (ops.median, 3), (ops.dilate, 5)])
def test_a_rank_filter_keeps_every_bit_of_its_border(function, rank):
    x = BIG + random((4, 5), "int8").astype(np.int64)
    padded = np.pad(x, [(1, 0), (1, 1)], constant_values=BIG)
    boxes = np.lib.stride_tricks.sliding_window_view(padded, (2, 3)).reshape(4, 5, 6)
    wanted = np.sort(boxes)[..., rank]
    harness.check(lambda x: function(x, "constant", BIG, size=(2, 3)), x, expected=wanted)


@pytest.mark.parametrize("bound", [2.0**24, 2**24 + 0.5, -(2.0**24) - 1.5, 1e10])
def test_integers_are_compared_with_a_float_exactly(bound):
    def compare(x):
        return tuple(
            getattr(operator, name)(x, bound) for name in ("eq", "ne", "lt", "le", "gt", "ge")
        )

    x = np.int32(np.outer([1, -1], 2**24 + np.arange(-2, 3)))
    harness.check(compare, x, expected=compare(x.astype(np.float64)))


def test_a_remainder_of_floats_is_exact():
    a, b = np.float32([1e8, -1e8, 1e20, 5.5]), np.float32([3, 7, -11, np.inf])
    harness.check(operator.mod, a, b, expected=a % b, tolerance=0)


def test_a_far_origin_does_not_wrap_into_the_image():
    x, origin = random((4, 5), "uint8"), np.int64([2**32, -(2**32) + 1])
    harness.check(lambda x, at: ops.crop(x, at, 2), x, origin, expected=np.full((2, 2), x[-1, 0]))


def test_the_mean_of_int64_does_not_wrap(check):
    times = np.full(6, 1_700_000_000_000_000_000)
    check(lambda x: ops.reduce(x, "mean"), times, expected=times.mean())
