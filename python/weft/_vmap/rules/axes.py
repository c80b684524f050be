"""Operators that work along some axes, and treat the others alike. The axes shift by one."""

import numpy as np

from weft import ops
from weft._ir.tensor import Tensor
from weft._vmap.operation import Operation, align, batches


@batches("softmax", "cumsum", "arg_reduce", "arg_sort", "concat")
def _along_an_axis(op: Operation) -> Tensor:
    axis = op.integer("axis")
    if axis > 0 and any(x.prefers_folding for x in op):
        return op.repeat(*(x.whole(folded=True) for x in op))
    return op.repeat(*(x.whole() for x in op), axis=axis + 1)


@batches("reduce")
def _reduce(op: Operation) -> Tensor:
    (x,), axes = op, op.extents("axes")
    if 0 not in axes and x.prefers_folding:
        return op.repeat(x.whole(folded=True))
    return op.repeat(x.whole(), axes=tuple(axis + 1 for axis in axes))


@batches("batch_norm")
def _batch_norm(op: Operation) -> Tensor:
    (x, *parameters), axis = op, op.integer("axis")
    if not any(each.is_mapped for each in parameters):
        shared = [each.tensor for each in parameters]
        if axis > 0 and x.prefers_folding:
            return op.repeat(x.whole(folded=True), *shared)
        return op.repeat(x.whole(), *shared, axis=axis + 1)
    columns = [each.reshape(*each.shape, *[1] * (x.ndim - axis - 1)) for each in parameters]
    values, scale, bias, mean, variance = (
        each.astype(np.float32) for each in align([x, *columns], x.shape)
    )
    gain = scale / ops.sqrt(variance + float(op.graph.attribute(op.result, "epsilon")))
    return ((values - mean) * gain + bias).astype(op.result.dtype)
