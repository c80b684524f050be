"""--dim, and the shapes that it leaves open."""

import re
from argparse import ArgumentTypeError
from collections.abc import Sequence
from dataclasses import replace

from weft._error import Error, concerning
from weft._ir.extent import Dim
from weft._ir.ports import Port
from weft._types import Size

_RANGE = re.compile(r"(.+)=([0-9]+)\.\.([0-9]+)(?:/([0-9]+))?", re.DOTALL)
_EXTENT = r"(?:[0-9]+|[A-Z][A-Z0-9_]*)"
# X separates numbers only, since it may be part of a name.
_NUMBERS, _EXTENTS = r"[0-9]+(?:[xX,][0-9]+)*", rf"{_EXTENT}(?:[x,]{_EXTENT})*"


def check_dim(text: str) -> str:
    if not _RANGE.fullmatch(text):
        raise ArgumentTypeError(
            f"expected a range such as H=32..1088 or H=32..1088/32, got '{text}'"
        )
    return text


def check_shape(text: str) -> str:
    if not re.fullmatch(rf"(.*=)?({_NUMBERS}|{_EXTENTS})", text, re.DOTALL):
        raise ArgumentTypeError(
            f"expected a shape such as NAME=1x3x224x224 or 1x3xHxW, got '{text}'"
        )
    return text


class Dims:
    """Keeps track of the dimensions that were used, so that none is silently ignored."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._dims: dict[str, Dim] = {}
        for match in filter(None, map(_RANGE.fullmatch, texts)):
            name, *numbers = match.groups("1")
            if name in self._dims:
                raise Error(f"--dim is given twice for '{name}'")
            least, greatest, multiple = map(int, numbers)
            with concerning(f"--dim {match[0]}"):
                if not least:
                    raise Error("a range starts at 1 or more: an empty axis needs its own program")
                self._dims[name] = Dim(name, least, greatest, multiple)
        self._unused = list(self._dims)

    def read_shape(self, text: str) -> list[Size]:
        parts = re.split("[xX,]" if re.fullmatch(_NUMBERS, text) else "[x,]", text)
        for part in parts:
            if not part.isdecimal() and part not in self._dims:
                raise Error(f"--shape {text} needs a range for {part}: add --dim {part}=MIN..MAX")
        return [int(part) if part.isdecimal() else self._use(part) for part in parts]

    def apply(self, port: Port) -> Port:
        """Gives a range to each open axis that the model names."""
        if not port.shape or not port.dim_names:
            return port
        pairs = zip(port.shape, port.dim_names, strict=True)
        shape = (self._use(name) if n is None and name in self._dims else n for n, name in pairs)
        return replace(port, shape=tuple(shape))

    def check_used(self, ports: Sequence[Port]) -> None:
        if self._unused:
            names = dict.fromkeys(f"'{name}'" for port in ports for name in port.dim_names if name)
            raise Error(
                f"--dim {self._unused[0]} applies to no axis: it must be a capital name in "
                "--shape, or the model's name for an axis of an input without --shape "
                f"(it has {', '.join(names) or 'none'})"
            )

    def _use(self, name: str) -> Dim:
        self._unused = [each for each in self._unused if each != name]
        return self._dims[name]
