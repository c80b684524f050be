"""Operators that choose elements by index or by score."""

import math

import numpy as np

from weft import ops
from weft._ir.tensor import Tensor, as_tensor, emit
from weft._vmap.operation import Operation, batches


@batches("gather")
def _gather(op: Operation) -> Tensor:
    (x, indices), axis = op, op.integer("axis")
    if not indices.is_mapped:
        if axis > 0 and x.prefers_folding:
            return op.repeat(x.whole(folded=True), indices.tensor)
        return op.repeat(x.whole(), indices.tensor, axis=axis + 1)
    if not x.is_mapped:
        # The items come where the indices do, after the axes before `axis`.
        taken = op.repeat(x.tensor, indices.whole(axis == 0 and indices.prefers_folding))
        return taken.transpose((axis, *range(axis), *range(axis + 1, taken.ndim)))
    before, after, length = x.shape[:axis], x.shape[axis + 1 :], math.prod(indices.shape)
    each = indices.reshape(length, *[1] * len(after)).broadcast((*before, length, *after))
    return emit("gather_elements", x.whole(), each.whole(), axis=axis + 1)


@batches("gather_elements")
def _gather_elements(op: Operation) -> Tensor:
    return op.repeat(*(x.whole() for x in op), axis=op.integer("axis") + 1)


@batches("scatter")
def _scatter(op: Operation) -> Tensor:
    x, indices, updates = op
    places = indices.whole() if indices.is_mapped else indices.tensor[None]
    return op.repeat(x.whole(), places, updates.whole(), axis=op.integer("axis") + 1)


@batches("nms")
def _nms(op: Operation) -> Tensor:
    boxes, scores, iou, least = op
    ranked, threshold = scores.whole(folded=True), least.tensor
    if least.is_mapped:
        # No threshold lets a score of minus infinity through.
        passes = ranked.astype(np.float32) > least.broadcast(scores.shape).whole(folded=True)
        ranked, threshold = ops.where(passes, ranked, -math.inf), as_tensor(-math.inf)
    return op.repeat(boxes.whole(folded=True), ranked, op.shared(iou, "iou"), threshold)
