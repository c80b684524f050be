"""Statistics of whole images, and the reductions and scans that they are made of."""

import cv2
import numpy as np
import pytest

from harness import describe, random
from image_oracles import as_batch, like
from weft import ops
from weft._ir.tensor import emit

SHAPES = [(1, 1), (13, 21), (9, 10, 3), (2, 5, 7, 4), (181, 191)]


def planes(x):
    """The pixels of each channel of each image, on the last axis."""
    batch = as_batch(x)
    leading = {2: (), 3: x.shape[2:], 4: x.shape[::3]}[x.ndim]
    return batch.transpose(0, 3, 1, 2).reshape(*leading, -1)


def counted(x, bins, offset, extent):
    def count(pixels):
        kept = pixels[(pixels >= 0) & (pixels < extent)]
        return np.bincount(kept * bins // extent, minlength=bins)

    return np.apply_along_axis(count, -1, planes(x).astype(int) - offset)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_histogram(check, shape):
    x, cases = random(shape, "uint8"), [(256, 0, 256), (16, 0, 256), (7, 30, 100)]
    check(
        lambda x: tuple(ops.histogram(x, *case) for case in cases),
        x,
        expected=tuple(counted(x, *case) for case in cases),
    )


@pytest.mark.parametrize(
    ("dtype", "case"),
    [("int8", (9, -128, 256)), ("int16", (100, -32768, 65535)), ("uint16", (4095, 65000, 65536))],
)
def test_histogram_of_other_types(check, dtype, case):
    x = random((31, 37), dtype)
    check(lambda x: ops.histogram(x, *case), x, expected=counted(x, *case))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
def test_mean_deviation_and_extremes(check, shape, dtype):
    x = random(shape, dtype)
    pixels, width = planes(x).astype(float), as_batch(x).shape[2]
    ends = pixels.min(-1), pixels.max(-1)
    check(
        lambda x: (*ops.mean_stddev(x), *ops.min_max_location(x)),
        x,
        expected=(
            pixels.mean(-1),
            pixels.std(-1),
            *ends,
            *(np.stack(np.divmod(at, width), -1) for at in (pixels.argmin(-1), pixels.argmax(-1))),
            *((pixels == end[..., None]).sum(-1) for end in ends),
        ),
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_a_small_deviation_from_a_large_mean_does_not_cancel(check, dtype):
    x = np.full((300, 400), np.iinfo(dtype).max, dtype)
    x[7, 9] -= 1
    check(ops.mean_stddev, x, expected=(x.mean(), x.std()))


def test_statistics_equal_opencv(check):
    x = random((37, 53), "uint8")
    low, high, low_at, high_at = cv2.minMaxLoc(x)
    check(
        lambda x: (
            ops.histogram(x, 32),
            *ops.mean_stddev(x),
            *ops.min_max_location(x)[:4],
            ops.integral(x),
        ),
        x,
        expected=(
            cv2.calcHist([x], [0], None, [32], [0, 256]).ravel(),
            *np.ravel(cv2.meanStdDev(x)),
            *(low, high, low_at[::-1], high_at[::-1]),
            cv2.integral(x)[1:, 1:],
        ),
    )


@pytest.mark.parametrize("shape", [(1, 1), (16, 17), (2, 33, 5, 3), (3, 300)], ids=str)
def test_integral(check, shape):
    x = random(shape, "uint8")
    check(ops.integral, x, expected=like(as_batch(x).cumsum(1).cumsum(2), x))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "float16", "float32"])
def test_running_sums_in_their_own_type_wrap(check, dtype):
    x = random((2, 273), dtype)
    total = float if x.dtype.kind == "f" else dtype
    check(
        lambda x: (emit("cumsum", x, axis=1), emit("cumsum", x, axis=0)),
        x,
        expected=(x.cumsum(1, total), x.cumsum(0, total)),
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "int64", "float16", "float32"])
def test_a_long_reduction_is_spread_over_the_device(check, dtype):
    x = random((190, 3, 181), dtype)
    total = float if x.dtype.kind == "f" else np.int64
    program = check(
        lambda x: (
            ops.reduce(x, "sum"),
            ops.reduce(x, "min", (0, 2), True),
            ops.reduce(x[:, 1], "max"),
        ),
        x,
        expected=(x.sum(dtype=total), x.min((0, 2), keepdims=True), x[:, 1].max()),
    )
    assert max(np.prod(dispatch["groups"]) for dispatch in describe(program)["dispatch_list"]) > 1
