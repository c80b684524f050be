"""Whole classifiers: how far they fuse, how much memory they take, and what they compute."""

import pytest

import architectures
import harness
import weft
from onnx_models import run_onnx_runtime

_HEAVY_OPERATORS = {"conv2d", "depthwise_conv2d", "matmul", "pool2d", "reduce"}


@pytest.fixture(scope="module", params=[architectures.mobilenet_v2, architectures.resnet50])
def model_path(request, tmp_path_factory):
    path = request.param(tmp_path_factory.mktemp("architecture") / "model.onnx")
    yield path
    path.unlink()


@pytest.mark.parametrize(
    ("target", "precision"), [("nvidia", "f16"), ("nvidia", None), ("baseline", None)]
)
def test_dispatches_and_arena(model_path, target, precision):
    shape = weft.Spec((1, 3, 224, 224))
    program = weft.load(model_path).compile(shape, target=target, precision=precision)
    description = harness.describe(program)
    assert program.dispatches <= 57
    for dispatch in description["dispatch_list"]:
        operators = {name.removeprefix("weft.") for name in dispatch["operators"]}
        # Only the caller's image may need a kernel just to change its layout.
        # The input may be rearranged for the first convolution.
        is_layout = "transpose" in operators and operators <= {
            "transpose",
            "cast",
            "reshape",
            "pad",
        }
        assert operators & _HEAVY_OPERATORS or is_layout, dispatch
    assert 0 < description["arena_bytes"] <= 1.25 * description["peak_live_bytes"]
    assert bool(description["matrix_shapes"]) == (precision == "f16")


@pytest.mark.parametrize(("precision", "tolerance"), [(None, 1e-4), ("f16", 2e-2)])
def test_outputs_match_onnx_runtime(model_path, precision, tolerance):
    image, other = (harness.random((1, 3, 64, 64), seed=seed) for seed in (0, 1))
    (wanted,), (unwanted,) = (run_onnx_runtime(model_path, x) for x in (image, other))
    assert harness.relative_error(unwanted, wanted) > 4 * 2e-2, "the input must matter"
    got = weft.load(model_path, device=harness.DEVICE, precision=precision)(image)
    assert harness.relative_error(got, wanted) < tolerance
