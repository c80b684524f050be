"""Float arithmetic happens in the order written, whatever is fused or folded."""

import subprocess

import numpy as np
import pytest

import harness
import weft
from harness import DEVICE, assert_close, random
from oracles import conv2d
from weft import ops
from weft._ir.tensor import emit

ONES = np.ones((4, 4), np.float32)
IDENTITY = np.eye(4, dtype=np.float32)

# Each works on arrays and on traced tensors, given NumPy or weft.ops as `m`.
EXPRESSIONS = {
    "an epsilon after a cancellation": lambda m, x: 1 / (x - x * 1.0 + 1e-8),
    "an epsilon in a logarithm": lambda m, x: m.log(1 - x + 1e-8),
    "a half after a large offset": lambda m, x: (x + 1e8) - 1e8 + 0.5,
    "rounding by an offset": lambda m, x: (x * 2.5 + 2.0**23) - 2.0**23,
    "a product that overflows": lambda m, x: x * 1e30 * 1e30 * 1e-30,
    "a logarithm of an overflow": lambda m, x: m.log(m.exp(x * 100)),
    "shifts after a product": lambda m, x: 1 / (x @ IDENTITY - 1 + 1e-8),
    "a product over infinity": lambda m, x: 1 / (x @ IDENTITY / -np.inf),
    "rounding after a product": lambda m, x: (x @ (IDENTITY / 4) + 2.0**23) - 2.0**23,
}


@pytest.mark.parametrize("name", EXPRESSIONS)
@pytest.mark.parametrize("fuse", [True, False])
def test_as_numpy(check, name, fuse):
    with np.errstate(all="ignore"):
        expected = EXPRESSIONS[name](np, ONES)
    check(lambda x: EXPRESSIONS[name](ops, x), ONES, expected=expected, fuse=fuse)


@pytest.mark.parametrize("disabled", ["float_controls2", "float_controls"])
def test_with_fewer_float_controls(monkeypatch, cli, disabled):
    monkeypatch.setenv("WEFT_DISABLE_FEATURES", disabled)
    x = np.float32([1, np.nan, -np.inf, np.inf])
    weft.jit(lambda x: ops.relu(x - 1 + 1e-8)).compile(x, target="baseline").save("m.weft")
    np.save("x.npy", x)
    command = ["weft-run", "m.weft", "--input", "x.npy", "--output-dir", "."]
    run = subprocess.run(command + ["--device", DEVICE] * bool(DEVICE), capture_output=True)
    assert (run.returncode, run.stdout) == (0, b""), run.stderr
    promised = 1 if disabled == "float_controls" else len(x)
    assert_close(
        np.load("output_0.npy")[:promised], np.float32([1e-8, np.nan, 0, np.inf])[:promised], 0
    )


def test_a_product_with_two_readers_is_the_same_for_both(check):
    def softmax(x):
        scaled = x * 0.3
        terms = ops.exp(scaled - ops.reduce(scaled, "max", -1, keep_dims=True))
        return terms / ops.reduce(terms, "sum", -1, keep_dims=True), ops.softmax(x * 0.7)

    x = random((8, 40)) * np.float32(1e30)
    expected = np.float32(x == x.max(-1, keepdims=True))
    check(softmax, x, expected=(expected, expected))


def test_a_normalization_with_a_far_mean_keeps_its_bias(check):
    x, filters = np.full((1, 2, 2, 4), 1e6, np.float32), IDENTITY.reshape(4, 1, 1, 4)
    one, mean, bias = ONES[0], ONES[0] * 1e6, ONES[0] * 1e-3

    def normalize(x):
        return ops.batch_norm(ops.conv2d(x, filters), one, bias, mean, one)

    check(normalize, x, expected=np.broadcast_to(bias, x.shape))


@pytest.mark.parametrize("size", [3, 7])
def test_an_infinite_pixel_reaches_only_its_own_windows(check, size):
    x, filters = random((1, 18, 18, 3)), np.abs(random((8, size, size, 3))) + 0.5
    x[0, 4, 9, 1], x[0, 13, 4, 0] = np.inf, np.nan
    expected = conv2d(x, filters, stride=(2, 2))
    check(lambda x: ops.conv2d(x, filters, stride=2), x, expected=expected, precision="f16")


@pytest.mark.parametrize(("size", "stride"), [(3, 2), (1, 2), (5, 3), (4, 2)])
@pytest.mark.parametrize("infinite", ["pixel", "weight"])
def test_an_infinity_spreads_only_as_far_as_a_transposed_filter(check, size, stride, infinite):
    x, filters = random((1, 5, 5, 2)), np.abs(random((3, size, size, 2))) + 0.5
    (x[0, 2, 1] if infinite == "pixel" else filters[1, 0, 0])[0] = np.inf
    side = 4 * stride + size
    expected = np.zeros((1, side, side, 3))
    for y, u in np.ndindex(5, 5):
        spread = np.einsum("c,kijc->ijk", x[0, y, u], filters)
        expected[0, y * stride : y * stride + size, u * stride : u * stride + size] += spread

    def transposed(x):
        lists = {"stride": (stride,) * 2, "dilation": (1, 1), "pad": (0,) * 4}
        return emit("conv_transpose", x, filters, **lists)

    check(transposed, x, expected=expected)


def test_floor_division_agrees_with_the_remainder(check):
    values = np.float32([1, -1, 0.1, -0.3, 7, 0, 1e10, np.inf, -np.inf, np.nan])
    a, b = np.meshgrid(values, values)
    with np.errstate(all="ignore"):
        expected = a // b
    check(lambda a, b: a // b, a, b, expected=expected)
    check(lambda a: a // 0.1, np.float32([1, 2, -1]), expected=[9, 19, -10], tolerance=0)


def test_a_zero_that_the_driver_can_foresee_still_makes_nan():
    def quotient_and_product(x):
        zero = ops.absdiff(*[(x != x).astype("float32") * 0.25] * 2)
        return ops.concat([zero / 0.0, zero * x], 0)

    harness.check(quotient_and_product, np.float32([np.inf]), expected=[np.nan] * 2)


@pytest.mark.parametrize("function", ["sin", "cos", "tan"])
def test_a_nan_of_either_sign_has_no_angle(check, function):
    def circular(x):
        return emit("math", 0 - (x + -np.inf), function=function)

    check(circular, np.float32([np.inf, np.nan, -np.nan]), expected=[np.nan] * 3)
