"""Every kind of schedule gives the interpreter's result, on shapes that leave ragged tiles."""

import json
import os
import re

import numpy as np
import pytest

import harness
from harness import random
from weft import ops
from weft._ir.tensor import emit

# Ranks wrap around a kernel's candidates. More of them: WEFT_TEST_SCHEDULES=200.
RANKS = [7 * n * n + n for n in range(int(os.environ.get("WEFT_TEST_SCHEDULES", "4")))]


def convolution(dtype, shape, filters, size, groups=1, **window):
    weights = random((filters, size, size, shape[3] // groups), dtype) / 4
    bias = random((filters,), dtype)
    return (
        lambda x: ops.relu(ops.conv2d(x, weights, bias, groups=groups, **window)),
        [random(shape, dtype)],
    )


def residual(dtype):
    weights = random((40, 1, 1, 40), dtype) / 4

    def block(x):
        y = ops.conv2d(x, weights)
        return y, ops.transpose(ops.silu(y + x), (0, 3, 1, 2))

    return block, [random((2, 7, 5, 40), dtype)]


def product(dtype, left, right, turn=(False, False)):
    def multiply(a, b):
        a, b = (ops.transpose(x) if turned else x for x, turned in zip((a, b), turn, strict=True))
        return a @ b

    return multiply, [random(left, dtype), random(right, dtype, seed=1)]


def with_weights(dtype, left, right):
    weights = random(right, dtype, seed=1)
    return (lambda a: a @ weights), [random(left, dtype)]


def depthwise(dtype, shape, size, **window):
    weights = random((size, size, shape[3]), dtype)
    return (lambda x: ops.depthwise_conv2d(x, weights, **window)), [random(shape, dtype)]


def of_one(function, shape):
    return lambda dtype: (function, [random(shape, dtype)])


CONTRACTIONS = {
    "3x3": lambda t: convolution(t, (1, 9, 11, 16), 24, 3, pad=(1, 1, 1, 1)),
    "few_channels": lambda t: convolution(
        t, (2, 13, 12, 3), 17, 3, stride=(2, 2), pad=(0, 1, 0, 1)
    ),
    "grouped": lambda t: convolution(t, (1, 6, 7, 16), 32, 3, groups=2, dilation=(2, 1)),
    "residual": residual,
    "deep": lambda t: with_weights(t, (19, 600), (600, 21)),
    "batched": lambda t: product(t, (3, 33, 40), (3, 40, 48)),
    "odd": lambda t: product(t, (37, 29), (29, 43)),
    "transposed": lambda t: product(t, (72, 40), (24, 72), turn=(True, True)),
}
OTHERS = {
    "vector": lambda t: with_weights(t, (1, 320), (320, 10)),
    "depthwise": lambda t: depthwise(t, (2, 9, 7, 24), 3, pad=(1, 1, 1, 1)),
    "depthwise_odd": lambda t: depthwise(t, (1, 11, 9, 3), 5, stride=(2, 2), pad=(2, 2, 2, 2)),
    "pool": of_one(lambda x: ops.pool2d(x, "avg", (3, 3), (2, 2), (1, 1, 1, 1)), (1, 9, 9, 8)),
    "mean": of_one(lambda x: ops.reduce(x, "mean", (1, 2)), (2, 7, 7, 24)),
    "greatest": of_one(lambda x: ops.reduce(x, "max", (1,)), (5, 333)),
    "softmax": of_one(ops.softmax, (7, 200)),
    "softmax_across": of_one(lambda x: ops.softmax(x, 1), (2, 19, 12)),
    "map": of_one(lambda x: ops.transpose(x) * 2, (21, 12)),
}


def of_bytes(dtype, shape, filters, size, **window):
    weights, bias = random((filters, size, size, shape[3]), dtype), random((filters,), "int32")
    zeros = np.array(77, dtype), np.array(0, dtype)
    return (
        lambda x: emit("integer_conv2d", x, weights, *zeros, bias, **window),
        [random(shape, dtype)],
    )


BYTES = {
    "3x3": lambda t: of_bytes(t, (1, 9, 11, 32), 24, 3, pad=(1, 1, 1, 1)),
    "ragged": lambda t: of_bytes(t, (2, 5, 7, 20), 43, 1),
    "two_inputs": lambda t: (
        lambda a, b: emit("integer_matmul", a, b, np.array(0, t), np.array(0, t)),
        [random((2, 33, 72), t), random((2, 72, 48), t, seed=1)],
    ),
}


def check_ranks(case, dtype, description):
    function, inputs = case(dtype)
    portable = harness.without_lanes(description) if "matrix_shapes" in description else description
    trials = [(portable, rank) for rank in RANKS]
    if portable != description:
        trials += [(description, rank) for rank in RANKS[1::2]]
    schedules = []
    for machine, rank in trials:
        target = json.dumps(machine | {"schedule_rank": rank})
        program = harness.check(function, *inputs, target=target)
        schedules += [d["schedule"] for d in harness.describe(program)["dispatch_list"]]
    assert len(set(schedules)) > 1
    return schedules


@pytest.mark.parametrize("name", CONTRACTIONS)
def test_matrix_units(name):
    description = harness.device_description()
    if "cooperative_matrix" not in description["features"]:
        pytest.skip("the device has no matrix units")
    schedules = check_ranks(CONTRACTIONS[name], "float16", description)
    assert all("matrix_tiles" in schedule for schedule in schedules)


@pytest.mark.parametrize("name", BYTES)
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
@pytest.mark.parametrize("unit", ["cooperative_matrix", "integer_dot_product"])
def test_bytes(name, dtype, unit):
    description = harness.device_description() | {"unroll_limit": 4}
    if unit not in description["features"]:
        pytest.skip(f"the device lacks {unit}")
    on_matrix_units = unit == "cooperative_matrix"
    if not on_matrix_units:
        description["matrix_shapes"] = []
    schedules = check_ranks(BYTES[name], dtype, description)
    assert all(("matrix_tiles" in schedule) == on_matrix_units for schedule in schedules)


def test_packed_dot_products_are_used():
    function, inputs = BYTES["3x3"]("int8")
    description = harness.device_description() | {"matrix_shapes": []}
    if "integer_dot_product" not in description["features"]:
        pytest.skip("the device has no packed dot products")
    program = harness.check(function, *inputs, target=json.dumps(description))
    assert "integer_dot_product" in harness.describe(program)["features"]


def test_several_fragments_a_subgroup():
    """A software driver's own limit allows two, since it compiles each one slowly."""
    description = harness.device_description() | {"unroll_limit": 8, "compute_units": 1}
    if "cooperative_matrix" not in description["features"]:
        pytest.skip("the device has no matrix units")
    function, inputs = with_weights("float16", (250, 40), (40, 250))
    program = harness.check(function, *inputs, target=json.dumps(description))
    (dispatch,) = harness.describe(program)["dispatch_list"]
    assert re.search(r"fragments = \[[24], [234],", dispatch["schedule"])


@pytest.mark.parametrize("name", CONTRACTIONS | OTHERS)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_threads(name, dtype):
    """f32 with the device's subgroups, and f16 with no optional feature at all."""
    device = harness.without_lanes(harness.device_description())
    description = device if dtype == "float32" else {"name": "baseline"}
    schedules = check_ranks((CONTRACTIONS | OTHERS)[name], dtype, description)
    assert all("thread_tiles" in schedule for schedule in schedules)
