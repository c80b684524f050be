"""Published models, compiled for machines that are not at hand, against their published outputs."""

import os
from pathlib import Path

import numpy as np
import pytest

import harness
import validation
import weft

# The folder, the precision, and the relative error allowed.
MODELS = {
    "mnist": ("onnx_mnist", None, 1e-4),
    "mnist-f16": ("onnx_mnist", "f16", 2e-2),
    "ppocr": ("onnx_ppocr_cls", None, 1e-4),
    "ppocr-f16": ("onnx_ppocr_cls", "f16", 2e-2),
    "keywords-int8": ("tflite_kws_dscnn_int8", None, 0),
}
_CORPUS = Path(os.environ.get("WEFT_CORPUS") or "corpus")
DESCRIPTIONS = Path(os.environ.get("WEFT_TARGETS") or _CORPUS.parent / "targets")
TARGETS = {name: name for name in validation.read_profiles()}
TARGETS |= {path.name: path for path in sorted(DESCRIPTIONS.glob("*.json"))}


def check_model(corpus, model, target):
    name, precision, tolerance = MODELS[model]
    (path,) = (corpus / name).glob("model.*")
    loaded = weft.load(path, device="simulator", target=target, precision=precision)
    got, want = (
        loaded(np.load(corpus / name / "input_0.npy")),
        np.load(corpus / name / "output_0.npy"),
    )
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    assert harness.relative_error(got, want) <= tolerance


@pytest.mark.parametrize(
    ("model", "target"),
    [("mnist", "mali"), ("ppocr-f16", "nvidia"), ("keywords-int8", "nvidia"), ("mnist-f16", "amd")],
)
def test_a_model_matches(corpus, model, target):
    check_model(corpus, model, target)


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("model", MODELS)
def test_every_model_matches_for_every_target(corpus, model, target):
    check_model(corpus, model, TARGETS[target])


@pytest.mark.exhaustive
def test_descriptions_were_found():
    if not any(DESCRIPTIONS.glob("*.json")):
        pytest.skip("WEFT_TARGETS does not name a folder of target descriptions")
    assert len(TARGETS) > len(validation.read_profiles())
