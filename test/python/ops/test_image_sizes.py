"""Image and selection operators, each as one program that runs at many sizes."""

import cv2
import numpy as np
import pytest

import image_oracles
import weft
from harness import DEVICE, as_tuple, assert_close, random
from weft import Dim, Spec, ops
from weft._ir.tensor import emit

H, W, N, M = Dim("h", 1, 300), Dim("w", 1, 300), Dim("n", 1, 600), Dim("m", 1, 300)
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


def _check_images(function, dtype, expected=None, sizes=SIZES, channels=()):
    calls = [(random((*size, *channels), dtype),) for size in sizes]
    return _check(function, [Spec((H, W, *channels), dtype)], calls, expected)


@pytest.mark.parametrize("border", ["replicate", "reflect101", "constant"])
def test_borders_of_images_smaller_than_the_window(border):
    _check_images(
        lambda x: (
            ops.gaussian5x5(x, border=border, border_value=9),
            ops.erode(x, border=border, border_value=200),
            ops.box(x, (3, 51), border=border, border_value=9),
        ),
        "uint8",
    )


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("method", ["bilinear", "area"])
def test_resize_between_any_two_sizes(method, dtype):
    def resize(resizer):
        return lambda x, like: (
            resizer(x, like.shape, method),
            resizer(x, (5, 4), method, rounding="nearest"),
        )

    pairs = [*zip(SIZES, SIZES[::-1], strict=True), ((7, 9), (7, 9)), ((211, 3), (101, 299))]
    calls = [(random(size, dtype), np.zeros(like, np.uint8)) for size, like in pairs]
    specs = [Spec((H, W), dtype), Spec((N, M), "uint8")]
    _check(resize(ops.resize), specs, calls, resize(image_oracles.resize))


def test_resize_with_each_rule_for_positions():
    def resize(x):
        size = (x.shape[1], x.shape[0] * 3 // 2)
        # The step is the float32 nearest to 0.6, whose positions take more than 32 bits.
        step = {"size": size, "step": (2**23, 5033165) * 2}
        return (
            ops.resize(x, size, "nearest", nearest="half_down"),
            ops.resize(x, size, "nearest", coordinates="align_corners", nearest="ceil"),
            ops.resize(x, size, coordinates="asymmetric"),
            emit("resize", x[None], **step),
            emit("resize", x[None], method="nearest", **step),
        )

    _check_images(resize, "float32", sizes=[*SIZES, (299, 280)], channels=(2,))


def test_resize_to_the_same_size_keeps_nan_in_its_place():
    x = np.float32([[1, np.nan, 3], [np.inf, 5, 6]])
    _check(lambda x: ops.resize(x, (2, 3)), [Spec((H, W))], [(x,)], lambda x: x)


def test_doubling_equals_opencv():
    _check_images(
        lambda x: ops.resize(x, (x.shape[0] * 2, x.shape[1] * 2), rounding="nearest"),
        "uint8",
        lambda x: cv2.resize(x, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR_EXACT),
        channels=(3,),
    )


def test_chroma_is_whole_or_half_at_each_call():
    shapes = [((1, 1), (1, 1)), ((5, 7), (3, 4)), ((5, 7), (5, 7)), ((4, 6), (4, 3))]
    calls = [
        (random((*luma, 1), "uint8"), random((*chroma, 2), "uint8")) for luma, chroma in shapes
    ]
    program = _check(
        lambda y, uv: emit("yuv_to_rgb", y, uv[..., :1], uv[..., 1:]),
        [Spec((H, W, 1), "uint8"), Spec((N, M, 2), "uint8")],
        calls,
    )
    with pytest.raises(weft.Error, match="whole or half"):
        program(calls[1][0], calls[3][1])


def test_packed_frames_equal_opencv():
    standard = {"matrix": "bt601", "range": "limited", "rounding": "nearest"}
    codes = {"nv12": cv2.COLOR_YUV2RGB_NV12, "i420": cv2.COLOR_YUV2RGB_I420}
    program = _check_images(
        lambda x: tuple(ops.convert_color(x, name, "rgb", **standard) for name in codes),
        "uint8",
        lambda x: tuple(cv2.cvtColor(x, code) for code in codes.values()),
        sizes=[(3, 2), (9, 6), (33, 70)],
    )
    with pytest.raises(weft.Error, match="even"):
        program(np.zeros((3, 3), np.uint8))


def test_statistics():
    _check_images(
        lambda x: (
            ops.histogram(x, 10, 3, 200),
            *ops.mean_stddev(x),
            *ops.min_max_location(x),
            ops.integral(x),
        ),
        "uint8",
        sizes=[*SIZES, (128, 128), (299, 131)],
    )


def test_sampling():
    matrix = np.float32([[0.9, 0.2, -1.5], [-0.1, 1.2, 0.6], [0.004, -0.006, 1.1]])

    def sample(x, grid):
        return (
            ops.warp_perspective(x, matrix, border="reflect101"),
            ops.remap(x, grid * 4, border="constant"),
            emit("grid_sample", x[None], grid[None]),
            emit("grid_sample", x[None], grid[None], padding="reflection", align_corners=True),
        )

    pairs = zip(SIZES, SIZES[::-1], strict=True)
    calls = [(random((*size, 2)), random((*grid, 2), seed=1)) for size, grid in pairs]
    _check(sample, [Spec((H, W, 2)), Spec((N, M, 2))], calls)


def test_any_number_of_boxes():
    def choose(x, boxes, scores):
        images = (scores < -9).astype(np.int32)
        return (
            *ops.nms(boxes, scores, 0.3, 20, score_threshold=-1),
            emit("roi_align", x, boxes, images, size=(2, 3)),
        )

    calls = [
        (random((1, *size, 2)), random((count, 4)) * 4 + 3, random(count).round(1))
        for size, count in zip(SIZES, [1, 2, 31, 32, 33, 65, 257, 600], strict=True)
    ]
    _check(choose, [Spec((1, H, W, 2)), Spec((N, 4)), Spec((N,))], calls)


def test_sorts_of_any_length():
    def sort(x):
        order = emit("arg_sort", x, axis=1, count=-1)
        return (
            order,
            emit("gather_elements", x, order - x.shape[1], axis=1),
            emit("arg_sort", x, axis=1, count=2, descending=True),
            emit("arg_reduce", x, reduction="max", axis=1),
        )

    def expected(x):
        order = np.argsort(x, 1, kind="stable")
        return order, np.sort(x, 1), np.argsort(-x, 1, kind="stable")[:, :2], x.argmax(1)

    shapes = [(1, 2), (3, 31), (1, 32), (2, 33), (1, 97), (5, 128), (1, 257), (2, 600)]
    calls = [(random(shape).round(1),) for shape in shapes]
    program = _check(sort, [Spec((M, N))], calls, expected)
    with pytest.raises(weft.Error, match="as many elements as its count"):
        program(random((1, 1)))


def test_scatters_of_any_length():
    def scatter(x, indices, updates):
        return tuple(
            emit("scatter", x, indices, updates, axis=0, update=update)
            for update in ("replace", "add")
        )

    calls = [
        (
            random((places, 3), "int32"),
            random((count, 1), "int32") % (2 * places + 2) - places - 1,
            random((count, 2), "int32"),
        )
        for places, count in [(1, 1), (9, 2), (3, 17), (40, 33), (1, 300), (300, 257)]
    ]
    _check(scatter, [Spec(shape, "int32") for shape in [(H, 3), (M, 1), (M, 2)]], calls)


def test_a_count_of_zero():
    def choose(boxes, scores):
        boxes, scores = boxes[scores > 0], scores[scores > 0]
        order = emit("arg_sort", scores, axis=0, count=-1)
        return emit("gather_elements", scores, order, axis=0), *ops.nms(boxes, scores, 0.3, 5)

    boxes, scores = random((70, 4)), random(70)
    calls = [(boxes, scores), (boxes, scores - 9), (boxes, scores + 9)]
    _check(choose, [boxes, scores], calls)
    best = weft.jit(lambda x: emit("arg_reduce", x[x > 0], reduction="max", axis=0))
    with pytest.raises(weft.Error, match="elements along axis 0"):
        best.compile(scores, device=DEVICE)(scores - 9)
