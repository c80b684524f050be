"""weft.compute, against the same functions called on NumPy arrays at each coordinate."""

import itertools
import re

import cv2
import numpy as np
import pytest

import weft
from harness import DEVICE, ROOT, as_tuple, assert_close, check, describe, random
from weft import Dim, Spec, ops

H, W = Dim("h", 1, 2160), Dim("w", 1, 3840)
MODES = {
    "replicate": "edge",
    "reflect101": "reflect",
    "reflect": "symmetric",
    "wrap": "wrap",
    "constant": "constant",
}
MARGIN = 300


class Bordered:
    """An array that takes indices and slices far outside."""

    def __init__(self, array, border="replicate", value=0):
        fill = {"constant_values": -1} if border == "constant" else {}
        self.array, self.value, self.shape = array, value, array.shape
        self.sources = [np.pad(np.arange(n), MARGIN, MODES[border], **fill) for n in array.shape]

    def __getitem__(self, key):
        found = np.pad(self.array, (0, 1), constant_values=self.value)
        key = key if isinstance(key, tuple) else (key,)
        for axis, entry in reversed(list(itertools.zip_longest(range(found.ndim), key))):
            entry = slice(None) if entry is None else entry
            if isinstance(entry, slice):
                is_moving = isinstance(entry.start, np.integer)
                ends = (entry.start, entry.stop, entry.step) if is_moving else (self.shape[axis],)
                entry = np.arange(*ends)[slice(None) if is_moving else entry]
            found = found.take(self.sources[axis][np.asarray(entry, int) + MARGIN], axis)
        return found


@np.errstate(over="ignore")
def by_loops(shape, function):
    elements = [function(*map(np.int32, at)) for at in np.ndindex(*shape)]
    return np.array(elements).reshape((*shape, *np.shape(elements[0])))


def cases(kernels, border="replicate", value=0):
    """A traced function and its oracle. A kernel gives a shape and a function."""

    def traced(*inputs):
        return tuple(weft.compute(*kernel(*inputs), border, value) for kernel in kernels)

    def oracle(*inputs):
        arrays = [Bordered(x, border, value) for x in inputs]
        return tuple(by_loops(*kernel(*arrays)) for kernel in kernels)

    return traced, oracle


def compare(kernels, *inputs, specs=None, device=DEVICE, **border):
    traced, oracle = cases(kernels, **border)
    program = weft.jit(traced).compile(*(specs or inputs[0]), device=device)
    for call in inputs:
        for index, pair in enumerate(zip(as_tuple(program(*call)), oracle(*call), strict=True)):
            assert_close(*pair, name=f"kernel {index} at {call[0].shape}")


def bilateral(image):
    """The manual's own."""
    page = (ROOT / "docs/compute.md").read_text(encoding="utf-8")
    names = {"np": np, "weft": weft}
    exec(re.search(r"^def bilateral.*?\n\n\n", page, re.S | re.M)[0], names)
    return names["bilateral"](image)


READS = [
    lambda a: (a.shape, lambda y, x: a[y, x + 1] - a[y - 2, x]),
    lambda a: (a.shape[::-1], lambda x, y: a[y + 1, a.shape[1] - x]),
    lambda a: ((3, 4), lambda y, x: a[2 * y - 1, 5 - 3 * x]),
    lambda a: ((a.shape[0] + 9, 2), lambda y, x: a[y - 7, 0]),
    lambda a: (a.shape, lambda y, x: a[y + x - 3, x // 2 - 1]),
    lambda a: (a.shape, lambda y, x: a[a[y, x].astype(np.int8), x]),
    lambda a: (a.shape[:1], lambda i: a[i, i]),
    lambda a: (a.shape, lambda y, x: a[y - 1 : y + 1, x + 1 : x - 2 : -2].max()),
]


@pytest.mark.parametrize("border", MODES)
def test_borders(border):
    sizes = [(random(size, "uint8"),) for size in [(1, 1), (2, 3), (5, 8)]]
    varying = [Spec((Dim("h", 1, 20), Dim("w", 1, 20)), "uint8")]
    compare(READS, *sizes, specs=varying, device="reference", border=border, value=7)
    for inputs in sizes:
        compare(READS, inputs, device="reference", border=border, value=7)
    compare(READS[:2], (random((3, 4), "int32") >> 2,), device="reference", border=border, value=7)


@pytest.mark.parametrize("border", ["reflect101", "constant"])
def test_reads_on_the_device_at_any_size(border):
    sizes = [(random(size, "uint8"),) for size in [(1, 1), (2, 3), (5, 8)]]
    kernels = [READS[i] for i in (0, 1, 5)]
    compare(kernels, *sizes, specs=[Spec((H, W), "uint8")], border=border, value=7)


REDUCTIONS = [
    lambda a, b: (a.shape, lambda y, x: (a[y - 1 : y + 2, x - 1 : x + 2] * b[:3, :3]).sum()),
    lambda a, b: (a.shape, lambda y, x: a[y - 4 : y + 4, x - 3 : x + 4].mean() - a[y, x]),
    lambda a, b: (a.shape[:1], lambda y: a[y, :].min()),
    lambda a, b: ((a.shape[0], 3), lambda i, j: (a[i, :] * b[:, j]).sum()),
    lambda a, b: (a.shape, lambda y, x: a[y : y + 2, x : x + 3].prod(0, keepdims=True).T.var()),
]
OTHER_OPERATORS = [
    lambda a, b: (a.shape, lambda y, x: np.median(a[y - 1 : y + 2, x - 1 : x + 2])),
    lambda a, b: (a.shape, lambda y, x: a[y, x : x + 4].argmax() + y),
    lambda a, b: (a.shape[:1], lambda y: a[y, :] @ b[:, :2]),
    lambda a, b: (a.shape, lambda y, x: np.stack([a[y, x], a[x, y], b[0, 1]])),
    lambda a, b: (a.shape, lambda y, x: np.stack([a[y, x], a[y, x + 1]])[::-1] * 2),
    lambda a, b: (a.shape, lambda y, x: np.stack([a[y, x], -a[y, x - 1]]).max()),
    lambda a, b: (a.shape, lambda y, x: a[y : y + 2, x : x + 3].ravel()[4]),
    lambda a, b: (a.shape, lambda y, x: sum(a[y + i % 3, x - i % 2] for i in range(400))),
    lambda a, b: ((2, 3), lambda y, x: np.float32(1.5)),
    lambda a, b: ((), lambda: a[0, 0]),
]


def test_reductions_over_windows_and_axes():
    inputs = random((4, 5)), random((5, 3))
    compare(REDUCTIONS, inputs)
    specs = Spec((H, Dim("w", 3, 90))), Spec((Dim("w", 3, 90), 3))
    compare(REDUCTIONS, inputs, (random((1, 3)), random((3, 3))), specs=specs, device="reference")


def test_any_operator_applies_to_an_element():
    compare(OTHER_OPERATORS, (random((4, 5)), random((5, 3))), device="reference")


def test_windows_at_positions_from_data():
    kernels = [
        lambda a, at: ((4,), lambda i: a[at[i, 0] - 1 : at[i, 0] + 2, at[i, 1] : at[i, 1] + 2]),
        lambda a, at: ((4,), lambda i: a[at[i, :], i // 2 : i // 2 + 2]),
    ]
    compare(kernels, (random((6, 7, 3), "uint8"), random((4, 2), "int32") % 11 - 2))


def test_the_axes_of_an_element_are_numpys():
    x, pairs = random((3, 4, 5, 2)), np.array([[0, 2], [1, 1]])
    keys = [
        lambda i: (i, ..., -1),
        lambda i: (slice(1, None), None, i),
        lambda i: (slice(None), i, pairs),
        lambda i: (pairs, slice(None), i),
        lambda i: (slice(None), pairs + i, slice(None, None, -2), 0),
    ]
    function = weft.jit(lambda x: [weft.compute(2, lambda i, f=f: x[f(i)]) for f in keys])
    for got, key in zip(function.compile(x, device="reference")(x), keys, strict=True):
        assert_close(got, np.stack([x[key(i)] for i in range(2)]), 0)


def test_tables_tuples_and_nested_kernels():
    def function(image, table):
        def pixel(y, x):
            costs = weft.compute(3, lambda d: ops.absdiff(image[y, x], image[y, x + d + 1]), "wrap")
            transposed = weft.compute(image.shape[::-1], lambda i, j: image[j, i])
            return table[image[y, x]], costs.min(), transposed[x, y + 1]

        return weft.compute(image.shape, pixel)

    image, table = random((5, 6), "uint8"), random((200,))
    costs = [cv2.absdiff(image, np.roll(image, -d, 1)) for d in (1, 2, 3)]
    wanted = table.take(image, mode="clip"), np.min(costs, 0), image[[1, 2, 3, 4, 4]]
    check(function, image, table, expected=wanted)


def test_under_vmap_and_in_a_loop():
    def shift(image, by):
        return weft.compute(image.shape, lambda y, x: image[y - 1, x + by], "wrap")

    def function(images, steps):
        def step(state):
            return state[0] + 1, shift(state[1], 1)

        _, looped = weft.while_loop(lambda state: state[0] < 2, step, (steps[0] * 0, images[0]))
        return weft.vmap(shift)(images, steps), looped

    images, steps = random((2, 3, 5), "uint8"), np.int32([2, -1])
    mapped = np.stack([np.roll(x, (1, -by), (0, 1)) for x, by in zip(images, steps, strict=True)])
    wanted = mapped, np.roll(images[0], (2, -2), (0, 1))
    results = weft.jit(function, device="reference")(images, steps)
    assert all(map(np.array_equal, results, wanted))


def test_a_shape_with_a_count():
    @weft.jit(device=DEVICE)
    def steps(x):
        kept = x[x > 0]
        return weft.compute(kept.shape, lambda i: kept[i + 1] - kept[i])

    assert steps(np.int32([1, -1, 4, 9])).tolist() == [3, 5, 0]
    assert steps(np.int32([0, 0, 0, 0])).tolist() == []


def test_a_bilateral_filter_is_opencvs(corpus):
    photograph = cv2.imread(str(corpus / "images/astronaut.png"), cv2.IMREAD_GRAYSCALE)
    image = np.ascontiguousarray(photograph[100:147, 200:264])
    got = weft.jit(bilateral, device=DEVICE)(image)
    assert cv2.absdiff(got, cv2.bilateralFilter(image, 5, 25, 3)).max() <= 1


@pytest.mark.parametrize("size", [(2160, 3840), (H, W)], ids=["fixed", "varying"])
def test_a_kernel_fuses_and_stores_no_index(size):
    def function(image, table):
        smooth = ops.gaussian3x3(image)
        edges = weft.compute(size, lambda y, x: table[smooth[y, x + 1] - smooth[y, x]] + (x ^ y))
        return edges * 2

    def warp(image, flow):
        return weft.compute(size, lambda y, x: image[y + flow[y, x], x // 2])

    image = Spec(size, "uint8")
    calls = (function, image, Spec((256,))), (warp, image, image), (bilateral, image)
    for each, *inputs in calls:
        program = weft.jit(each).compile(*inputs, target="nvidia")
        assert (program.dispatches, describe(program)["arena_bytes"]) == (1, 0)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: weft.compute(a.shape, lambda i: a[i]), "a function of 2 coordinate"),
        (lambda a: weft.compute((0, 2), lambda y, x: y), "shape must have positive extents"),
        (lambda a: weft.compute(4, lambda i: a[i], "mirror"), "border must be one of"),
        (lambda a: weft.compute(4, lambda i: a[i + 1], "constant", -1), "border_value: "),
        (lambda a: weft.compute(4, lambda i: None), "the result of weft.compute's function"),
        (lambda a: weft.compute(4, lambda i: a[i / 2]), "an index must hold integers"),
        (lambda a: weft.compute(4, lambda i: a[i, 6]), "index 6 is out of range"),
        (lambda a: weft.compute(4, lambda i: a[i, i, i]), "too many indices"),
        (lambda a: weft.compute(4, lambda i: a[:i].sum()), "the same length at all"),
        (lambda a: weft.compute(4, lambda i: a[i : 2 * i].sum()), "the same length at all"),
        (lambda a: weft.compute(4, lambda i: a[a[i, 0] : a[i, 1]]), "the same length at all"),
        (lambda a: weft.compute(4, lambda i: a[i // 2 : i // 3 + 1]), "the same length at all"),
        (lambda a: weft.compute(4, lambda i: a[i : i - 1]), "must not be empty"),
        (lambda a: weft.compute(4, lambda i: a[i][i]), "index the tensor that it comes from"),
        (lambda a: weft.compute(4, lambda i: a[i][a[0] > 0].nonzero()), "weft.compute"),
        (lambda a: weft.compute(4, lambda i: 1 if i else 0), "has no data"),
        (lambda a: weft.compute(4, lambda i: np.arange(4)[i]), "weft.ops.numpy.asarray"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_cause_and_the_line(function, message):
    with pytest.raises(weft.Error, match=message) as caught:
        weft.jit(function, device="reference")(np.zeros((4, 6), np.uint8))
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}: ")
