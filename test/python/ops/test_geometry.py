"""Resizing, cropping and warping, against exact arithmetic and OpenCV."""

import cv2
import numpy as np
import pytest

import image_oracles
from harness import random
from image_oracles import BORDERS, as_batch, divide, like
from weft import ops

AFFINE = np.float32([[0.8, 0.3, -2.5], [-0.25, 1.1, 1.75]])
PERSPECTIVE = np.float32([[0.9, 0.2, -1.5], [-0.1, 1.2, 0.6], [0.004, -0.006, 1.1]])


@pytest.mark.parametrize(
    ("shape", "size", "dtype"),
    [
        ((1, 1), (3, 2), "uint8"),
        ((12, 17, 3), (20, 9), "uint8"),
        ((2, 12, 18, 2), (4, 9), "uint8"),
        ((13, 11), (5, 7), "int8"),
        ((40, 97), (3, 1), "uint8"),
        ((7, 120), (7, 11), "int16"),
        # These sums take more than 32 bits.
        ((211, 199), (101, 103), "uint16"),
        ((211, 199), (101, 103), "int16"),
    ],
    ids=str,
)
def test_integer_resize_is_exact(check, shape, size, dtype):
    x = random(shape, dtype)
    as_batch(x)[:, :5, :5], as_batch(x)[:, -5:, 5:] = np.iinfo(dtype).max, np.iinfo(dtype).min
    cases = [
        (method, rounding)
        for method in ("bilinear", "area")
        for rounding in ("truncate", "nearest")
    ]
    cases.append(("nearest", "truncate"))
    check(
        lambda x: tuple(ops.resize(x, size, m, rounding=r) for m, r in cases),
        x,
        expected=tuple(image_oracles.resize(x, size, m, r) for m, r in cases),
    )


def test_integer_resize_with_aligned_corners(check):
    x = np.uint8([[0, 10, 41]])
    check(
        lambda x: ops.resize(x, (1, 5), coordinates="align_corners"),
        x,
        expected=[[0, 5, 10, 25, 41]],
    )


def test_resize_equals_opencv(check):
    x, real = random((12, 20, 3), "uint8"), random((12, 17, 3))
    # OpenCV's weights are exact where the ratios are powers of two.
    check(
        lambda x, real: (
            ops.resize(x, (24, 5), rounding="nearest"),
            ops.resize(x, (6, 10), "area", rounding="nearest"),
            ops.resize(x, (4, 60), "nearest"),
            ops.resize(real, (20, 9)),
            ops.resize(real, (5, 7), "area"),
        ),
        x,
        real,
        expected=(
            cv2.resize(x, (5, 24), interpolation=cv2.INTER_LINEAR_EXACT),
            cv2.resize(x, (10, 6), interpolation=cv2.INTER_AREA),
            cv2.resize(x, (60, 4), interpolation=cv2.INTER_NEAREST_EXACT),
            cv2.resize(real, (9, 20)),
            cv2.resize(real, (7, 5), interpolation=cv2.INTER_AREA),
        ),
    )


def test_crop(check):
    x = random((2, 9, 12, 3), "uint8")
    program = check(
        lambda x, origin: (ops.crop(x, (2, 5), (4, 7)), ops.crop(x[0, ..., 0], origin, (4, 7))),
        x,
        np.int32([1, 2]),
        expected=(x[:, 2:6, 5:], x[0, 1:5, 2:9, 0]),
    )
    beyond = np.pad(x[0, ..., 0], 3, "edge")[1:5, 10:17]
    np.testing.assert_array_equal(program(x, np.int32([-2, 7]))[1], beyond)


@pytest.mark.parametrize(
    ("shape", "inner", "offset"),
    [((18, 32, 3), (9, 16), (1, 0)), ((30, 10), (12, 4), (0, 6)), ((1, 1, 64, 1), (1, 16), (5, 0))],
    ids=str,
)
def test_letterbox(check, shape, inner, offset):
    x = random(shape, "uint8")
    wanted = as_batch(image_oracles.resize(x, inner, "bilinear"))
    pads = [
        (before, total - own - before)
        for before, total, own in zip(offset, (12, 16), inner, strict=True)
    ]
    wanted = like(np.pad(wanted, [(0, 0), *pads, (0, 0)], constant_values=114), x)
    scale = inner[1] / as_batch(x).shape[2]
    check(lambda x: ops.letterbox(x, (12, 16), value=114), x, expected=(wanted, scale, offset))


def sampled(x, positions, border, rounding):
    """Bilinear samples of one image, at positions that are multiples of 1/2048."""
    fill = {"constant_values": 9} if border == "constant" else {}
    padded = np.pad(
        np.atleast_3d(x).astype(int), [(99, 99), (99, 99), (0, 0)], BORDERS[border], **fill
    )
    whole, rest = np.divmod(np.rint(positions * 2048).astype(int), 2048)
    (left, top), shares = np.moveaxis(whole + 99, -1, 0), (2048 - rest, rest)
    sums = sum(
        padded[top + i, left + j] * shares[i][..., 1:] * shares[j][..., :1]
        for i in (0, 1)
        for j in (0, 1)
    )
    return divide(sums, 2048**2, rounding).reshape(positions.shape[:2] + x.shape[2:])


@pytest.mark.parametrize(
    ("shape", "dtype"), [((1, 1), "uint8"), ((7, 9, 3), "uint8"), ((7, 9), "int16")]
)
def test_remap_is_exact(check, shape, dtype):
    x, positions = random(shape, dtype), random((11, 13, 2)) * 6 + 4
    cases = list(zip(BORDERS, ("truncate", "nearest", "truncate"), strict=True))
    check(
        lambda x, at: tuple(ops.remap(x, at, "bilinear", b, 9, rounding=r) for b, r in cases),
        x,
        positions,
        expected=tuple(sampled(x, positions, b, r) for b, r in cases),
    )


@pytest.mark.parametrize("border", BORDERS)
def test_remap_equals_opencv(check, border):
    x, real = random((7, 9, 3), "uint8"), random((7, 9))
    # Every version of OpenCV resolves thirty-seconds of a pixel.
    at = np.rint((random((11, 13, 2)) * 6 + 4) * 32) / 32
    outside = {"borderMode": getattr(cv2, f"BORDER_{border.upper()}"), "borderValue": (9,) * 3}
    check(
        lambda x, real, at: (
            ops.remap(x, at, "nearest", border, 9),
            ops.remap(real, at, "bilinear", border, 9),
        ),
        x,
        real,
        at,
        expected=(
            cv2.remap(x, at, None, cv2.INTER_NEAREST, **outside),
            cv2.remap(real, at, None, cv2.INTER_LINEAR, **outside),
        ),
    )


def test_positions_that_are_no_numbers_are_outside(check):
    at = np.float32([[[np.nan, 0], [0, np.inf], [-np.inf, 0], [1e30, -1e30], [1, 0]]])
    check(
        lambda x, at: tuple(ops.remap(x, at, m, "constant", 9) for m in ("nearest", "bilinear")),
        np.uint8([[1, 2]]),
        at,
        expected=([[9, 9, 9, 9, 2]],) * 2,
    )


@pytest.mark.parametrize(
    "matrix", [AFFINE, PERSPECTIVE, -3 * PERSPECTIVE], ids=["affine", "perspective", "negated"]
)
def test_warps_are_within_a_level_of_opencv(check, matrix):
    x = cv2.GaussianBlur(random((20, 27, 3), "uint8"), (5, 5), 0)
    ours, theirs = (
        (ops.warp_affine, cv2.warpAffine)
        if len(matrix) == 2
        else (ops.warp_perspective, cv2.warpPerspective)
    )
    program = check(lambda x, m: ours(x, m, (17, 31), rounding="nearest"), x, matrix)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    wanted = theirs(x, matrix, (31, 17), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    assert np.abs(program(x, matrix).astype(int) - wanted).max() <= 1


def test_warps_that_move_whole_pixels_copy_them(check):
    x = random((2, 3, 3000, 1), "uint8")
    flips = np.float32([[[-1, 0, 2999], [0, 1, 0]], [[1, 0, 0], [0, -1, 2]]])
    check(
        lambda x, flips: (
            ops.warp_affine(x, flips),
            ops.warp_perspective(x, np.eye(3)),
            ops.warp_perspective(x, np.eye(3) / 8, method="nearest"),
            ops.warp_perspective(x, np.diag([1, 1, 0]), border="constant", border_value=9),
        ),
        x,
        flips,
        expected=(np.stack([x[0, :, ::-1], x[1, ::-1]]), x, x, np.full_like(x, 9)),
    )


@pytest.mark.parametrize("method", ["nearest", "bilinear"])
def test_positions_from_data_reach_through_a_fused_resize(check, method):
    image = random((8, 6), "uint8")
    rows, columns = (np.arange(9) * 2 + 1) * 8 // 18, (np.arange(7) * 2 + 1) * 6 // 14
    positions = np.float32(np.moveaxis(np.indices((9, 7))[::-1], 0, 2))

    def sample(image, positions):
        return ops.remap(ops.resize(image, (9, 7), "area"), positions, method, "constant")

    check(sample, image, positions, expected=image[rows][:, columns])
