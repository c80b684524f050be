"""Each case of the importers' suites, with extents that vary: it is refused, or it is right.

The oracle is the import at fixed sizes, which the suites themselves check.
"""

from dataclasses import replace

import numpy as np
import pytest

import harness
import test_onnx_backend
import weft
from tflite_cases import CASES
from tflite_models import one_operator
from weft._formats.onnx import OnnxSource
from weft._formats.tflite import TfliteSource
from weft._runtime.options import Options
from weft._trace.model import Model

pytestmark = pytest.mark.exhaustive
_MAX_EXTENT = 64


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except weft.Error as refusal:
        assert "internal error" not in str(refusal)
        return None


def vary(source, arrays):
    """Lets all axes of one extent vary together. Gives how many such programs ran."""
    source.inputs = [replace(port, shape=None) for port in source.inputs]
    arrays = [port.widen(x) for port, x in zip(source.inputs, arrays, strict=False)]
    is_data = [not port.fixes_shape for port in source.inputs]

    def open_model():
        return Model(source, Options(device="reference"))

    def change(old, new, make):
        return [
            make(x, [new if n == old else n for n in x.shape]) if varies else x
            for x, varies in zip(arrays, is_data, strict=True)
        ]

    ran = 0
    for extent in {n for x in arrays for n in x.shape if 1 < n <= _MAX_EXTENT}:
        dim = weft.Dim("n", 1, 2 * _MAX_EXTENT, typical=extent)
        specs = change(extent, dim, lambda x, shape: weft.Spec(shape, x.dtype))
        program = attempt(open_model().compile, *specs)
        for size in [1, extent + 1, 2 * extent] if program else []:
            inputs = change(extent, size, np.resize)
            if (outputs := attempt(program, *inputs)) is not None:
                wanted = harness.as_tuple(open_model().compile(*inputs)(*inputs))
                for got, want in zip(harness.as_tuple(outputs), wanted, strict=True):
                    harness.assert_close(got, want, name=f"an output with {size} for {extent}")
                ran += 1
    return ran


def check_all(cases, at_least):
    ran, faults = 0, {}
    for name, source, arrays in cases:
        try:
            ran += bool(vary(source, list(map(np.asarray, arrays))))
        except Exception as fault:  # One report lists them all.
            faults[name] = repr(fault)[:300]
    assert not faults, "\n".join(f"{name}: {fault}" for name, fault in faults.items())
    assert ran >= at_least


def test_onnx():
    def read(name):
        case = test_onnx_backend.suite()[name]
        inputs, _ = test_onnx_backend.read_data(case)[0]
        return name, OnnxSource(test_onnx_backend.read_model(case)), inputs

    check_all(map(read, sorted(test_onnx_backend.PASSING)), at_least=1000)


def test_tflite(tmp_path):
    def read(index, kind, inputs, keywords):
        path, arrays = one_operator(tmp_path, kind, *inputs, **keywords)
        return f"{index} {kind}", TfliteSource(path), arrays

    check_all((read(index, *case) for index, case in enumerate(CASES)), at_least=100)
