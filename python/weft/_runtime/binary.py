"""The bytes of a .weft file, held so that equal weights take the host's memory once."""

import itertools
import weakref
from dataclasses import dataclass

from weft._runtime.device import Description


@dataclass(frozen=True)
class _Piece:
    """Bytes alone cannot be referred to weakly."""

    data: bytes


_pieces = weakref.WeakValueDictionary[bytes, _Piece]()


class SharedBinary:
    """A file in pieces, cut around each range of its weights."""

    def __init__(self, binary: bytes, description: Description) -> None:
        cuts = {0, len(binary)}
        for dispatch in description["dispatch_list"]:
            for binding in dispatch["bindings"]:
                if binding["space"] == "weights":
                    start = description["weights_at"] + binding["offset"]
                    cuts |= {start, start + binding["bytes"]}
        parts = (binary[start:end] for start, end in itertools.pairwise(sorted(cuts)))
        self._pieces = [_pieces.setdefault(part, _Piece(part)) for part in parts]

    def __bytes__(self) -> bytes:
        return b"".join(piece.data for piece in self._pieces)
