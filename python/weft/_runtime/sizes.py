"""What follows from the shapes of a compiled program's inputs."""

from collections.abc import Sequence
from ctypes import addressof, c_int64, c_void_p
from typing import Any

from weft._native import c_array, create, destroy_with, runtime
from weft._support.locks import new_lock
from weft._types import Shape, Spec, Symbolic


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
    """The shapes of one run of a program with dimensions."""

    def __init__(self, inputs: object, outputs: list[Spec]) -> None:
        self.inputs, self.outputs = inputs, outputs


class Sizes:
    """Finds the outputs' shapes for one variant of a file, with no device."""

    def __init__(self, binary: bytes, variant: int) -> None:
        self._handle = create(runtime().weft_sizes_create, binary, len(binary), variant)
        destroy_with(self, runtime().weft_sizes_destroy, self._handle)
        self._lock = new_lock()

    def output_shapes(self, inputs: object) -> list[Shape]:
        """Raises for shapes, from `c_shapes`, that the program does not take."""
        library, shapes = runtime(), list[Shape]()
        with self._lock:
            library.weft_sizes_set_input_shapes(self._handle, inputs)
            while output := library.weft_sizes_output(self._handle, len(shapes)):
                rank = output.contents.rank
                shapes.append(tuple(output.contents.shape[:rank]) if rank else ())
        return shapes


def c_shapes(shapes: Sequence[Shape]) -> Any:
    """A C array of pointers to extents. Its `rows` are the arrays that it points to."""
    rows = [c_array(c_int64, shape) for shape in shapes]
    pointers = c_array(c_void_p, list(map(addressof, rows)))
    pointers.rows = rows
    return pointers
