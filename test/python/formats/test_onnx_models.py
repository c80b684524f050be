"""A published transformer, against ONNX Runtime. It is downloaded on the first run."""

import json

import numpy as np
import pytest

import harness
import weft
from onnx_models import run_onnx_runtime

hub = pytest.importorskip("huggingface_hub")

LAYERS = 6
# "[CLS] this is an example sentence [SEP]" beside a longer row, which leaves it padded.
TOKENS = np.array(
    [[101, 2023, 2003, 2019, 2742, 6251, 102, *[0] * 13], [101, *range(2000, 2018), 102]]
)
INPUTS = TOKENS, (TOKENS > 0).astype(np.int64), np.zeros_like(TOKENS)


@pytest.fixture(scope="module")
def minilm():
    try:
        return hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    except Exception as error:  # The hub's client passes on its HTTP library's own errors.
        pytest.skip(f"cannot download MiniLM: {error}")


def test_minilm_matches(minilm):
    got = weft.load(minilm, device=harness.DEVICE)(*INPUTS)
    harness.assert_close(got, run_onnx_runtime(minilm, *INPUTS)[0], 1e-4)


def test_minilm_attention_is_fused(minilm):
    device = harness.device_description()
    if "cooperative_matrix" not in device["features"]:
        pytest.skip("the device has no matrix units")
    target = json.dumps(device | {"fuse_optional": True})
    model = weft.load(minilm, device=harness.DEVICE, precision="f16", target=target)
    program = model.compile(*INPUTS)
    dispatches = harness.describe(program)["dispatch_list"]
    assert sum("attention" in dispatch["schedule"] for dispatch in dispatches) == LAYERS
    harness.assert_close(program(*INPUTS), run_onnx_runtime(minilm, *INPUTS)[0], 1e-2)
