"""The simulator as a device. Its memory is the host's, and a handle is an address."""

import copy
import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np

from weft._error import Error
from weft._native import c_array, create, destroy_with, simulator
from weft._runtime.interface import (
    Device,
    DeviceState,
    Execution,
    LoadedProgram,
    addresses,
    read_first_value,
)
from weft._runtime.sizes import RunSize
from weft._runtime.vulkan import describe_program
from weft._types import Array, Spec


def refuse_timing() -> NoReturn:
    raise Error("the simulator has no clock and no hardware to describe: name a Vulkan device")


class Simulator(Device):
    name = "simulator"
    is_software = True

    def __init__(self) -> None:
        self._buffers: dict[int, Array] = {}

    def load(self, binary: bytes, cache_path: Path | None = None) -> LoadedProgram:
        return _Program(self, binary, 0)

    def create_state(self, array: Array) -> DeviceState:
        return _State(self, array)

    def create_pinned_array(self, spec: Spec) -> Array:
        return np.zeros(spec.shape, spec.dtype)

    def create_buffer(self, size: int) -> int:
        buffer = np.zeros(max(size, 1), np.uint8)
        self._buffers[buffer.ctypes.data] = buffer
        return buffer.ctypes.data

    def destroy_buffer(self, buffer: int) -> None:
        del self._buffers[buffer]

    def write_buffer(self, buffer: int, array: Array) -> None:
        ctypes.memmove(buffer, array.ctypes.data, array.nbytes)

    def read_buffer(self, buffer: int, into: Array) -> None:
        ctypes.memmove(into.ctypes.data, buffer, into.nbytes)


class _State(DeviceState):
    def __init__(self, device: Device, array: Array) -> None:
        self.device, self._array = device, array.copy()
        self.handle = self._array.ctypes.data

    def write(self, array: Array) -> None:
        self._array[...] = array

    def read(self, into: Array) -> Array:
        into[...] = self._array
        return into


class _Program(LoadedProgram):
    def __init__(self, device: Device, binary: bytes, variant: int) -> None:
        self.device, self._binary, self._variant = device, binary, variant
        library = simulator()
        self.handle = create(library.weft_simulator_program_load, binary, len(binary), variant)
        destroy_with(self, library.weft_simulator_program_destroy, self.handle)

    def select(self, variant: int, cache_path: Path | None) -> LoadedProgram:
        return _Program(self.device, self._binary, variant)

    def create_execution(self, outputs: Sequence[Spec]) -> Execution:
        first = describe_program(self._binary)
        variant = [first, *first["other_variants"]][self._variant]
        states = [read_first_value(self._binary, each) for each in variant["states"]]
        return _Execution(self, outputs, list(map(self.device.create_state, states)))


class _Execution(Execution):
    """A run is over when it has been submitted."""

    def __init__(
        self, program: _Program, outputs: Sequence[Spec], states: list[DeviceState]
    ) -> None:
        self.device, self._program, self._outputs = program.device, program, outputs
        self._inputs: list[Array] = []
        self._results: list[Array] = []
        self._states = states
        self._failure: str | None = None

    def _set_size(self, size: RunSize) -> None:
        """Each run is told its size."""

    def sibling(self) -> Execution:
        other = copy.copy(self)
        other._states = self._states.copy()
        return other

    def write(self, inputs: Sequence[Array]) -> None:
        self._inputs = [array.copy() for array in inputs]

    def bind_state(self, index: int, state: DeviceState) -> None:
        self._states[index] = state

    def call(self, inputs: Sequence[Array]) -> list[Array]:
        outputs = self._allocate_outputs()
        self._simulate(addresses(inputs), addresses(outputs))
        return self._cut(outputs)

    def run(self) -> None:
        self._results = self.call(self._inputs)

    def run_on(self, buffers: list[int]) -> None:
        count = len(buffers) - len(self._outputs)
        self._simulate(*(c_array(ctypes.c_void_p, x) for x in (buffers[:count], buffers[count:])))

    def submit(self) -> None:
        self._failure = None
        try:
            self.run()
        except Error as error:
            self._failure = str(error)

    def submit_call(self, inputs: Sequence[Array]) -> None:
        self.write(inputs)
        self.submit()

    def finish_call(self) -> list[Array]:
        self.wait()
        return self.read()

    def wait(self) -> None:
        if self._failure:
            raise Error(self._failure)

    def read(self) -> list[Array]:
        return [array.copy() for array in self._results]

    def time(self) -> float:
        refuse_timing()

    def time_dispatches(self) -> list[float]:
        refuse_timing()

    def hold_lengths(self) -> None:
        refuse_timing()

    def poison(self) -> None:
        """Every run starts from memory that counts as never written."""

    def _simulate(self, inputs: object, outputs: object) -> None:
        states = c_array(ctypes.c_void_p, [state.handle for state in self._states])
        library, program = simulator(), self._program.handle
        if self._size:
            library.weft_simulator_program_run_at(
                program, self._size.inputs, inputs, outputs, states
            )
        else:
            library.weft_simulator_program_run(program, inputs, outputs, states)
