"""Finds and loads a shared library, and gives its functions their types."""

import ctypes
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from weft._error import Error

# Each function's result, then its parameters. One whose result is ERROR raises it instead.
Signatures = Mapping[str, tuple[Any, ...]]
ERROR = object()


def library_dir() -> Path:
    """A wheel's own folder of libraries, or else the build beside a checkout."""
    package = Path(__file__).resolve().parents[1]
    default = package / "lib" if (package / "lib").is_dir() else package.parents[1] / "build/lib"
    return Path(os.environ.get("WEFT_LIBRARY_DIR") or default).absolute()


class Library:
    """Its attributes are the C functions. Each is looked up once, when it is first used."""

    def __init__(self, name: str, signatures: Signatures, error_type: str) -> None:
        self.path = library_dir() / name
        self._signatures, self._error_type = signatures, error_type
        try:
            self._handle = ctypes.CDLL(str(self.path))
        except OSError as error:
            raise self._cannot_load(error) from None

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("weft_") or name not in self._signatures:
            raise AttributeError(name)
        try:
            function = self._handle[name]
        except AttributeError as error:
            raise self._cannot_load(error) from None
        result, *parameters = self._signatures[name]
        function.argtypes = parameters
        function.restype = ctypes.c_void_p if result is ERROR else result
        if result is ERROR:
            function.errcheck = self._raise_error  # type: ignore[assignment]
        setattr(self, name, function)
        return function

    def _raise_error(self, error: int | None, *_: object) -> None:
        if error:
            message = decode(getattr(self, f"{self._error_type}_message")(error))
            getattr(self, f"{self._error_type}_destroy")(error)
            raise Error(message)

    def _cannot_load(self, cause: Exception) -> Error:
        return Error(
            f"cannot load {self.path.name} ({cause}): build it with scripts/setup, "
            "or set WEFT_LIBRARY_DIR to its folder"
        )


def encode(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"a name cannot hold a zero character, got {text!r}")
    return text.encode(errors="surrogateescape")


def decode(text: bytes) -> str:
    return text.decode(errors="replace")
