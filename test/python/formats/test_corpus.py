"""Published, trained models, against the outputs that ONNX Runtime gave."""

import numpy as np
import onnx
import pytest

import harness
import weft

CASES = [
    "onnx_magika",
    "onnx_mnist",
    "onnx_super_resolution",
    "onnx_ultraface_rfb320",
    "onnx_yunet_dynamic",
    "onnx_yunet_dynamic/case_1",
    "onnx_nanodet_m_320",
    "onnx_ppocr_cls",
]


def read_case(corpus, case):
    """The model's path, its inputs and its outputs."""

    def arrays(kind):
        count = len(list((corpus / case).glob(f"{kind}_*.npy")))
        return [np.load(corpus / case / f"{kind}_{index}.npy") for index in range(count)]

    return corpus / case.split("/")[0] / "model.onnx", arrays("input"), arrays("output")


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        pytest.param({"device": "reference"}, 1e-4, id="interpreter"),
        pytest.param({}, 1e-4, id="f32"),
        pytest.param({"precision": "f16"}, 2e-2, id="f16"),
    ],
)
def test_outputs_match(corpus, case, options, tolerance):
    path, inputs, wanted = read_case(corpus, case)
    outputs = harness.as_tuple(weft.load(path, **{"device": harness.DEVICE} | options)(*inputs))
    assert [(x.shape, x.dtype) for x in outputs] == [(x.shape, x.dtype) for x in wanted]
    errors = np.array(list(map(harness.relative_error, outputs, wanted)))
    assert (errors < tolerance).all(), errors


def test_a_quantized_model_is_within_one_step(corpus, target):
    path, inputs, (wanted,) = read_case(corpus, "onnx_shufflenet_v2_int8")
    graph = onnx.load(path).graph
    (scale,) = (x for x in graph.initializer if x.name == graph.node[-1].input[1])
    got = weft.load(path, device=harness.DEVICE, target=target)(*inputs)
    assert np.abs(got - wanted).max() < 1.001 * onnx.numpy_helper.to_array(scale)
