"""Under precision="f16", what f16 cannot hold, or cannot serve for, stays f32."""

import numpy as np
import pytest

import weft
from harness import check, describe, random
from weft import ops
from weft._ir.tensor import emit

W = random((32, 32)) / 6


def softmax(x):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def spelled_softmax(x):
    terms = ops.exp(x - ops.reduce(x, "max", -1, keep_dims=True))
    return terms / ops.reduce(terms, "sum", -1, keep_dims=True)


@pytest.mark.parametrize("least", [-1e9, np.finfo(np.float32).min])
@pytest.mark.parametrize("weigh", [ops.softmax, spelled_softmax])
def test_a_mask_input_that_hides_a_whole_row(least, weigh):
    x, seen = random((2, 32, 32)), np.tril(np.ones((2, 32, 32), bool))
    seen[1, :, :4] = False
    mask = np.where(seen, 0, least).astype(np.float32)

    def attend(x, mask, weigh):
        return weigh((x @ W) @ x.transpose(0, 2, 1) * 0.125 + mask) @ x @ W

    expected = attend(x, mask, softmax)
    check(lambda x, mask: attend(x, mask, weigh), x, mask, expected=expected, precision="f16")


def test_a_constant_bias_by_position():
    x, bias = random((8, 32)), np.arange(2040, 2048, dtype=np.float32) * 0.7071

    def attend(x, weigh=ops.softmax):
        return weigh((x @ W) @ x.T * 0.125 + bias) @ x @ W

    check(attend, x, expected=attend(x, softmax), precision="f16")


@pytest.mark.parametrize("dtype", ["float32", "int64"])
def test_angles(dtype):
    x, positions = random((64, 32)), np.arange(4000, 4064, dtype=dtype)[:, None]
    frequencies = np.float32(1e4 ** -(np.arange(32) / 32))[None]

    def rotate(x, positions):
        return (
            (x @ W) * emit("math", positions.astype("float32") @ frequencies, function="sin")
        ) @ W

    expected = ((x @ W) * np.sin(positions.astype(np.float32) @ frequencies)) @ W
    check(rotate, x, positions, expected=expected, precision="f16")


def test_a_sampling_grid_from_two_transforms():
    image = random((1, 4, 3000, 1))
    points = np.float32([[u, 0, 1] for u in np.linspace(-0.9, 0.9, 64)])
    first, second = np.float32([[1.01, 0, 0], [0, 1, 0], [0.013, 0, 1]]), np.eye(3, 2, dtype="f")

    def sample(image, points, first):
        return emit("grid_sample", image, (points @ first @ second).reshape(1, 8, 8, 2))

    check(sample, image, points, first, precision="f16")


def test_indices_from_a_product():
    table, strides = random((5000,)), np.float32([[100], [1]])
    at = np.float32([[49, 99], [30, 1], [41, 3]])
    expected = table[[[4999], [3001], [4103]]]
    check(
        lambda table, at: ops.gather(table, (at @ strides).astype("int32")),
        table,
        at,
        expected=expected,
        precision="f16",
    )


def test_wide_integers_as_features():
    times, weights = np.int32([[100_000, 3], [250_000, 1]]), np.float32([[1e-2], [1]])
    expected = times @ weights
    check(lambda t: t.astype("float32") @ weights, times, expected=expected, precision="f16")


@pytest.mark.parametrize("tokens", [64, 196, 2048])
def test_linear_attention(tokens):
    def attend(q, k, v):
        q, k = ops.relu(q), ops.relu(k).T
        return q @ (k @ v) / (q @ ops.reduce(k, "sum", 1, keep_dims=True) + 1e-15)

    x = np.full((tokens, 16), 24, np.float32)
    check(attend, x, x, x, expected=x, precision="f16")


def test_a_deep_product_keeps_f16_operands_and_an_f32_result():
    x = random((16, 2048)) + 8
    program = check(
        lambda x: (x @ x.T) @ W[:16], x, expected=x @ x.T @ W[:16], precision="f16", fuse=False
    )
    assert any("cast" in each["operators"] for each in describe(program)["dispatch_list"])


def scaled_attention(x):
    return ops.softmax((x @ W * 0.42) @ ((x @ W.T).T * 0.42)) @ x


def rms_normalized(x):
    y = x @ W
    return y * (1 / ops.sqrt(ops.reduce(y * y, "mean", -1, keep_dims=True) + 1e-6)) @ W


def gated(x):
    return ops.silu(x @ W) * (x @ W.T) @ W


@pytest.mark.parametrize(
    ("layer", "gain"), [(scaled_attention, 1), (rms_normalized, 3000), (gated, 30)]
)
def test_the_products_of_a_transformer_take_f16(layer, gain):
    x = random((40, 32)) * gain
    check(layer, x, precision="f16")
    options = {"precision": "f16", "target": "nvidia", "fuse": False}
    for dispatch in describe(weft.jit(layer).compile(x, **options))["dispatch_list"]:
        # Matrix units take no f32.
        assert "matmul" not in dispatch["operators"] or "matrix_tiles" in dispatch["schedule"]
