"""A network's layers, alone and in the blocks that fusion looks for."""

import math

import numpy as np

from drawing import LEVELS, MAX_ELEMENTS, WEIGHT_LAYOUTS, has_elements, require, step
from harness import FLOATS, NUMBERS
from weft import ops
from weft._ir.extent import is_fixed, is_same
from weft._ir.tensor import emit
from weft.ops._reduction import reduce_in_type

_MAX_PRODUCTS = 3_000_000


def choose_groups(draw, channels):
    require(is_fixed((channels,)))
    return draw.pick(*(n for n in (1, 2, 3, 4, 8) if channels % n == 0)) if draw.chance(0.2) else 1


def require_affordable(draw, x, outputs, taps):
    size, depth, outputs = draw.largest((x.size, x.shape[-1], outputs))
    require(size // depth * outputs <= 4 * MAX_ELEMENTS)
    require(size * outputs * taps <= _MAX_PRODUCTS)


def _filters(draw, x, size, outputs, groups=1):
    """The weights, and perhaps a bias."""
    require_affordable(draw, x, outputs, math.prod(size))
    shape = [outputs, *size, x.shape[-1] // groups]
    weights = draw.weights(shape, x.dtype, math.prod(shape[1:]))
    return [weights, draw.data(draw.array([outputs], x.dtype), 0.1)][: draw.pick(1, 2, 2)]


def _pointwise(draw, x, outputs):
    return ops.conv2d(x, *_filters(draw, x, (1, 1), outputs))


@step(FLOATS, "linear", weight=4)
def pointwise(draw, x):
    return _pointwise(draw, draw.ranked(x, 4), draw.channels())


@step(FLOATS, "linear", weight=5)
def convolve(draw, x):
    x = draw.ranked(x, 4)
    (size, window), groups = draw.window(x.shape[1:3], 5), choose_groups(draw, x.shape[3])
    weights, *bias = _filters(draw, x, size, -(-draw.channels() // groups) * groups, groups)
    window |= {"groups": groups, "size_rounding": draw.pick("floor", "floor", "ceil")}
    if draw.chance(0.2):
        window["weights_layout"] = draw.pick(*WEIGHT_LAYOUTS)
        weights = weights.transpose(["KHWC".index(axis) for axis in window["weights_layout"]])
    if draw.chance(0.15):
        return ops.conv2d(x.transpose(0, 3, 1, 2), weights, *bias, **window, layout="NCHW")
    return ops.conv2d(x, weights, *bias, **window)


@step(FLOATS, "linear", weight=4)
def depthwise(draw, x):
    x = draw.ranked(x, 4)
    (size, window), multiplier = draw.window(x.shape[1:3], 7), draw.pick(1, 1, 1, 1, 2, 3)
    weights = draw.weights([*size, x.shape[3] * multiplier], x.dtype, math.prod(size))
    bias = draw.array([x.shape[3] * multiplier], x.dtype) if draw.chance() else None
    return ops.depthwise_conv2d(x, weights, bias, **window, depth_multiplier=multiplier)


@step(FLOATS, "linear")
def convolve_volume(draw, x):
    x = draw.ranked(x, 5)
    (size, window), groups = draw.window(x.shape[1:4]), choose_groups(draw, x.shape[4])
    filters = _filters(draw, x, size, groups * draw.extent(9), groups)
    return emit("conv3d", x, *filters, **window, groups=groups)


@step(FLOATS, "linear")
def convolve_transposed(draw, x):
    x = draw.ranked(x, 3, 4, 5)
    (size, window), groups = draw.window(x.shape[1:-1], 4), choose_groups(draw, x.shape[-1])
    window["pad"] = tuple(draw.number(-1, (taps - 1) // 2) for taps in size for _ in range(2))
    filters = _filters(draw, x, size, groups * draw.extent(17), groups)
    return emit("conv_transpose", x, *filters, **window, groups=groups)


@step(FLOATS, "linear", weight=4)
def multiply_matrices(draw, x):
    x = draw.ranked(x, 2, 3, 4)
    depth, columns = x.shape[-1], draw.channels()
    if draw.chance(0.2):
        require_affordable(draw, x, x.shape[-2], 1)
        other = draw.earlier(lambda y: is_same(y.shape, x.shape) and y.dtype == x.dtype)
        transposed = (x if other is None else other).transpose(*range(x.ndim - 2), -1, -2)
        return x @ transposed * 2.0 ** -draw.largest(depth).bit_length()
    require_affordable(draw, x, columns, 1)
    batch = [draw.pick(1, extent) for extent in x.shape[:-2]] if draw.chance(0.3) else []
    return x @ draw.weights([*batch, depth, columns], x.dtype, depth)


@step(FLOATS + LEVELS, "inexact", weight=3)
def pool(draw, x):
    x = draw.ranked(x, 4)
    kind = draw.pick("max", "avg", "l2" if x.dtype.kind == "f" else "sum")
    size, window = draw.window(x.shape[1:3], 5, dilates=False)
    window["size_rounding"] = draw.pick("floor", "floor", "ceil_inside")
    return ops.pool2d(x, kind, size, exclude_padding=draw.chance(), **window)


def _axes(draw, x):
    require(x.ndim)
    return draw.rng.sample(range(x.ndim), draw.number(1, x.ndim)), draw.chance(0.7)


@step(NUMBERS, "selecting")
def reduce_to_extremum(draw, x):
    require(has_elements(x))
    return ops.reduce(x, draw.pick("max", "min"), *_axes(draw, x))


@step(NUMBERS, "inexact", weight=2)
def reduce(draw, x):
    if x.dtype.kind != "f":
        kind, axes = draw.pick("sum", "sum", "prod"), _axes(draw, x)
        return draw.pick(ops.reduce, reduce_in_type)(x, kind, *axes)
    require(has_elements(x))
    if draw.chance(0.1):
        return ops.reduce(ops.clamp(x, -1, 1), "prod", draw.axis(x))
    return ops.reduce(x, "mean", *_axes(draw, x))


@step(NUMBERS, "linear")
def sum_along(draw, x):
    axis = draw.axis(x)
    total = ops.cumsum(x, axis) if draw.chance() else ops.reduce(x, "sum", axis, draw.chance())
    return (
        total * 2.0 ** -draw.largest(x.shape[axis]).bit_length() if x.dtype.kind == "f" else total
    )


@step(FLOATS, "inexact", weight=2)
def softmax(draw, x):
    return ops.softmax(x, draw.pick(draw.axis(x), -1), draw.pick(1, 1, 0.5), draw.chance(0.2))


@step(FLOATS, "inexact", weight=2)
def normalize_layer(draw, x):
    require(x.ndim and has_elements(x))
    centred = x - ops.reduce(x, "mean", -1, True)
    normal = centred / ops.sqrt(ops.reduce(centred * centred, "mean", -1, True) + 0.25)
    return normal * draw.array(x.shape[-1:], x.dtype) + draw.array(x.shape[-1:], x.dtype)


@step(FLOATS, "inexact")
def normalize_groups(draw, x):
    """As exporters write it."""
    require(has_elements(x))
    x = draw.ranked(x, 4).transpose(0, 3, 1, 2)
    groups = draw.pick(*(n for n in (1, 2, 3, 4, 8) if is_same(x.shape[1] % n, 0)))
    rows = x.reshape(x.shape[0], groups, -1)
    centred = rows - ops.reduce(rows, "mean", -1, True)
    normal = centred / ops.sqrt(ops.reduce(centred * centred, "mean", -1, True) + 0.25)
    return (normal * draw.array([groups, 1], x.dtype)).reshape(x.shape).transpose(0, 2, 3, 1)


@step(FLOATS, "inexact", weight=2)
def attend(draw, x):
    x, head, keys = draw.ranked(x, 3, 4), draw.pick(8, 16, 24, 32, 64), draw.length()
    require_affordable(draw, x, max(head, draw.largest(keys)), 1)
    query = x @ draw.weights([x.shape[-1], head], x.dtype, x.shape[-1])
    order = [*range(x.ndim - 2), *draw.rng.sample([-2, -1], 2)]
    key = draw.array([*x.shape[:-2], head, keys], x.dtype).transpose(order)
    key = ops.transpose(draw.data(key, 0.8), order)
    value = draw.data(draw.array([*x.shape[:-2], keys, draw.pick(head, 16)], x.dtype), 0.8)
    scores = query @ key * head**-0.5
    if draw.dares(0.4) and is_fixed((keys, scores.shape[-2])):
        hidden = draw.integers(draw.pick([keys], scores.shape[-2:]), 0, 2) > 0
        scores = scores + draw.data(np.where(hidden, -np.inf, 0).astype(x.dtype))
    elif draw.chance(0.3):
        scores = scores + draw.data(draw.array([keys], x.dtype))
    return ops.softmax(scores) @ value


@step(FLOATS, "inexact", weight=2)
def inverted_residual(draw, x):
    x = draw.ranked(x, 4)
    wide, side = ops.clamp(_pointwise(draw, x, draw.channels()), 0, 6), draw.pick(3, 3, 5)
    weights = draw.weights([side, side, wide.shape[3]], x.dtype, side * side)
    wide = ops.silu(ops.depthwise_conv2d(wide, weights, pad=side // 2, stride=draw.pick(1, 1, 2)))
    y = _pointwise(draw, wide, x.shape[3])
    return x + y if is_same(x.shape, y.shape) else y


@step(FLOATS, "inexact")
def squeeze_and_excite(draw, x):
    x = draw.ranked(x, 4)
    narrow = ops.relu(_pointwise(draw, ops.reduce(x, "mean", (1, 2), True), draw.extent(17)))
    return x * ops.sigmoid(_pointwise(draw, narrow, x.shape[3]))
