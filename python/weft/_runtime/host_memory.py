"""Host memory for results, and pinned memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from weft._types import Array, Spec

# A smaller result comes from malloc's own free lists, and is copied in a few microseconds.
_MIN_POOLED_BYTES = 2**17


class Block(NamedTuple):
    address: int
    size: int
    # Frees the memory when it goes.
    owner: object
    # The device that it is pinned for, if any.
    device: object = None


class _Lease:
    """The base of an array. It lives as long as any view of that, in NumPy or elsewhere."""

    __slots__ = ("__array_interface__", "block", "pool")

    def __init__(self, block: Block, spec: Spec, pool: HostPool | None) -> None:
        self.block, self.pool = block, pool
        self.__array_interface__ = {
            "version": 3,
            "data": (block.address, False),
            "shape": spec.shape,
            "typestr": spec.dtype.str,
        }

    def __del__(self) -> None:
        if self.pool:
            self.pool.take_back(self.block)

    def __reduce__(self) -> Any:
        raise TypeError("an array's memory cannot be copied without the array")


class HostPool:
    """Memory that dropped results have left. Fresh pages would each take a page fault.

    It takes no lock, since an array may be dropped on any thread, between any two lines.
    """

    # An array may outlive the module's names when Python exits.
    _MAX_IDLE_BYTES, _MAX_IDLE_BLOCKS = 2**29, 64

    def __init__(self, allocate: Callable[[int], Block]) -> None:
        self._allocate = allocate
        # By address, with the oldest first.
        self._idle: dict[int, Block] = {}

    def take(self, spec: Spec) -> Array:
        """An array that holds anything."""
        size = count_bytes(spec)
        if size < _MIN_POOLED_BYTES:
            return np.empty(spec.shape, spec.dtype)
        # With four sizes to each doubling, results whose size varies share memory too.
        step = 1 << (size.bit_length() - 3)
        size = -(-size // step) * step
        for idle in reversed(self._idle.copy().values()):
            if idle.size == size and (block := self._idle.pop(idle.address, None)):
                return as_numpy(block, spec, self)
        return as_numpy(self._allocate(size), spec, self)

    def take_back(self, block: Block) -> None:
        self._idle[block.address] = block
        idle = list(self._idle.copy().values())
        size = sum([each.size for each in idle])
        while size > self._MAX_IDLE_BYTES or len(idle) > self._MAX_IDLE_BLOCKS:
            oldest = idle.pop(0)
            self._idle.pop(oldest.address, None)
            size -= oldest.size


def _allocate_pageable(size: int) -> Block:
    memory = np.empty(size, np.uint8)
    return Block(memory.ctypes.data, size, memory)


pageable = HostPool(_allocate_pageable)


def count_bytes(spec: Spec) -> int:
    return int(math.prod(spec.shape) * spec.dtype.itemsize)


def as_numpy(block: Block, spec: Spec, pool: HostPool | None = None) -> Array:
    return np.asarray(_Lease(block, spec, pool))


def is_pinned(array: Array, device: object) -> bool:
    base: object = array.base
    while isinstance(base, np.ndarray):
        base = base.base
    return type(base) is _Lease and base.block.device is device
