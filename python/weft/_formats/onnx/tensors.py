"""Small steps that converters of several families take."""

from collections.abc import Iterable

from weft import ops
from weft._error import Error
from weft._ir.tensor import Tensor, as_tensor
from weft._types import DType, Size


def full(shape: Iterable[Size], value: float, dtype: DType) -> Tensor:
    return ops.broadcast(as_tensor(value, dtype), shape)


def widened(x: Tensor) -> Tensor:
    """For steps whose intermediate values could overflow float16."""
    return x.astype("float32") if x.dtype.kind == "f" else x


def per_channel(x: Tensor, rank: int) -> Tensor:
    """Makes a tensor that starts with the channels broadcast against [N, C, ...]."""
    return x.reshape(x.shape + (1,) * (rank - 1 - x.ndim))


def to_channels_last(x: Tensor) -> Tensor:
    """ONNX puts channels first. A pass cancels the transposes that are made here."""
    if x.ndim not in (3, 4, 5):
        raise Error(f"expected one to three spatial axes, but an input has the shape {x.shape}")
    return x.transpose(0, *range(2, x.ndim), 1)


def to_channels_first(x: Tensor) -> Tensor:
    return x.transpose(0, -1, *range(1, x.ndim - 1))
