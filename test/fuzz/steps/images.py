"""Image operators. Positions are binary fractions, so no rounding moves a sample."""

import numpy as np

from drawing import LEVELS, PIXELS, Grade, is_float, require, step
from harness import FLOATS
from sizes import least
from weft import ops
from weft._ir.extent import is_fixed
from weft._ir.tensor import emit
from weft.ops._operands import image_size


def _image(draw, x):
    return draw.ranked(x, 2, 3, 4)


def _size(draw):
    return draw.length(33), draw.length()


@step(PIXELS, "selecting", weight=4)
def rank_filter(draw, x):
    size = draw.pick(3, 3, 5, draw.numbers(2, 1, 4))
    mask = draw.pick("box", "box", "cross", "disk")
    function = draw.pick(ops.dilate, ops.erode, ops.median)
    return function(_image(draw, x), **draw.border(x), size=size, mask=mask)


@step(PIXELS, "inexact", weight=4)
def blur(draw, x):
    def box(image, **keywords):
        return ops.box(image, draw.numbers(2, 1, draw.pick(4, 9)), **keywords)

    function = draw.pick(ops.gaussian3x3, ops.gaussian5x5, ops.box3x3, box)
    return function(_image(draw, x), **draw.border(x), rounding=draw.rounding())


@step(PIXELS, "inexact", weight=2)
def filter_linearly(draw, x):
    weights = draw.integers(draw.numbers(2, 1, 5), -3, 3)
    scale = draw.pick(4, 7, 16)
    return ops.convolve(_image(draw, x), weights, **draw.border(x), scale=scale)


@step(["uint8", "int8"], "selecting", weight=2)
def gradient(draw, x):
    gx, gy = draw.pick(ops.sobel3x3, ops.sobel5x5, ops.scharr3x3)(_image(draw, x), **draw.border(x))
    if draw.chance(0.4):
        return ops.phase(gx, gy, draw.pick("signed", "unsigned"))
    return ops.magnitude(gx, gy, draw.pick("l1", "l2")) if draw.chance() else gx


@step(PIXELS, "linear", weight=2)
def combine_pixels(draw, x):
    x = _image(draw, x)
    saturating = [] if is_float(x) else [ops.add_saturate, ops.sub_saturate, ops.mul_saturate]
    return draw.pick(ops.absdiff, *saturating)(x, draw.like(x, broadcasts=False))


@step(PIXELS, "selecting", Grade.ROUNDED)
def threshold(draw, x):
    level = draw.data(draw.array((), x.dtype))
    return ops.threshold(_image(draw, x), level, true_value=draw.pick(1, 255))


@step(["uint8"], "selecting", weight=2)
def accumulate(draw, x):
    x = _image(draw, x)
    if draw.chance():
        average, alpha = draw.like(x, broadcasts=False), draw.pick(0.05, 0.3, 0.5, 1.0)
        return ops.accumulate_weighted(average, x, alpha, draw.rounding())
    total = draw.like(x, "int16", broadcasts=False)
    if draw.chance():
        return ops.accumulate(total, x)
    return ops.accumulate_squared(total, x, draw.number(0, 15))


@step(LEVELS, "selecting")
def look_up(draw, x):
    table = draw.data(draw.array([draw.pick(7, 256)], draw.pick(*PIXELS)))
    return ops.lookup(_image(draw, x), table, draw.pick(0, 0, 128))


@step(["uint8"], "selecting", weight=3)
def convert_color(draw, x):
    x = draw.ranked(x, 3, 4)
    rgb = ops.concat([x] * 3, -1)[..., :3] if least(x.shape[-1]) < 3 else x[..., :3]
    form = draw.pick("nv12", "nv21", "i420", "yuv444", "bgra", "grey")
    matrix, levels = draw.pick("bt601", "bt709"), draw.pick("full", "limited")
    frame = ops.convert_color(rgb, "rgb", form, matrix, levels, draw.rounding())
    if draw.chance():
        return ops.convert_color(frame, form, "bgr", matrix, levels, draw.rounding())
    return draw.pick(*frame) if isinstance(frame, tuple) else frame


@step(PIXELS, "inexact", weight=3)
def resize(draw, x):
    x, method = _image(draw, x), draw.pick("nearest", "bilinear", "bilinear", "area")
    size = _size(draw) if draw.chance() else [2 * side for side in image_size(x)]
    if method == "area":
        return ops.resize(x, size, method, rounding=draw.rounding())
    coordinates = draw.pick("half_pixel", "asymmetric", "align_corners")
    nearest = draw.pick("floor", "ceil", "half_up", "half_down")
    return ops.resize(x, size, method, coordinates=coordinates, nearest=nearest)


@step(PIXELS, "selecting")
def crop(draw, x):
    x = _image(draw, x)
    origin = draw.data(draw.integers([2], -3, 9), 1)
    return ops.crop(x, origin, [draw.number(1, side) for side in image_size(x)])


@step(PIXELS, "inexact", weight=2)
def warp(draw, x):
    x, size = _image(draw, x), _size(draw)
    sampling = {"method": draw.pick("nearest", "bilinear"), **draw.border(x)}
    if draw.chance():
        side = max(draw.largest(image_size(x)))
        far = draw.pick(8 * side, 8 * side, 2**30)
        positions = draw.integers([*size, 2], -far // 8, far).astype(np.float32) / 8
        positions = draw.sprinkle(positions) if draw.dares(0.3) and is_fixed(size) else positions
        return ops.remap(x, draw.data(positions, 0.7), **sampling)
    matrix = draw.plain([2, 3], "float32")
    if draw.chance():
        return ops.warp_affine(x, draw.data(matrix), size, **sampling)
    return ops.warp_perspective(x, draw.data(np.float32([*matrix, [0, 0, 2]])), size, **sampling)


@step(FLOATS, "inexact")
def sample_grid(draw, x):
    x = draw.ranked(x, 3, 4, 5)
    axes = x.ndim - 2
    grid = draw.plain([x.shape[0], *draw.numbers(axes, 1, 6), axes], x.dtype)
    return emit(
        "grid_sample",
        x,
        draw.data(grid, 0.7),
        interpolation=draw.pick("nearest", "linear", "cubic"),
        padding=draw.pick("zeros", "border", "reflection"),
        align_corners=draw.chance(),
    )


@step(FLOATS, "inexact")
def align_regions(draw, x):
    x, count = draw.ranked(x, 4), draw.number(1, 4)
    corners = np.sort(
        draw.integers([count, 2, 2], -8, 4 * min(max(draw.largest(x.shape[1:3])), 99)), 1
    )
    boxes = draw.data((corners.reshape(count, 4) / 4).astype(x.dtype), 0.7)
    return emit(
        "roi_align",
        x,
        boxes,
        draw.indices([count], x.shape[0]),
        size=(draw.pick(1, 2, 4), draw.pick(1, 2, 4)),
        pooling=draw.pick("avg", "max"),
        sampling_ratio=draw.pick(1, 2, 4),
        half_pixel=draw.chance(),
    )


@step(LEVELS, "selecting", weight=2)
def count_pixels(draw, x):
    x = _image(draw, x)
    if draw.chance(0.25):
        return ops.integral(x)
    if draw.chance(0.3):
        return draw.pick(*ops.min_max_location(x))
    bins = draw.pick(1, 5, 16, 256)
    return ops.histogram(x, bins, draw.pick(0, 0, 3), bins * draw.pick(1, 2, 16))


@step(["uint8", *FLOATS], "inexact")
def measure_spread(draw, x):
    x = _image(draw, x)
    require(np.prod(draw.largest(image_size(x))) > 1)
    return draw.pick(*ops.mean_stddev(x)) * (1 if is_float(x) else 1 / 64)
