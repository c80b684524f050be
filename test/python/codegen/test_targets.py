"""Profiles, and turning features off. conftest.py holds each program to its profile's limits."""

import json

import numpy as np
import pytest

import harness
import validation
import weft
from harness import random
from weft._runtime import device, vulkan

PROFILES = list(validation.read_profiles())
MATRIX = random((32, 32), "float16")


def list_models(corpus):
    paths = sorted(corpus.glob("*/model.*"))
    assert len(paths) > 20
    return paths


def read_arrays(model, kind):
    paths = model.parent.glob(f"*{kind}_*.npy")
    return [np.load(path) for path in sorted(paths, key=lambda x: int(x.stem.split("_")[-1]))]


def describe_device(disabled, monkeypatch):
    monkeypatch.setenv("WEFT_DISABLE_FEATURES", disabled)
    return vulkan.VulkanDevice(harness.DEVICE or "").describe()


@pytest.mark.parametrize("profile", PROFILES)
def test_the_corpus_compiles_within_each_profile(corpus, profile):
    for path in list_models(corpus):
        model = weft.load(path, target=profile, precision="f16")
        assert harness.describe(model.compile(*read_arrays(path, "input")))["target"] == profile


@pytest.mark.parametrize("kind", ["onnx", "tflite", "tosa"])
def test_the_corpus_runs_on_a_device_without_features(corpus, monkeypatch, kind):
    index = harness.device_description()["index"]  # Other tests share that description.
    monkeypatch.setenv("WEFT_DISABLE_FEATURES", "all")
    bare = vulkan.VulkanDevice(str(index))
    monkeypatch.setattr(device, "_open_device", lambda _: bare)
    with pytest.raises(weft.Error, match="the device lacks"):
        weft.jit(lambda x: x @ x, device=harness.DEVICE, target="nvidia")(MATRIX)

    for path in (path for path in list_models(corpus) if path.parent.name.startswith(kind)):
        model = weft.load(path, device=harness.DEVICE, target="baseline")
        outputs = harness.as_tuple(model(*read_arrays(path, "input")))
        # ONNX Runtime's integers are only promised within a step; test_corpus.py has that.
        if path.parent.name == "onnx_shufflenet_v2_int8":
            continue
        for got, want in zip(outputs, read_arrays(path, "output"), strict=True):
            if got.dtype.kind == "f":
                assert harness.relative_error(got, want) < 1e-4, path
            else:
                np.testing.assert_array_equal(got, want, path)


def test_a_feature_is_turned_off_by_name(monkeypatch):
    offered = set(harness.device_description()["features"])
    left = describe_device("Cooperative_Matrix, storage_8bit", monkeypatch)
    assert set(left["features"]) == offered - {"cooperative_matrix", "storage_8bit"}
    assert left["matrix_shapes"] == []
    bare = describe_device("all", monkeypatch)
    assert (bare["features"], bare["subgroup_size"]) == ([], 0)
    with pytest.raises(weft.Error, match="names 'coopmat', which is no feature"):
        describe_device("coopmat", monkeypatch)


def test_checking_buffers_changes_no_result(monkeypatch):
    description = harness.device_description()
    assert describe_device("unchecked_buffers", monkeypatch) == description
    checking = vulkan.VulkanDevice(str(description["index"]))
    monkeypatch.setattr(device, "_open_device", lambda _: checking)
    harness.check(lambda x: x @ x, MATRIX)


@pytest.mark.parametrize("target", ["NVIDIA", '{"profile": "nvidia", "name": "mine"}'])
def test_matrix_units_have_an_off_switch(target):
    def uses_them(**options):
        program = weft.jit(lambda x: x @ x).compile(MATRIX, target=target, **options)
        return "cooperative_matrix" in harness.describe(program)["features"]

    assert uses_them()
    assert not uses_them(matrix_units=False)


def test_the_command_has_that_switch(cli, tmp_path):
    (tmp_path / "x.mlir").write_text(weft.jit(lambda x: x @ x).compile(MATRIX).mlir())
    compile_kernels = "compile", "x.mlir", "--target", "nvidia", "--emit", "spirv", "-o", "-"
    assert "CooperativeMatrix" in cli(*compile_kernels).succeeded()
    assert "CooperativeMatrix" not in cli(*compile_kernels, "--no-matrix-units").succeeded()


def test_a_description_as_windows_saves_it(tmp_path):
    path = tmp_path / "phone.json"
    path.write_text(json.dumps({"profile": "mali"}, indent=1), "utf-8-sig", newline="\r\n")
    assert harness.describe(weft.jit(abs).compile(MATRIX, target=path))["target"] == "mali"


def test_a_kind_may_be_typed_in_any_case():
    def compile_for(**keys):
        target = json.dumps({"name": "mine", **keys})
        return weft.jit(lambda x: x @ x).compile(random((256, 256)), target=target)._binary

    assert compile_for(kind=" Software") == compile_for(unroll_limit=2) != compile_for()


def test_an_unknown_profile_is_refused():
    with pytest.raises(weft.Error, match=f"expected {', '.join(PROFILES)} or the path"):
        weft.jit(abs).compile(MATRIX, target="voodoo")
    with pytest.raises(weft.Error, match="expected the name of a profile"):
        weft.jit(abs).compile(MATRIX, target='{"profile": "voodoo"}')
