"""Which axes of its inputs a function has seen change."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

from weft._ir.extent import guessed_dim
from weft._types import Shape

# docs/shapes.md states these.
_LEAST_BOUND = 2**16
_HEADROOM = 16


@dataclass(frozen=True)
class _Axis:
    # The first of the axes that have always been equal to this one.
    group: int
    extent: int
    bound: int
    has_changed: bool = False
    is_kept_fixed: bool = False

    @property
    def dim(self) -> str | None:
        return f"size{self.group}" if self.has_changed and not self.is_kept_fixed else None


@dataclass(frozen=True)
class History:
    """All the inputs' axes in a row, each with its latest extent."""

    ranks: tuple[int, ...]
    axes: tuple[_Axis, ...]

    @classmethod
    def of(cls, shapes: Sequence[Shape], have_changed: Iterable[bool] = ()) -> History:
        pairs = list(zip_longest(chain(*shapes), have_changed, fillvalue=False))
        axes = [_Axis(pairs.index((x, changed)), x, _bound(x), changed) for x, changed in pairs]
        return cls(tuple(map(len, shapes)), tuple(axes))

    def after(self, shapes: Sequence[Shape]) -> History:
        groups: dict[tuple[int, int], int] = {}
        axes = [
            _Axis(
                groups.setdefault((axis.group, extent), index),
                extent,
                axis.bound if extent <= axis.bound else _bound(extent),
                axis.has_changed or extent != axis.extent,
                axis.is_kept_fixed,
            )
            for index, (axis, extent) in enumerate(zip(self.axes, chain(*shapes), strict=True))
        ]
        return History(self.ranks, tuple(axes))

    def keeping_fixed(self, dims: Collection[str] | None) -> History:
        """None stands for all of them, and so does a name that is not among them."""
        known = {axis.dim for axis in self.axes if axis.dim}
        chosen = known.intersection(dims or ()) or known
        axes = [replace(x, is_kept_fixed=True) if x.dim in chosen else x for x in self.axes]
        return History(self.ranks, tuple(axes))

    @property
    def has_dims(self) -> bool:
        return any(axis.dim for axis in self.axes)

    @property
    def has_empty_dim(self) -> bool:
        return any(axis.dim and not axis.extent for axis in self.axes)

    def shapes_with_dims(self) -> list[Shape]:
        extents = (
            guessed_dim(axis.dim, axis.bound, axis.extent) if axis.dim else axis.extent
            for axis in self.axes
        )
        return [tuple(islice(extents, rank)) for rank in self.ranks]

    def covers(self, shapes: Sequence[Shape]) -> bool:
        """Whether those with dims stand for these too."""
        extents = list(chain(*shapes))
        return all(
            1 <= extent <= axis.bound and extent == extents[axis.group]
            if axis.dim
            else extent == axis.extent
            for axis, extent in zip(self.axes, extents, strict=True)
        )


def _bound(extent: int) -> int:
    return _LEAST_BOUND if extent <= _LEAST_BOUND else min(extent * _HEADROOM, 2**31 - 1)
