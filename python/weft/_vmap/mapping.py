"""Calls a function on one item of its arguments, and stacks its results for all."""

from collections.abc import Callable, Sequence
from typing import Any

from weft._calls.containers import is_container
from weft._error import Error, concerning
from weft._ir.extent import require_equal
from weft._ir.graph import Graph, active_graph
from weft._ir.state import State
from weft._ir.tensor import Tensor, as_tensor
from weft._types import as_axis
from weft._vmap.axes import map_with_axes
from weft._vmap.replay import Replay


def map_over_items(
    function: Callable[[Sequence[Any]], Any], arguments: Sequence[Any], in_axes: Any, out_axes: Any
) -> Any:
    if not is_container(in_axes):
        in_axes = [in_axes] * len(arguments)
    if len(in_axes) != len(arguments):
        raise Error(f"in_axes has {len(in_axes)} entries for {len(arguments)} arguments")
    graph, items = active_graph(), _Items()
    inputs = [
        map_with_axes(items.take, f"argument {index}", *pair)
        for index, pair in enumerate(zip(arguments, in_axes, strict=True))
    ]
    if items.replay is None:
        raise Error("weft.vmap needs an array to map over, among arguments whose axis is not None")
    states = dict(graph.states)
    results = function(inputs)
    _refuse_assignments(graph, states)
    return map_with_axes(items.stack, "the result", results, out_axes)


class _Items:
    """The first mapped array tells how many there are."""

    replay: Replay | None = None

    def take(self, name: str, value: object, axis: int | None) -> object:
        if axis is None:
            return value
        if not isinstance(value, Tensor) or not value.ndim:
            raise Error(f"{name} has no axis to map over: give it None in in_axes. It is {value!r}")
        with concerning(f"in_axes of {name}"):
            stacked = _move_axis(value, as_axis(axis, value.ndim), 0)
        if self.replay is None:
            self.replay, self._first, self._count = Replay(stacked.shape[0]), name, stacked.shape[0]
        require_equal(
            stacked.shape[0],
            self._count,
            "weft.vmap needs as many items in each argument, but "
            f"{self._first} has {self._count} and {name} has {stacked.shape[0]}",
        )
        return self.replay.item_of(stacked.reshape(self._count, *stacked.shape[1:]))

    def stack(self, name: str, value: Any, axis: int | None) -> Tensor:
        assert self.replay
        with concerning(name):
            item = as_tensor(value)
        batch = self.replay.batch_of(item)
        if axis is not None:
            with concerning(f"out_axes of {name}"):
                return _move_axis(batch.whole(), 0, as_axis(axis, item.ndim + 1))
        if batch.is_mapped:
            raise Error(f"{name} differs from item to item, so out_axes cannot give it None")
        return batch.tensor


def _move_axis(x: Tensor, source: int, destination: int) -> Tensor:
    order = [axis for axis in range(x.ndim) if axis != source]
    order.insert(destination, source)
    return x.transpose(order)


def _refuse_assignments(graph: Graph, before: dict[State, Tensor]) -> None:
    """The items run side by side, so none can see what another has left."""
    inputs = graph.values("input")[len(graph.inputs()) :]
    for (state, value), as_found in zip(graph.states.items(), inputs, strict=True):
        if value._handle != before.get(state, as_found)._handle:
            raise Error(
                f"weft.vmap cannot map a function or model that assigns {state!r}: pass each "
                "item's value as an argument, and assign the results outside weft.vmap"
            )
