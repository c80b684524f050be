"""Edge cases whose answers were worked out from Arm Compute Library's and OpenVX's formulas."""

import numpy as np
import pytest

import weft
from weft import ops


def u8(values):
    return np.array(values, np.uint8)


def s16(values):
    return np.array(values, np.int16)


def f32(values):
    return np.array(values, np.float32)


def test_accumulate_saturates(check):
    acc = s16([32767, 32767, 32511, 32512, 32513, -32768, -5])
    src = u8([0, 1, 255, 255, 255, 255, 5])
    check(ops.accumulate, acc, src, expected=[32767, 32767, 32766, 32767, 32767, -32513, 0])


@pytest.mark.parametrize(
    ("alpha", "acc", "src", "wanted"),
    [
        (0, [255, 0, 255, 0, 1, 255], [0, 255, 255, 1, 2, 254], [255, 0, 255, 0, 1, 255]),
        (1, [255, 0, 255, 0, 1, 255], [0, 255, 255, 1, 2, 254], [0, 255, 255, 1, 2, 254]),
        (0.5, [255, 0, 255, 0, 1, 255], [0, 255, 255, 1, 2, 254], [127, 127, 255, 0, 1, 254]),
        # A fused multiply-add, on either product, would change these.
        (0.1, [3, 6, 6, 9, 6, 3], [3, 6, 16, 19, 16, 13], [2, 5, 6, 9, 6, 4]),
    ],
)
def test_accumulate_weighted(check, alpha, acc, src, wanted):
    check(lambda a, s: ops.accumulate_weighted(a, s, alpha), u8(acc), u8(src), expected=wanted)


@pytest.mark.parametrize(
    ("shift", "acc", "src", "wanted"),
    [
        (0, [32767, 0, 0, 0, 32766, 32766], [0, 181, 182, 255, 1, 2], [32767, 32761] + [32767] * 4),
        (15, [0, 0, 0, 32767], [181, 182, 255, 255], [0, 1, 1, 32767]),
        (0, [-1, -100, -100, -100], [0, 5, 10, 20], [-1, -75, 0, 300]),
    ],
)
def test_accumulate_squared(check, shift, acc, src, wanted):
    check(lambda a, s: ops.accumulate_squared(a, s, shift), s16(acc), u8(src), expected=wanted)


def test_dilate(check):
    def dilate(x):
        return ops.dilate(x, "constant", 50), ops.dilate(x, "replicate")

    check(dilate, u8([[7]]), expected=([[50]], [[7]]))
    image, rest = u8([[1, 2, 3, 4], [5, 6, 70, 8], [90, 10, 11, 12]]), [[90, 90, 70, 70]] * 2
    check(dilate, image, expected=([[50, 70, 70, 70], *rest], [[6, 70, 70, 70], *rest]))
    check(lambda x: ops.dilate(x, "undefined")[1, 1:3], image, expected=[90, 70])


def test_erosion_by_a_zero_border(check):
    image = u8([[1, 2, 3, 4], [5, 6, 70, 8], [90, 10, 11, 12]])
    check(lambda x: ops.erode(x, "constant"), image, expected=[[0] * 4, [0, 1, 2, 0], [0] * 4])


IMAGE = u8([[10, 200, 30, 40], [50, 60, 255, 80], [90, 0, 110, 121]])


def test_smoothing_truncates(check):
    check(
        lambda x: (ops.box3x3(x), ops.gaussian3x3(x), ops.gaussian5x5(x), ops.median3x3(x)),
        IMAGE,
        expected=(
            [[66, 93, 103, 70], [62, 89, 99, 97], [57, 85, 95, 124]],
            [[56, 109, 96, 59], [57, 93, 121, 100], [63, 64, 104, 119]],
            [[61, 91, 91, 70], [64, 87, 101, 95], [67, 75, 97, 109]],
            [[50, 50, 60, 40], [50, 60, 80, 80], [60, 90, 110, 121]],
        ),
    )


def test_sobel_is_positive_to_the_right_and_down(check):
    gx = [[460, 245, -300, -315], [320, 450, 1, -650], [60, 245, 262, -475]]
    gy = [[160, 425, 650, 415], [-40, -240, 41, 242], [-160, -425, -650, -415]]
    check(lambda x: ops.sobel3x3(x, "constant"), IMAGE, expected=(gx, gy))


def test_convolution_is_not_flipped_and_divides_toward_zero(check):
    check(
        lambda x: ops.convolve(x, [[-1, 0, 0], [0, 0, 0], [0, 0, 3]], scale=0, dtype="int16"),
        IMAGE,
        expected=[[85, 377, 20, 105], [-5, 160, 81, 166], [-25, 140, 151, 54]],
    )


def test_magnitude_and_phase(check):
    check(
        lambda gx, gy: (ops.magnitude(gx, gy, "l1"), ops.magnitude(gx, gy), ops.phase(gx, gy)),
        s16([0, 1, 0, -1, 0, 1, 1000, -32768, 3]),
        s16([0, 0, 1, 0, -1, 1, -1, -32768, -4]),
        expected=(
            [0, 1, 1, 1, 1, 2, 1001, 32767, 7],
            [0, 1, 1, 1, 1, 1, 1000, 32767, 5],
            [0, 0, 64, 128, 192, 32, 0, 160, 218],
        ),
    )


def test_a_threshold_is_strict_and_a_range_is_not(check):
    check(
        lambda x: (ops.threshold(x, 100), ops.threshold(x, 100, upper=200)),
        u8([0, 99, 100, 101, 200, 201]),
        expected=([0, 0, 0, 255, 255, 255], [0, 0, 255, 255, 255, 0]),
    )


def test_nv12_is_full_range_bt709_and_truncated(check):
    check(
        lambda y, uv: ops.convert_color((y, uv), "nv12", "rgb"),
        u8([[0, 16], [128, 255]]),
        u8([[[90, 240]]]),
        expected=[[[176, 0, 0], [192, 0, 0]], [[255, 82, 57], [255, 209, 184]]],
    )


def test_narrowing_saturates_or_wraps(check):
    check(
        lambda x: tuple(
            ops.convert_depth(x, "uint8", 1, policy) for policy in ("saturate", "wrap")
        ),
        s16([-32768, -3, -1, 0, 511, 512, 32767]),
        expected=([0, 0, 0, 0, 255, 255, 255], [0, 254, 255, 0, 255, 0, 255]),
    )


def test_depthwise_with_a_multiplier_and_dilation(check):
    weights = f32([[[1, 0, 1, 2], [0, 1, -1, 0]], [[0, 0, 1, 0], [2, -1, 0, 3]]])
    check(
        lambda x: ops.depthwise_conv2d(
            x, weights, [0, 100, 200, 300], pad=(0, 0, 1, 0), dilation=2, depth_multiplier=2
        ),
        f32(range(1, 25)).reshape(3, 4, 2),
        expected=[[[38, 84, 196, 360], [43, 84, 214, 370], [49, 84, 216, 380]]],
    )


ROW = f32([[1, 2, 3, 4, 5]])
OVER_THE_ROW = {"pad": (0, 0, 1, 1), "stride": 2}


@pytest.mark.parametrize(
    ("rounding", "wanted"),
    [("ceil", [1010, 1032, 1054, 1000]), ("floor", [1010, 1032, 1054])],
)
def test_a_depthwise_window_in_the_padding_gives_the_bias(check, rounding, wanted):
    check(
        lambda x: ops.depthwise_conv2d(
            x, [[[1], [10]]], [1000], size_rounding=rounding, **OVER_THE_ROW
        ),
        ROW,
        expected=[wanted],
    )


def test_a_pooling_window_in_the_padding_is_dropped_or_refused(check):
    def pool(x, rounding="ceil_inside"):
        return tuple(
            ops.pool2d(x, kind, (1, 2), exclude_padding=e, size_rounding=rounding, **OVER_THE_ROW)
            for kind, e in [("max", True), ("avg", True), ("avg", False)]
        )

    check(pool, ROW, expected=([[1, 3, 5]], [[1, 2.5, 4.5]], [[0.5, 2.5, 4.5]]))
    with pytest.raises(weft.Error, match=r"pool2d.*window"):
        check(lambda x: pool(x, "ceil"), ROW)


def test_pooling_never_counts_the_overhang(check):
    check(
        lambda x: tuple(
            ops.pool2d(x, kind, 3, 2, 1, exclude, "ceil")
            for kind, exclude in [("avg", True), ("avg", False), ("l2", True)]
        ),
        f32(range(1, 13)).reshape(3, 4),
        expected=(
            [[3.5, 5, 6], [7.5, 9, 10]],
            [[1.55555556, 3.33333333, 2], [3.33333333, 6, 3.33333333]],
            [[4.0620192, 5.44671155, 6.32455532], [7.77817459, 9.25562892, 10.198039]],
        ),
    )


def test_pooling_honours_all_four_pads(check):
    x = -f32(range(1, 17)).reshape(4, 4)
    check(lambda x: ops.pool2d(x, "max", 3, 2, (0, 1, 0, 1)), x, expected=[[-1, -3], [-9, -11]])


@pytest.mark.parametrize(
    ("coordinates", "rounding", "nearest", "bilinear"),
    [
        ("half_pixel", "half_up", [0, 0, 10, 40, 40], [0, 4, 10, 28, 40]),
        ("asymmetric", "floor", [0, 0, 10, 10, 40], [0, 6, 16, 34, 40]),
        ("align_corners", "half_up", [0, 10, 10, 40, 40], [0, 5, 10, 25, 40]),
    ],
)
def test_resize_from_three_to_five(check, coordinates, rounding, nearest, bilinear):
    check(
        lambda x: tuple(
            ops.resize(x, (1, 5), method, coordinates=coordinates, nearest=rounding)
            for method in ("nearest", "bilinear")
        ),
        f32([[0, 10, 40]]),
        expected=([nearest], [bilinear]),
    )
