"""NumPy's basic indexing, as a slice and a reshape."""

from collections.abc import Sequence

import numpy as np

from weft._error import Error
from weft._types import Shape, as_int


def resolve_index(key: object, extents: Shape) -> tuple[Shape, Shape, Shape, Shape]:
    """The starts, sizes and steps of the slice, and the shape of the result."""
    ranges: list[range] = []
    shape = []
    for entry in _spell_out(key, len(extents)):
        if entry is None:
            shape.append(1)
            continue
        ranges.append(_select(entry, len(ranges), extents[len(ranges)]))
        if isinstance(entry, slice):
            shape.append(len(ranges[-1]))
    starts, sizes = tuple(r.start for r in ranges), tuple(len(r) for r in ranges)
    steps = tuple(r.step if len(r) > 1 else 1 for r in ranges)
    return starts, sizes, steps, tuple(shape)


def _spell_out(key: object, rank: int) -> Sequence[object]:
    """The entries of an index, with whole slices for the axes that it leaves out."""
    entries = list(key) if isinstance(key, tuple) else [key]
    ellipses = [i for i, entry in enumerate(entries) if entry is Ellipsis]
    indexed = sum(entry is not None for entry in entries) - len(ellipses)
    if len(ellipses) > 1 or indexed > rank:
        raise Error(f"too many indices for a tensor of rank {rank}")
    at = ellipses[0] if ellipses else len(entries)
    entries[at : at + 1] = [slice(None)] * (rank - indexed)
    return entries


def _select(entry: object, axis: int, extent: int) -> range:
    if isinstance(entry, slice):
        try:
            return range(extent)[entry]
        except (TypeError, ValueError) as error:
            raise Error(str(error)) from None
    if isinstance(entry, bool) or not isinstance(entry, int | np.integer):
        raise Error("an index holds integers, slices, None and ...; ops.gather takes arrays")
    index = as_int("an index", entry)
    if not -extent <= index < extent:
        raise Error(f"index {index} is out of range for axis {axis} of extent {extent}")
    return range(index % extent, index % extent + 1)
