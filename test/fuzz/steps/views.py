"""Operators that only move elements."""

import numpy as np

from drawing import ANY, WEIGHT_LAYOUTS, has_elements, require, step
from harness import NUMBERS
from weft import ops
from weft._ir.extent import is_fixed, is_same, maximum, minimum
from weft._ir.tensor import emit


@step(ANY, "selecting", weight=2)
def transpose(draw, x):
    return x.transpose(draw.rng.sample(range(x.ndim), x.ndim))


@step(ANY, "selecting", weight=2)
def reshape(draw, x):
    x = draw.ranked(x, draw.number(1, 6))
    return x.reshape(draw.rng.sample(x.shape, x.ndim)) if draw.chance() else x.reshape(x.shape)


@step(ANY, "selecting")
def convert_layout(draw, x):
    source, target = draw.rng.sample(draw.pick(["NHWC", "NCHW"], ["HWC", "CHW"], WEIGHT_LAYOUTS), 2)
    return ops.convert_layout(draw.ranked(x, len(source)), source, target)


@step(ANY, "selecting", weight=2)
def slice(draw, x):
    def select(extent):
        start = draw.pick(0, extent // 2, draw.number(0, maximum(extent - 1, 0)))
        stop = draw.number(minimum(start + draw.chance(0.95), extent), extent)
        parts = np.s_[start:], np.s_[start:stop], np.s_[start :: draw.number(2, 3)]
        return draw.pick(*parts, np.s_[start::-1]) if draw.chance(0.4) else np.s_[:]

    return x[tuple(map(select, x.shape))]


@step(ANY, "selecting")
def broadcast(draw, x):
    shape = [draw.length(9) if is_same(extent, 1) else extent for extent in x.shape]
    return ops.broadcast(x, [*draw.numbers(x.ndim < 5 and draw.chance(), 1, 3), *shape])


@step(NUMBERS, "selecting", weight=2)
def pad(draw, x):
    require(has_elements(x))
    before, after = ([draw.pick(0, 0, 0, 1, 2, 5) for _ in x.shape] for _ in range(2))
    border = draw.border(x)
    if not is_fixed(x.shape) and draw.chance(0.3):
        axis = draw.axis(x)
        draw.pick(before, after)[axis] = draw.pick(-x.shape[axis] % 8, draw.length(9))
    if border["border"] == "reflect101":
        reach = [extent - 1 for extent in x.shape]
        before, after = (list(map(minimum, side, reach)) for side in (before, after))
    return ops.pad(x, before, after, **border)


@step(ANY, "selecting", weight=2)
def concat(draw, x):
    axis = draw.pick(draw.axis(x), x.ndim - 1)

    def joins(y):
        others = ([*z.shape[:axis], *z.shape[axis + 1 :]] for z in (x, y))
        return y.ndim == x.ndim and y.dtype == x.dtype and is_same(*others)

    def other():
        if draw.chance(0.7):
            return draw.earlier(joins)
        shape = [*x.shape[:axis], draw.length(9), *x.shape[axis + 1 :]]
        return draw.data(draw.array(shape, x.dtype), 0.7)

    parts = [x, *(other() for _ in range(draw.pick(1, 1, 2, 5)))]
    return ops.concat(draw.rng.sample(parts, len(parts)), axis)


@step(ANY, "selecting")
def rotate(draw, x):
    axis = draw.axis(x)
    whole, cut = (np.s_[:],) * axis, draw.number(0, x.shape[axis])
    return ops.concat([x[(*whole, np.s_[cut:])], x[(*whole, np.s_[:cut])]], axis)


@step(NUMBERS, "selecting")
def concat_densely(draw, x):
    axis, parts = draw.axis(x), [x]
    for _ in range(draw.number(2, 4)):
        last = (np.s_[:],) * axis + (np.s_[-draw.number(1, 4) :],)
        parts.append(ops.maximum(ops.concat(parts, axis)[last], 1))
    return ops.concat(parts, axis)


@step(ANY, "selecting", weight=2, varies=True)
def mask_by_position(draw, x):
    extent = x.shape[axis := draw.axis(x)]
    start, stride = draw.pick((0, 1), (extent - 1, -1), (-extent, 2))
    positions = emit("range", start=(start,), size=(extent,), step=stride)
    middle = emit("range", start=(extent // 2,), size=(1,), step=1)
    mask = (positions < middle).reshape(extent, *[1] * (x.ndim - axis - 1))
    return ops.where(mask, x, draw.like(x))


@step(ANY, "selecting")
def gather(draw, x):
    axis = draw.axis(x)
    require(has_elements(x) and x.ndim < 6)
    shape = [draw.length(9) for _ in range(draw.pick(0, 1, 1, 2))]
    return ops.gather(x, draw.indices(shape, x.shape[axis]), axis)
