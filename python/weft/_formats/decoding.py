"""Arrays from NumPy's files, and the options for decoding images.

Images themselves are decoded by images.py, which is apart since Pillow is slow to import.
"""

import io
import zipfile
import zlib
from collections.abc import Sequence
from tokenize import TokenError
from typing import Any, TypedDict, cast

import numpy as np

from weft._error import Error
from weft._types import Array, as_array


class ImageKeywords(TypedDict, total=False):
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    bgr: bool
    resize: bool


def keep_given(images: ImageKeywords) -> ImageKeywords:
    """Checks the options, and leaves out those that are None or False."""
    if unknown := sorted(set(images) - set(ImageKeywords.__annotations__)):
        raise Error(f"unknown option '{unknown[0]}'")
    given: dict[str, Any] = {}
    for name, value in images.items():
        if name in ("mean", "std") and value is not None:
            try:
                given[name] = np.asarray(value, float).reshape(-1).tolist()
            except (TypeError, ValueError):
                raise Error(f"{name} must be a number or several, got {value!r}") from None
        elif value:
            given[name] = True
    return cast(ImageKeywords, given)


def decode_npy(data: bytes) -> Array:
    try:
        return as_array(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False))
    except (ValueError, TypeError, OverflowError, MemoryError, SyntaxError, TokenError) as error:
        raise Error(f"not a .npy file of numbers, or a truncated one ({error})") from None


def decode_npz(data: bytes) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = {x.removesuffix(".npy"): archive.read(x) for x in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Error(f"not a .npz file ({error})") from None
    return {name: decode_npy(file) for name, file in files.items()}
