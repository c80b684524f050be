"""Filters that take bytes by packed dot products give the bits that the interpreter does."""

import numpy as np
import pytest

import harness
import weft
from harness import random
from weft import ops


def weigh(factors):
    def function(x):
        width = x.shape[1] - len(factors) + 1
        wide = x.astype("int32")
        return sum(wide[:, at : at + width] * factor for at, factor in enumerate(factors))

    return function


FUNCTIONS = {
    "gaussian": lambda x: ops.gaussian5x5(x, border="replicate"),
    "sobel": lambda x: ops.sobel3x3(x, border="constant")[0],
    "difference": lambda x: ops.absdiff(ops.gaussian3x3(x, border="replicate"), x),
    "unsigned": weigh([255, 128, 0, 1, 200]),
    "signed": weigh([-128, 127, -1, 1, 5]),
    "too_mixed": weigh([-1, 128, -1, 255]),
    "too_large": weigh([256, -129, 1000]),
}


@pytest.mark.parametrize("shape", [(16, 64), (9, 37)])
@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    "where", [{"device": harness.DEVICE}, {"device": "simulator", "target": "nvidia"}]
)
def test_filters(where, name, shape):
    x = random(shape, "uint8")
    want = weft.jit(FUNCTIONS[name], device="reference")(x)
    np.testing.assert_array_equal(weft.jit(FUNCTIONS[name], **where)(x), want, strict=True)
