"""Convolution, pooling and resizing, against NumPy."""

import numpy as np
import pytest

import oracles
from harness import FLOATS, random
from weft import ops

SAME = {"pad": (1, 1, 1, 1)}
CEIL = {"stride": (2, 3), "pad": (1, 0, 1, 1), "size_rounding": "ceil"}

# The input's shape, the weights' shape, and the attributes.
_CONVOLUTIONS = {
    "one_element": ((1, 1, 1, 1), (1, 1, 1, 1), {}),
    "pointwise": ((1, 7, 9, 32), (48, 1, 1, 32), {}),
    "pointwise_odd": ((2, 5, 3, 19), (23, 1, 1, 19), {}),
    "pointwise_strided": ((1, 9, 10, 24), (16, 1, 1, 24), {"stride": (2, 2)}),
    "pointwise_padded": ((1, 3, 4, 16), (8, 1, 1, 16), {"pad": (1, 0, 0, 2)}),
    "three_by_three": ((2, 9, 11, 16), (32, 3, 3, 16), SAME),
    "odd_channels": ((1, 6, 7, 5), (7, 3, 3, 5), SAME),
    "stem": ((1, 23, 21, 3), (16, 7, 7, 3), {"pad": (3, 3, 3, 3), "stride": (2, 2)}),
    "grey_to_grey": ((1, 12, 13, 1), (1, 5, 5, 1), {"pad": (2, 2, 2, 2)}),
    "deep": ((1, 3, 3, 264), (40, 3, 3, 264), SAME),
    "window_over_input": ((1, 2, 1, 8), (8, 5, 3, 8), {"pad": (2, 2, 1, 1)}),
    "uneven": (
        (1, 13, 14, 8),
        (12, 2, 3, 8),
        {"pad": (0, 3, 2, 1), "stride": (1, 2), "dilation": (3, 2)},
    ),
    "ceil": ((1, 8, 9, 4), (6, 2, 2, 4), CEIL),
    "ceil_inside": ((1, 8, 9, 4), (6, 2, 2, 4), CEIL | {"size_rounding": "ceil_inside"}),
    "groups": ((2, 6, 5, 32), (48, 3, 3, 16), SAME | {"groups": 2}),
    "odd_groups": ((1, 6, 5, 9), (15, 3, 1, 3), {"groups": 3}),
    "one_channel_a_group": ((1, 6, 5, 8), (16, 3, 3, 1), SAME | {"groups": 8}),
}

_DEPTHWISE = {
    "three_by_three": ((2, 9, 11, 16), (3, 3, 16), SAME),
    "strided": ((1, 14, 13, 24), (3, 3, 24), {"pad": (0, 1, 0, 1), "stride": (2, 2)}),
    "five_by_five": ((1, 7, 7, 12), (5, 5, 12), {"pad": (2, 2, 2, 2)}),
    "odd_channels": ((1, 5, 6, 7), (3, 3, 7), SAME),
    "one_channel": ((1, 10, 17, 1), (3, 3, 1), SAME),
    "one_pixel": ((1, 1, 1, 8), (3, 3, 8), SAME),
    "multiplier": ((1, 5, 6, 4), (3, 3, 8), SAME | {"depth_multiplier": 2}),
    "odd_multiplier": ((2, 5, 6, 5), (2, 3, 15), {"depth_multiplier": 3}),
    "uneven": (
        (1, 13, 14, 8),
        (2, 3, 8),
        {"pad": (0, 3, 2, 1), "stride": (1, 3), "dilation": (3, 2)},
    ),
    "ceil": ((1, 8, 9, 4), (2, 2, 4), CEIL),
}


def check_convolution(check, name, dtype, case, constant=True, **options):
    shape, weights_shape, attributes = case
    operator, oracle = getattr(ops, name), getattr(oracles, name)
    x, weights = random(shape, dtype), random(weights_shape, dtype, seed=1)
    bias = random((weights_shape[0 if name == "conv2d" else -1],), dtype)
    wanted = oracle(x, weights, bias, **attributes)
    if constant:
        check(lambda x: operator(x, weights, bias, **attributes), x, expected=wanted, **options)
    else:
        check(
            lambda *operands: operator(*operands, **attributes), x, weights, bias, expected=wanted
        )


@pytest.mark.parametrize("case", _CONVOLUTIONS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_conv2d(check, dtype, case):
    check_convolution(check, "conv2d", dtype, _CONVOLUTIONS[case])


@pytest.mark.parametrize("case", _DEPTHWISE)
@pytest.mark.parametrize("dtype", FLOATS)
def test_depthwise_conv2d(check, dtype, case):
    check_convolution(check, "depthwise_conv2d", dtype, _DEPTHWISE[case])


@pytest.mark.parametrize("case", ["three_by_three", "odd_channels"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_weights_that_are_inputs(check, dtype, case):
    check_convolution(check, "conv2d", dtype, _CONVOLUTIONS[case], constant=False)
    check_convolution(check, "depthwise_conv2d", dtype, _DEPTHWISE[case], constant=False)


@pytest.mark.parametrize("case", ["three_by_three", "odd_channels", "uneven"])
def test_f16_precision_between_f32_tensors(check, case):
    check_convolution(check, "conv2d", "float32", _CONVOLUTIONS[case], precision="f16")
    check_convolution(check, "depthwise_conv2d", "float32", _DEPTHWISE[case], precision="f16")


@pytest.mark.parametrize("dtype", FLOATS)
def test_padding_reads_zero_after_a_sigmoid(check, dtype):
    x, weights = random((1, 5, 6, 16), dtype), random((16, 3, 3, 16), dtype)
    squashed = 1 / (1 + np.exp(-x.astype(np.float64)))
    check(
        lambda x: (
            ops.conv2d(ops.sigmoid(x), weights, **SAME),
            ops.depthwise_conv2d(ops.sigmoid(x), weights[0], **SAME),
        ),
        x,
        expected=(
            oracles.conv2d(squashed, weights, **SAME),
            oracles.depthwise_conv2d(squashed, weights[0], **SAME),
        ),
    )


def test_an_infinity_stays_in_its_own_windows(check):
    x, weights = random((2, 6, 6, 5), "float16"), np.abs(random((7, 3, 3, 5), "float16")) + 0.1
    x[0, 0, 0, 0] = x[1, 5, 5, 4] = np.inf
    wanted = oracles.conv2d(x, weights, **SAME)
    assert np.isinf(wanted).sum() == 2 * 4 * 7
    check(lambda x: ops.conv2d(x, weights, **SAME), x, expected=wanted)


_POOLS = {
    "halving": ((2, 8, 10, 16), (2, 2), {"stride": (2, 2)}),
    "overlapping": ((1, 11, 9, 5), (3, 3), SAME | {"stride": (2, 2)}),
    "uneven": ((1, 7, 8, 8), (2, 4), {"pad": (1, 0, 3, 2), "stride": (3, 1)}),
    "ceil": ((1, 7, 9, 3), (3, 3), CEIL),
    "ceil_inside": (
        (1, 5, 5, 4),
        (2, 2),
        SAME | {"stride": (2, 2), "size_rounding": "ceil_inside"},
    ),
    "dilated": ((1, 9, 9, 4), (3, 2), SAME | {"dilation": (2, 3)}),
    "global": ((2, 7, 7, 24), (7, 7), {}),
}
_POOL_KINDS = [("max", True), ("avg", True), ("avg", False), ("l2", True), ("l2", False)]


@pytest.mark.parametrize("case", _POOLS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_pool2d(check, dtype, case):
    shape, size, window = _POOLS[case]
    x = random(shape, dtype) - 2

    def pool(pool2d, x):
        return tuple(pool2d(x, kind, size, exclude_padding=e, **window) for kind, e in _POOL_KINDS)

    check(lambda x: pool(ops.pool2d, x), x, expected=pool(oracles.pool2d, x))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "uint32", "int32"])
def test_max_pool_of_integers(check, dtype):
    shape, size, window = _POOLS["overlapping"]
    x = random(shape, dtype)
    wanted = oracles.pool2d(x, "max", size, **window).astype(dtype)
    check(lambda x: ops.pool2d(x, "max", size, **window), x, expected=wanted)


def test_pooling_without_mixed_precision(check):
    x = random((1, 6, 6, 8), "float16")
    wanted = oracles.pool2d(x, "avg", (3, 3))
    check(lambda x: ops.pool2d(x, "avg", 3, mixed_precision=False), x, expected=wanted)


@pytest.mark.parametrize("shape", [(6, 7), (6, 7, 3)], ids=str)
def test_images_without_a_batch_axis(check, shape):
    x = random(shape)
    wanted = oracles.pool2d(x.reshape(1, 6, 7, -1), "max", (2, 2)).reshape(5, 6, *shape[2:])
    check(lambda x: ops.pool2d(x, "max", 2), x, expected=wanted)


_COORDINATES = ["half_pixel", "asymmetric", "align_corners"]


@pytest.mark.parametrize(
    ("dtype", "shape", "size"),
    [
        ("float32", (2, 5, 7, 3), (10, 14)),
        ("float32", (1, 13, 4, 4), (5, 11)),
        ("float32", (1, 1, 6, 1), (3, 1)),
        ("float16", (1, 6, 9, 8), (13, 4)),
    ],
    ids=str,
)
def test_bilinear_resize(check, dtype, shape, size):
    def resize(operator, x):
        return tuple(operator(x, size, "bilinear", coordinates=rule) for rule in _COORDINATES)

    x = random(shape, dtype)
    check(lambda x: resize(ops.resize, x), x, expected=resize(oracles.resize, x))


@pytest.mark.parametrize("nearest", ["floor", "ceil", "half_up", "half_down"])
@pytest.mark.parametrize(
    ("dtype", "shape", "size"),
    # A float32 quotient would pick other pixels for 2 to 41 and for 14 to 41.
    [("uint8", (1, 2, 14, 3), (41, 41)), ("float16", (2, 5, 12, 8), (10, 8))],
    ids=str,
)
def test_nearest_resize(check, dtype, shape, size, nearest):
    def resize(operator, x):
        return tuple(
            operator(x, size, "nearest", coordinates=rule, nearest=nearest) for rule in _COORDINATES
        )

    x = random(shape, dtype)
    check(lambda x: resize(ops.resize, x), x, expected=resize(oracles.resize, x), tolerance=0)


def test_resize_of_a_long_row_keeps_its_positions(check):
    x = random((1, 1, 50021, 1))
    wanted = oracles.resize(x, (1, 49999))
    check(lambda x: ops.resize(x, (1, 49999)), x, expected=wanted)
