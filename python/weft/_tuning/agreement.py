"""Whether two sets of outputs are the same, up to rounding."""

import math
from collections.abc import Sequence

import numpy as np

from weft._error import Error
from weft._program import Program
from weft._types import Array

_FLOAT32_TOLERANCE = 1e-4
_FLOAT16_TOLERANCE = 2e-2


def check_agreement(
    program: Program, outputs: Sequence[Array], expected: Sequence[Array], whose: str
) -> float:
    """Raises for the first output that differs, and otherwise gives the worst relative error."""
    narrow = program._options.precision == "f16" or any(
        port.dtype == np.float16 for port in (*program._inputs, *program._outputs)
    )
    tolerance = _FLOAT16_TOLERANCE if narrow else _FLOAT32_TOLERANCE
    worst = 0.0
    for port, got, want in zip(program._outputs, outputs, expected, strict=True):
        mismatch = f"output '{port.name}' differs from {whose}"
        if got.shape != want.shape:
            raise Error(f"{mismatch} in its shape: {got.shape}, not {want.shape}")
        if got.dtype.kind == "f":
            error = _relative_error(got, want)
            if error >= tolerance:
                raise Error(f"{mismatch}: relative error {error:.2g}, tolerance {tolerance:g}")
            worst = max(worst, error)
        elif wrong := np.count_nonzero(got != want):
            raise Error(f"{mismatch} in {wrong} of {got.size} elements")
    return worst


def _relative_error(got: Array, want: Array) -> float:
    """Infinities and NaN must match exactly, and are left out of the norms."""
    finite = np.isfinite(got) & np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return math.inf
    got, want = got[finite].astype(np.float64), want[finite].astype(np.float64)
    scale = max(float(np.linalg.norm(want)), 0.01 * math.sqrt(finite.size or 1))
    return float(np.linalg.norm(got - want)) / scale
