"""weft.vmap's arguments, results and refusals, and how it composes."""

import collections
import copy
import functools
import pickle
import re

import numpy as np
import pytest
from looping import assert_all_close, interpret, loop

import harness
import weft
from harness import assert_close, random
from weft import ops

jit = functools.partial(weft.jit, device="reference")
X, Y, W = random((3, 4)), random((3, 4), seed=1), random((4, 2))
Pair = collections.namedtuple("Pair", "low high")


def vmap(function, *axes, **named):
    return weft.vmap(jit(function), *axes, **named)


def centre(x):
    return x - ops.reduce(x, "mean")


def test_it_has_the_options_of_what_it_maps():
    assert vmap(centre).compile(X).device == "reference"
    assert_close(vmap(centre)(X), X - X.mean(1, keepdims=True))


@pytest.mark.parametrize(("in_axis", "out_axis"), [(0, 2), (1, 0), (-1, -1), (2, 1)])
def test_items_lie_along_any_axis(in_axis, out_axis):
    x = random((2, 3, 4))
    items = [item.cumsum(0).T for item in np.moveaxis(x, in_axis, 0)]
    got = vmap(lambda item: ops.cumsum(item, 0).T, in_axis, out_axis)(x)
    assert_close(got, np.stack(items, out_axis))


def test_axes_follow_containers():
    def function(given, power, *, shift):
        value = (given["x"] + given["pair"].high) @ given["pair"].low
        return {"sum": value**power, "rest": [Pair(shift * 2, None), shift]}

    in_axes = {"pair": Pair(None, 1), "x": 0}, None, None
    mapped = vmap(function, in_axes, {"sum": 1, "rest": [None, 0]})
    for _ in range(2):
        got = mapped({"x": X, "pair": Pair(W, Y.T)}, 2, shift=np.float32(5))
        assert_close(got["sum"], ((X + Y) @ W).T ** 2)
        assert got["rest"][0] == Pair(10, None)
        assert got["rest"][0].low.shape == ()
        assert got["rest"][1].tolist() == [5, 5, 5]


def test_inside_jit_it_closes_over_tensors_and_reads_states():
    gain = weft.State(np.float32(3))

    @jit
    def function(x, w):
        doubled = w * 2
        rows = weft.vmap(lambda row: centre(row) @ doubled * gain.value)(x + 1)
        gain.assign(gain.value + 1)
        return {"total": ops.reduce(rows, "sum", 0)}

    want = ((X - X.mean(1, keepdims=True)) @ (W * 2)).sum(0)
    assert_close(function(X, W)["total"], want * 3)
    assert_close(function(X, W)["total"], want * 4)


def test_the_items_of_a_constant_are_no_constants():
    """An operator that evaluated one would give every item the same value."""
    alphas, acc, src = np.float32([0.25, 0.5]), random((2, 2)), random((2, 2), "uint8")
    blend = weft.vmap(lambda alpha: ops.accumulate_weighted(acc, src, alpha))
    with pytest.raises(weft.Error, match="one alpha for all items"):
        jit(lambda: blend(alphas))()
    assert_close(jit(lambda: weft.vmap(centre)(X))(), X - X.mean(1, keepdims=True))


def test_it_nests():
    def distance(a, b):
        return ops.reduce(abs(a - b), "sum")

    want = abs(X[:, None] - Y[:2]).sum(2)
    assert_close(weft.vmap(vmap(distance, (None, 0)), (0, None))(X, Y[:2]), want)
    closing = vmap(lambda a, others: weft.vmap(lambda b: distance(a, b))(others), (0, None))
    assert_close(closing(X, Y[:2]), want)


def features(image):
    x = ops.conv2d(ops.box3x3(image)[None] / 255, random((4, 3, 3, 3)), pad=1)
    return ops.softmax(ops.pool2d(ops.relu(x), "max", 2, 2).reshape(-1) @ random((48, 5)), 0)


def test_nested_images_on_the_device(check):
    images = random((2, 3, 6, 8, 3), "uint8")
    (want,) = loop(features, [images.reshape(6, 6, 8, 3)], [0])
    check(weft.vmap(weft.vmap(features)), images, expected=want.reshape(2, 3, 5))


def crops(image, matrix, origin):
    return ops.warp_affine(image, matrix, (4, 5), rounding="nearest"), ops.crop(image, origin, 3)


def test_crops_of_one_image_on_the_device(check):
    inputs = random((9, 11, 3), "uint8"), random((3, 2, 3)), np.int32([[0, 1], [7, -2], [3, 9]])
    in_axes = None, 0, 0
    check(weft.vmap(crops, in_axes), *inputs, expected=loop(crops, inputs, in_axes))


def test_a_shared_image_is_not_copied_for_each_item():
    specs = weft.Spec((2160, 3840, 3), "uint8"), weft.Spec((50, 2, 3)), weft.Spec((50, 2), "i4")
    program = weft.vmap(crops, (None, 0, 0)).compile(*specs, target="baseline")
    assert harness.describe(program)["arena_bytes"] < 2160 * 3840


@pytest.mark.parametrize("count", [0, 1])
def test_few_items(count):
    images = random((count, 6, 8, 3), "uint8")
    (got,) = interpret(weft.vmap(features), images)
    assert_close(got, loop(features, [images], [0])[0] if count else np.zeros((0, 5)))


def test_one_program_takes_any_number_of_items(target):
    def find(image, matrix):
        return features(ops.warp_affine(image, matrix, (6, 8)))

    image, in_axes = random((9, 11, 3), "uint8"), (None, 0)
    any_number = weft.Spec((weft.Dim("items", 1, 20), 2, 3))
    mapped = weft.vmap(find, in_axes)
    program = mapped.compile(image, any_number, device=harness.DEVICE, target=target)
    for count in (1, 7, 20):
        inputs = image, random((count, 2, 3))
        assert_all_close([program(*inputs)], loop(find, inputs, in_axes))


def test_a_second_number_of_items_is_the_last_to_be_traced():
    traces = []
    mapped = vmap(lambda x: traces.append(x) or centre(x))
    for count in (2, 5, 1, 4, 30):
        x = random((count, 4))
        assert_close(mapped(x), x - x.mean(1, keepdims=True))
    assert len(traces) == 2


def test_the_extents_of_an_item_may_vary_too():
    def function(x, index):
        tail = ops.pad(x[-2:], (x.shape[0], 0), (0, 1))
        return tail, ops.gather(x, index), ops.softmax(x @ x.T, 1).reshape(-1)

    items, rows = weft.Dim("items", 1, 9), weft.Dim("rows", 2, 9)
    specs = weft.Spec((items, rows, 3)), weft.Spec((items, rows), "int32")
    program = vmap(function).compile(*specs)
    for shape in [(1, 2), (4, 5)]:
        inputs = random((*shape, 3)), random(shape, "int32") % shape[1]
        assert_all_close(program(*inputs), loop(function, inputs, (0, 0)))


def test_an_undefined_border_keeps_its_valid_region():
    mapped = weft.vmap(lambda x: ops.threshold(ops.erode(x, border="undefined"), 9))
    program = mapped.compile(weft.Spec((3, 6, 8), "uint8"), target="baseline")
    assert program.valid_regions == ((slice(0, 3), slice(1, 5), slice(1, 7)),)


class Layer:
    def __init__(self):
        self.weights = W.copy()

    @weft.vmap
    @jit
    def apply(self, x):
        return x @ self.weights


def test_a_method_follows_its_object():
    layer = Layer()
    assert_close(layer.apply(X), X @ W)
    layer.weights[0] = 7
    assert_close(layer.apply(X), X @ layer.weights)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_keeps_its_axes(duplicate):
    mapped = weft.vmap(jit(functools.partial(centre)), 1, 0)
    assert_all_close([duplicate(mapped)(X)], [(X - X.mean(0)).T])


def leak(x):
    seen = []
    weft.vmap(lambda row: seen.append(row) or row)(x)
    return seen[0] + 1


def count_calls(x):
    calls = weft.State(np.int32(0))
    calls.assign(calls.value + 1)
    return x


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: weft.vmap(3), "takes a function or a loaded model"),
        (lambda: weft.vmap(jit(centre).compile(X)), "cannot map a compiled program"),
        (lambda: vmap(centre, 0.5), "each entry of in_axes but None must be an integer"),
        (lambda: vmap(centre, out_axes=True), "each entry of out_axes must be an integer"),
        (lambda: vmap(centre, {"x": 0}), "in_axes is an integer, None, or a tuple"),
        (lambda: vmap(centre, (0, 0))(X), "in_axes has 2 entries for 1 arguments"),
        (lambda: vmap(centre, ((0, 0),))(X), "(0, 0) do not match argument 0"),
        (lambda: vmap(centre, 0, [0])(X), "[0] do not match the result"),
        (lambda: vmap(centre, None)(X), "needs an array to map over"),
        (lambda: vmap(centre, 2)(X), "in_axes of argument 0: axis 2 is out of range"),
        (lambda: vmap(centre, 0, 2)(X), "out_axes of the result: axis 2 is out of range"),
        (lambda: vmap(centre, 0, None)(X), "the result differs from item to item"),
        (lambda: vmap(ops.add)(X, 2), "argument 1 has no axis to map over"),
        (lambda: vmap(ops.add)(X, np.float32(2)), "argument 1 has no axis to map over"),
        (lambda: vmap(ops.add)(X, W), "argument 0 has 3 and argument 1 has 4"),
        (lambda: vmap(lambda x: "text")(X), "the result: expected a tensor or numbers"),
        (lambda: vmap(count_calls)(X), "assigns <weft.State int32[]>"),
        (lambda: jit(leak)(X), "used outside the weft.vmap that made it"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_names_its_cause(call, cause):
    with pytest.raises(weft.Error, match=re.escape(cause)):
        call()


def test_a_refusal_names_the_line_of_the_operator():
    def convolve(x, weights):
        return ops.conv2d(x, weights)

    place = f"'conv2d' at {__file__}:{convolve.__code__.co_firstlineno + 1}: "
    with pytest.raises(weft.Error, match=re.escape(place) + ".*in_axes is None"):
        vmap(convolve)(random((2, 1, 4, 4, 3)), random((2, 5, 1, 1, 3)))
