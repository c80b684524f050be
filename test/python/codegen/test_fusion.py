"""Fusion saves dispatches and keeps results."""

import os

import numpy as np
import pytest

import harness
from harness import random
from weft import ops

SHAPE = (1, 6, 5, 8)
WEIGHTS = random((8, 3, 3, 8)) / 8


def convolve(x):
    return ops.conv2d(x, WEIGHTS, pad=(1, 1, 1, 1))


@pytest.mark.parametrize(
    ("function", "dispatches"),
    [
        pytest.param(lambda x: ops.relu(convolve(x) + x), 1, id="residual"),
        pytest.param(lambda x: (y := convolve(x)) * ops.sigmoid(y), 1, id="two_users"),
        pytest.param(lambda x: (y := convolve(x), ops.tanh(y)), 1, id="two_results"),
        pytest.param(lambda x: convolve(ops.sigmoid(x)), 1, id="border_after_prologue"),
        pytest.param(lambda x: ops.transpose(convolve(x), (0, 3, 1, 2)), 1, id="transposed_store"),
        pytest.param(lambda x: convolve(ops.concat([x[..., 4:], x[..., :4]], 3)), 1, id="views"),
        pytest.param(lambda x: (y := convolve(x)) + y[:, ::-1], 2, id="reads_a_neighbour"),
    ],
)
def test_dispatches(check, function, dispatches):
    assert check(function, random(SHAPE)).dispatches == dispatches


def test_without_fusion_each_operator_is_a_kernel(check):
    assert check(lambda x: ops.relu(convolve(x) + x), random(SHAPE), fuse=False).dispatches == 3


def test_many_operands_fit_the_targets_bindings(check):
    parts = [random((3, n + 1), seed=n) for n in range(9)]
    check(lambda *parts: ops.concat(parts, 1), *parts, expected=np.concatenate(parts, 1))


def test_a_dense_block_stores_some_of_its_concatenations(check):
    def block(x):
        parts = [x]
        for depth in range(8, 104, 8):
            weights = random((8, 3, 3, depth)) / depth
            parts.append(ops.conv2d(ops.relu(ops.concat(parts, 3)), weights, pad=(1, 1, 1, 1)))
        return parts[-1]

    dispatches = harness.describe(check(block, random(SHAPE)))["dispatch_list"]
    # Without that, the last convolution would choose among twelve tensors at each tap.
    spaces = [[binding["space"] for binding in each["bindings"]] for each in dispatches]
    assert max(each.count("arena") + each.count("input") for each in spaces) <= 6


def shuffle(x):
    n, h, w, c = x.shape
    return ops.reshape(
        ops.transpose(ops.reshape(x, (n, h, w, 2, c // 2)), (0, 1, 2, 4, 3)), x.shape
    )


STEPS = [
    lambda a, b: a + b,
    lambda a, b: a * ops.sigmoid(b),
    lambda a, b: ops.maximum(a, b[:, :1]),
    lambda a, b: ops.tanh(a),
    lambda a, b: convolve(a),
    lambda a, b: ops.depthwise_conv2d(a, WEIGHTS[0], pad=(2, 0, 1, 1)),
    lambda a, b: ops.pool2d(a, "max", (2, 3), pad=(0, 1, 1, 1)),
    lambda a, b: a - ops.reduce(b, "mean", (1, 2), keep_dims=True),
    lambda a, b: ops.softmax(a, 2),
    lambda a, b: shuffle(a),
    lambda a, b: ops.concat([a[..., :3], b[..., 3:]], 3),
    lambda a, b: ops.reshape(ops.transpose(a, (0, 2, 1, 3)), a.shape),
    lambda a, b: ops.pad(a[:, 1:, :-2], (0, 0, 2, 0), (0, 1, 0, 0), border="reflect101"),
    lambda a, b: ops.resize(a[:, ::2, 1:], a.shape[1:3]),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_TEST_GRAPHS", "8"))))
def test_random_graphs(target, seed):
    def graph(x, y):
        choose = np.random.default_rng(seed).integers
        values = [x, y]
        for _ in range(9):
            step = STEPS[choose(len(STEPS))]
            values.append(step(values[-1 - choose(2)], values[choose(len(values))]))
        return values[-1], values[-2], values[choose(len(values))]

    harness.check(graph, random(SHAPE), random(SHAPE, seed=1), target=target, tolerance=1e-4)


@pytest.mark.parametrize(("end", "start"), [(3, 3), (1, 1), (2, 3), (3, 2)])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_tensors_end_joined_to_its_start(check, axis, end, start):
    def join(concatenate, x):
        return concatenate([x[:, end:], x[:, :start]] if axis else [x[end:], x[:start]], axis)

    x = random((5, 8))
    check(lambda x: join(ops.concat, x), x, expected=join(np.concatenate, x))


@pytest.mark.parametrize("groups", [1, 2, 8, 24])
@pytest.mark.parametrize("along_rows", [False, True])
def test_rows_that_are_flattened_to_be_normalized(check, groups, along_rows):
    scale = random((120 // groups,) if along_rows else (groups, 1))

    def normalize(x, mean):
        rows = x.transpose(0, 3, 1, 2).reshape(2, groups, -1)
        centered = rows - mean(rows)
        return (centered * scale / mean(centered * centered)).reshape(2, 8, 3, 5)

    x = random((2, 3, 5, 8))
    expected = normalize(x, lambda rows: rows.mean(2, keepdims=True))
    check(
        lambda x: normalize(x, lambda rows: ops.reduce(rows, "mean", 2, keep_dims=True)),
        x,
        expected=expected,
    )
