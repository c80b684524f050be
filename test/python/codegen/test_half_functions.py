"""erf and GELU have a shorter form for f16, which is tried on every value."""

import math

import numpy as np

import harness
import weft
from weft import ops

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def run(function):
    return weft.jit(function, device=harness.DEVICE)(EVERY_HALF)


def assert_within_a_step(got, want, floor):
    """`floor` is the error of a subtraction from 1 in f32, or of the fit far out in the tail."""
    np.testing.assert_array_equal(np.isnan(got), np.isnan(want))
    finite = np.isfinite(want)
    np.testing.assert_array_equal(got[~finite], want[~finite])
    got, want = got[finite], want[finite]
    step = 2.0 ** (np.floor(np.log2(np.maximum(np.abs(want), 2.0**-14))) - 10)
    assert (np.abs(got - want) - step).max() <= floor


def test_erf():
    got = run(ops.erf)
    assert_within_a_step(got, np.array([math.erf(x) for x in EVERY_HALF.tolist()]), 2e-7)
    numbers = ~np.isnan(EVERY_HALF)
    np.testing.assert_array_equal(np.signbit(got[numbers]), np.signbit(EVERY_HALF[numbers]))


def test_gelu():
    want = [x * math.erfc(-x / math.sqrt(2)) / 2 for x in EVERY_HALF.tolist()]
    assert_within_a_step(run(ops.gelu), np.array(want), 1.5e-6)
