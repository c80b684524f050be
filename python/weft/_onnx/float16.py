"""Softmax and matrix products, which round as ONNX's definitions do where that costs nothing.

Fused float16 operators keep extra bits, and ONNX rounds after every step, so the two can differ by
a few units in the last place. A cast rounds, but would keep larger tensors off the matrix units.
"""

import numpy as np

from weft import ops
from weft._tensor import Tensor

_SHORTEST_MATRIX_SIDE = 8
_SMALL_ELEMENTS = 1024


def _rounded(x: Tensor) -> Tensor:
    return x.astype("float16").astype("float32")


def softmax(x: Tensor, axis: int) -> Tensor:
    if x.dtype != np.float16 or x.shape[axis] >= _SHORTEST_MATRIX_SIDE:
        return ops.softmax(x, axis)
    x = _rounded(x)
    terms = _rounded(ops.exp(_rounded(x - ops.reduce(x, "max", axis, keep_dims=True))))
    return (terms / _rounded(ops.reduce(terms, "sum", axis, keep_dims=True))).astype("float16")


def matmul(a: Tensor, b: Tensor) -> Tensor:
    is_small = max(a.size, b.size) <= _SMALL_ELEMENTS
    is_narrow = min(a.shape[-2:] + b.shape[-2:], default=0) < _SHORTEST_MATRIX_SIDE
    if a.dtype == b.dtype == np.float16 and is_small and is_narrow:
        return (_rounded(a) @ _rounded(b)).astype("float16")
    return a @ b
