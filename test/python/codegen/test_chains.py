"""Fusions of several reductions into one kernel, forced on small shapes."""

import json
import os

import numpy as np
import pytest

import harness
from harness import random
from weft import ops


def with_matrix_units(lanes=True, **settings):
    description = harness.device_description()
    description = description if lanes else harness.without_lanes(description)
    if "cooperative_matrix" not in description["features"]:
        pytest.skip("the device has no matrix units")
    return json.dumps(description | settings)


def dispatches(program):
    return harness.describe(program)["dispatch_list"]


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize(("channels", "size", "stride"), [(24, 3, 1), (12, 5, 2)])
def test_depthwise_into_pointwise(fused, channels, size, stride):
    taps, bias = random((size, size, channels), "float16") / size, random((channels,), "float16")
    weights = random((20, 1, 1, channels), "float16")

    def block(x):
        y = ops.depthwise_conv2d(x, taps, bias, pad=size // 2, stride=stride)
        return ops.conv2d(y * ops.sigmoid(y), weights)

    x = random((2, 9, 7, channels), "float16")
    program = harness.check(block, x, target=with_matrix_units(fuse_optional=fused))
    assert program.dispatches == (1 if fused else 2)

    (key,) = {mark[1:] for dispatch in dispatches(program) for mark in dispatch["fusions"]}
    target = with_matrix_units(fuse_optional=fused, fusions={key: not fused})
    assert harness.check(block, x, target=target).dispatches == (2 if fused else 1)


def decomposed_softmax(x):
    weights = ops.exp(x - ops.reduce(x, "max", x.ndim - 1, keep_dims=True))
    return weights / ops.reduce(weights, "sum", x.ndim - 1, keep_dims=True)


@pytest.mark.parametrize(
    ("queries", "keys", "depth", "columns", "softmax", "rank"),
    [
        (19, 37, 8, 8, ops.softmax, 0),
        (70, 101, 12, 10, decomposed_softmax, 3),
        (1, 16, 16, 16, ops.softmax, -1),
    ],
)
@pytest.mark.parametrize("lanes", [False, True])
def test_masked_attention(queries, keys, depth, columns, softmax, rank, lanes):
    def attention(q, k, v, mask):
        scores = q @ k.transpose(0, 1, 3, 2) * 0.5 + mask
        return (softmax(scores) @ v).transpose(0, 2, 1, 3)

    shapes = [(2, 3, queries, depth), (2, 3, keys, depth), (2, 1, keys, columns)]
    inputs = [random(shape, "float16", seed) for seed, shape in enumerate(shapes)]
    mask = np.zeros((2, 1, 1, keys), np.float16)
    mask[1, ..., : keys * 2 // 3] = -np.inf  # Whole blocks have no key.
    target = with_matrix_units(lanes, fuse_optional=True, schedule_rank=rank)
    program = harness.check(attention, *inputs, mask, target=target, tolerance=4e-3)
    assert ["attention" in dispatch["schedule"] for dispatch in dispatches(program)] == [True]


@pytest.mark.parametrize("rank", range(1, 3 * int(os.environ.get("WEFT_TEST_SCHEDULES", "4")), 4))
@pytest.mark.parametrize("lanes", [False, True])
def test_attention_that_zeroes_masked_rows(rank, lanes):
    def attention(q, k, v, mask):
        weights = ops.softmax(ops.cast(q @ k.T, "float32") + mask)
        return ops.cast(ops.where(weights != weights, 0.0, weights), "float16") @ v

    inputs = [random((rows, 16), "float16", seed) for seed, rows in enumerate((11, 37, 37))]
    mask = np.triu(np.full((11, 37), -np.inf, np.float32))
    target = with_matrix_units(lanes, fuse_optional=True, schedule_rank=rank)
    program = harness.check(attention, *inputs, mask, target=target, tolerance=4e-3)
    assert ["attention" in dispatch["schedule"] for dispatch in dispatches(program)] == [True]


@pytest.mark.parametrize("lanes", [False, True])
def test_keys_in_whole_vectors_are_not_stored_transposed(lanes):
    def attention(q, k):
        return ops.softmax(q @ (k * 0.5).T) @ k

    inputs = random((128, 32), "float16"), random((128, 32), "float16", 1)
    target = with_matrix_units(lanes, fuse_optional=True)
    assert harness.check(attention, *inputs, target=target, tolerance=4e-3).dispatches == 1


def test_attention_whose_weights_are_wanted_is_not_fused():
    def attention(q, k):
        return (weights := ops.softmax(q @ k.T)), weights @ k

    inputs = random((9, 8), "float16"), random((11, 8), "float16")
    target = with_matrix_units(fuse_optional=True)
    program = harness.check(attention, *inputs, target=target, tolerance=4e-3)
    assert not any("attention" in dispatch["schedule"] for dispatch in dispatches(program))


def test_an_attention_is_not_nested_in_another():
    def twice(q, k):
        return ops.softmax(ops.softmax(q @ k.T) @ k) @ k[:8]

    inputs = random((9, 8), "float16"), random((11, 8), "float16")
    target = with_matrix_units(fuse_optional=True)
    program = harness.check(twice, *inputs, target=target, tolerance=4e-3)
    assert sum("attention" in dispatch["schedule"] for dispatch in dispatches(program)) == 1


def layer_norm(x, axes):
    centred = x - ops.reduce(x, "mean", axes, keep_dims=True)
    variance = ops.reduce(centred * centred, "mean", axes, keep_dims=True)
    return centred / ops.sqrt(variance + 1e-5) * random(x.shape[-1:]) + 1


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda x: layer_norm(x, 3), id="layer"),
        pytest.param(lambda x: layer_norm(x, (1, 2)), id="instance"),
        pytest.param(lambda x: layer_norm(x.reshape(2, 7, 60), 2), id="reshaped"),
        pytest.param(lambda x: x / ops.sqrt(ops.reduce(x * x, "sum", 3)[..., None]), id="unit"),
        pytest.param(decomposed_softmax, id="softmax"),
    ],
)
def test_a_normalization_is_one_dispatch(check, function):
    assert check(function, random((2, 7, 5, 12))).dispatches == 1


def test_a_reduction_that_is_read_across_rows_is_stored(check):
    def centre(x):
        means = ops.reduce(x, "mean", 1, keep_dims=True)
        return x - means * means.T

    assert check(centre, random((12, 12))).dispatches == 2


@pytest.mark.parametrize(
    ("channels", "size", "window"),
    [
        (3, 7, {"stride": 2, "pad": 3}),
        (3, 3, {"stride": 2, "pad": (0, 0, 2, 0), "size_rounding": "ceil"}),
        (3, 4, {"stride": 4}),
        (4, 3, {"stride": (1, 2), "dilation": 2, "pad": 1}),
        (7, 2, {"stride": (3, 3)}),
    ],
)
def test_convolutions_of_few_channels_are_regrouped(channels, size, window):
    weights = random((16, size, size, channels)) / size
    x = random((2, 14, 17, channels))
    harness.check(lambda x: ops.conv2d(x, weights, **window), x, precision="f16")
