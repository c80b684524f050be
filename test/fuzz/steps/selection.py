"""Operators that order elements, or find them by an index."""

import numpy as np

from drawing import ANY, Grade, has_elements, is_float, require, step
from harness import FLOATS
from sizes import least
from weft import ops
from weft._ir.tensor import emit


@step(ANY, "selecting", Grade.ROUNDED)
def find_extremum(draw, x):
    require(has_elements(x))
    flags = {"last": draw.chance(), "keep_dims": draw.chance()}
    return emit("arg_reduce", x, reduction=draw.pick("max", "min"), axis=draw.axis(x), **flags)


@step(ANY, "selecting", Grade.ROUNDED)
def sort(draw, x):
    axis = draw.axis(x)
    require(has_elements(x) and draw.largest(x.shape[axis]) <= 300)
    count = draw.number(1, least(x.shape[axis]))
    order = emit("arg_sort", x, axis=axis, count=count, descending=draw.chance())
    return emit("gather_elements", x, order, axis=axis) if draw.chance() else order


def _indices(draw, x):
    require(has_elements(x))
    axis, shape = draw.axis(x), [draw.pick(extent, draw.number(1, extent)) for extent in x.shape]
    shape[axis] = draw.length(17)
    return axis, draw.indices(shape, x.shape[axis])


@step(ANY, "selecting")
def gather_elements(draw, x):
    axis, indices = _indices(draw, x)
    if draw.chance():
        # A check that always holds, though the compiler cannot tell.
        odd = emit("cast", indices, to=np.dtype(np.int64)) | 1
        indices = emit("check_index", odd, min=1 - 2**63, max=2**63 - 1)
    return emit("gather_elements", x, indices, axis=axis)


@step(ANY, "linear")
def scatter(draw, x):
    axis, indices = _indices(draw, x)
    update = draw.pick("replace", "add", "min", "max", "replace" if is_float(x) else "mul")
    updates = draw.data(draw.array(indices.shape, x.dtype), 0.7)
    update = "replace" if x.dtype == bool else update
    return emit("scatter", x, indices, updates, axis=axis, update=update)


@step(FLOATS, "selecting", Grade.ROUNDED)
def suppress(draw, x):
    scores = draw.ranked(x, 1)[:600]
    boxes = draw.data(draw.plain([scores.size, 4], x.dtype), 0.7)
    # No ratio of these boxes' areas is within a rounding error of such a threshold.
    overlap = np.float32(draw.pick(0.1, 0.3, 0.5) + 2**-15)
    return draw.pick(*ops.nms(boxes, scores, overlap, draw.extent(), score_threshold=-1))


@step(ANY, "selecting", Grade.ROUNDED, weight=3, varies=True)
def choose_by_mask(draw, x):
    axis = draw.axis(x)
    shape = x.shape[axis : draw.number(axis + 1, x.ndim)]
    require(has_elements(x))
    if axis == 0 and len(shape) == x.ndim and x.dtype != bool and draw.chance():
        mask = x > draw.pick(0, 1)
    else:
        mask = draw.data(draw.integers(shape, 0, 9), 1) < draw.pick(0, 1, 5, 5, 10)
    if draw.chance(0.15):
        return draw.pick(*ops.nonzero(mask))
    return x[(*[np.s_[:]] * axis, mask)]


@step(ANY, "selecting", weight=3, varies=True)
def cut_at_count(draw, x):
    axis = draw.axis(x)
    reach = draw.largest(x.shape[axis]) + 1
    value = draw.pick(0, 1, reach, draw.number(0, reach), draw.number(-reach, reach))
    end = draw.data(np.array(value, draw.pick("int32", "int32", "int64")), 1)
    # The last is empty at the count's typical value.
    part = draw.pick(np.s_[:end], np.s_[:end], np.s_[:end:2], np.s_[end:], np.s_[reach // 2 : end])
    result = x[(*[np.s_[:]] * axis, part)]
    require(has_elements(result))
    return result
