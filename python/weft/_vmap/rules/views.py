"""Operators that move elements. Their lists gain an entry that leaves the items as they are."""

from weft._ir.extent import is_same
from weft._ir.tensor import Tensor
from weft._types import Shape
from weft._vmap.operation import Batch, Operation, batches


@batches("reshape")
def _reshape(op: Operation) -> Tensor:
    """No element moves, and whatever reads the result gives it the shape that it needs."""
    (x,) = op
    return x.tensor


@batches("broadcast")
def _broadcast(op: Operation) -> Tensor:
    (x,) = op
    return x.broadcast(op.result.shape).tensor


@batches("transpose")
def _transpose(op: Operation) -> Tensor:
    (x,) = op
    return _permute(x, op.extents("permutation"))


@batches("convert_layout")
def _convert_layout(op: Operation) -> Tensor:
    (x,) = op
    return _permute(x, tuple(map(op.layout("input_layout").index, op.layout("result_layout"))))


@batches("slice")
def _slice(op: Operation) -> Tensor:
    (x,), start, size, step = op, op.extents("start"), op.result.shape, op.extents("step")
    if x.prefers_folding and is_same((start[0], size[0], step[0]), (0, x.shape[0], 1)):
        rows = x.whole(folded=True)
        return op.repeat(rows, start=start, size=(rows.shape[0], *size[1:]), step=step)
    return op.repeat(x.whole(), start=(0, *start), size=(x.count, *size), step=(1, *step))


@batches("pad")
def _pad(op: Operation) -> Tensor:
    (x,), before, after = op, op.extents("before"), op.extents("after")
    if x.prefers_folding and is_same((before[0], after[0]), (0, 0)):
        return op.repeat(x.whole(folded=True))
    return op.repeat(x.whole(), before=(0, *before), after=(0, *after))


def _permute(x: Batch, order: Shape) -> Tensor:
    if x.prefers_folding and order[0] == 0:
        return x.whole(folded=True).transpose(order)
    return x.whole().transpose((0, *(axis + 1 for axis in order)))
