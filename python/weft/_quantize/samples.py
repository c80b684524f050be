"""Data to calibrate on, from a folder, an array or an iterable."""

import io
import os
import zipfile
import zlib
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from tqdm import tqdm

from weft._arguments import as_host_data
from weft._error import Error, concerning
from weft._files import read_file
from weft._types import Array, Port, check_inputs

_IMAGES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


class ImageKeywords(TypedDict, total=False):
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    bgr: bool
    resize: bool


class Samples:
    """Sets of inputs that can be gone through again. Files are read anew, and arrays are kept."""

    def __init__(
        self, data: object, ports: Sequence[Port], images: ImageKeywords, progress: bool | None
    ) -> None:
        self._ports, self._progress = ports, progress
        self._decoding = _as_decoding(images)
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
            for option in filter(vars(self._decoding).get, images):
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

    def each(self, task: str, most: int | None = None) -> Iterator[tuple[str, list[Array]]]:
        """Names and inputs: all, or `most` that are evenly spaced."""
        count = min(len(self), most or len(self))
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
        # These import Pillow, which is slow, and the command line, which imports this.
        from weft._cli.images import decode_image
        from weft._cli.inputs import _decode_npy

        if suffix == ".npz":
            try:
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    files = {x.removesuffix(".npy"): archive.read(x) for x in archive.namelist()}
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise Error(f"not a .npz file ({error})") from None
            return {name: _decode_npy(file) for name, file in files.items()}
        if len(self._ports) != 1:
            raise Error(f"the model has {len(self._ports)} inputs, so a sample is a .npz file")
        if suffix == ".npy":
            return _decode_npy(data)
        return decode_image(data, self._ports[0], self._decoding)


def _as_decoding(images: ImageKeywords) -> Namespace:
    decoding: dict[str, Any] = dict.fromkeys(ImageKeywords.__annotations__)
    if unknown := sorted(set(images) - set(decoding)):
        raise Error(f"unknown option '{unknown[0]}'")
    decoding.update(images)
    for name in ("mean", "std"):
        if (numbers := decoding[name]) is not None:
            try:
                decoding[name] = [np.asarray(numbers, float).reshape(-1).tolist()]
            except (TypeError, ValueError):
                raise Error(f"{name} must be a number or several, got {numbers!r}") from None
    return Namespace(**decoding)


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
