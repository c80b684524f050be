"""What programs, states and arrays need of a device. Vulkan and the simulator provide it."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from ctypes import c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from weft._native import c_array
from weft._runtime.host_memory import HostPool, pageable
from weft._runtime.sizes import RunSize
from weft._types import DTYPES, Array, Spec

Description = dict[str, Any]


class Device(ABC):
    name: str
    is_software: bool

    @abstractmethod
    def load(self, binary: bytes, cache_path: Path | None = None) -> LoadedProgram:
        """The file's first variant."""

    @abstractmethod
    def create_state(self, array: Array) -> DeviceState: ...

    @abstractmethod
    def create_pinned_array(self, spec: Spec) -> Array: ...

    @abstractmethod
    def create_buffer(self, size: int) -> int: ...

    @abstractmethod
    def destroy_buffer(self, buffer: int) -> None: ...

    @abstractmethod
    def write_buffer(self, buffer: int, array: Array) -> None: ...

    @abstractmethod
    def read_buffer(self, buffer: int, into: Array) -> None: ...


class DeviceState(ABC):
    device: Device
    handle: int
    # The last run of a stream to use this state, which may not have ended.
    last_run: Execution | None = None

    @abstractmethod
    def write(self, array: Array) -> None: ...

    @abstractmethod
    def read(self, into: Array) -> Array: ...


class LoadedProgram(ABC):
    """The kernels and weights of one variant, on a device."""

    device: Device

    @abstractmethod
    def select(self, variant: int, cache_path: Path | None) -> LoadedProgram: ...

    @abstractmethod
    def create_execution(self, outputs: Sequence[Spec]) -> Execution: ...


class Execution(ABC):
    """A program on a device, with buffers for its inputs and outputs. For one thread at a time."""

    device: Device
    _outputs: Sequence[Spec]
    _size: RunSize | None = None

    def resize(self, size: RunSize | None) -> None:
        """A program with dimensions or counts needs this before its inputs. Others give None."""
        if size is not self._size and size is not None:
            self._size = None
            self._set_size(size)
            self._size, self._outputs = size, size.outputs

    @abstractmethod
    def _set_size(self, size: RunSize) -> None: ...

    @abstractmethod
    def sibling(self) -> Execution:
        """Another run in flight: it shares the kernels, the weights and the states."""

    @abstractmethod
    def write(self, inputs: Sequence[Array]) -> None: ...

    @abstractmethod
    def bind_state(self, index: int, state: DeviceState) -> None: ...

    @abstractmethod
    def call(self, inputs: Sequence[Array]) -> list[Array]:
        """Uploads, runs and downloads."""

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def run_on(self, buffers: list[int]) -> None:
        """With these for the inputs and then the outputs, until the next `call` or `poison`."""

    @abstractmethod
    def submit(self) -> None:
        """Starts a run, once this execution's previous one has ended."""

    @abstractmethod
    def submit_call(self, inputs: Sequence[Array]) -> None:
        """Starts what `call` does. It has read the inputs on return."""

    @abstractmethod
    def finish_call(self) -> list[Array]:
        """Waits for that, and gives its outputs."""

    @abstractmethod
    def wait(self) -> None:
        """Fails each time if the last run that was submitted did."""

    @abstractmethod
    def read(self) -> list[Array]: ...

    @abstractmethod
    def time(self) -> float:
        """The seconds that one run takes by the device's clock."""

    @abstractmethod
    def time_dispatches(self) -> list[float]:
        """The seconds of each dispatch, from a run in which no two overlap."""

    @abstractmethod
    def hold_lengths(self) -> None:
        """For timing: runs no longer make growing states longer."""

    @abstractmethod
    def poison(self) -> None:
        """Sees to it that a value which no kernel writes cannot pass for a result."""

    def _allocate_outputs(self, pool: HostPool = pageable) -> list[Array]:
        return list(map(pool.take, self._outputs))

    def _cut(self, outputs: list[Array]) -> list[Array]:
        return self._size.cut(outputs) if self._size else outputs


def addresses(arrays: Sequence[Array]) -> object:
    return c_array(c_void_p, [array.ctypes.data for array in arrays])


def read_first_value(binary: bytes, state: Description) -> Array:
    shape, dtype, at = state["shape"], DTYPES[state["type"]], state["initial_at"]
    if at is None:
        return np.zeros(shape, dtype)
    return np.frombuffer(binary, dtype, math.prod(shape), at).reshape(shape)
