"""Reductions, softmax and matrix products, against NumPy."""

import numpy as np
import pytest

import oracles
from harness import FLOATS, INTEGERS, random
from weft import ops
from weft.ops._reduction import reduce_in_type

_AXES = [
    ((5,), (0,)),
    ((7, 1), (1,)),
    ((3, 1000), (1,)),
    ((1000, 3), (0,)),
    ((2, 7, 7, 40), (1, 2)),
    ((4, 5, 6, 7), (0, 2, 3)),
    ((131, 257), (0, 1)),
]


@pytest.mark.parametrize(("shape", "axes"), _AXES, ids=str)
@pytest.mark.parametrize("dtype", FLOATS)
def test_reductions_of_floats(check, dtype, shape, axes):
    x = random(shape, dtype) + 0.5
    wide, kinds = x.astype(np.float64), ["sum", "mean", "max", "min"]
    check(
        lambda x: tuple(ops.reduce(x, kind, axes, keep_dims=kind == "mean") for kind in kinds),
        x,
        expected=tuple(getattr(wide, kind)(axes, keepdims=kind == "mean") for kind in kinds),
    )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_reductions_of_integers_in_their_own_type_wrap(check, dtype):
    x = random((5, 203), dtype) | 1
    check(
        lambda x: tuple(reduce_in_type(x, kind, 1) for kind in ("sum", "prod", "max", "min")),
        x,
        expected=(x.sum(1, dtype), x.prod(1, dtype), x.max(1), x.min(1)),
    )


@pytest.mark.parametrize("dtype", FLOATS)
def test_idle_lanes_never_win(check, dtype):
    x = np.abs(random((3, 77), dtype)) / 100 + 1
    check(
        lambda x: (ops.reduce(x, "min", 1), ops.reduce(-x, "max", 1), ops.reduce(x, "prod", 1)),
        x,
        expected=(x.min(1), -x.min(1), x.prod(1, np.float64)),
    )


def test_a_decomposed_layer_norm(check):
    def normalize(x):
        centred = x - ops.reduce(x, "mean", -1, keep_dims=True)
        return centred / ops.sqrt(ops.reduce(centred * centred, "mean", -1, keep_dims=True) + 1e-5)

    x = random((6, 150)) * 300
    wanted = (x - x.mean(-1, keepdims=True)) / x.std(-1, np.float64, keepdims=True)
    check(normalize, x, expected=wanted)
    check(normalize, x, expected=wanted, precision="f16")


def test_a_normalization_with_more_operands_than_the_baseline_binds(check):
    def normalize(x, gain, shift, skip):
        return (x - ops.reduce(x, "mean", -1, keep_dims=True)) * gain + shift + skip

    x, gain, shift, skip = random((6, 150)), random((150,)), random((1, 150)), random((6, 1))
    wanted = (x - x.mean(-1, np.float64, keepdims=True)) * gain + shift + skip
    check(normalize, x, gain, shift, skip, expected=wanted)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1, 1000), 1), ((301, 2), 1), ((3, 21, 10), 1), ((70, 3), 0), ((4, 1), 1), ((2, 5003), 1)],
    ids=str,
)
@pytest.mark.parametrize("dtype", FLOATS)
def test_softmax(check, dtype, shape, axis):
    x = random(shape, dtype) * 5
    check(lambda x: ops.softmax(x, axis), x, expected=oracles.softmax(x, axis))


@pytest.mark.parametrize(("beta", "log"), [(0.3, False), (-2.0, False), (1.0, True), (0.0, True)])
def test_softmax_options_on_values_whose_exponential_overflows(check, beta, log):
    x = np.round(random((5, 37)) * 80)
    wanted = oracles.softmax(x, -1, beta, log)
    check(lambda x: ops.softmax(x, beta=beta, log=log), x, expected=wanted)


def test_softmax_of_masked_values(check):
    x = random((2, 300))
    x[0, :290] = x[1, 1::2] = -np.inf
    check(ops.softmax, x, expected=oracles.softmax(x))


_PRODUCTS = [
    ((1, 1), (1, 1)),
    ((1, 96), (96, 100)),
    ((17, 3), (3, 5)),
    ((33, 65), (65, 31)),
    ((64, 128), (128, 96)),
    ((130, 40), (40, 136)),
    ((9, 1030), (1030, 16)),
    ((3, 20, 24), (24, 18)),
    ((2, 1, 19, 16), (3, 16, 32)),
    ((24,), (2, 24, 5)),
    ((7, 24), (24,)),
]


@pytest.mark.parametrize(("left", "right"), _PRODUCTS, ids=str)
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("constant", [False, True], ids=["inputs", "weights"])
def test_matmul(check, constant, dtype, left, right):
    a, b = random(left, dtype), random(right, dtype, seed=1)
    wanted = a.astype(np.float64) @ b
    if constant:
        check(lambda a: a @ b, a, expected=wanted)
    else:
        check(ops.matmul, a, b, expected=wanted)


@pytest.mark.parametrize("dtype", FLOATS)
def test_matmul_of_transposed_computed_and_constant_operands(check, dtype):
    a, b = random((40, 35), dtype), random((50, 40), dtype)
    wide = a.astype(np.float64)
    check(lambda a, b: ops.relu(a).T @ b.T, a, b, expected=np.maximum(wide, 0).T @ b.T)
    check(lambda a: b @ a, a, expected=b @ wide)
    check(lambda a: a @ a.T, a, expected=wide @ wide.T)
