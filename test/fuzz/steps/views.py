"""Operators that only move elements."""

import numpy as np

from drawing import ANY, WEIGHT_LAYOUTS, require, step
from harness import NUMBERS
from weft import ops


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
        start = draw.pick(0, extent // 2, draw.number(0, max(extent - 1, 0)))
        stop = draw.number(min(start + draw.chance(0.95), extent), extent)
        parts = np.s_[start:], np.s_[start:stop], np.s_[start :: draw.number(2, 3)]
        return draw.pick(*parts, np.s_[start::-1]) if draw.chance(0.4) else np.s_[:]

    return x[tuple(map(select, x.shape))]


@step(ANY, "selecting")
def broadcast(draw, x):
    shape = [draw.extent(9) if extent == 1 else extent for extent in x.shape]
    return ops.broadcast(x, [*draw.numbers(x.ndim < 5 and draw.chance(), 1, 3), *shape])


@step(NUMBERS, "selecting", weight=2)
def pad(draw, x):
    require(x.size)
    before, after = ([draw.pick(0, 0, 0, 1, 2, 5) for _ in x.shape] for _ in range(2))
    border = draw.border(x)
    if border["border"] == "reflect101":
        before, after = (np.minimum(side, np.subtract(x.shape, 1)) for side in (before, after))
    return ops.pad(x, before, after, **border)


@step(ANY, "selecting", weight=2)
def concat(draw, x):
    axis = draw.pick(draw.axis(x), x.ndim - 1)

    def joins(y):
        same = y.ndim == x.ndim and y.dtype == x.dtype
        return same and np.array_equal(np.delete(x.shape, axis), np.delete(y.shape, axis))

    def other():
        if draw.chance(0.7):
            return draw.earlier(joins)
        shape = [*x.shape[:axis], draw.extent(9), *x.shape[axis + 1 :]]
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


@step(ANY, "selecting")
def gather(draw, x):
    axis = draw.axis(x)
    require(x.size and x.ndim < 6)
    shape = [draw.extent(9) for _ in range(draw.pick(0, 1, 1, 2))]
    return ops.gather(x, draw.indices(shape, x.shape[axis]), axis)
