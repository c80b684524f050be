"""What a name in an ONNX graph can stand for, and how ONNX stores it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.limits import check_sparse
from weft._ir.extent import Extent
from weft._ir.tensor import Tensor, as_tensor
from weft._types import IR_NAMES, Array, DType, Size, as_dtype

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


class Ratio(NamedTuple):
    """A number. Only a float has a denominator, which is a power of two."""

    numerator: Size
    denominator: int = 1


@dataclass(frozen=True, eq=False)
class Symbolic:
    """A small tensor, such as a shape, of which some entries follow from extents that vary."""

    entries: Sequence[Ratio]
    shape: tuple[int, ...]
    dtype: DType

    @classmethod
    def of(
        cls, entries: Sequence[Ratio], shape: tuple[int, ...], dtype: DType
    ) -> "Symbolic | Array":
        """An array, if nothing varies."""
        value = cls(entries, shape, dtype)
        return value if any(isinstance(n, Extent) for n, _ in entries) else value.specialize()

    def specialize(self) -> Array:
        """This looks at the value of each extent."""
        numbers = [int(n) if d == 1 else int(n) / d for n, d in self.entries]
        return np.array(numbers, self.dtype).reshape(self.shape)

    def emit(self) -> Tensor:
        """For a node that computes with it as it does with data."""
        numerators = ops.concat([as_tensor(n, self.dtype).reshape(1) for n, _ in self.entries])
        denominators = np.array([d for _, d in self.entries])
        entries = numerators if (denominators == 1).all() else numerators / denominators
        return entries.reshape(self.shape)


Item = Value | Values | Counted | CountedShape | Symbolic
# None stands for an optional input that is left out.
Operands = Sequence[Item | None]


def as_value(name: str, item: Item) -> Value:
    if isinstance(item, tuple):
        raise Error(f"'{name}' must be a tensor, not a sequence")
    if isinstance(item, Counted | CountedShape):
        raise Error(f"'{name}' depends on how many boxes NonMaxSuppression keeps")
    return item.emit() if isinstance(item, Symbolic) else item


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
