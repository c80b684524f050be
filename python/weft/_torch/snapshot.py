"""Tells whether a tensor has changed."""

import ctypes
from collections.abc import Hashable
from typing import Any

import torch

# From here on, PyTorch's threads make up for the cost of calling it.
_MIN_PARALLEL_BYTES = 2**20
_INTEGERS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def identify(weight: torch.Tensor) -> Hashable:
    """Equal for the same elements of the same storage, while that storage lives."""
    storage = id(weight.untyped_storage())
    return storage, weight.data_ptr(), weight.shape, weight.stride(), weight.dtype


class Snapshot:
    """A copy of a weight's bits. Nothing less sees a write by NumPy or by another process.

    It does not keep the weight alive.
    """

    def __init__(self, weight: torch.Tensor) -> None:
        self._memory: Any = None
        is_serial = weight.nbytes < _MIN_PARALLEL_BYTES or torch.get_num_threads() == 1
        if is_serial and weight.is_cpu and weight.data_ptr() and _flatten(weight) is not None:
            self._memory = (ctypes.c_char * weight.nbytes).from_address(weight.data_ptr())
            self._bytes = bytes(self._memory)
        else:
            self._bits = _as_bits(weight).clone()

    def matches(self, weight: torch.Tensor) -> bool:
        """The weight's identity must be as it was, which also keeps the memory valid."""
        if self._memory is not None:
            return self._bytes.startswith(self._memory)  # It is memcmp, without a copy.
        return bool(torch.equal(self._bits, _as_bits(weight)))


def _flatten(weight: torch.Tensor) -> torch.Tensor | None:
    """Its elements in the order of memory, if they lie side by side."""
    if not weight.is_contiguous():
        weight = weight.permute(sorted(range(weight.ndim), key=weight.stride, reverse=True))
    return weight.as_strided((weight.numel(),), (1,)) if weight.is_contiguous() else None


def _as_bits(weight: torch.Tensor) -> torch.Tensor:
    """As integers, NaN equals itself and -0.0 differs from 0.0. Wider ones compare faster."""
    weight = weight.detach().resolve_conj().resolve_neg()
    if weight.is_complex():
        weight = torch.view_as_real(weight)
    flat, size = _flatten(weight), weight.element_size()
    if flat is not None and flat.nbytes % 8 == 0 and flat.storage_offset() * size % 8 == 0:
        return flat.view(torch.int64)
    return weight.view(_INTEGERS[size])
