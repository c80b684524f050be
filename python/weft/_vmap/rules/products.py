"""Matrix products. The items are more rows of the left matrix, or else a leading axis."""

from weft._ir.tensor import Tensor
from weft._vmap.operation import Operation, align, batches


@batches("matmul")
def _matmul(op: Operation) -> Tensor:
    lhs, rhs = op
    if op.result.ndim == 2 and not rhs.is_mapped:
        return op.repeat(lhs.whole(lhs.prefers_folding), rhs.tensor)
    return op.repeat(*align(op.operands, op.result.shape, may_fold=op.result.ndim > 2))


@batches("integer_matmul")
def _integer_matmul(op: Operation) -> Tensor:
    lhs, rhs, lhs_zero, rhs_zero, *bias = op
    # A zero point has no axis that its matrix lacks.
    factors = [
        lhs.as_mapped() if lhs_zero.is_mapped else lhs,
        rhs.as_mapped() if rhs_zero.is_mapped else rhs,
        lhs_zero,
        rhs_zero,
    ]
    if not any(x.is_mapped for x in bias):
        operands = align(factors, op.result.shape, may_fold=op.result.ndim > 2)
        return op.repeat(*operands, *(x.tensor for x in bias))
    product = op.repeat(*align(factors, op.result.shape, may_fold=False))
    return product + bias[0].with_rank(op.result.ndim).whole()
