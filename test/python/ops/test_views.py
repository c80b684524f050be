"""The operators that only move elements, against NumPy. Their results are exact."""

import numpy as np
import pytest

from harness import NUMBERS, random
from weft import ops

# One type of each width, since each is packed into words differently.
WIDTHS = ["uint8", "float16", "float32"]
_NUMPY_BORDERS = {"constant": "constant", "replicate": "edge", "reflect101": "reflect"}


def check_like_numpy(check, function, *inputs):
    check(function, *inputs, expected=function(*inputs), tolerance=0)


@pytest.mark.parametrize("dtype", [*NUMBERS, "bool"])
def test_every_type_moves_intact(check, dtype):
    check_like_numpy(check, lambda x: x[::-1, 1:].T, random((7, 6), dtype))


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize(
    ("shape", "permutation"),
    [
        ((33, 65), (1, 0)),
        ((2, 3, 9, 8), (0, 2, 3, 1)),
        ((1, 5, 7, 16), (0, 3, 1, 2)),
        ((2, 3, 1, 2, 5, 4), (4, 0, 2, 3, 1, 5)),
    ],
    ids=str,
)
def test_transpose(check, dtype, shape, permutation):
    check_like_numpy(check, lambda x: x.transpose(permutation), random(shape, dtype))


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize(
    "key",
    [np.s_[1:, :, 1:9], np.s_[..., 8:], np.s_[::2, ::-3, ::5], np.s_[-1, None, 3, ::-1], (2, 3, 5)],
    ids=str,
)
def test_slice(check, dtype, key):
    check_like_numpy(check, lambda x: x[key], random((5, 7, 16), dtype))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_reshapes_between_other_views(check, dtype):
    def shuffle(x):
        shuffled = x.reshape(5, 3, 2, 6).transpose(0, 1, 3, 2).reshape(5, 3, 12)
        return shuffled[..., :6], shuffled.T.reshape(9, 20)[1::2, 3:].reshape(-1)

    check_like_numpy(check, shuffle, random((5, 3, 12), dtype))


@pytest.mark.parametrize("dtype", WIDTHS)
def test_broadcast(check, dtype):
    x = random((3, 1, 5), dtype)
    wanted = np.broadcast_to(x, (2, 3, 7, 5))
    check(lambda x: ops.broadcast(x, wanted.shape), x, expected=wanted, tolerance=0)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("border", _NUMPY_BORDERS)
@pytest.mark.parametrize(
    ("before", "after"), [((1, 4, 0), (2, 0, 0)), ((0, 0, 3), (0, 1, 5))], ids=["rows", "channels"]
)
def test_pad(check, dtype, border, before, after):
    x = random((3, 5, 8), dtype)
    value = {"constant_values": 9} if border == "constant" else {}
    wanted = np.pad(x, list(zip(before, after, strict=True)), _NUMPY_BORDERS[border], **value)
    check(lambda x: ops.pad(x, before, after, border, 9), x, expected=wanted, tolerance=0)


def test_a_border_applies_to_the_value_that_is_padded(check):
    x = random((4, 5))
    check(
        lambda x: ops.pad(ops.exp(x), (1, 1), (1, 2)),
        x,
        expected=np.pad(np.exp(x), [(1, 1), (1, 2)]),
    )


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize(
    ("axis", "extents"),
    [(0, [1, 2]), (1, [2, 1, 4]), (2, [3, 1, 5]), (2, [16, 8]), (2, [1] * 9)],
    ids=str,
)
def test_concat(check, dtype, axis, extents):
    shapes = [(*(3, 3, 3)[:axis], extent, *(3, 3, 3)[axis + 1 :]) for extent in extents]
    parts = [random(shape, dtype, seed) for seed, shape in enumerate(shapes)]
    wanted = np.concatenate(parts, axis)
    check(lambda *parts: ops.concat(parts, axis), *parts, expected=wanted, tolerance=0)


def test_concat_of_repeated_computed_and_constant_parts(check):
    x, constant = random((4, 3)), random((4, 2))
    wanted = np.concatenate([x, constant, -x, x], 1)
    check(lambda x: ops.concat([x, constant, -x, x], 1), x, expected=wanted)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_gather(check, dtype, axis):
    x, indices = random((5, 6, 8), dtype), np.array([[4, 0, -1], [2, 2, -5]], np.int32)
    wanted = x.take(indices, axis)
    check(lambda x, i: ops.gather(x, i, axis), x, indices, expected=wanted, tolerance=0)
    check(lambda x: ops.gather(x, indices.astype(np.int64), axis), x, expected=wanted, tolerance=0)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "int32", "int64"])
def test_gather_clamps_indices(check, dtype):
    x, limits = random((10,)), np.iinfo(dtype)
    indices = np.array([limits.min, 3, 9, 10, limits.max], dtype)
    check(ops.gather, x, indices, expected=x[[0, 3, 9, 9, 9]], tolerance=0)


def test_outputs_that_are_inputs_constants_or_each_other(check):
    x, unused, constant = random((3, 5)), random((2,)), random((7,), "int16")

    def function(x, unused):
        doubled = x + x
        return x, doubled, doubled, doubled.reshape(-1), constant

    check_like_numpy(check, function, x, unused)
