"""Reading and writing whole files, with failures as weft.Error."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from weft._error import Error

PathLike = str | os.PathLike[str]

# How the name of a file starts while it is being written.
PARTIAL_PREFIX = ".weft-"


def as_path(path: PathLike) -> Path:
    try:
        return Path(path)
    except TypeError:
        raise Error(f"expected a path, got {type(path).__name__}") from None


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None


def write_file(path: Path, data: bytes | memoryview) -> None:
    write_files({path: data})


def write_files(files: Mapping[Path, bytes | memoryview]) -> None:
    """Replaces no file until all are written, so that a failure leaves the old ones whole."""
    partials: dict[Path, Path] = {}
    try:
        for path, data in files.items():
            if path.exists() and not path.is_file():
                path.write_bytes(data)  # A pipe or a device must not be replaced.
            else:
                partials[path] = path.resolve().with_name(f"{PARTIAL_PREFIX}{os.urandom(6).hex()}")
                partials[path].write_bytes(data)
        for path, partial in partials.items():
            partial.replace(path.resolve())
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
    finally:
        for partial in partials.values():
            with contextlib.suppress(OSError):
                partial.unlink()
