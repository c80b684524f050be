"""What a name in an ONNX graph can stand for, and how ONNX stores it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from weft._error import Error
from weft._formats.importing import Value
from weft._formats.limits import check_sparse
from weft._ir.tensor import Tensor
from weft._types import IR_NAMES, Array, DType, as_dtype

# One of ONNX's sequences. Its length is known, so it leaves no trace in the graph.
Values = tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Counted:
    """A tensor of which only the first `count` entries along `axis` exist."""

    tensor: Tensor
    axis: int
    count: Tensor


@dataclass(frozen=True, eq=False)
class CountedShape:
    """Extents, of which the `marked` ones are a capacity that stands for `count`."""

    extents: Array
    marked: Array
    count: Tensor


Item = Value | Values | Counted | CountedShape
# None stands for an optional input that is left out.
Operands = Sequence[Item | None]


def as_value(name: str, item: Item) -> Value:
    if isinstance(item, tuple):
        raise Error(f"'{name}' must be a tensor, not a sequence")
    if isinstance(item, Counted | CountedShape):
        raise Error(f"'{name}' depends on how many boxes NonMaxSuppression keeps")
    return item


def is_foreign(dtype: DType) -> bool:
    """Whether only a constant can have this type."""
    return dtype not in IR_NAMES


def to_numpy_dtype(element_type: int) -> DType:
    try:
        return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(element_type))
    except KeyError:
        raise Error(f"unknown ONNX element type {element_type}") from None


def to_dtype(element_type: int) -> DType:
    return as_dtype(to_numpy_dtype(element_type))


def to_array(tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Array:
    if isinstance(tensor, onnx.SparseTensorProto):
        return _to_dense(tensor)
    # Or onnx would look for the file in the current directory.
    if onnx.external_data_helper.uses_external_data(tensor):
        raise Error(f"the external data of the tensor '{tensor.name}' is not loaded")
    try:
        return onnx.numpy_helper.to_array(tensor)
    except (KeyError, TypeError, ValueError) as error:
        raise Error(f"the tensor '{tensor.name}' is damaged: {error}") from None


def _to_dense(tensor: onnx.SparseTensorProto) -> Array:
    values, indices = to_array(tensor.values), to_array(tensor.indices)
    check_sparse(math.prod(tensor.dims), values.size)
    try:
        dense = np.zeros(tensor.dims, values.dtype)
        if indices.ndim == 1:
            dense.reshape(-1)[indices] = values
        else:
            dense[tuple(indices.T)] = values
    except (IndexError, MemoryError, ValueError) as error:
        raise Error(f"the tensor '{tensor.values.name}' is damaged: {error}") from None
    return dense
