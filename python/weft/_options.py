"""The options that load, jit and compile share."""

import json
import os
from dataclasses import dataclass, fields, replace
from typing import TypedDict

from weft._error import Error
from weft._files import PathLike
from weft._runtime import describe_device


class Keywords(TypedDict, total=False):
    device: str | int | None
    target: PathLike | None
    precision: str | None
    fuse: bool | None


@dataclass(frozen=True)
class Options:
    device: str | int | None = None
    target: PathLike | None = None
    precision: str | None = None
    fuse: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.device, bool) or not isinstance(self.device, str | int | None):
            raise Error(f"device must be a name, an index or 'reference', got {self.device!r}")
        if not isinstance(self.target, str | os.PathLike | None):
            raise Error(f"target must be a profile's name or a path, got {self.target!r}")
        if self.precision not in (None, "f16", "f32"):
            raise Error(f"precision must be 'f16', 'f32' or None, got {self.precision!r}")
        if not isinstance(self.fuse, bool):
            raise Error(f"fuse must be True or False, got {self.fuse!r}")

    def updated(self, keywords: Keywords) -> "Options":
        """These options, with those of `keywords` that are not None."""
        names = [field.name for field in fields(self)]
        if unknown := sorted(set(keywords) - set(names)):
            raise Error(f"unknown option '{unknown[0]}': expected {', '.join(names)}")
        given = {name: value for name, value in keywords.items() if value is not None}
        return replace(self, **given)  # type: ignore[arg-type]

    @property
    def selector(self) -> str:
        return "" if self.device is None else str(self.device)

    @property
    def interprets(self) -> bool:
        return self.selector.lower() == "reference"

    def require_device(self) -> None:
        """Fails now, rather than after compiling, if there is nothing to run on."""
        if not self.interprets:
            describe_device(self.selector)

    def resolve_target(self) -> str:
        if self.target is not None:
            return os.fspath(self.target)
        if self.interprets:
            return "baseline"
        try:
            return json.dumps(describe_device(self.selector))
        except Error:
            if self.device is not None:
                raise
            return "baseline"
