"""The image operators, which are exact, against NumPy and OpenCV."""

import numpy as np
import pytest

import oracles
from harness import random
from weft import ops

SHAPES = [(1, 1), (1, 9), (7, 1), (16, 32), (13, 21), (9, 10, 3), (2, 5, 7, 4)]
_NUMPY_BORDERS = {"constant": "constant", "replicate": "edge", "reflect101": "reflect"}


def every_pair():
    return np.indices((256, 256), np.uint8)


def dilated(x, border="replicate", value=0):
    batch = x if x.ndim == 4 else x.reshape(1, *x.shape[:2], -1)
    fill = {"constant_values": value} if border == "constant" else {}
    padded = np.pad(batch, [(0, 0), (1, 1), (1, 1), (0, 0)], _NUMPY_BORDERS[border], **fill)
    return oracles.pool2d(padded, "max", (3, 3)).astype(x.dtype).reshape(x.shape)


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
    cv2 = pytest.importorskip("cv2")
    acc, src = random((13, 21, 3)) * 50 + 128, random((13, 21, 3), "uint8")
    wanted = cv2.accumulateWeighted(src, acc.copy(), 0.05)
    check(lambda acc, src: ops.accumulate_weighted(acc, src, 0.05), acc, src, expected=wanted)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_dilate(check, shape):
    x = random(shape, "uint8")
    check(
        lambda x: tuple(ops.dilate(x, border, 200) for border in _NUMPY_BORDERS),
        x,
        expected=tuple(dilated(x, border, 200) for border in _NUMPY_BORDERS),
    )


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int16", "int32", "float16", "float32"])
def test_dilate_of_other_types(check, dtype):
    x = random((6, 11), dtype)
    check(ops.dilate, x, expected=dilated(x), tolerance=0)


@pytest.mark.parametrize("border", _NUMPY_BORDERS)
def test_repeated_dilation_follows_opencv(check, border):
    cv2 = pytest.importorskip("cv2")
    x = random((19, 23, 3), "uint8") // 2
    kind = getattr(cv2, f"BORDER_{border.upper()}")
    wanted = x
    for _ in range(3):
        wanted = cv2.dilate(wanted, np.ones((3, 3)), borderType=kind, borderValue=(125,) * 3)

    def dilate_thrice(x):
        for _ in range(3):
            x = ops.dilate(x, border, 125)
        return x

    check(dilate_thrice, x, expected=wanted)


def test_each_stencil_of_a_chain_borders_its_own_input(check):
    x = random((9, 14), "uint8")
    wanted = 255 - dilated(255 - dilated(x, "constant", 250), "constant", 7)
    check(
        lambda x: 255 - ops.dilate(255 - ops.dilate(x, "constant", 250), "constant", 7),
        x,
        expected=wanted,
    )


def test_an_undefined_border_leaves_the_inside_right(check):
    x = random((7, 9), "uint8")
    check(lambda x: ops.dilate(x, "undefined")[1:-1, 1:-1], x, expected=dilated(x)[1:-1, 1:-1])


def test_resize_follows_opencv(check):
    cv2 = pytest.importorskip("cv2")
    x = random((12, 17, 3))
    check(lambda x: ops.resize(x, (20, 9)), x, expected=cv2.resize(x, (9, 20)))
