"""Arrays that stay in a device's memory between calls."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from weft._error import Error
from weft._native import destroy_with
from weft._runtime.device import Device, open_device
from weft._runtime.host_memory import count_bytes, pageable
from weft._runtime.options import Options
from weft._support.locks import new_lock
from weft._types import Array, DType, Shape, Spec, as_array, format_type

_MAX_IDLE_BUFFERS = 8
_LEAST_NOTES, _MOST_NOTES, _MAX_NOTED_BYTES = 8, 256, 2**26

_Note = TypeVar("_Note")


class Pool:
    """The buffers for one type of array on one device.

    Using them again spares a loop both allocating and recording its commands anew.
    """

    def __init__(self, device: Device, spec: Spec) -> None:
        self.device, self.spec = device, spec
        self.bytes = count_bytes(spec)
        self._idle: list[int] = []
        destroy_with(self, partial(_destroy_all, device), self._idle)

    @classmethod
    def of(cls, device: Device, spec: Spec) -> Pool:
        return _pools.setdefault((device, spec), cls(device, spec))

    def take(self) -> DeviceArray:
        """An array that holds anything."""
        try:
            handle = self._idle.pop()
        except IndexError:
            handle = self.device.create_buffer(self.bytes)
        return DeviceArray(self, handle)

    def take_back(self, handle: int) -> None:
        if len(self._idle) < _MAX_IDLE_BUFFERS:
            self._idle.append(handle)
        else:
            self.device.destroy_buffer(handle)


_pools = weakref.WeakValueDictionary[tuple[Device, Spec], Pool]()


def _destroy_all(device: Device, handles: list[int]) -> None:
    while handles:
        device.destroy_buffer(handles.pop())


class DeviceArray:
    """An immutable array on a device, from `weft.to_device` or from a call that was given one.

    `numpy()`, `numpy.asarray` and `from_dlpack` copy it to the host.
    """

    __module__ = "weft"
    __slots__ = ("_handle", "_owner", "_pool")

    def __init__(self, pool: Pool, handle: int, owner: DeviceArray | None = None) -> None:
        self._pool, self._handle, self._owner = pool, handle, owner

    def __del__(self) -> None:
        if self._owner is None:
            self._pool.take_back(self._handle)

    @property
    def shape(self) -> Shape:
        return self._pool.spec.shape

    @property
    def dtype(self) -> DType:
        return self._pool.spec.dtype

    @property
    def device(self) -> str:
        """The name of the device that holds it."""
        return self._pool.device.name

    def numpy(self) -> Array:
        """A copy on the host."""
        array = pageable.take(self._pool.spec)
        self._pool.device.read_buffer(self._handle, array)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an array on a device reaches the host only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **keywords: Any) -> Any:
        if keywords.get("copy") is False:
            raise BufferError("an array on a device reaches the host only as a copy")
        return self.numpy().__dlpack__(**keywords)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.numpy(),)

    def __copy__(self) -> DeviceArray:
        return self

    def __deepcopy__(self, _: object) -> DeviceArray:
        return self

    def __repr__(self) -> str:
        return f"<weft.DeviceArray {format_type(self.dtype, self.shape)} on {self.device}>"


def to_device(array: ArrayLike | DeviceArray, device: str | int | None = None) -> DeviceArray:
    """Copies an array to a device. A call that is given one leaves its results there too.

    `device` is part of a name, an index or "simulator". The default is the best GPU.
    """
    options = Options(device=device)
    if options.interprets:
        raise Error("the interpreter has no memory of its own: give it NumPy arrays")
    return place(array, open_device(options.selector))


def cut_on_device(shape: Shape, buffer: DeviceArray) -> DeviceArray:
    """The array at the start of another's memory."""
    if shape == buffer.shape:
        return buffer
    pool = Pool.of(buffer._pool.device, Spec(shape, buffer.dtype))
    return DeviceArray(pool, buffer._handle, owner=buffer)


def place(value: object, device: Device) -> DeviceArray:
    if isinstance(value, DeviceArray) and value._pool.device is device:
        return value
    array = as_array(value)
    placed = Pool.of(device, Spec(array.shape, array.dtype)).take()
    device.write_buffer(placed._handle, array)
    return placed


# Tells the types and devices of a call's arguments at a glance. A dense NumPy array has its type
# and shape here, and None stands for any other argument.
Signature = tuple[Pool | tuple[DType, Shape] | None, ...]


class Notes(dict[Signature, _Note]):
    """Something for each of the latest signatures. These hold pools, and so idle buffers."""

    def __init__(self) -> None:
        self._bytes: dict[Signature, int] = {}
        self._lock = new_lock()

    def add(self, signature: Signature, note: _Note, outputs: Sequence[Pool] = ()) -> _Note:
        with self._lock:
            self[signature] = note
            self._bytes[signature] = sum(x.bytes for x in (*signature, *outputs) if type(x) is Pool)
            while len(self) > _LEAST_NOTES and (
                len(self) > _MOST_NOTES or sum(self._bytes.copy().values()) > _MAX_NOTED_BYTES
            ):
                self.forget(next(iter(self.copy())))
        return note

    def forget(self, signature: Signature) -> None:
        self.pop(signature, None)
        self._bytes.pop(signature, None)

    def clear(self) -> None:
        super().clear()
        self._bytes.clear()


def sign(arguments: Sequence[object]) -> Signature:
    return tuple(
        [
            x._pool
            if type(x) is DeviceArray
            else (x.dtype, x.shape)
            if type(x) is np.ndarray and x.flags.c_contiguous
            else None
            for x in arguments
        ]
    )


def is_all_arrays(signature: Signature) -> bool:
    return bool(signature) and None not in signature
