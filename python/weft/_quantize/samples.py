"""Data to calibrate on, from a folder, an array or an iterable."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from weft._calls.arguments import as_host_data
from weft._error import Error, concerning
from weft._formats.decoding import ImageKeywords, decode_npy, decode_npz, keep_given
from weft._ir.ports import Port, check_inputs
from weft._support.files import read_file
from weft._types import Array

_IMAGES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


class Samples:
    """Sets of inputs that can be gone through again. Files are read anew, and arrays are kept."""

    def __init__(
        self, data: object, ports: Sequence[Port], images: ImageKeywords, progress: bool | None
    ) -> None:
        self._ports, self._progress = ports, progress
        self._images = keep_given(images)
        self._entries: list[Path | list[Array]] = []
        if isinstance(data, str | os.PathLike):
            self._entries += _list_files(Path(data))
        else:
            for index, sample in enumerate(self._split(data)):
                with concerning(f"sample {index}"):
                    self._entries.append([x.copy() for x in self._check(sample)])
        if not self._entries:
            raise Error("the data is empty: give at least one sample")
        if not any(isinstance(x, Path) and x.suffix.lower() in _IMAGES for x in self._entries):
            for option in self._images:
                raise Error(f"{option} applies to image files, and the data has none")

    def __len__(self) -> int:
        return len(self._entries)

    def read(self, index: int) -> list[Array]:
        entry = self._entries[index]
        if not isinstance(entry, Path):
            return entry
        data = read_file(entry)
        with concerning(entry):
            return self._check(self._decode(data, entry.suffix.lower()))

    def each(self, task: str, limit: int | None = None) -> Iterator[tuple[str, list[Array]]]:
        """Names and inputs: all, or `limit` that are evenly spaced."""
        from tqdm import tqdm  # It is slow to import.

        count = min(len(self), limit or len(self))
        hidden = None if self._progress is None else not self._progress
        for step in tqdm(range(count), task, unit="sample", leave=False, disable=hidden):
            index = step * len(self) // count
            entry = self._entries[index]
            yield str(entry) if isinstance(entry, Path) else f"sample {index}", self.read(index)

    def _split(self, data: object) -> Iterable[object]:
        if isinstance(data, np.ndarray) and data.ndim:
            shape = self._ports[0].shape if self._ports else None
            if shape is None or len(shape) != data.ndim:
                return iter(data)
            batch = shape[0] or 1
            return (data[i : i + batch] for i in range(0, len(data), batch))
        if not isinstance(data, Iterable) or isinstance(data, Mapping):
            raise Error(
                f"data must be a folder or an iterable of inputs, got {type(data).__name__}"
            )
        return data

    def _check(self, sample: object) -> list[Array]:
        if isinstance(sample, Mapping):
            if missing := [port.name for port in self._ports if port.name not in sample]:
                raise Error(f"it has no array named '{missing[0]}'")
            sample = [sample[port.name] for port in self._ports]
        arrays = as_host_data(sample if isinstance(sample, tuple | list) else [sample])
        check_inputs(self._ports, arrays)
        for port, array in zip(self._ports, arrays, strict=True):
            if not np.isfinite(array).all():
                raise Error(f"input '{port.name}' holds NaN or an infinity")
        return arrays

    def _decode(self, data: bytes, suffix: str) -> object:
        if suffix == ".npz":
            return decode_npz(data)
        if len(self._ports) != 1:
            raise Error(f"the model has {len(self._ports)} inputs, so a sample is a .npz file")
        if suffix == ".npy":
            return decode_npy(data)
        from weft._formats.images import decode_image  # Pillow is slow to import.

        return decode_image(data, self._ports[0], self._images)


def _list_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise Error(f"{folder}: not a folder")
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".npy", ".npz", *_IMAGES)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
    if not files:
        raise Error(f"{folder}: the data is empty: it has no images, .npy or .npz files")
    return files
