"""Operators that combine whole axes."""

from collections.abc import Iterable

from weft._tensor import Operand, Tensor
from weft._types import as_ints
from weft.ops._operands import alike, as_axis, as_case, as_flag, as_real, as_tensor, emit


def matmul(a: Operand, b: Operand) -> Tensor:
    """The matrix product of floats, as numpy.matmul. It sums in float32."""
    a, b = alike(a, b)
    product = emit("matmul", a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b)
    *batch, rows, columns = product.shape
    return product.reshape(batch + [rows] * (a.ndim > 1) + [columns] * (b.ndim > 1))


def reduce(
    x: Operand, kind: str, axes: int | Iterable[int] | None = None, keep_dims: bool = False
) -> Tensor:
    """The "sum", "mean", "max", "min" or "prod" over `axes`, by default over all."""
    x = as_tensor(x)
    chosen = range(x.ndim) if axes is None else as_ints("axes", axes)
    if not chosen:
        return x
    return emit(
        "reduce",
        x,
        reduction=as_case("kind", kind),
        axes=tuple(sorted(as_axis(axis, x.ndim) for axis in chosen)),
        keep_dims=as_flag("keep_dims", keep_dims),
    )


def softmax(x: Operand, axis: int = -1, beta: float = 1.0, log: bool = False) -> Tensor:
    """exp(beta * x) over its sum along `axis`, or with `log` the logarithm of that."""
    x = as_tensor(x)
    return emit(
        "softmax",
        x,
        axis=as_axis(axis, x.ndim),
        beta=as_real("beta", beta),
        log=as_flag("log", log),
    )


def cumsum(x: Operand, axis: int = -1) -> Tensor:
    """The running sum along an axis, which includes each element itself. Integers wrap."""
    x = as_tensor(x)
    return emit("cumsum", x, axis=as_axis(axis, x.ndim))
