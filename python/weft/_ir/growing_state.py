"""States that gain rows from call to call, as a decoder's keys and values do."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from weft._error import Error
from weft._ir.extent import is_same, require_at_least, require_equal
from weft._ir.graph import active_graph
from weft._ir.state import Growth, State
from weft._ir.tensor import Tensor, as_tensor, is_tracing
from weft._types import Array, Size, Typed, as_array, as_axis, as_int, format_type


class GrowingState:
    """An array on the device that jit functions append to, in place.

    Given a list of arrays, it holds them all at one length, and its methods take and give as many.

    Args:
        arrays: the first value, which is usually empty along `axis`.
        capacity: the greatest length. Memory for it is taken at the first call.
        axis: the axis that grows.
    """

    __module__ = "weft"

    def __init__(self, arrays: Any, capacity: int, axis: int = 0) -> None:
        self._is_single = not isinstance(arrays, list | tuple)
        first = list(map(as_array, [arrays] if self._is_single else arrays))
        if not first or not all(array.ndim for array in first):
            raise Error("a growing state needs an array with an axis, or a list of such arrays")
        capacity = as_int("capacity", capacity)
        if not 1 <= capacity < 2**31:
            raise Error(f"capacity must be from 1 to 2^31 - 1, got {capacity}")
        axes = [as_axis(axis, array.ndim) for array in first]
        rows = [np.moveaxis(array, own, 0) for array, own in zip(first, axes, strict=True)]
        self._length = State(np.int32(_find_length(rows, capacity)))
        self._storage = [
            State._of_rows(_pad(each, capacity), Growth(self._length, own))
            for each, own in zip(rows, axes, strict=True)
        ]

    @property
    def capacity(self) -> int:
        return int(self._storage[0].shape[0])

    @property
    def length(self) -> Size:
        """While tracing it is a count, and takes in what has been appended so far."""
        if not is_tracing():
            return int(self._length.numpy())
        found, added = self._trace_growth()
        return active_graph().add_count(found, self.capacity) + added

    @property
    def value(self) -> Any:
        """The traced value: as the call found it, with what has been appended since."""
        storage, length = [state.value for state in self._storage], self.length
        used = [x._slice((0,) * x.ndim, (length, *x.shape[1:]), (1,) * x.ndim) for x in storage]
        return self._show(used)

    def append(self, rows: Any) -> None:
        """Adds to the end at each call. A call that would pass the capacity fails."""
        if not is_tracing():
            raise Error("a state grows only inside a traced function; outside, use assign()")
        graph = active_graph()
        graph.refuse_assignment()
        given = zip(self._list(rows), self._storage, strict=True)
        stored = self._as_rows([as_tensor(x, state.dtype) for x, state in given])
        count = stored[0].shape[0]
        for other in stored:
            require_equal(other.shape[0], count, "the arrays of a state must grow equally")
        complaint = f"a growing state would pass its capacity of {self.capacity}"
        require_at_least(self.capacity, self.length + count, complaint)
        found, added = self._trace_growth()
        start, end = found if is_same(added, 0) else found + added, found + (added + count)
        for state, each in zip(self._storage, stored, strict=True):
            state.assign(graph.add_append(state.value, each, start))
        # The next run may have begun before the host hears of a fault.
        self._length.assign(graph.add("where", end <= self.capacity, end, found))
        graph.growth[self._length] = found, added + count

    def numpy(self) -> Any:
        """A copy of the present value."""
        length = self._length.numpy()
        shown = self._show([state.numpy()[:length] for state in self._storage])
        return shown.copy() if self._is_single else tuple(array.copy() for array in shown)

    def assign(self, arrays: Any) -> None:
        """Replaces the value now, by one of any length."""
        if is_tracing():
            raise Error("a traced function can only append to a growing state")
        rows = self._as_rows(list(map(as_array, self._list(arrays))))
        length = _find_length(rows, self.capacity)
        for state, each in zip(self._storage, rows, strict=True):
            state.assign(_pad(each, self.capacity))
        self._length.assign(np.int32(length))

    def reset(self) -> None:
        """Goes back to the arrays that the state was made from."""
        self._length.reset()
        if self._length._initial:
            for state in self._storage:
                state.reset()

    def __copy__(self) -> GrowingState:
        """As with a weft.State, a copy goes its own way."""
        return copy.deepcopy(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GrowingState) and self._length is other._length

    def __hash__(self) -> int:
        return hash(self._length)

    def __repr__(self) -> str:
        return f"<weft.GrowingState of {len(self._storage)} array(s), capacity {self.capacity}>"

    def _trace_growth(self) -> tuple[Tensor, Size]:
        """The length as the call found it, and the rows that have been appended since."""
        growth = active_graph().growth
        if self._length not in growth:
            growth[self._length] = self._length.value, 0
            for state in self._storage:
                _ = state.value
        return growth[self._length]

    def _list(self, given: Any) -> Sequence[Any]:
        if self._is_single:
            return [given]
        if not isinstance(given, list | tuple) or len(given) != len(self._storage):
            raise Error(f"{self!r} takes a list of as many arrays")
        return given

    def _as_rows(self, arrays: Sequence[Any]) -> list[Any]:
        """With the axis that grows first, as they are stored."""
        rows = []
        for x, state in zip(arrays, self._storage, strict=True):
            rank, axis = len(state.shape), _axis_of(state)
            shape = [*state.shape[1 : axis + 1], None, *state.shape[axis + 1 :]]
            complaint = f"expected {format_type(state.dtype, shape)}, got {_spell(x)}"
            if (x.dtype, x.ndim) != (state.dtype, rank):
                raise Error(complaint)
            moved = x.transpose([axis, *range(axis), *range(axis + 1, rank)])
            if isinstance(x, Tensor):
                require_equal(moved.shape[1:], state.shape[1:], complaint)
                moved = moved.reshape(moved.shape[0], *state.shape[1:])
            elif moved.shape[1:] != state.shape[1:]:
                raise Error(complaint)
            rows.append(moved)
        return rows

    def _show(self, rows: Sequence[Any]) -> Any:
        shown = tuple(
            x.transpose([*range(1, axis + 1), 0, *range(axis + 1, x.ndim)])
            for x, axis in zip(rows, map(_axis_of, self._storage), strict=True)
        )
        return shown[0] if self._is_single else shown


def group_states(states: Sequence[State]) -> tuple[State | GrowingState, ...]:
    """A program's states as users see them, each where its first part stands."""
    members: dict[State, list[State]] = {}
    for state in states:
        group = members.setdefault(state._growth.length if state._growth else state, [])
        if state._growth:
            group.append(state)

    def join(length: State, storage: list[State]) -> GrowingState:
        whole = GrowingState.__new__(GrowingState)
        whole._length, whole._storage, whole._is_single = length, storage, len(storage) == 1
        return whole

    return tuple(join(state, group) if group else state for state, group in members.items())


def _axis_of(state: State) -> int:
    assert state._growth
    return state._growth.axis


def _spell(value: Typed) -> str:
    return format_type(value.dtype, value.shape)


def _find_length(rows: Sequence[Array], capacity: int) -> int:
    lengths = sorted({len(each) for each in rows})
    if len(lengths) > 1:
        raise Error(f"the arrays of a growing state must have one length, got {lengths}")
    if lengths[0] > capacity:
        raise Error(f"a length of {lengths[0]} passes the capacity of {capacity}")
    return lengths[0]


def _pad(rows: Array, capacity: int) -> Array:
    if 0 in rows.shape[1:]:
        raise Error("a growing state may be empty only along the axis that grows")
    try:
        storage = np.zeros((capacity, *rows.shape[1:]), rows.dtype)
    except MemoryError as error:
        raise Error(str(error)) from None
    storage[: len(rows)] = rows
    return storage
