"""Named orders of axes, against NumPy's einsum."""

import itertools

import numpy as np
import pytest

import oracles
import weft
from harness import random
from weft import ops

FAMILIES = [("NHWC", "NCHW"), ("HWC", "CHW"), ("KHWC", "KCHW", "HWCK", "HWKC", "CHWK", "CKHW")]
IMAGES, WEIGHTS = FAMILIES[0] + FAMILIES[1], FAMILIES[2]
WINDOW = {"pad": (1, 0, 1, 1), "stride": (2, 1)}


def arrange(array, source, target):
    """Drops an axis of extent 1 that `target` lacks."""
    return np.ascontiguousarray(np.einsum(f"{source}->{target}", array))


@pytest.mark.parametrize(("source", "family"), [(s, f) for f in FAMILIES for s in f])
def test_each_pair_converts_and_comes_back(check, source, family):
    x = random((2, 3, 4, 5)[: len(source)], "int16")

    def convert(x):
        there = [ops.convert_layout(x, source, target) for target in family]
        return *there, *map(ops.convert_layout, there, family, itertools.repeat(source))

    check(convert, x, expected=(*(arrange(x, source, t) for t in family), *[x] * len(family)))


@pytest.mark.parametrize(("layout", "weights_layout"), [*zip(itertools.cycle(IMAGES), WEIGHTS)])
@pytest.mark.parametrize("constant", [True, False], ids=["constant", "input"])
def test_a_convolution_is_one_dispatch_in_any_layout(check, layout, weights_layout, constant):
    x, w, bias = random((1, 9, 8, 6)), random((10, 3, 2, 3)), random((10,))
    wanted = arrange(oracles.conv2d(x, w, bias, groups=2, **WINDOW), "NHWC", layout)
    x, w = arrange(x, "NHWC", layout), arrange(w, "KHWC", weights_layout)

    def convolve(x, weights=w):
        layouts = {"layout": layout, "weights_layout": weights_layout}
        return ops.conv2d(x, weights, bias, groups=2, **WINDOW, **layouts)

    assert check(convolve, *([x] if constant else [x, w]), expected=wanted).dispatches == 1


@pytest.mark.parametrize(
    ("weights_layout", "k", "c"), [("HWKC", 3, 2), ("CHWK", 6, 1), ("KCHW", 6, 1), ("CKHW", 3, 2)]
)
def test_depthwise_weights_as_frameworks_store_them(check, weights_layout, k, c):
    x, planes = random((2, 6, 5, 3)), random((3, 2, 6))
    w = arrange(planes.reshape(3, 2, k, c), "HWKC", weights_layout)
    wanted = oracles.depthwise_conv2d(x, planes, depth_multiplier=2, **WINDOW)

    def convolve(x):
        layouts = {"layout": "NCHW", "weights_layout": weights_layout}
        return ops.depthwise_conv2d(x, w, depth_multiplier=2, **WINDOW, **layouts)

    x, wanted = arrange(x, "NHWC", "NCHW"), arrange(wanted, "NHWC", "NCHW")
    assert check(convolve, x, expected=wanted).dispatches == 1


@pytest.mark.parametrize("layout", IMAGES)
def test_pooling_in_any_layout(check, layout):
    x = random((1, 7, 6, 3))
    wanted = oracles.windows(x, (3, 2), padding=-np.inf, **WINDOW).max(axis=(4, 5))

    def pool(x):
        return ops.pool2d(x, "max", (3, 2), **WINDOW, layout=layout)

    x, wanted = arrange(x, "NHWC", layout), arrange(wanted, "NHWC", layout)
    assert check(pool, x, expected=wanted).dispatches == 1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: ops.convert_layout(x, "NCHW", "KCHW"), "the same axes, got NCHW and KCHW"),
        (lambda x: ops.convert_layout(x, "CHW", "HWC"), "an input of rank 3 for CHW"),
        (lambda x: ops.convert_layout(x, "nchw", "NHWC"), "source must be one of NHWC, NCHW"),
        (lambda x: ops.conv2d(x, x, weights_layout="NCHW"), "filter_layout of weights, got NCHW"),
        (lambda x: ops.pool2d(x, "max", 1, layout="KCHW"), "input_layout of images, got KCHW"),
    ],
)
def test_wrong_layouts_are_refused(function, message):
    with pytest.raises(weft.Error, match=message):
        weft.jit(function, device="reference")(random((1, 2, 3, 4)))
