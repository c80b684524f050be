"""The operators on neighbourhoods, which are exact, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

from harness import random
from image_oracles import BORDERS, SHAPES, convolve, rank_filter
from weft import ops

RANKS = ["dilate", "erode", "median"]
GAUSSIAN = np.outer([1, 2, 1], [1, 2, 1])
SOBEL = np.outer([1, 2, 1], [-1, 0, 1])


def opencv_border(border):
    return getattr(cv2, f"BORDER_{border.upper()}")


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_rank_filters_at_every_border(check, shape):
    x, cases = (
        random(shape, "uint8"),
        list(zip(RANKS * 3, np.repeat(list(BORDERS), 3), strict=True)),
    )
    check(
        lambda x: tuple(getattr(ops, kind)(x, border, 200) for kind, border in cases),
        x,
        expected=tuple(rank_filter(x, kind, border, 200) for kind, border in cases),
    )


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_separable_filters_at_every_border(check, shape):
    x = random(shape, "uint8")
    check(
        lambda x: tuple(
            y for b in BORDERS for y in (ops.gaussian3x3(x, b, 200), *ops.sobel3x3(x, b, 200))
        ),
        x,
        expected=tuple(
            convolve(x, weights, border, 200, scale, np.int16)
            for border in BORDERS
            for weights, scale in [(GAUSSIAN, 16), (SOBEL, 1), (SOBEL.T, 1)]
        ),
    )


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int16", "uint32", "float16", "float32"])
def test_rank_filters_of_other_types(check, dtype):
    x = random((6, 11), dtype)
    check(
        lambda x: tuple(getattr(ops, kind)(x) for kind in RANKS),
        x,
        expected=tuple(rank_filter(x, kind) for kind in RANKS),
        tolerance=0,
    )


@pytest.mark.parametrize(
    "mask",
    [
        [[1, 0, 1]],
        [[1, 1], [1, 1]],
        [[0, 0, 0], [0, 0, 0], [1, 0, 0]],
        random((4, 5), "bool"),
        random((11, 12), "bool"),
        np.ones((2, 60)),
    ],
    ids=lambda mask: str(np.shape(mask)),
)
def test_morphology_under_any_mask_equals_opencv(check, mask):
    x, element = random((13, 21), "uint8"), np.uint8(mask)
    border = {"borderType": cv2.BORDER_CONSTANT, "borderValue": 99}
    check(
        lambda x: (ops.dilate(x, "constant", 99, mask=mask), ops.erode(x, "reflect101", mask=mask)),
        x,
        expected=(
            cv2.dilate(x, element, **border),
            cv2.erode(x, element, borderType=cv2.BORDER_REFLECT101),
        ),
    )


def test_named_masks(check):
    x, disk = random((9, 12), "uint8"), np.ones((5, 5))
    disk[::4, ::4] = 0
    masks = {("cross", 3): [[0, 1, 0], [1, 1, 1], [0, 1, 0]], ("disk", 3): None, ("disk", 5): disk}
    check(
        lambda x: tuple(ops.median(x, mask=name, size=size) for name, size in masks),
        x,
        expected=tuple(rank_filter(x, "median", mask=mask) for mask in masks.values()),
    )


def test_medians_of_every_count(check):
    x, counts = random((3, 40), "uint8"), (1, 2, 4, 6, 7, 12, 17)
    check(
        lambda x: tuple(ops.median(x, size=(1, count)) for count in counts),
        x,
        expected=tuple(rank_filter(x, "median", mask=np.ones((1, count))) for count in counts),
    )


@pytest.mark.parametrize("size", [3, 5])
def test_medians_equal_opencv(check, size):
    x = random((13, 16), "uint8")
    check(lambda x: ops.median(x, size=size), x, expected=cv2.medianBlur(x, size))


@pytest.mark.parametrize("border", BORDERS)
def test_iterations_equal_opencv(check, border):
    x = random((19, 23, 3), "uint8") // 2
    wanted = x
    for _ in range(3):
        wanted = cv2.dilate(wanted, None, borderType=opencv_border(border), borderValue=(125,) * 3)
    check(lambda x: ops.dilate(x, border, 125, iterations=3), x, expected=wanted)


def test_faults_of_other_morphologies(check):
    check(lambda x: ops.dilate(x, mask=[1, 0, 1]), np.uint8([[0, 9, 0]]), expected=[[9, 0, 9]])
    below = np.full((3, 3), -5, np.int8)
    check(lambda x: ops.dilate(x, "constant", -128), below, expected=below)
    flat = np.full((5, 5), 200, np.uint8)
    check(
        lambda x: tuple(ops.erode(x, "constant", value, iterations=4) for value in (255, 0)),
        flat,
        expected=(flat, flat * 0),
    )


@pytest.mark.parametrize("border", BORDERS)
def test_rounded_blurs_equal_opencv(check, border):
    x, kind = random((13, 21, 3), "uint8"), {"borderType": opencv_border(border)}
    blurs = ops.box3x3, ops.gaussian3x3, ops.gaussian5x5
    check(
        lambda x: (
            *(blur(x, border, rounding="nearest") for blur in blurs),
            ops.box(x, (5, 7), border, rounding="nearest"),
        ),
        x,
        expected=(
            cv2.blur(x, (3, 3), **kind),
            *(cv2.GaussianBlur(x, (size, size), 0, **kind) for size in (3, 5)),
            cv2.blur(x, (7, 5), **kind),
        ),
    )


@pytest.mark.parametrize(
    ("name", "size", "dtype"),
    [
        ("sobel3x3", 3, "int16"),
        ("sobel5x5", 5, "int16"),
        ("sobel7x7", 7, "int32"),
        ("scharr3x3", cv2.FILTER_SCHARR, "int16"),
    ],
)
def test_gradients_equal_opencv(check, name, size, dtype):
    x = random((13, 21), "uint8")
    x[:, :4], x[:, 4:8] = 0, 255
    wanted = tuple(cv2.Sobel(x, cv2.CV_64F, dx, 1 - dx, ksize=size) for dx in (1, 0))
    program = check(lambda x: getattr(ops, name)(x, "reflect101"), x, expected=wanted)
    assert program(x)[0].dtype == dtype


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16"])
@pytest.mark.parametrize("rounding", ["truncate", "nearest"])
def test_every_kind_of_division_is_exact(check, dtype, rounding):
    x = random((24, 32), dtype)
    x[:4, :4], x[:4, 4:8] = np.iinfo(dtype).min, np.iinfo(dtype).max
    gain = 2 ** (22 if x.itemsize == 1 else 14)
    cases = [
        (np.ones((3, 3)), 9, dtype),
        ([[1, -2], [3, -4]], 8, "int16"),
        ([[1, -2], [3, -4]], 6, "int32"),
        (-GAUSSIAN, 7, "int8"),
        ([[3, -1, 2]], 5, "uint8"),
        ([[gain // 2, -gain // 2]], 2**24 - 1, "int32"),
        ([[gain]], 1000, "int32"),
        ([[-gain]], 1, "int32"),
        ([[0]], 3, dtype),
        ([[-2]], 1000, "int16"),
        ([[-1, 0, 1]], 1000, "int16"),
        ([[-1, -1, -1]], 70001, "int32"),
    ]
    check(
        lambda x: tuple(
            ops.convolve(x, weights, scale=scale, dtype=to, rounding=rounding)
            for weights, scale, to in cases
        ),
        x,
        expected=tuple(convolve(x, w, "replicate", 0, s, to, rounding) for w, s, to in cases),
    )


@pytest.mark.parametrize(
    "weights",
    [
        random((3, 3), "int8"),
        random((9, 9), "int8"),
        np.outer(random((3,), "int8").astype(int), random((51,), "int8") // 16),
        np.outer([0, -2, 4, 0], [0, 3, -6]),
        np.full((55, 2), 3),
    ],
    ids=lambda weights: str(weights.shape),
)
def test_custom_convolution_equals_opencv(check, weights):
    x = random((13, 21), "uint8")
    padded = cv2.copyMakeBorder(x, *[30] * 4, cv2.BORDER_CONSTANT, value=77)
    wanted = np.rint(cv2.filter2D(np.float64(padded), -1, np.float64(weights))[30:-30, 30:-30])
    check(lambda x: ops.convolve(x, weights, "constant", 77, dtype="int32"), x, expected=wanted)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_filters_of_floats(check, dtype):
    x = random((9, 10, 3), dtype)
    check(
        lambda x: (ops.gaussian3x3(x, "constant", 0.5), ops.sobel3x3(x)[0]),
        x,
        expected=(convolve(x, GAUSSIAN, "constant", 0.5, 16), convolve(x, SOBEL)),
    )


def test_each_stencil_of_a_chain_borders_its_own_input(check):
    x = random((9, 14), "uint8")
    inner = 255 - rank_filter(x, "dilate", "constant", 250)
    check(
        lambda x: 255 - ops.dilate(255 - ops.dilate(x, "constant", 250), "constant", 7),
        x,
        expected=255 - rank_filter(inner, "dilate", "constant", 7),
    )
