"""Convolutions whose taps share a patch of the input, and software pipelines of several steps."""

import json
import os

import numpy as np
import pytest

import harness
import weft
from harness import random
from weft import ops
from weft._ir.tensor import emit

# How many schedules each case runs. More of them: WEFT_TEST_SCHEDULES=200.
COUNT = int(os.environ.get("WEFT_TEST_SCHEDULES", "2"))
SAME = (1, 1, 1, 1)


def convolution(shape, size=(3, 3), before=lambda x: x, groups=1, **window):
    weights = random((24, *size, shape[3] // groups), "float16") / 8
    bias = random((24,), "float16")
    return (
        lambda x: ops.conv2d(before(x), weights, bias, groups=groups, **window),
        random(shape, "float16"),
    )


def with_residual():
    function, x = convolution((2, 6, 7, 24), pad=SAME)
    return (lambda x: ops.relu(function(x) + x)), x


def with_infinities():
    """They must reach their own windows only, though gaps and spare channels lie beside them."""
    function, x = convolution((2, 7, 6, 20), pad=SAME)
    x[0, 6, 5, 0] = x[1, 3, 0, 19] = np.inf
    return function, x


def of_volume():
    weights, ones = random((16, 2, 2, 3, 16), "float16") / 8, (1, 1, 1)
    return (
        lambda x: emit("conv3d", x, weights, pad=(1, 1, 0, 1, 1, 1), stride=ones, dilation=ones),
        random((2, 4, 5, 6, 16), "float16"),
    )


def of_bytes(dtype):
    weights, zeros = random((24, 3, 3, 48), dtype), (np.array(77, dtype), np.array(0, dtype))
    return (
        lambda x: emit("integer_conv2d", x, weights, *zeros, pad=SAME),
        random((2, 6, 7, 48), dtype),
    )


def mirrored(x):
    return ops.pad(x, (0, 1, 1, 0), (0, 1, 1, 0), "reflect101")


CASES = {
    "batch": lambda: convolution((3, 7, 7, 32), pad=SAME),
    "ragged_strips": lambda: convolution((2, 4, 67, 16), pad=SAME),
    "no_padding": lambda: convolution((2, 8, 9, 16)),
    "lopsided": lambda: convolution((2, 6, 7, 16), (2, 4), pad=(1, 0, 0, 3)),
    "wide_padding": lambda: convolution((2, 4, 5, 16), pad=(3, 4, 4, 3)),
    "stride": lambda: convolution((2, 12, 11, 16), stride=(2, 2), pad=SAME),
    "stride_and_dilation": lambda: convolution(
        (2, 11, 14, 16), (3, 4), stride=(2, 2), dilation=(2, 3), pad=(2, 2, 3, 3)
    ),
    "dilation_past_the_image": lambda: convolution((2, 3, 4, 16), dilation=(5, 5), pad=(5,) * 4),
    "row": lambda: convolution((2, 5, 9, 16), (1, 5), pad=(0, 0, 2, 2)),
    "column": lambda: convolution((2, 9, 5, 16), (5, 1), pad=(2, 2, 0, 0)),
    "one_row_of_results": lambda: convolution((2, 3, 20, 16), pad=(0, 0, 1, 1)),
    "few_channels": lambda: convolution((2, 8, 9, 8), pad=SAME),
    "grouped": lambda: convolution((2, 6, 7, 32), groups=2, pad=SAME),
    "border_after_sigmoid": lambda: convolution((2, 6, 7, 16), before=ops.sigmoid, pad=SAME),
    "mirrored": lambda: convolution((2, 6, 7, 16), before=mirrored),
    "residual": with_residual,
    "infinities": with_infinities,
    "volume": of_volume,
    "int8": lambda: of_bytes("int8"),
    "uint8": lambda: of_bytes("uint8"),
}


def check_schedules(function, x, parameter, **choices):
    """Runs schedules from all over the ranking whose text has `parameter`."""
    description = harness.device_description() | choices
    if "cooperative_matrix" not in description["features"]:
        pytest.skip("the device has no matrix units")
    portable = harness.without_lanes(description)
    check_on(portable, function, x, parameter, COUNT)
    if portable != description:
        check_on(description, function, x, parameter, max(COUNT // 2, 1))


def check_on(description, function, x, parameter, count):
    traced, seen = weft.jit(function), set()
    for turn in range(40 * COUNT):
        target = json.dumps(description | {"schedule_rank": 37 * turn * turn + turn})
        dispatches = harness.describe(traced.compile(x, target=target))["dispatch_list"]
        schedules = " ".join(dispatch["schedule"] for dispatch in dispatches)
        if all(word in schedules for word in parameter.split()) and schedules not in seen:
            harness.check(traced, x, target=target)
            seen.add(schedules)
        if len(seen) == count:
            break
    assert seen


@pytest.mark.parametrize("name", CASES)
def test_patch(name):
    check_schedules(*CASES[name](), "strip", fuse_optional=False)


@pytest.mark.parametrize(
    "parameter", ["pipeline_depth", "pipeline_depth strip", "pipeline_depth direct", "taps direct"]
)
def test_deep_convolution(parameter):
    check_schedules(
        *convolution((1, 5, 6, 136), (1, 3), pad=(0, 0, 1, 1)), parameter, fuse_optional=False
    )


def test_patch_in_a_stage():
    function, x = convolution((1, 6, 7, 16), (1, 3), pad=(0, 0, 1, 1))

    def pooled(x):
        return ops.pool2d(function(x), "max", (2, 2), (2, 2))

    check_schedules(pooled, x, "stages strip", fuse_optional=True, unroll_limit=16)
