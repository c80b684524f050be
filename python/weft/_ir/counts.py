"""Indexing by masks and by traced integers, so that what is chosen depends on data."""

import math
from typing import Any

import numpy as np

from weft._error import Error
from weft._ir.extent import bounds, is_at_least, is_fixed, is_same, require_equal
from weft._ir.indexing import spell_out
from weft._types import Shape, Size

# The class's module imports this one.
Tensor = Any


def is_mask(entry: Any) -> bool:
    return not isinstance(entry, np.generic) and getattr(entry, "dtype", None) == np.bool_


def index_by_mask(x: Tensor, entries: list[Any]) -> Tensor:
    """`x[*entries]`, where one entry is a mask."""
    at, *others = (i for i, entry in enumerate(entries) if is_mask(entry))
    if others:
        raise Error("an index holds one mask at most: combine them with &")
    mask = entries[at]
    if isinstance(mask, np.ndarray):
        mask = x._graph.add_constant(mask)

    # The mask's axes pass through the rest of the index whole, after a new one that marks them.
    marked = spell_out(
        (*entries[:at], None, *[slice(None)] * mask.ndim, *entries[at + 1 :]), x.ndim
    )
    before = at
    if any(entry is Ellipsis for entry in entries[:at]):
        before = len(marked) - mask.ndim - (len(entries) - at)
    axis = sum(not _is_integer(entry) for entry in marked[:before])
    whole = x[tuple(marked)]
    outer, inner = whole.shape[:axis], whole.shape[axis + 1 + mask.ndim :]
    covered = whole.shape[axis + 1 : axis + 1 + mask.ndim]
    require_equal(mask.shape, covered, f"a mask of shape {mask.shape} cannot index {covered}")
    rows = whole.reshape(*outer, math.prod(covered), *inner)
    chosen = x._graph.add("gather", rows, find_true(mask), axis=axis)

    # NumPy puts the chosen axis first if something stands between the mask and an integer.
    advanced = [i for i, entry in enumerate(entries) if i == at or _is_integer(entry)]
    if advanced[-1] - advanced[0] < len(advanced):
        return chosen
    return chosen.transpose([axis, *(other for other in range(chosen.ndim) if other != axis)])


def find_true(mask: Tensor) -> Tensor:
    """As numpy.flatnonzero, in int32."""
    graph, size = mask._graph, mask.size
    if is_same(size, 0):
        return graph.add_constant(np.zeros(0, np.int32))
    if graph.is_constant(mask):
        return graph.add_constant(np.flatnonzero(graph.evaluate(mask)).astype(np.int32))
    ones = mask.reshape((size,)).astype(np.int32)
    total = graph.add("reduce", ones, reduction="sum", axes=(0,), keep_dims=False)
    count: Shape = (graph.add_count(total, size),)
    ranks = graph.add("range", start=(0,), size=count, step=1)
    # A binary search of the running sum, since a scatter would sort the whole mask. A probe past
    # the end reads the total, which is above every rank.
    sums = graph.add("cumsum", ones, axis=0)
    found = graph.add("broadcast", graph.add_constant(np.zeros((), np.int32)), shape=count)
    for bit in reversed(range(min(bounds(size)[1] - 1, 2**31 - 1).bit_length())):
        is_after = graph.add("gather", sums, found + (2**bit - 1), axis=0) <= ranks
        found = graph.add("where", is_after, found + 2**bit, found)
    return found


def index_by_tensor(x: Tensor, entries: list[Any]) -> Tensor:
    """`x[*entries]`, where an entry is a traced integer. One out of range fails the run."""
    spelled = list(spell_out(tuple(entries), x.ndim))
    at = next(i for i, entry in enumerate(spelled) if isinstance(entry, type(x)))
    index: Tensor = spelled.pop(at)
    if index.ndim or index.dtype.kind not in "iu":
        raise Error(f"a tensor in an index is a mask or one integer, got {index!r}: use ops.gather")
    graph, axis = x._graph, sum(entry is not None for entry in spelled[:at])
    if graph.is_constant(index):
        return x[(*spelled[:at], int(graph.evaluate(index)), *spelled[at:])]
    position, extent = index._cast(np.dtype(np.int32), "saturate"), x.shape[axis]
    if is_fixed((extent,)):
        position = graph.add("check_index", position, min=-extent, max=extent - 1)
    else:
        # The limits of check_index are constants.
        is_outside = ((position < -extent) | (position >= extent)).astype(np.int32)
        position = position + graph.add("check_index", is_outside, min=0, max=0)
    position = graph.add("where", position < 0, position + extent, position)
    return graph.add("gather", x, position, axis=axis)[tuple(spelled)]


def count_slice_ends(x: Tensor, entries: list[Any]) -> tuple[Any, ...]:
    """The same index, with an extent for each end of a slice that is a traced integer."""
    extents, counted = iter(x.shape), []
    for entry in spell_out(tuple(entries), x.ndim):
        extent = None if entry is None else next(extents)
        if not isinstance(entry, slice):
            counted.append(entry)
            continue
        start, stop = (
            _as_position(end, entry.step, extent) if isinstance(end, type(x)) else end
            for end in (entry.start, entry.stop)
        )
        counted.append(slice(start, stop, entry.step))
    return tuple(counted)


def _as_position(end: Tensor, step: Any, extent: Size) -> Size:
    if end.ndim or end.dtype.kind not in "iu":
        raise Error(f"a slice's end must be one integer, got {end!r}")
    graph = end._graph
    if graph.is_constant(end):
        return int(graph.evaluate(end))
    if step is not None and not is_at_least(step, 1):
        raise Error("a slice whose end is a tensor needs a positive step: reverse it afterwards")
    position = end._cast(np.dtype(np.int32), "saturate")
    if end.dtype.kind == "i":
        position = graph.add("where", position < 0, position + extent, position)
    return graph.add_count(position, extent)


def _is_integer(entry: object) -> bool:
    return not (entry is None or entry is Ellipsis or isinstance(entry, slice))
