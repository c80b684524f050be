"""Runs traced functions on the device, and compares them with what they should give."""

import math
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import weft
from weft._runtime.device import describe_device

ROOT = Path(__file__).resolve().parents[2]
RELEASED = ROOT / "test/python/released/v1"

# Part of a name, an index, or "reference". The default is the best GPU.
DEVICE = os.environ.get("WEFT_TEST_DEVICE") or None

FLOATS = ["float32", "float16"]
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "int64"]
NUMBERS = FLOATS + INTEGERS

_TOLERANCES = {"float32": 1e-5, "float16": 2e-3}
_F16_PRECISION_TOLERANCE = 1e-2
# How many tolerances one element may be off by, which the norm of a large tensor would hide.
_OUTLIER_FACTOR = 10


def random(shape, dtype="float32", seed=0):
    """Normal floats, or integers from the type's whole range. Other arguments give other data."""
    generator = np.random.default_rng(zlib.crc32(repr((shape, str(dtype), seed)).encode()))
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return np.asarray(generator.standard_normal(shape), dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.asarray(generator.integers(low, high, shape, dtype, endpoint=True))


def relative_error(got, want):
    got, want = np.asarray(got, np.float64), np.asarray(want, np.float64)
    return np.linalg.norm(got - want) / max(np.linalg.norm(want), 0.01 * math.sqrt(want.size or 1))


def assert_close(got, want, tolerance=None, name="the result"):
    """Integers, infinities and NaN must match exactly, and so must all with a tolerance of 0."""
    want = np.asarray(want)
    assert got.shape == want.shape, f"{name} has the shape {got.shape}, not {want.shape}"
    if got.dtype.kind != "f" or tolerance == 0:
        np.testing.assert_array_equal(got, want, name)
        return
    tolerance = tolerance or _TOLERANCES[got.dtype.name]
    with np.errstate(over="ignore"):
        rounded = want.astype(got.dtype)
    finite = np.isfinite(rounded)
    largest = np.abs(want[finite]).max(initial=0.01)
    limit = float(_OUTLIER_FACTOR * tolerance * largest)
    np.testing.assert_allclose(
        got.astype(np.float64), np.where(finite, want, rounded), 0, limit, err_msg=name
    )
    error = relative_error(got[finite], want[finite])
    assert error < tolerance, f"{name} has a relative error of {error:.2g}"


def as_tuple(results):
    return results if isinstance(results, tuple) else (results,)


def check(function, *inputs, expected=None, tolerance=None, **options):
    """Runs a function of weft.ops, or a loaded model, on the device, and gives its program.

    The results must match `expected`, as must the interpreter's; without it, they must match the
    interpreter's. `options` are weft.jit's.
    """
    traced = function if hasattr(function, "compile") else weft.jit(function)
    if tolerance is None and options.get("precision") == "f16":
        tolerance = _F16_PRECISION_TOLERANCE
    interpreted = as_tuple(traced.compile(*inputs, device="reference")(*inputs))
    wanted = interpreted if expected is None else as_tuple(expected)
    for index, (got, want) in enumerate(zip(interpreted, wanted, strict=True)):
        assert_close(got, want, tolerance, f"the interpreter's output {index}")

    program = traced.compile(*inputs, device=DEVICE, **options)
    outputs = as_tuple(program(*inputs))
    for index, (got, want) in enumerate(zip(outputs, wanted, strict=True)):
        assert got.dtype == interpreted[index].dtype
        assert_close(got, want, tolerance, f"output {index}")
    return program


def describe(program):
    """What `weft inspect --json` prints for the program."""
    return program._description


def device_description():
    """The device as a target. Change it, and give json.dumps of it as `target`."""
    return dict(describe_device(DEVICE or ""))


def without_lanes(description):
    """The same target with no lane layouts, so that matrix kernels take the portable paths."""
    shapes = [dict(shape) for shape in description["matrix_shapes"]]
    for shape in shapes:
        shape.pop("lanes", None)
    return description | {"matrix_shapes": shapes}


@dataclass
class Outcome:
    """How a command ended."""

    status: int
    out: str
    err: str

    def succeeded(self):
        assert self.status == 0, self.err
        return self.out

    def refused(self, *phrases):
        """Exit status 1, and one message that holds every phrase."""
        assert self.status == 1
        (message,) = self.err.splitlines()
        assert message.startswith("weft: error: ")
        for phrase in phrases:
            assert phrase in message
