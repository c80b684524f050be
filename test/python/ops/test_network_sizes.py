"""The operators of networks, each as one program that runs at many sizes."""

import numpy as np
import pytest

import weft
from harness import DEVICE, as_tuple, assert_close, random
from weft import Dim, Spec, ops
from weft._ir.tensor import as_tensor, emit

N, H, W = Dim("n", 1, 5), Dim("h", 1, 70, typical=16), Dim("w", 1, 70)
SIZES = [(1, 1), (1, 2), (2, 1), (3, 3), (5, 4), (7, 9), (16, 32), (33, 67)]


def _check(function, specs, calls, expected=None):
    """Without `expected`, the interpreter runs the function as traced for each call's shapes."""
    program = weft.jit(function).compile(*specs, device=DEVICE)
    for inputs in calls:
        oracle = expected or weft.jit(function).compile(*inputs, device="reference")
        results = zip(as_tuple(program(*inputs)), as_tuple(oracle(*inputs)), strict=True)
        for index, (got, want) in enumerate(results):
            assert_close(got, want, name=f"output {index} for {[x.shape for x in inputs]}")
    return program


def _check_matrices(function, dtype="float32", expected=None, sizes=SIZES):
    calls = [(random(size, dtype),) for size in sizes]
    return _check(function, [Spec((H, W), dtype)], calls, expected)


def _check_images(function, dtype="float32", sizes=SIZES):
    calls = [(random((1 + i % 3, *size, 4), dtype),) for i, size in enumerate(sizes)]
    return _check(function, [Spec((N, H, W, 4), dtype)], calls)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
def test_views(dtype):
    def views(concat):
        return lambda x: (
            x.T.reshape(x.shape),
            x[::-2, x.shape[1] // 2 :],
            concat([x, x[:, :1], x[::-1]], 1),
            concat([x, x[-1:]], 0),
        )

    _check_matrices(views(ops.concat), dtype, views(np.concatenate))


def test_padding_by_extents_that_vary():
    def pad(padder, borders):
        def run(x):
            h, w = x.shape
            return (
                padder(x, (1, 0), (-h % 8, -w % 8), borders[0]),
                padder(x, (w, 2), (1, h), borders[1]),
                padder(x, (h - 1, 0), (0, w - 1), borders[2]),
            )

        return run

    def numpy_pad(x, before, after, mode):
        return np.pad(x, list(zip(before, after, strict=True)), mode)

    _check_matrices(
        pad(ops.pad, ["constant", "replicate", "reflect101"]),
        expected=pad(numpy_pad, ["constant", "edge", "reflect"]),
    )


def test_ranges_and_broadcasting():
    def ramp(arange):
        return lambda x: x[:, :1] + arange(x.shape[0], x.shape[0] - 3 * x.shape[1], -3)

    _check_matrices(ramp(ops.arange), "int32", ramp(lambda *a: np.arange(*a, dtype=np.int32)))


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64"])
def test_gather_counts_from_the_end_and_clamps(dtype):
    indices = np.array([0, 1, -1, -3, 8, 100, -100]).astype(dtype)
    calls = [(random(size), indices) for size in SIZES]
    specs = [Spec((H, W)), Spec(indices.shape, dtype)]
    _check(lambda x, i: emit("gather", x, i, axis=1), specs, calls)


def test_reductions():
    _check_matrices(
        lambda x: (
            ops.reduce(x, "mean", [0]),
            ops.reduce(x, "mean"),
            x - ops.reduce(x, "max", [1], keep_dims=True),
            ops.softmax(x, 0),
            ops.softmax(x, 1, log=True),
            ops.cumsum(x, 1),
        )
    )


def test_sums_far_longer_than_the_typical_one():
    length = Dim("length", 1, 2**22, typical=8)
    lengths = 1, 16, 17, 257, 4096, 4097, 300_001
    _check(
        lambda x, i: (ops.reduce(x, "mean"), emit("cumsum", i, axis=0)),
        [Spec((length,)), Spec((length,), "int32")],
        [(np.full(n, 0.1, np.float32) + random(n) / 64, random(n, "int32")) for n in lengths],
        lambda x, i: (x.mean(dtype=np.float64), i.cumsum(dtype=np.int32)),
    )


def test_products_of_matrices():
    weights = random((1, 8))

    def products(x):
        return x @ x.T, (x.T @ x[:, :1]) @ weights

    _check_matrices(products, expected=products)


def test_products_of_integers():
    def products(x, zeros):
        three = as_tensor(np.int8(3))
        return emit("integer_matmul", x, x.T, three, zeros)

    calls = [(random(size, "int8"), random(size[:1], "int8")) for size in SIZES]
    _check(products, [Spec((H, W), "int8"), Spec((H,), "int8")], calls)


def test_convolutions():
    def layers(x):
        x = ops.conv2d(x, random((8, 3, 3, 4)), random(8), pad=(1, 1, 1, 1), stride=(2, 1))
        grouped = ops.conv2d(x, random((6, 1, 2, 4)), pad=(0, 0, 0, 1), groups=2)
        window = {"pad": (2, 2, 1, 1), "stride": (1, 2), "dilation": (2, 1)}
        return grouped, ops.depthwise_conv2d(x, random((3, 3, 8)), size_rounding="ceil", **window)

    _check_images(layers)


def test_convolutions_of_integers():
    def layers(x):
        zeros = as_tensor(np.uint8(7)), as_tensor(np.int8(-2))
        filters, planes = (as_tensor(random(s, "int8")) for s in [(6, 3, 3, 2), (3, 3, 4)])
        return (
            emit("integer_conv2d", x, filters, *zeros, pad=(1, 1, 1, 1), groups=2),
            emit("integer_depthwise_conv2d", x, planes, *zeros, pad=(1, 1, 1, 1), stride=(2, 2)),
        )

    _check_images(layers, "uint8")


def test_transposed_and_three_dimensional_convolutions():
    def layers(x):
        flat, deep = as_tensor(random((2, 3, 3, 4))), as_tensor(random((2, 2, 1, 3, 4)))
        return (
            emit("conv_transpose", x, flat, stride=(2, 4), dilation=(1, 1), pad=(1, 0, 0, -1)),
            emit("conv_transpose", x, flat, stride=(2, 1), dilation=(2, 1), pad=(1, 1, 0, 0)),
            emit("conv3d", x[None], deep, stride=(1, 2, 1), dilation=(1, 1, 1), pad=(1,) * 6),
        )

    _check_images(layers)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_pooling_counts_the_pixels_of_each_window(dtype):
    _check_images(
        lambda x: (
            ops.pool2d(x, "avg", (3, 3), (2, 2), (1, 1, 1, 1)),
            ops.pool2d(x, "avg", (3, 2), (2, 2), (1, 1, 1, 1), False, "ceil_inside"),
            ops.pool2d(x, "max", (2, 2), (2, 2), size_rounding="ceil"),
        ),
        dtype,
    )


def test_sizes_that_an_operator_cannot_take_are_errors():
    program = weft.jit(lambda a, b: a + b).compile(Spec((H,)), Spec((W,)), device=DEVICE)
    with pytest.raises(weft.Error, match="one that varies does not broadcast"):
        program(random(5), random(1))
    assert_close(program(random(5), random(5)), random(5) * 2)
