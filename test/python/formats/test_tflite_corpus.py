"""Published TFLite models, against the outputs that TFLite's reference kernels gave."""

import numpy as np
import pytest

import harness
import weft

FLOAT = ["blazeface_short", "face_landmark", "resnet8_float", "selfie_segmentation"]
SMALL_QUANTIZED = ["anomaly_int8", "kws_dscnn_int8", "micro_speech_int8", "vww_int8"]
LARGE_QUANTIZED = ["deeplabv3_uint8", "mobilenet_v2_uint8"]
VARIANTS = [{}, {"fuse": False, "target": "baseline"}]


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


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, options) for name in SMALL_QUANTIZED for options in VARIANTS]
    + [(name, options) for name in LARGE_QUANTIZED for options in ({}, {"fuse": False})],
    ids=str,
)
def test_a_quantized_model_matches_bit_for_bit(corpus, name, options):
    for got, want in run_case(corpus, name, **options):
        np.testing.assert_array_equal(got, want)
