"""Float operators between dequantize and quantize become integer ones."""

import re

import numpy as np
import pytest

import harness
import oracles
import weft
from harness import random
from weft import ops

# Powers of two keep the float operators exact, so both forms give the same levels.
X_SCALE, X_ZERO, Y_SCALE, Y_ZERO = 2**-4, 120, 2**-1, -10
W_SCALES = 2.0 ** -np.float32([5, 6, 7, 6, 5, 8])


def quantized(reals):
    return np.clip(np.rint(reals / Y_SCALE) + Y_ZERO, -128, 127)


def simplified(function, *inputs):
    program = weft.jit(function).compile(*inputs, device="reference")
    return program._graph.simplify().print().decode()


def real_input(x):
    return ops.dequantize(x, X_SCALE, X_ZERO)


def centered(x):
    return (x.astype(float) - X_ZERO) * X_SCALE


@pytest.mark.parametrize("bias_scale", [1, 0.25], ids=["usual_bias", "other_bias"])
@pytest.mark.parametrize("groups", [1, 3])
def test_a_convolution_with_its_activation(check, groups, bias_scale):
    x, w = random((1, 3, 8, 8), "uint8"), random((6, 3 // groups, 3, 3), "int8")
    bias, scales = random((6,), "int32") >> 20, bias_scale * X_SCALE * W_SCALES

    def layer(x):
        operands = real_input(x), ops.dequantize(w, W_SCALES, axis=0), ops.dequantize(bias, scales)
        y = ops.conv2d(*operands, pad=1, groups=groups, layout="NCHW", weights_layout="KCHW")
        return ops.quantize(ops.clamp(y, -3.2, 40), Y_SCALE, Y_ZERO)

    image, weights = (a.transpose(0, 2, 3, 1) for a in (centered(x), (w.T * W_SCALES).T))
    y = oracles.conv2d(image, weights, bias * scales, groups, pad=(1, 1, 1, 1))
    assert (
        check(layer, x, expected=quantized(y.clip(-3.2, 40)).transpose(0, 3, 1, 2)).dispatches == 1
    )
    text = simplified(layer, x)
    assert "weft.integer_" in text
    assert ("weft.dequantize" in text) == (bias_scale != 1)


def test_a_dense_layer_after_pooling(check):
    x, w, bias = random((2, 4, 4, 5), "uint8"), random((6, 20), "int8"), random((6,), "int32") >> 20

    def layer(x):
        pooled = ops.quantize(ops.pool2d(real_input(x), "max", 2, 2), X_SCALE, X_ZERO, "uint8")
        y = real_input(pooled).reshape(2, 20) @ ops.dequantize(w, W_SCALES, axis=0).T
        return ops.quantize(ops.relu(ops.dequantize(bias, X_SCALE * W_SCALES) + y), Y_SCALE, Y_ZERO)

    pooled = centered(x).reshape(2, 2, 2, 2, 2, 5).max(axis=(2, 4)).reshape(2, 20)
    y = (pooled @ w.T + bias * X_SCALE) * W_SCALES
    check(layer, x, expected=quantized(np.maximum(y, 0)))
    assert "weft.dequantize" not in simplified(layer, x)


def test_scales_along_the_summed_axis_stay_in_floats(check):
    x, w = random((4, 6), "uint8"), random((6, 6), "int8")

    def layer(x):
        return real_input(x) @ ops.dequantize(w, W_SCALES, axis=0)

    check(layer, x, expected=centered(x) @ (w.T * W_SCALES).T)
    assert "weft.integer_" not in simplified(layer, x)


def test_other_levels_are_computed_and_not_copied(check):
    def requantize(x):
        return tuple(
            ops.quantize(real_input(x).T, scale, zero, "uint8")
            for scale, zero in [(X_SCALE, X_ZERO + 1), (2 * X_SCALE, X_ZERO)]
        )

    x = random((4, 6), "uint8")
    steps = x.T.astype(float) - X_ZERO
    check(requantize, x, expected=(np.minimum(x.T, 254) + 1, np.rint(steps / 2) + X_ZERO))


def test_parts_are_joined_as_levels(check):
    def shuffle(a, b):
        joined = ops.concat([real_input(a), ops.dequantize(b, 0.3)], 1)
        return ops.quantize(joined.T, X_SCALE, X_ZERO, "uint8")

    a, b = random((4, 6), "uint8"), random((4, 3), "int8")
    levels = np.clip(np.rint(b * np.float32(0.3) / X_SCALE) + X_ZERO, 0, 255)
    check(shuffle, a, b, expected=np.hstack([a, levels]).T)
    assert "weft.concat %arg0" in simplified(shuffle, a, b)


def test_a_relu_at_the_least_level_costs_nothing():
    def layer(x):
        y = real_input(x) @ ops.dequantize(random((6, 6), "int8"), W_SCALES)
        return ops.quantize(ops.relu(y), Y_SCALE, -128)

    assert "weft.maximum" not in simplified(layer, random((4, 6), "uint8"))


@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_large_weights_of_a_float_layer_stay_bytes(check, precision):
    x, w = random((1, 4, 4, 64)), random((96, 1, 1, 64), "int8")
    scales = np.exp(random((96,))) / 1000

    def layer(x):
        return ops.conv2d(x, ops.dequantize(w, scales, axis=0))

    program = check(layer, x, expected=x @ (w[:, 0, 0].T * scales), precision=precision)
    assert harness.describe(program)["weight_bytes"] < 1.1 * w.size


def test_the_padded_weights_of_a_first_layer_are_folded(check):
    def layer(x):
        weights = ops.dequantize(random((64, 7, 7, 3), "int8"), 2**-8)
        return ops.quantize(ops.conv2d(real_input(x), weights, pad=3, stride=2), Y_SCALE, Y_ZERO)

    x = random((1, 12, 12, 3), "uint8")
    check(layer, x)
    assert re.search(r"weft.constant .* tensor<64x7x4x16xi8>", simplified(layer, x))


def test_any_scales_come_within_one_level():
    x, w = random((16, 64), "uint8"), random((64, 6), "int8")
    scales = np.exp(random((6,))) / 1000

    def layer(x):
        return ops.quantize(
            ops.dequantize(x, 0.037, X_ZERO) @ ops.dequantize(w, scales), Y_SCALE, Y_ZERO
        )

    wanted = quantized((x.astype(float) - X_ZERO) * 0.037 @ (w * scales))
    assert np.abs(weft.jit(layer, device=harness.DEVICE)(x) - wanted).max() <= 1
