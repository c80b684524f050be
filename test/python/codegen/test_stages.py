"""Kernels that run as the stages of one, and reductions that are split, forced on small shapes."""

import json
import os

import pytest

import harness
from harness import random
from weft import ops

# Ranks wrap around a kernel's candidates. More of them: WEFT_TEST_SCHEDULES=200.
RANKS = [5 * n for n in range(int(os.environ.get("WEFT_TEST_SCHEDULES", "4")) // 2)]


def conv(x, filters, size=1, **window):
    depth = size * size * x.shape[3]
    weights = random((filters, size, size, x.shape[3]), x.dtype) / depth**0.5
    return ops.conv2d(x, weights.astype(x.dtype), random((filters,), x.dtype), **window)


def depthwise(x, size=3, stride=1):
    weights = random((size, size, x.shape[3]), x.dtype) / size
    bias = random((x.shape[3],), x.dtype)
    return ops.depthwise_conv2d(x, weights, bias, pad=(size // 2,) * 4, stride=(stride, stride))


def inverted_residual(x):
    # The sigmoid is not zero at zero, so the halo outside the image must be zeroed after it.
    return x + conv(ops.relu(depthwise(ops.sigmoid(conv(x, 32)))), x.shape[3])


def pooled(x):
    y = ops.silu(depthwise(x, 5))
    return y, ops.reduce(y, "mean", (1, 2))


def squeeze(x):
    mean = ops.reduce(x, "mean", (1, 2), keep_dims=True)
    return ops.sigmoid(conv(ops.silu(conv(mean, 5)), x.shape[3]))


def normalized(x):
    y = depthwise(x)
    centred = y - ops.reduce(y, "mean", (3,), keep_dims=True)
    return centred / ops.sqrt(ops.reduce(centred * centred, "mean", (3,), keep_dims=True) + 0.1)


def both_kept(x):
    y = conv(x, 16)
    return y, conv(y, 272)


def maxima(x):
    return ops.pool2d(ops.pool2d(x, "max", (3, 3), (2, 2), (1, 1, 1, 1)), "max", (2, 2))


# Each with its input, and the most dispatches left when every optional fusion is taken.
CHAINS = {
    "inverted_residual": (inverted_residual, (2, 15, 14, 16), 1),
    "strided": (lambda x: depthwise(ops.sigmoid(conv(x, 48)), stride=2), (1, 23, 29, 8), 1),
    "odd_channels": (lambda x: conv(depthwise(x), 9), (1, 13, 11, 7), 1),
    "pointwise": (lambda x: conv(ops.gelu(conv(x, 64)), 24), (1, 9, 13, 16), 1),
    "pooled": (pooled, (2, 7, 7, 40), 1),
    "pooled_in_bands": (pooled, (1, 26, 24, 8), 2),
    "squeeze": (squeeze, (3, 7, 7, 24), 1),
    "normalized": (normalized, (1, 6, 7, 24), 1),
    "normalized_long_rows": (normalized, (1, 3, 4, 384), 1),
    "both_kept": (both_kept, (1, 5, 9, 16), 1),
    "stem": (lambda x: ops.pool2d(conv(x, 16, 3), "max", (3, 3), (2, 2)), (1, 21, 19, 8), 1),
    "maxima": (maxima, (1, 33, 31, 4), 1),
}


def check_forced(function, x, description, **options):
    programs = []
    for rank in RANKS:
        target = description | {"fuse_optional": True, "schedule_rank": rank}
        program = harness.check(function, x, target=json.dumps(target), **options)
        programs.append(harness.describe(program)["dispatch_list"])
    return programs


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("kind", ["halves", "portable", "floats", "baseline"])
def test_chain(name, kind):
    function, shape, dispatches = CHAINS[name]
    description = {"name": "baseline"} if kind == "baseline" else harness.device_description()
    if kind == "portable":
        description = harness.without_lanes(description)
    x = random(shape, "float32" if kind == "floats" else "float16")
    for program in check_forced(function, x, description):
        assert len(program) <= dispatches
        assert any("stages" in dispatch["schedule"] for dispatch in program)


@pytest.mark.parametrize("name", ["inverted_residual", "pooled", "squeeze", "normalized"])
@pytest.mark.parametrize("staged", [False, True])
def test_loads_go_out_together_on_a_large_gpu(name, staged):
    function, shape, _ = CHAINS[name]
    large = {"unroll_limit": 64, "compute_units": 128, "fuse_optional": staged}
    target = json.dumps(harness.device_description() | large)
    harness.check(function, random(shape, "float16"), target=target)


@pytest.mark.parametrize("lanes", [False, True])
def test_an_epilogue_can_stay_in_registers(lanes):
    description = harness.device_description()
    description = description if lanes else harness.without_lanes(description)
    if "cooperative_matrix" not in description["features"]:
        pytest.skip("the device has no matrix units")
    x = random((1, 21, 19, 8), "float16")
    programs = check_forced(lambda x: depthwise(ops.gelu(conv(x, 32))), x, description)
    assert any("in_registers" in program[0]["schedule"] for program in programs)


def test_bytes_pass_through_shared_memory():
    for program in check_forced(maxima, random((1, 33, 31, 3), "uint8"), {"name": "baseline"}):
        assert len(program) == 1


def test_stages_can_be_refused():
    function, shape, _ = CHAINS["inverted_residual"]
    target = json.dumps(harness.device_description() | {"fuse_optional": False})
    assert harness.check(function, random(shape), target=target).dispatches == 3


def test_depth_is_split_across_workgroups():
    description = harness.device_description() | {"compute_units": 64}
    if "cooperative_matrix" not in description["features"]:
        pytest.skip("the device has no matrix units")
    x = random((1, 5, 5, 256), "float16")
    for program in check_forced(lambda x: conv(x, 64, 3, pad=(1, 1, 1, 1)), x, description):
        # On a large device, the two reductions may become stages of one kernel again.
        assert "matrix_tiles" in program[0]["schedule"] or "stages" in program[0]["schedule"]
        assert "thread_tiles" in program[-1]["schedule"]
