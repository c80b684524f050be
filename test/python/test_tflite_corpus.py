"""Published TFLite models, against the outputs that TFLite's reference kernels gave."""

import numpy as np
import pytest

import harness
import weft

FLOAT = ["blazeface_short", "face_landmark", "resnet8_float", "selfie_segmentation"]


def run_case(corpus, name, **options):
    """Pairs of what Weft gives and what it should."""
    folder = corpus / f"tflite_{name}"
    model = weft.load(folder / "model.tflite", **{"device": harness.DEVICE} | options)
    outputs = harness.as_tuple(model(np.load(folder / "input_0.npy")))
    # Where TFLite lacks an operator, the outputs are OpenCV's.
    wanted = [np.load(path) for path in sorted(folder.glob("*output_*.npy"))]
    assert [(x.shape, x.dtype) for x in outputs] == [(x.shape, x.dtype) for x in wanted]
    return zip(outputs, wanted, strict=True)


@pytest.mark.parametrize("name", FLOAT)
@pytest.mark.parametrize(
    ("options", "tolerance"),
    [
        pytest.param({}, 1e-4, id="f32"),
        pytest.param({"target": "baseline", "precision": "f16"}, 2e-2, id="baseline-f16"),
    ],
)
def test_a_float_model_matches(corpus, name, options, tolerance):
    for got, want in run_case(corpus, name, **options):
        assert harness.relative_error(got, want) < tolerance
