"""Pixel formats, against the standards' decimal arithmetic and OpenCV."""

import cv2
import numpy as np
import pytest

from harness import random
from image_oracles import saturate
from weft import ops

OPENCV = {"matrix": "bt601", "range": "limited", "rounding": "nearest"}
# In units of 0.0001.
TO_RGB = {
    ("bt709", "full"): [[10000, 0, 15748], [10000, -1873, -4681], [10000, 18556, 0]],
    ("bt601", "full"): [[10000, 0, 14020], [10000, -3441, -7141], [10000, 17720, 0]],
}
TO_YUV = [[2126, 7152, 722], [-1146, -3854, 5000], [5000, -4542, -458]]


def every_chroma():
    u, v = np.indices((256, 256), np.uint8)
    return random((256, 256), "uint8"), u, v


@pytest.mark.parametrize(("matrix", "levels"), TO_RGB)
def test_full_range_is_the_exact_decimal_arithmetic(check, matrix, levels):
    planes = every_chroma()
    sums = (np.dstack(planes).astype(int) - [0, 128, 128]) @ np.transpose(TO_RGB[matrix, levels])
    check(
        lambda *planes: tuple(
            ops.convert_color(planes, "yuv444", "rgb", matrix, levels, rounding)
            for rounding in ("truncate", "nearest")
        ),
        *planes,
        expected=tuple(saturate((sums + half) // 10000, np.uint8) for half in (0, 5000)),
    )


@pytest.mark.parametrize(("rounding", "half"), [("truncate", 0), ("nearest", 5000)])
def test_rgb_to_yuv_is_the_exact_decimal_arithmetic(check, rounding, half):
    rgb = random((200, 256, 3), "uint8")
    rgb[0] = np.arange(256)[:, None]
    rgb[1, :8] = np.indices((2, 2, 2)).reshape(3, 8).T * 255
    yuv = saturate((rgb @ np.transpose(TO_YUV) + half) // 10000 + [0, 128, 128], np.uint8)
    assert (yuv[0, :, 0] == np.arange(256)).all(), "greys keep their level"
    check(
        lambda x: ops.convert_color(x, "rgb", "yuv444", rounding=rounding),
        rgb,
        expected=tuple(yuv.transpose(2, 0, 1)),
    )


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
@pytest.mark.parametrize("levels", ["full", "limited"])
def test_each_standard_is_within_a_level_of_its_definition(check, matrix, levels):
    red, blue = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    chroma = [([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    gains, black = ([255] * 3, 0) if levels == "full" else ([219, 224, 224], 16)
    forward, zero = np.array([luma, *chroma]) * np.c_[gains] / 255, [black, 128, 128]

    def there_and_back(rgb):
        planes = ops.convert_color(rgb, "rgb", "yuv444", matrix, levels, "nearest")
        back = ops.convert_color(planes, "yuv444", "rgb", matrix, levels, "nearest")
        return ops.combine_channels(planes), back

    rgb = random((32, 32, 3), "uint8")
    yuv, back = check(there_and_back, rgb)(rgb)
    assert np.abs(yuv - (rgb @ forward.T + zero)).max() < 0.7
    assert np.abs(back - np.clip((yuv - zero) @ np.linalg.inv(forward).T, 0, 255)).max() < 0.7


@pytest.mark.parametrize("source", ["nv12", "nv21", "i420", "yuyv", "uyvy"])
def test_camera_formats_equal_opencv(check, source):
    frame = random((18, 22, 2) if source in ("yuyv", "uyvy") else (27, 22), "uint8")
    targets = ["rgb", "bgr", "rgba", "bgra", "gray"]
    check(
        lambda x: tuple(ops.convert_color(x, source, target, **OPENCV) for target in targets),
        frame,
        expected=tuple(
            cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2{target}_{source}".upper()))
            for target in targets
        ),
    )


def test_limited_range_equals_opencv_for_every_chroma(check):
    y, uv = random((512, 512), "uint8"), np.dstack(every_chroma()[1:])
    wanted = cv2.cvtColorTwoPlane(y, uv, cv2.COLOR_YUV2RGB_NV12)
    check(lambda *nv12: ops.convert_color(nv12, "nv12", "rgb", **OPENCV), y, uv, expected=wanted)


@pytest.mark.parametrize("source", ["rgb", "bgr", "rgba", "bgra", "gray"])
def test_packed_formats_equal_opencv(check, source):
    x = random((13, 21) if source == "gray" else (13, 21, len(source)), "uint8")
    targets = [target for target in ["rgb", "bgr", "rgba", "bgra", "gray"] if target != source]
    check(
        lambda x: tuple(
            ops.convert_color(x, source, t, "bt601", "full", "nearest") for t in targets
        ),
        x,
        expected=tuple(
            cv2.cvtColor(x, getattr(cv2, f"COLOR_{source}2{t}".upper())) for t in targets
        ),
    )


def test_i420_of_flat_blocks_equals_opencv(check):
    # OpenCV takes a block's first pixel for its chroma, and Weft the mean.
    rgb = random((16, 24, 3), "uint8").repeat(2, 0).repeat(2, 1)
    wanted = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    check(
        lambda x: ops.convert_color(x, "rgb", "i420", **OPENCV),
        rgb,
        expected=(wanted[:32], *wanted[32:].reshape(2, 16, 24)),
    )


@pytest.mark.parametrize("shape", [(1, 1), (5, 7), (2, 6, 3, 1)], ids=str)
def test_chroma_is_averaged_and_repeated_at_any_size(check, shape):
    y, u, v = (random(shape, "uint8", seed) for seed in range(3))
    rows = 1 if len(shape) == 4 else 0

    def take(plane, axis, indices):
        return plane.take(indices, rows + axis, mode="clip")

    def halve(plane):
        total = plane.astype(int)
        for axis in (0, 1):
            even = np.arange(0, shape[rows + axis], 2)
            total = take(total, axis, even) + take(total, axis, even + 1)
        return total // 4

    def double(plane):
        return take(take(plane, 0, np.arange(shape[rows]) // 2), 1, np.arange(shape[rows + 1]) // 2)

    def convert(*planes):
        nv21 = ops.convert_color(planes, "yuv444", "nv21")
        full = ops.convert_color(nv21, "nv21", "yuv444")
        rgb = ops.convert_color(nv21, "nv21", "rgb")
        return (*nv21, *full, rgb - ops.convert_color(full, "yuv444", "rgb"))

    vu = np.concatenate([np.atleast_3d(halve(plane)) for plane in (v, u)], -1)
    same = np.zeros((*shape[: rows + 2], 3))
    check(convert, y, u, v, expected=(y, vu, y, double(halve(u)), double(halve(v)), same))


def test_between_yuv_formats(check):
    yuyv = random((4, 6, 2), "uint8")
    y, uv = yuyv[..., 0], yuyv[..., 1].reshape(4, 3, 2)
    check(
        lambda x: (
            ops.convert_color(x, "yuyv", "uyvy"),
            *ops.convert_color(x, "yuyv", "nv12"),
            *ops.convert_color(x[..., 0], "grey", "nv12"),
        ),
        yuyv,
        expected=(
            yuyv[..., ::-1],
            *(y, (uv[::2].astype(int) + uv[1::2]) // 2),
            *(y, np.full((2, 3, 2), 128)),
        ),
    )


def test_channels_come_apart_and_together(check):
    x, yuyv = random((5, 7, 4), "uint8"), random((2, 4, 6, 2), "uint8")

    def shuffle(x, yuyv):
        r, g, b = (ops.extract_channel(x, letter, "bgra") for letter in "rgb")
        planes = [ops.extract_channel(yuyv, letter, "yuyv") for letter in "yuv"]
        return (
            ops.extract_channel(x, -1),
            ops.combine_channels([g, x[..., 2:]]),
            ops.combine_channels([r, g, b], "bgr"),
            planes[2],
            ops.combine_channels(planes, "uyvy"),
        )

    wanted = x[..., 3], x[..., 1:], x[..., :3], yuyv[:, :, 1::2, 1:], yuyv[..., ::-1]
    check(shuffle, x, yuyv, expected=wanted)
