"""The checks of conftest.py are really on. Where a tool is absent, this is what gets skipped."""

import os
import subprocess
import sys

import numpy as np
import pytest

import harness
import validation
import weft


@pytest.mark.skipif(not validation.SPIRV_VAL, reason="no spirv-val: no kernel is validated")
def test_spirv_val_tells_a_damaged_kernel():
    program = weft.jit(lambda x: x + 1).compile(weft.Spec((4,)), target="baseline")
    (kernel,) = validation.kernels(program._binary)
    assert not validation.spirv_errors(kernel.tobytes())
    assert validation.spirv_errors(kernel[:-1].tobytes())


def test_the_layers_validate_synchronization():
    script = f"import weft; weft._runtime.device.open_device({harness.DEVICE or ''!r})"
    environment = os.environ | validation.layer_settings("info")
    environment["PYTHONPATH"] = str(harness.ROOT / "python")
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    if not result.stdout:
        pytest.skip("no validation layers: no Vulkan call is validated")
    assert "synchronization" in result.stdout.lower()


def test_poison_replaces_the_last_results():
    x = harness.random((5,))
    execution = harness.check(lambda x: x + 1, x, expected=x + 1)._execution
    execution.poison()
    assert np.isnan(execution.read()[0]).all()


@pytest.mark.parametrize("wrong", [np.nan, np.inf, 1.001])
def test_one_wrong_element_in_a_large_tensor_fails_a_comparison(wrong):
    want = np.ones(1_000_000, np.float32)
    got = want.copy()
    got[-1] = wrong
    with pytest.raises(AssertionError):
        harness.assert_close(got, want)
