"""What follows from the shapes of a compiled program's inputs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from ctypes import addressof, c_int32, c_int64, c_void_p
from typing import Any

from weft._native import c_array, create, destroy_with, runtime
from weft._support.locks import new_lock
from weft._types import DTYPES, Array, DType, Shape, Spec, Symbolic


class StoredExtent(Symbolic):
    """An extent that varies, as a file describes it. Unlike a weft.Extent, it needs no compiler."""

    def __init__(self, description: dict[str, Any]) -> None:
        self.text: str = description["expression"]
        self._typical: int = description["typical"]
        self.bounds: tuple[int, int] = description["min"], description["max"]
        # The name of the dimension that it equals, if any.
        self.dim: str | None = description["dim"]

    @property
    def typical(self) -> int:
        return self._typical

    def __repr__(self) -> str:
        return self.text


class RunSize:
    """The shapes of one run of a program with dimensions or counts."""

    def __init__(self, inputs: object, outputs: list[Spec], sizes: Sizes | None = None) -> None:
        # The outputs are at their capacity, and the last few are the counts.
        self.inputs, self.outputs = inputs, outputs
        self.counts = sizes.counts if sizes else 0
        self._sizes = sizes

    def true_shapes(self, counts: Sequence[Array]) -> list[Shape]:
        """Of the other outputs. Raises for counts that an operator cannot take."""
        assert self._sizes
        shapes = c_shapes([spec.shape for spec in self.outputs])
        self._sizes.apply_counts(self.inputs, c_array(c_int32, list(map(int, counts))), shapes)
        return [tuple(row) for row in shapes.rows[: -self.counts]]

    def cut(self, outputs: list[Array]) -> list[Array]:
        """Gives a run's outputs their true shapes, and drops the counts."""
        if not self.counts:
            return outputs
        return list(map(cut_to, self.true_shapes(outputs[-self.counts :]), outputs))


class Sizes:
    """Finds the outputs' shapes for one variant of a file, with no device."""

    def __init__(self, binary: bytes, variant: int) -> None:
        self._handle = create(runtime().weft_sizes_create, binary, len(binary), variant)
        destroy_with(self, runtime().weft_sizes_destroy, self._handle)
        self._lock = new_lock()
        self.counts: int = runtime().weft_sizes_count_outputs(self._handle)

    def find(self, inputs: Sequence[Shape], dtypes: Sequence[DType]) -> RunSize:
        """`dtypes` are the outputs'. Raises for shapes that the program does not take."""
        library, given, outputs = runtime(), c_shapes(inputs), list[Spec]()
        with self._lock:
            library.weft_sizes_set_input_shapes(self._handle, given)
            for index, dtype in enumerate([*dtypes, *[DTYPES["i32"]] * self.counts]):
                output = library.weft_sizes_output(self._handle, index).contents
                outputs.append(Spec(output.shape[: output.rank] if output.rank else (), dtype))
        return RunSize(given, outputs, self)

    def apply_counts(self, inputs: object, counts: object, shapes: object) -> None:
        with self._lock:
            runtime().weft_sizes_set_input_shapes(self._handle, inputs)
            runtime().weft_sizes_apply_counts(self._handle, counts, shapes)


def cut_to(shape: Shape, buffer: Array) -> Array:
    """The array at the start of a buffer. A part is copied, so that the rest can be freed."""
    if shape == buffer.shape:
        return buffer
    return buffer.reshape(-1)[: math.prod(shape)].reshape(shape).copy()


def c_shapes(shapes: Sequence[Shape]) -> Any:
    """A C array of pointers to extents. Its `rows` are the arrays that it points to."""
    rows = [c_array(c_int64, shape) for shape in shapes]
    pointers = c_array(c_void_p, list(map(addressof, rows)))
    pointers.rows = rows
    return pointers
