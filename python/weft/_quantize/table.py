"""Calibration tables, and their files."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from weft._error import Error, concerning
from weft._quantize.grids import Range, Weights
from weft._quantize.layers import Layer
from weft._quantize.nodes import Node
from weft._support.files import PathLike, as_path, read_file, write_file

_FORMAT = "weft-calibration"
_VERSION = 1


@dataclass(frozen=True)
class Calibration:
    """The range of each tensor that static quantization stores in 8 bits."""

    method: str
    samples: int
    ranges: dict[str, Range] = field(repr=False)
    # Tells the model from another with the same names.
    _largest_weights: dict[str, float] = field(repr=False)

    def save(self, path: PathLike) -> None:
        """Writes JSON, which weft.quantize takes as `table`."""
        document = {
            "format": _FORMAT,
            "version": _VERSION,
            "method": self.method,
            "samples": self.samples,
            "ranges": {key: {"min": low, "max": high} for key, (low, high) in self.ranges.items()},
            "largest_weights": self._largest_weights,
        }
        write_file(as_path(path), f"{json.dumps(document, indent=2)}\n".encode())

    def _range_of(self, node: Node) -> Range:
        if node.key not in self.ranges:
            raise Error(f"the calibration table has no range for '{node.key}': calibrate again")
        return self.ranges[node.key]

    def _check_layers(self, layers: Sequence[Layer]) -> None:
        for layer in layers:
            known = self._largest_weights.get(layer.name)
            if known is None:
                raise Error(f"the calibration table is of a model without layer '{layer.name}'")
            if not math.isclose(known, Weights(layer).largest.max(), rel_tol=1e-4):
                raise Error(
                    f"the calibration table is of a model with other weights in '{layer.name}'"
                )


def read_calibration(path: PathLike) -> Calibration:
    data = read_file(as_path(path))
    with concerning(path):
        try:
            return _parse(json.loads(data))
        except KeyError as error:
            raise Error(f"the calibration table lacks the key {error}") from None
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise Error(f"not a calibration table ({error})") from None


def _parse(document: Any) -> Calibration:
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise Error("not a calibration table")
    if (version := document["version"]) != _VERSION:
        raise Error(
            f"the calibration table has version {version!r}, and this Weft reads version {_VERSION}"
        )
    ranges = {key: _parse_range(key, entry) for key, entry in document["ranges"].items()}
    weights = {name: float(x) for name, x in document["largest_weights"].items()}
    return Calibration(str(document["method"]), int(document["samples"]), ranges, weights)


def _parse_range(key: str, entry: Any) -> Range:
    """Users edit these, so a message says which one is wrong."""
    try:
        low, high = float(entry["min"]), float(entry["max"])
    except (KeyError, TypeError, ValueError):
        raise Error(
            f"the range of '{key}' needs numbers as 'min' and 'max', got {json.dumps(entry)}"
        ) from None
    largest = float(np.finfo(np.float32).max)
    if not -largest <= low <= high <= largest:
        raise Error(f"the range of '{key}' must be finite and in order, got {low} to {high}")
    return low, high
