"""What weft.vmap must give: the results of a Python loop over the function for one item."""

import numpy as np

import harness
import weft


def loop(function, inputs, in_axes):
    """On the interpreter. Each entry of `in_axes` is 0 or None."""
    traced = function if hasattr(function, "compile") else weft.jit(function)
    (count,) = {len(x) for x, axis in zip(inputs, in_axes, strict=True) if axis == 0}
    results = []
    for index in range(count):
        item = [x if axis is None else x[index] for x, axis in zip(inputs, in_axes, strict=True)]
        results.append(harness.as_tuple(traced.compile(*item, device="reference")(*item)))
    return tuple(map(np.stack, zip(*results, strict=True)))


def interpret(function, *inputs):
    return harness.as_tuple(function.compile(*inputs, device="reference")(*inputs))


def assert_all_close(outputs, wanted, tolerance=None):
    for got, want in zip(outputs, wanted, strict=True):
        assert got.dtype == want.dtype
        harness.assert_close(got, want, tolerance)
