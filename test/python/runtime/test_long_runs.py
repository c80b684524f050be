"""A dispatch that would outlast a watchdog is launched in parts, with the same result.

A software driver has no watchdog, so this is a test for GPUs. `test/Runtime` has one with a mock.
"""

import numpy as np
import pytest

import weft
from container import pack, unpack
from harness import DEVICE, random
from weft import ops


@pytest.mark.parametrize("rows", [2000, weft.Dim("rows", 1, 2000, typical=20)])
def test_every_workgroup_runs_once(rows, tmp_path):
    x = random((2000, 4000), "int32")
    traced = weft.jit(lambda x: x - ops.reduce(x, "max", 0), device=DEVICE)
    program, weights = unpack(traced.compile(weft.Spec((rows, 4000), "int32"))._binary)
    for dispatch in program["dispatches"]:
        dispatch["flops"] = 10**13
    (tmp_path / "long.weft").write_bytes(pack(program, weights))
    loaded = weft.load(tmp_path / "long.weft", device=DEVICE)
    for _ in range(2):
        np.testing.assert_array_equal(loaded(x), x - x.max(0))
