"""Compiled programs."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from weft._calls.arguments import as_data
from weft._calls.call_form import CallForm
from weft._device_array import DeviceArray, Notes, Pool, cut_on_device, place, sign
from weft._error import Error
from weft._ir.extent import Dim
from weft._ir.graph import Graph
from weft._ir.growing_state import GrowingState, group_states
from weft._ir.ports import Port, check_inputs
from weft._ir.state import State
from weft._native import decode
from weft._runtime.cache import pipeline_cache_path
from weft._runtime.device import (
    Description,
    Execution,
    LoadedProgram,
    describe_program,
    identify_device,
    open_device,
)
from weft._runtime.options import Options
from weft._runtime.sizes import RunSize, Sizes, StoredExtent
from weft._support.files import PathLike, as_path, write_file
from weft._support.locks import cached_property, new_lock
from weft._types import Array, Shape, Spec, Symbolic, Typed, as_array, as_int

_MAX_KNOWN_SIZES = 1024

# For a call on device arrays: its size, and where its outputs come from.
_Plan = tuple[RunSize | None, list[Pool]]


class Program(ABC):
    """Kernels and weights for inputs of some shapes, as `compile` returns them.

    Call it on arrays to get one array, or a tuple. They stay on the device if any input is a
    weft.DeviceArray. The device is opened by the first call. It can be pickled.
    """

    __module__ = "weft"

    def __init__(
        self, inputs: list[Port], outputs: list[Port], options: Options, *, always_tuple: bool
    ) -> None:
        self._inputs, self._outputs = inputs, outputs
        self._options = options
        self._always_tuple = always_tuple
        self._form = CallForm()
        self._lock = new_lock()
        # Device arrays of these types have passed every check.
        self._plans = Notes[_Plan]()
        # So have host arrays of these types. A program without dimensions or counts has no size.
        self._known_sizes: dict[tuple[object, ...], RunSize | None] = {}
        self._has_dims = any(isinstance(x, Symbolic) for port in inputs for x in port.shape or ())
        self._has_counts = False
        self._states: list[State] = []
        # Whether `_check_values` has anything to check.
        self._checks_values = False

    def __call__(self, *inputs: Any) -> Any:
        signature = sign(inputs)
        plan = self._plans.get(signature)
        if plan and not self._checks_values:
            return self._result(self._run_on_device(inputs, plan))
        if signature in self._known_sizes:
            return self._result(self._run(inputs))
        arrays = self._arrays(inputs)
        if self._options.interprets or not any(type(x) is DeviceArray for x in arrays):
            return self._result(self._run(list(map(as_array, arrays))))
        size, device = self._check(arrays), self._execution.device
        for port, array in zip(self._inputs, arrays, strict=True):
            if isinstance(array, DeviceArray) and array._pool.device is not device:
                raise Error(
                    f"input '{port.name}' is on {array.device}, but the program runs on "
                    f"{device.name}: move it with weft.to_device"
                )
        placed = [place(array, device) for array in arrays]
        if not (plan := self._plans.get(sign(placed))):
            pools = [Pool.of(device, spec) for spec in (size.outputs if size else self._specs)]
            plan = self._plans.add(sign(placed), (size, pools), pools)
        return self._result(self._run_on_device(placed, plan))

    def stream(self, frames: Iterable[object], in_flight: int = 2) -> Iterator[Any]:
        """Yields the result for each frame in turn, while the device works on the next ones.

        A frame is one input, or a tuple of them. It is copied when it is taken.
        """
        if as_int("in_flight", in_flight) < 1:
            raise Error(f"in_flight must be at least 1, got {in_flight}")
        inputs = (list(map(as_array, self._arrays([frame]))) for frame in frames)
        if self._options.interprets:
            return map(self._result, map(self._run, inputs))
        return map(self._result, self._stream(inputs, in_flight))

    @property
    def dispatches(self) -> int:
        """How many kernel launches one run takes."""
        return int(self._description["dispatches"])

    @property
    def inputs(self) -> tuple[Port, ...]:
        """Each has a `name`, a `dtype` and a `shape`, in which extents may vary."""
        return tuple(map(self._with_dims, self._inputs))

    @property
    def outputs(self) -> tuple[Port, ...]:
        return tuple(map(self._with_dims, self._outputs))

    @property
    def shapes(self) -> tuple[tuple[Spec, ...], ...]:
        """Each set of inputs that it takes. Only `compile_shapes` makes more than one."""
        return (tuple(port.spec() for port in self.inputs),)

    @property
    def states(self) -> tuple[State | GrowingState, ...]:
        """The states that its calls read and replace, in the order of their first use."""
        return group_states(self._states)

    def reset(self) -> None:
        """Puts each state back to its first value."""
        for state in self.states:
            state.reset()

    @property
    def device(self) -> str:
        """The name of the device that calls run on."""
        if not self._options.uses_vulkan:
            return self._options.selector.lower()
        return str(identify_device(self._options.selector)["name"])

    @property
    def valid_regions(self) -> tuple[tuple[slice | bool, ...], ...]:
        """For each output, the index that selects what no undefined border has reached."""
        return tuple(map(_find_valid_region, self._description["outputs"][: len(self._outputs)]))

    def save(self, path: PathLike) -> None:
        """Writes a .weft file, which runs without the compiler."""
        self._check_saveable()
        write_file(as_path(path), self._binary)

    def mlir(self) -> str:
        """The graph of named operators with its weights, as weft.load and weft-opt read it."""
        return decode(self._graph.print())

    def _arrays(self, inputs: Sequence[object]) -> Sequence[Array | DeviceArray]:
        return as_data(self._form.inputs(inputs, self._inputs))

    def _result(self, outputs: Sequence[Array | DeviceArray]) -> Any:
        return tuple(outputs) if self._always_tuple or len(outputs) != 1 else outputs[0]

    def _with_dims(self, port: Port) -> Port:
        """A file's dimensions become weft.Dims only here, since those need the compiler."""

        def convert(extent: Any) -> Any:
            if not (isinstance(extent, StoredExtent) and extent.dim):
                return extent
            return next(Dim(**x) for x in self._description["dims"] if x["name"] == extent.dim)

        return replace(port, shape=port.shape and tuple(map(convert, port.shape)))

    def _check(self, inputs: Sequence[Typed]) -> RunSize | None:
        size = self._find_size(inputs)
        if self._checks_values:
            self._check_values(inputs)
        return size

    def _check_values(self, inputs: Sequence[Typed]) -> None:  # noqa: B027 - a file has no such checks.
        pass

    def _find_size(self, inputs: Sequence[Typed]) -> RunSize | None:
        """Raises for inputs that the program does not take."""
        key = tuple([(x.dtype, x.shape) for x in inputs])
        try:
            return self._known_sizes[key]
        except KeyError:
            check_inputs(self._inputs, inputs)
        varies = self._has_dims or self._has_counts
        size = self._size_for([x.shape for x in inputs]) if varies else None
        if len(self._known_sizes) >= _MAX_KNOWN_SIZES:
            self._known_sizes.clear()
        self._known_sizes[key] = size
        return size

    def _takes(self, inputs: Sequence[Typed]) -> bool:
        try:
            self._find_size(inputs)
        except Error:
            return False
        return True

    def _size_for(self, inputs: Sequence[Shape]) -> RunSize:
        return self._sizes.find(inputs, [port.dtype for port in self._outputs])

    @abstractmethod
    def _check_saveable(self) -> None: ...

    def _locked(self) -> AbstractContextManager[object]:
        return self._locked_with_states() if self._states else self._lock

    @contextmanager
    def _locked_with_states(self) -> Iterator[None]:
        with self._lock, ExitStack() as held:
            # Locks are taken in one order, since programs may share states.
            for state in sorted(self._states, key=id):
                held.enter_context(state._lock)
            yield

    def _run(self, inputs: Sequence[Array]) -> list[Array]:
        size = self._check(inputs)
        with self._locked():
            if self._options.interprets:
                return self._interpret(inputs)
            execution = self._execution
            execution.resize(size)
            self._bind_states(execution)
            return execution.call(inputs)

    def _run_on_device(self, inputs: Sequence[DeviceArray], plan: _Plan) -> list[DeviceArray]:
        size, pools = plan
        with self._locked():
            execution = self._execution
            if size:
                execution.resize(size)
            outputs = [pool.take() for pool in pools]
            self._bind_states(execution)
            execution.run_on([array._handle for array in (*inputs, *outputs)])
        if size and size.counts:
            shapes = size.true_shapes([count.numpy() for count in outputs[-size.counts :]])
            return list(map(cut_on_device, shapes, outputs))
        return outputs

    def _bind_states(self, execution: Execution) -> None:
        for index, state in enumerate(self._states):
            execution.bind_state(index, state._on(execution.device))

    def _stream(self, frames: Iterable[Sequence[Array]], in_flight: int) -> Iterator[list[Array]]:
        running: deque[Execution] = deque()
        idle: Execution | None = None
        for inputs in frames:
            size = self._check(inputs)
            with self._locked():
                execution = idle or self._execution.sibling()
                execution.resize(size)
                self._bind_states(execution)
                execution.submit_call(inputs)
                for state in self._states:
                    state._on(execution.device).last_run = execution
            running.append(execution)
            if len(running) == in_flight:
                idle = running.popleft()
                yield self._finish(idle)
        yield from map(self._finish, running)

    def _finish(self, execution: Execution) -> list[Array]:
        with self._locked():
            return execution.finish_call()

    def _interpret(self, inputs: Sequence[Array]) -> list[Array]:
        results = self._graph.interpret([*inputs, *(state.numpy() for state in self._states)])
        count = len(self._outputs)
        for state, value in zip(self._states, results[count:], strict=True):
            state.assign(value)
        return results[:count]

    @property
    @abstractmethod
    def _graph(self) -> Graph: ...

    @property
    @abstractmethod
    def _binary(self) -> bytes: ...

    @cached_property
    def _description(self) -> Description:
        return describe_program(self._binary)

    def _pipeline_cache_path(self) -> Path | None:
        return pipeline_cache_path(open_device(self._options.selector).name, self._description)

    @cached_property
    def _loaded(self) -> LoadedProgram:
        device = open_device(self._options.selector)
        return device.load(self._binary, self._pipeline_cache_path())

    @cached_property
    def _execution(self) -> Execution:
        return self._loaded.create_execution(self._specs)

    @property
    def _specs(self) -> list[Spec]:
        """The outputs' types, which each run's size replaces if they vary."""
        return [port.spec() for port in self._outputs]

    @cached_property
    def _sizes(self) -> Sizes:
        return Sizes(self._binary, 0)


def _find_valid_region(output: Description) -> tuple[slice | bool, ...]:
    if output["valid_region"] is None:
        # No slice selects nothing of a scalar.
        return (slice(0, 0),) * len(output["shape"]) or (False,)
    # The file's numbers are for the typical size, and a border is as wide at any other.
    return tuple(
        slice(start, end if isinstance(extent, int) else end - extent["typical"] or None)
        for (start, end), extent in zip(output["valid_region"], output["shape"], strict=True)
    )
