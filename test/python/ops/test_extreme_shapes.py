"""Scalars, empty tensors and rank 6 through each family of operators, against NumPy."""

import numpy as np
import pytest

from harness import random
from weft import ops
from weft._ir.tensor import emit
from weft.ops import _composed

_RANK_6 = (2, 3, 1, 2, 5, 3)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), _RANK_6], ids=str)
def test_maps_and_views(check, shape):
    x = random(shape)
    check(
        lambda x: (
            emit("math", x, function="cos") + ops.where(x > 0, x, 2.0),
            emit("remainder", x, 0.5),
            ops.cast(x * 9, "int64"),
            x > 0,
            ops.concat([x.T[None], x.T[None]]),
            ops.pad(x[None], [1] + [0] * x.ndim, [0] + [1] * x.ndim, border_value=4),
            ops.broadcast(x, (2, *shape)),
            ops.gather(x[None], np.int32(0)),
        ),
        x,
        expected=(
            np.cos(x) + np.where(x > 0, x, 2),
            np.fmod(x, 0.5),
            (x * np.float32(9)).astype(np.int64),
            x > 0,
            np.stack([x.T, x.T]),
            np.pad(x[None], [(1, 0)] + [(0, 1)] * x.ndim, constant_values=4),
            np.stack([x, x]),
            x,
        ),
    )


@pytest.mark.parametrize("shape", [(0, 4, 3), (2, 4, 0), _RANK_6], ids=str)
def test_operators_along_an_axis(check, shape):
    x, axis = random(shape), len(shape) - 2
    order = np.argsort(x, axis)

    def function(x):
        values, indices = _composed.top_k(x, shape[axis], axis, largest=False)
        return (
            ops.reduce(x, "max", axis),
            ops.cumsum(x, axis),
            ops.softmax(x, axis),
            emit("arg_reduce", x, reduction="min", axis=axis),
            indices,
            emit("scatter", x, indices, values, axis=axis, update="add"),
            x @ ops.transpose(x, [*range(axis), -1, -2]),
        )

    softmax = np.exp(x) / np.exp(x).sum(axis, keepdims=True)
    products = x @ x.swapaxes(-1, -2)
    want = x.max(axis), x.cumsum(axis), softmax, x.argmin(axis), order, 2 * x, products
    check(function, x, expected=want)


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint32", "int64"])
def test_a_reduction_of_nothing_is_its_identity(check, dtype):
    x = np.zeros((2, 0), dtype)
    limits = (-np.inf, np.inf) if dtype == "float32" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    want = dict(zip(["sum", "prod", "max", "min"], [0, 1, *limits], strict=True))
    want |= {"mean": np.nan} if dtype == "float32" else {}
    check(
        lambda x: tuple(ops.reduce(x, kind, 1) for kind in want),
        x,
        expected=tuple(np.full(2, value, dtype) for value in want.values()),
    )


@pytest.mark.parametrize("precision", [None, "f16"])
def test_an_empty_batch(check, precision):
    window = {"stride": (2, 2), "dilation": (1, 1), "pad": (0, 0, 0, 0)}
    check(
        lambda x: (
            emit("resize", x, size=(3, 5)),
            ops.pool2d(ops.conv2d(x, random((8, 2, 2, 2)), stride=2), "avg", 2),
            emit("conv_transpose", x, random((3, 2, 2, 2)), **window),
            emit("grid_sample", x, x),
        ),
        random((0, 4, 4, 2)),
        expected=tuple(
            np.zeros((0, *rest)) for rest in [(3, 5, 2), (1, 1, 8), (8, 8, 3), (4, 4, 2)]
        ),
        precision=precision,
    )
