"""Reading and writing whole files, with failures as weft.Error."""

import os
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
    """Replaces the file at once, so that a failure leaves the old one whole."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device must not be replaced.
            return
        destination = path.resolve()
        partial = destination.with_name(f"{PARTIAL_PREFIX}{os.urandom(6).hex()}")
        try:
            partial.write_bytes(data)
            partial.replace(destination)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror}") from None
