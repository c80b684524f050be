"""Kinds of fault that users have met in other compilers and runtimes, with the right answers."""

import functools

import numpy as np
import pytest

import harness
import oracles
import validation
import weft
from harness import FLOATS, random
from onnx_models import ModelBuilder, one_node
from weft import ops


def ones(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def row(*values):
    return np.array(values, np.float32).reshape(1, 1, 1, -1)


@pytest.fixture
def check_node(check, tmp_path):
    def run(operator, x, *constants, expected, **attributes):
        path = one_node(tmp_path / "node.onnx", operator, x, *constants, **attributes)
        return check(weft.load(path), x, expected=expected)

    return run


@pytest.mark.parametrize(
    ("stride", "dilation", "wanted"),
    [
        (1, 2, [[144, 153, 162], [207, 216, 225], [270, 279, 288]]),
        (2, 1, [[72, 90, 108], [198, 216, 234], [324, 342, 360]]),
    ],
)
def test_depthwise_whose_stride_and_dilation_differ(check, stride, dilation, wanted):
    check(
        lambda x: ops.depthwise_conv2d(x, ones(3, 3, 1), stride=stride, dilation=dilation),
        np.arange(49, dtype=np.float32).reshape(7, 7),
        expected=wanted,
    )


def test_dilated_depthwise_writes_its_whole_output(check_node):
    taps = [2, 2, 3, 2, 2]
    wanted = np.broadcast_to(np.outer(taps, taps), (1, 4, 5, 5))
    attributes = {"group": 4, "dilations": [2, 2], "pads": [2] * 4}
    check_node("Conv", ones(1, 4, 5, 5), ones(4, 1, 3, 3), expected=wanted, **attributes)


@pytest.mark.parametrize(("fills", "wanted"), [([1, 10], [9, 18, 270, 360]), ([1], [9, 18, 27])])
def test_depth_multipliers(check_node, fills, wanted):
    x = ones(1, 1, 3, 3) * row(*fills).reshape(-1, 1, 1)
    weights = ones(1, 3, 3) * np.arange(1.0, len(wanted) + 1).reshape(-1, 1, 1, 1)
    check_node("Conv", x, weights, group=len(fills), expected=np.reshape(wanted, (1, -1, 1, 1)))


def test_same_padding_counts_dilation(check_node):
    wanted = row(2, 2, *[3] * 18, 2, 2)
    attributes = {"auto_pad": "SAME_UPPER", "dilations": [1, 2]}
    check_node("Conv", ones(1, 1, 1, 22), row(1, 1, 1), expected=wanted, **attributes)


@pytest.mark.parametrize(("side", "wanted"), [("SAME_UPPER", (6, 7)), ("SAME_LOWER", (3, 9))])
def test_uneven_same_padding(check_node, side, wanted):
    attributes = {"auto_pad": side, "strides": [1, 2]}
    check_node("Conv", row(1, 2, 3, 4), row(1, 1, 1), expected=row(*wanted), **attributes)


def test_an_average_leaves_out_the_overhang(check_node):
    attributes = {"kernel_shape": [1, 2], "strides": [1, 2], "ceil_mode": 1, "count_include_pad": 1}
    check_node("AveragePool", row(1, 2, 3, 4, 5), expected=row(1.5, 3.5, 5), **attributes)


def test_a_zero_pad_does_not_fold_into_a_max_pool(check, tmp_path):
    model = ModelBuilder()
    x = model.input("x", (1, 1, 1, 3))
    padded = model.MaxPool(model.Pad(x, [0, 0, 0, 1] * 2), kernel_shape=[1, 2])
    own = model.MaxPool(x, kernel_shape=[1, 2], pads=[0, 1] * 2)
    loaded = weft.load(model.save(tmp_path / "pools.onnx", padded, own))
    check(loaded, row(-1, -2, -3), expected=(row(0, -1, -2, 0), row(-1, -1, -2, -3)))


def test_nearest_with_half_pixels_rounded_down(check_node):
    wanted = row(10, 10, 10, 20, 20, 30, 30, 40)
    scales = [1.0, 1, 1, 2]
    check_node("Resize", row(10, 20, 30, 40), "", scales, nearest_mode="floor", expected=wanted)


def test_sums_of_f16_do_not_overflow(check):
    check(
        lambda x: (ops.reduce(x, "mean"), ops.pool2d(x, "avg", 256), ops.pool2d(x, "l2", 256)),
        2 * ones(256, 256, dtype="float16"),
        expected=(2, [[2]], [[2]]),
        tolerance=0,
    )


def test_a_global_average_of_f16_does_not_overflow(check_node):
    check_node("GlobalAveragePool", 2 * ones(1, 1, 256, 256, dtype="float16"), expected=row(2))


@pytest.mark.parametrize("dtype", FLOATS)
def test_idle_lanes_do_not_feed_the_maximum_of_a_softmax(check, dtype):
    check(ops.softmax, -200 * ones(12, dtype=dtype), expected=[1 / 12] * 12)


def test_more_elements_than_one_axis_of_groups_holds(check):
    x = np.arange(2**24 + 1, dtype=np.int32)
    check(lambda x: x + 1, x, expected=x + 1)


def test_a_tensor_beyond_the_binding_limit_is_right_or_refused(target):
    x = np.resize(random((1021,)), (1, 32, 1024, 1025))
    try:
        got = weft.jit(ops.relu, device=harness.DEVICE, target=target)(x)
    except weft.Error as error:
        assert str(2**27) in str(error).replace(",", "") or "128 MiB" in str(error)
    else:
        assert np.array_equal(got, np.maximum(x, 0))


def test_an_arena_may_be_larger_than_one_binding(target):
    def sum_of_multiples(x):
        return functools.reduce(ops.add, [x * factor for factor in range(2, 7)])

    x = np.arange(2**23, dtype=np.int32)
    program = weft.jit(sum_of_multiples, device=harness.DEVICE, target=target, fuse=False).compile(
        x
    )
    assert harness.describe(program)["arena_bytes"] > 2**27
    assert np.array_equal(program(x), 20 * x)


@pytest.mark.parametrize("precision", [None, "f16"])
def test_replays_give_the_same_bits(precision):
    side, replays = (16, 5) if harness.device_description()["kind"] == "software" else (64, 200)
    x, weights = random((1, side, side, 48)), random((168, 3, 3, 48))
    wanted = oracles.conv2d(x, weights, pad=(1, 1, 1, 1))
    program = harness.check(
        lambda x: ops.conv2d(x, weights, pad=1), x, expected=wanted, precision=precision
    )
    assert len({program(x).tobytes() for _ in range(replays)}) == 1


def test_a_sum_of_more_inputs_than_bindings(check):
    inputs = [random((5, 9), seed=seed) for seed in range(40)]
    check(
        lambda *xs: functools.reduce(ops.add, xs), *inputs, expected=np.sum(inputs, 0, np.float64)
    )


def test_a_product_of_ones_with_and_without_matrix_units(check):
    x = ones(64, 64, dtype="float16")
    check(ops.matmul, x, x, expected=np.full((64, 64), 64), tolerance=0)


@pytest.mark.parametrize("side", [1, 17, 128])
def test_batched_products_fit_shared_memory(check, side):
    wanted = np.full((32, side, side), 80)
    check(ops.matmul, ones(32, side, 80), ones(32, 80, side), expected=wanted, tolerance=0)


def test_a_large_pooling_window_makes_a_small_shader(check_node):
    attributes = {"kernel_shape": [20, 20], "strides": [20, 20]}
    program = check_node("AveragePool", ones(1, 4, 20, 20), expected=ones(1, 4, 1, 1), **attributes)
    assert sum(kernel.nbytes for kernel in validation.kernels(program._binary)) < 64 * 1024


def test_dilation_of_negative_values_ignores_the_outside(check):
    x = np.full((5, 5), -5, np.int16)
    check(ops.dilate, x, expected=x)
