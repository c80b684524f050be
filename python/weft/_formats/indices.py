"""Indices in imported models, whose formats make one out of range an error."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import known_value
from weft._ir.graph import active_graph
from weft._ir.tensor import Operand, Tensor, alike, as_tensor, emit
from weft._types import Shape

_conditions: ContextVar[tuple[Tensor, ...]] = ContextVar("conditions", default=())


@contextmanager
def only_where(condition: Tensor) -> Iterator[None]:
    """For work that is done regardless, such as a branch's: elsewhere a bad index is no error."""
    token = _conditions.set((*_conditions.get(), condition))
    try:
        yield
    finally:
        _conditions.reset(token)


def within(indices: Operand, lowest: int, highest: int) -> Tensor:
    """The indices, once checked: now if they are known, and otherwise in each run."""
    indices = as_tensor(indices)
    conditions = [each for each in _conditions.get() if each._graph is active_graph()]
    if (known := known_value(indices)) is not None:
        outside = known[(known < lowest) | (known > highest)]
        if not outside.size:
            return indices
        if not conditions:
            raise Error(
                f"an index is out of range: expected {lowest} to {highest}, got {outside[0]}"
            )
    for condition in conditions:
        indices = ops.where(condition, indices, 0)
    return emit("check_index", indices, min=lowest, max=highest)


def checked(indices: Operand, extent: int, *, from_end: bool) -> Tensor:
    """Indices along an axis. With `from_end`, a negative one counts from its end."""
    return within(indices, -extent if from_end else 0, extent - 1)


def gather_checked(x: Operand, indices: Operand, batch_dims: int = 0, *, from_end: bool) -> Tensor:
    x, indices = as_tensor(x), as_tensor(indices)
    batch = x.shape[:batch_dims]
    if indices.shape[:-1][:batch_dims] != batch:
        raise Error(f"expected indices that start with the shape {batch}, got {indices.shape}")
    rows, indexed = _flatten(indices, x.shape[batch_dims:], from_end)
    rest = x.shape[batch_dims + len(indexed) :]
    starts = np.arange(math.prod(batch), dtype=np.int32) * math.prod(indexed)
    rows = rows + starts.reshape(batch + (1,) * (rows.ndim - batch_dims))
    return ops.gather(x.reshape(math.prod(batch + indexed), *rest), rows)


def scatter_checked(
    x: Operand, indices: Operand, updates: Operand, update: str = "replace", *, from_end: bool
) -> Tensor:
    x, updates = alike(x, updates)
    rows, indexed = _flatten(as_tensor(indices), x.shape, from_end)
    rest = x.shape[len(indexed) :]
    if updates.shape != rows.shape + rest:
        raise Error(f"expected updates of the shape {rows.shape + rest}, got {updates.shape}")
    length = math.prod(rest)
    return emit(
        "scatter",
        x.reshape(math.prod(indexed), length),
        rows.reshape(rows.size, 1),
        updates.reshape(rows.size, length),
        axis=0,
        update=update,
    ).reshape(x.shape)


def _flatten(indices: Tensor, shape: Shape, from_end: bool) -> tuple[Tensor, Shape]:
    """Each index's row-major number, and the axes indexed."""
    if indices.ndim == 0 or indices.shape[-1] > len(shape):
        raise Error(f"expected indices into at most {len(shape)} axes, got {indices.shape}")
    indexed = shape[: indices.shape[-1]]
    rows = as_tensor(np.zeros((*indices.shape[:-1], 1), np.int32))
    for axis, extent in enumerate(indexed):
        index = checked(indices[..., axis : axis + 1], extent, from_end=from_end).astype(np.int32)
        rows = rows * extent + (ops.where(index < 0, index + extent, index) if from_end else index)
    return rows[..., 0], indexed
