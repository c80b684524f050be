"""Tensors that stay on the device from one call to the next."""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from weft._error import Error
from weft._ir.tensor import Operand, Tensor, active_builder, as_tensor, is_tracing
from weft._runtime.device import Device, DeviceState
from weft._support.locks import new_lock
from weft._types import Array, DType, Shape, Spec, Typed, as_array, format_type

# Numbers the states as they are made, which tells whether a trace made one.
serials = itertools.count()


class Growth(NamedTuple):
    """Of a state that holds the rows of a weft.GrowingState."""

    length: State
    # Where users see the rows. They are stored along the first axis.
    axis: int


class State:
    """An array that jit functions read and replace, and that never leaves the device for it.

    While a function is traced, use `value` and `assign`; outside, `numpy`, `assign` and `reset`.
    Several functions may share one state.
    """

    __module__ = "weft"
    _growth: Growth | None = None

    def __init__(self, array: ArrayLike) -> None:
        self._start(as_array(array).copy())

    @staticmethod
    def _of_rows(storage: Array, growth: Growth) -> State:
        state = State.__new__(State)
        state._start(storage)
        state._growth = growth
        return state

    def _start(self, initial: Array) -> None:
        self._initial = initial
        self._serial = next(serials)
        self._spec = Spec(self._initial.shape, self._initial.dtype)
        # On the host until a program first runs with it.
        self._place: Array | DeviceState = self._initial
        self._lock = new_lock()

    @property
    def shape(self) -> Shape:
        return self._spec.shape

    @property
    def dtype(self) -> DType:
        return self._spec.dtype

    @property
    def value(self) -> Tensor:
        """The traced value: as the call found it, or as last assigned."""
        if not is_tracing():
            raise Error("a state's value exists only while tracing; outside, use numpy()")
        graph = active_builder()
        if self not in graph.states:
            found = graph.add_input(f"weft.state_{len(graph.states)}", self._spec)
            graph.states[self] = found
        return graph.states[self]

    def assign(self, value: Operand) -> None:
        """Replaces the value: at each call if this is traced, and otherwise now."""
        if is_tracing():
            active_builder().refuse_assignment()
            tensor = as_tensor(value)
            self._check(tensor)
            _ = self.value
            active_builder().states[self] = tensor
            return
        array = as_array(value)
        self._check(array)
        with self._lock:
            if isinstance(self._place, DeviceState):
                self._place.write(array)
            else:
                self._place = array.copy()

    def numpy(self) -> Array:
        """A copy of the present value."""
        self._refuse_tracing("numpy()")
        with self._lock:
            if isinstance(self._place, DeviceState):
                return self._place.read(np.empty_like(self._initial))
            return self._place.copy()

    def reset(self) -> None:
        """Goes back to the array that the state was made from."""
        self._refuse_tracing("reset()")
        self.assign(self._initial)

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the present value and the first array, and goes its own way."""
        self._refuse_tracing("copy")
        return vars(self) | {"_place": self.numpy(), "_lock": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, _lock=new_lock(), _serial=next(serials))

    def __repr__(self) -> str:
        return f"<weft.State {format_type(self.dtype, self.shape)}>"

    def _stand_in(self) -> State:
        """Takes this one's place in a graph, which then does not keep it alive."""
        other = State.__new__(State)
        other._start(self._initial)
        return other

    def _on(self, device: Device) -> DeviceState:
        if not isinstance(self._place, DeviceState) or self._place.device is not device:
            self._place = device.create_state(self.numpy())
        return self._place

    def _check(self, value: Typed) -> None:
        if (value.shape, value.dtype) != (self.shape, self.dtype):
            raise Error(f"{self!r} cannot be assigned {format_type(value.dtype, value.shape)}")

    def _refuse_tracing(self, method: str) -> None:
        if is_tracing():
            raise Error(f"a state's {method} would run once, while tracing; use value and assign")
