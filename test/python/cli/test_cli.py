"""The `weft` command, when it succeeds."""

import json
from pathlib import Path

import numpy as np
import pytest

import harness
import weft
from harness import random
from onnx_models import ModelBuilder
from weft import _native

A, B, WEIGHTS = random((2, 6)), random((2, 6), seed=1), random((6, 20))
WANTED = [(A - B) @ WEIGHTS, np.maximum(A - B, 0)]
INPUTS = ["--input", "a.npy", "--input", "b.npy"]


def save_model(path, names=("a", "b"), shape=(2, 6)):
    model = ModelBuilder()
    difference = model.Sub(*(model.input(name, shape) for name in names), name=names[0])
    model.save(path, model.MatMul(difference, WEIGHTS), model.Relu(difference))


@pytest.fixture(autouse=True)
def _files(cli):
    save_model("model.onnx")
    np.save("a.npy", A)
    np.save("b.npy", B)


def check_run(cli, *arguments, tolerance=None):
    folder = Path("new folder") / str(len(list(Path().glob("new folder/*"))))
    out = cli("run", *arguments, "--output-dir", folder).succeeded()
    assert sorted(path.name for path in folder.iterdir()) == ["output_0.npy", "output_1.npy"]
    for index, want in enumerate(WANTED):
        harness.assert_close(np.load(folder / f"output_{index}.npy"), want, tolerance)
    return out


@pytest.mark.parametrize(
    "options",
    [[], ["--device", "reference"], ["--target", "baseline"], ["--no-fuse"], ["--device", "0"]],
    ids=" ".join,
)
def test_run(cli, options):
    assert "float32[2, 20]" in check_run(cli, "model.onnx", *INPUTS, *options)


def test_run_in_f16_and_verify(cli):
    out = check_run(cli, "model.onnx", *INPUTS, "--precision", "f16", "--verify", tolerance=1e-2)
    assert "verified against the interpreter" in out


def test_the_command_the_package_and_the_compiler_have_one_version(cli):
    version = _native.compiler().weft_compiler_version
    assert version().decode() == weft.__version__
    assert cli("--version").succeeded() == f"weft {weft.__version__}\n"


def test_named_inputs_come_in_any_order(cli):
    check_run(cli, "model.onnx", "--input", "b=b.npy", "--input", "a=a.npy")
    check_run(cli, "model.onnx", "--input", "b.npy", "--input", "a=a.npy")


def test_compile_inspect_and_run(cli):
    cli("compile", "model.onnx", "-o", "model.weft").succeeded()
    description = json.loads(cli("inspect", "model.weft", "--json").succeeded())
    assert description["dispatches"] == len(description["dispatch_list"]) > 0
    assert description["weight_bytes"] >= WEIGHTS.nbytes
    assert description["arena_bytes"] >= description["peak_live_bytes"]
    assert description["inputs"][1] == {"name": "b", "type": "f32", "shape": [2, 6]}
    text = cli("inspect", "model.weft").succeeded()
    assert "'b' float32[2, 6]" in text
    assert "matmul" in text
    check_run(cli, "model.weft", *INPUTS)


def test_emit_spirv(cli):
    assert "spirv.EntryPoint" in cli("compile", "model.onnx", "--emit", "spirv").succeeded()


def test_imported_ir_runs(cli):
    cli("import", "model.onnx", "-o", "model.mlir").succeeded()
    assert cli("import", "model.onnx").succeeded() == Path("model.mlir").read_text()
    check_run(cli, "model.mlir", "--input", "b=b.npy", "--input", "a=a.npy")


def test_dynamic_dimensions_come_from_the_inputs_or_from_shape(cli):
    save_model("open.onnx", shape=("batch", 6))
    check_run(cli, "open.onnx", *INPUTS)
    cli("compile", "open.onnx", "-o", "open.weft").refused("'a'", "--shape")
    cli("compile", "open.onnx", "-o", "open.weft", "--shape", "b=2x6", "--shape", "2x6").succeeded()
    check_run(cli, "open.weft", *INPUTS)


def test_names_stay_text(cli):
    names = ['in "1"=\\x\n{', "größe/%0 = 画像:0"]
    save_model("ö d.ONNX", names)
    cli("import", "ö d.ONNX", "-o", "names.mlir").succeeded()
    cli("compile", "names.mlir", "-o", "names.weft").succeeded()
    description = json.loads(cli("inspect", "names.weft", "--json").succeeded())
    assert [tensor["name"] for tensor in description["inputs"]] == names
    check_run(cli, "names.weft", "--input", f"{names[1]}=b.npy", "--input", f"{names[0]}=a.npy")


def test_a_saved_device_is_a_target(cli):
    Path("device.json").write_text(cli("devices", "--json").succeeded())
    name = harness.device_description()["name"]
    assert name in cli("devices").succeeded()
    cli("compile", "model.onnx", "--target", "device.json", "-o", "model.weft").succeeded()
    assert json.loads(cli("inspect", "model.weft", "--json").succeeded())["target"] == name
    check_run(cli, "model.weft", *INPUTS)


def test_bench(cli):
    report = json.loads(cli("bench", "model.onnx", "--runs", 3, "--profile", "--json").succeeded())
    assert report["runs"] == 3
    assert 0 < report["min_ms"] <= report["median_ms"]
    assert len(report["dispatch_list"]) == report["dispatches"]
    text = cli("bench", "model.onnx", *INPUTS, "--runs", 1, "--profile", "--verify").succeeded()
    assert all(phrase in text for phrase in ("matmul", "median of 1", "verified"))


@pytest.mark.parametrize(
    "variant", [np.asfortranarray(A), A.astype(">f4")], ids=["fortran", "big_endian"]
)
@pytest.mark.parametrize("version", [(1, 0), (3, 0)], ids=str)
def test_npy_files_as_numpy_may_save_them(cli, variant, version):
    with Path("A.NPY").open("wb") as file:
        np.lib.format.write_array(file, variant, version)
    check_run(cli, "model.onnx", "--input", "A.NPY", "--input", "b.npy", "--device", "reference")


def test_ir_as_windows_editors_save_it(cli):
    text = cli("import", "model.onnx").succeeded()
    Path("MODEL.MLIR").write_text(text, encoding="utf-8-sig", newline="\r\n")
    check_run(cli, "MODEL.MLIR", *INPUTS, "--device", "reference")
