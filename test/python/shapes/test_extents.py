"""Functions that are traced on weft.Dims, against NumPy and against their own fixed shapes."""

import copy
import itertools
import pickle

import numpy as np
import pytest

import harness
import weft
from harness import as_tuple, assert_close, random
from weft import ops

H, W = weft.Dim("h", 1, 64), weft.Dim("w", 1, 64)


def interpret(function, *shapes, dtype="float32"):
    return weft.jit(function, device="reference").compile(*(weft.Spec(x, dtype) for x in shapes))


def test_arithmetic_is_exact_and_constants_are_integers():
    even = weft.Dim("even", 4, 100, multiple=2, typical=10)
    assert [even - even, even % 2, H * W // W - H, (H + 1) * 2 - 2 * H] == [0, 0, 0, 2]
    assert type(even % 2) is int
    assert even // 2 * 2 == even == np.int64(2) * (even >> 1) != H
    assert ((even - 1) // 3).bounds == (1, 33)
    assert ((-even // 4).typical, (even // -4).typical, (even**2).typical) == (-3, -3, 100)
    assert (even >= 4, even > 100, H * W >= H, bool(even)) == (True, False, True, True)
    assert pickle.loads(pickle.dumps(weft.Spec((even,)))) == weft.Spec((copy.deepcopy(even),))
    assert weft.Spec((weft.Dim("one", 3, 3),)).shape == (3,)


@pytest.mark.parametrize(
    "arguments", [("n", 0, 4), ("n", 5, 4), ("n", 2, 5, 2), ("n", 1, 2**31), ("n", 1, 4, 1, 0)]
)
def test_a_bad_dimension_is_refused(arguments):
    with pytest.raises(weft.Error, match="dimension 'n'"):
        weft.Dim(*arguments)


@pytest.mark.parametrize(
    "look",
    [
        int,
        float,
        range,
        np.sqrt,
        np.arange,
        {3: 1}.get,
        lambda n: n > 3,
        lambda n: n == 3,
        lambda n: n / 2,
        lambda n: bool(n - 1),
        lambda n: f"{n:d}",
    ],
)
def test_looking_at_a_value_names_the_dimension_and_the_line(look):
    with pytest.raises(weft.Error, match=r"test_extents.py:\d+: .* dimension 'h': .* an integer"):
        interpret(lambda x: [look(x.shape[0]), x][1], (H,))


@pytest.mark.parametrize("step", [1, 2, -1, -3])
def test_slices_are_numpys_or_are_refused_when_empty(step):
    ends = [None, 0, 2, -1, -3, 99]
    for start, stop in itertools.product(ends, ends):
        key = slice(start, stop, step)
        program = interpret(lambda x, key=key: x[key], (H,))
        for x in map(random, [(1,), (2,), (3,), (4,), (9,)]):
            if x[key].size or program.outputs[0].shape == (0,):
                np.testing.assert_array_equal(program(x), x[key], str(key))
            else:
                with pytest.raises(weft.Error, match="must not be empty"):
                    program(x)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[-1, x.shape[1] // 2],
        lambda x: x[: x.shape[0] // 2, -(x.shape[1] // 3) :],
        lambda x: x.T.reshape(-1, 2),
        lambda x: x / x.size + x.shape[0],
        lambda x: x.shape[1] - x[:, :2] * [x.shape[0], 3],
        lambda x: (x * 4).astype("int8") < x.size * 9 - 250,
    ],
)
def test_indices_and_values_are_numpys(function):
    program = interpret(function, (H, W))
    for x in map(random, [(4, 7), (9, 4)]):
        assert_close(program(x), function(x))


IMAGE_FUNCTIONS = {
    "letterbox": lambda x: ops.letterbox(x, (16, 12)),
    "crop": lambda x: ops.crop(x, (1, x.shape[1] // 4), (x.shape[0] - 2, 3)),
    "moving crop": lambda x: ops.crop(x, x[0, :2, 0] % 5, (x.shape[0] // 2, 4)),
    "nv12": lambda x: ops.convert_color(ops.convert_color(x, "rgb", "nv12"), "nv12", "bgr"),
    "yuyv": lambda x: ops.convert_color(ops.convert_color(x, "rgb", "yuyv"), "yuyv", "i420"),
    "one plane": lambda x: ops.convert_color(x.reshape(-1, x.shape[1]), "i420", "rgb"),
    "extremes": lambda x: tuple(ops.min_max_location(x)),
    "statistics": lambda x: (*ops.mean_stddev(x / 2), ops.integral(x), ops.reduce(x, "mean")),
    "planes": lambda x: ops.add_saturate(ops.combine_channels([x[..., 1], x[..., 0]]), x[..., 1:]),
    "threshold": lambda x: ops.threshold(x, x.shape[0] * 9),
    "warp": lambda x: ops.warp_affine(x, [[1, 0.2, 0], [0, 1, 1]]),
}


@pytest.mark.parametrize("function", IMAGE_FUNCTIONS.values(), ids=IMAGE_FUNCTIONS)
def test_image_operators_give_what_they_do_for_fixed_shapes(function):
    program = interpret(function, (H, W, 3), dtype="uint8")
    for shape in [(6, 8, 3), (22, 14, 3), (10, 48, 3)]:
        x = random(shape, "uint8")
        wanted = interpret(function, shape, dtype="uint8")(x)
        for got, want in zip(as_tuple(program(x)), as_tuple(wanted), strict=True):
            assert got.dtype == want.dtype
            assert_close(got, want)


@pytest.mark.parametrize(
    ("function", "shape", "message"),
    [
        (lambda x: x[5], (5, 2), "index 5 is out of range"),
        (lambda x: x.reshape(-1, 2), (3, 3), "cannot reshape"),
        (lambda x: x + x.size, (20, 20), "does not fit the type uint8"),
        (lambda x: ops.crop(x, (2, 2), (4, 4)), (5, 9), "is not inside"),
        (lambda x: x[: (x + x.T).shape[1]], (4, 3), "'weft.add' op"),
        (lambda x: x, (65, 1), "dimension 'h'"),
    ],
)
@pytest.mark.parametrize("device", ["reference", harness.DEVICE])
def test_what_cannot_be_proved_is_checked_for_each_size(function, shape, message, device):
    program = weft.jit(function, device=device).compile(weft.Spec((H, W), "uint8"))
    with pytest.raises(weft.Error, match=message):
        program(np.ones(shape, np.uint8))
    x = np.ones((8, 8), np.uint8)
    np.testing.assert_array_equal(program(x), weft.jit(function, device="reference")(x))


def test_a_graph_with_dimensions_takes_the_extents_of_its_caller(tmp_path):
    def inner(x):
        return x[1:] - x[:-1] * x.shape[0]

    (tmp_path / "inner.mlir").write_text(interpret(inner, (weft.Dim("n", 2, 20, 2),)).mlir())
    model = weft.load(tmp_path / "inner.mlir", device="reference")
    outer = interpret(lambda x: model(x.reshape(-1)), (H, W))
    for x in map(random, [(2, 3), (5, 4)]):
        assert_close(outer(x), inner(x.ravel()))
        assert_close(model(x.ravel()), inner(x.ravel()))
    for x, message in [(random((3, 8)), "dimension 'n'"), (random((3, 3)), "input 'x'")]:
        for call, argument in [(outer, x), (model, x.ravel())]:
            with pytest.raises(weft.Error, match=message):
                call(argument)
