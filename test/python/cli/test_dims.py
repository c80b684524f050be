"""--dim, and the commands on programs whose extents vary."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import harness
from harness import random
from onnx_models import ModelBuilder, run_onnx_runtime

NAMED = ["--dim", "batch=1..1", "--dim", "<rows>=4..16/2", "--dim", "width=1..9"]
CAPITAL = ["--shape", "1x3xHxMAX_W", "--dim", "H=4..16/2", "--dim", "MAX_W=1..9"]


@pytest.fixture(autouse=True)
def _files(cli):
    m = ModelBuilder()
    x = m.input("x", ("batch", 3, "<rows>", "width"))
    m.save("model.onnx", m.Conv(x, random((4, 3, 2, 1)), strides=[2, 1]))


def check_run(cli, *arguments, size):
    x = random((1, 3, *size))
    np.save("x.npy", x)
    out = cli("run", *arguments, "--input", "x.npy", "--output-dir", ".").succeeded()
    harness.assert_close(np.load("output_0.npy"), run_onnx_runtime("model.onnx", x)[0])
    return out


@pytest.mark.parametrize(("dims", "name"), [(NAMED, "<rows>"), (CAPITAL, "H")])
def test_a_compiled_file_takes_its_whole_range(cli, dims, name):
    cli("compile", "model.onnx", *dims, "-o", "model.weft").succeeded()
    check_run(cli, "model.weft", size=(4, 1))
    assert "float32[1, 4, 8, 9]" in check_run(cli, "model.weft", size=(16, 9))
    for rows in (2, 5, 18):
        np.save("x.npy", random((1, 3, rows, 2)))
        cli("run", "model.weft", "--input", "x.npy").refused(f"'{name}'")


def test_run_verifies_and_keeps_to_the_range(cli):
    assert "verified" in check_run(cli, "model.onnx", *CAPITAL, "--verify", size=(6, 3))
    cli("run", "model.onnx", "--dim", "width=4..9", "--input", "x.npy").refused("'width'")


def test_an_image_keeps_its_size(cli):
    cli("compile", "model.onnx", *CAPITAL, "-o", "model.weft").succeeded()
    Image.fromarray(random((6, 5, 3), "uint8")).save("x.png")
    for arguments in (["model.weft"], ["model.onnx", *NAMED]):
        assert "float32[1, 4, 3, 5]" in cli("run", *arguments, "--input", "x.png").succeeded()


def test_an_imported_graph_keeps_its_dims(cli):
    cli("import", "model.onnx", *NAMED, "-o", "model.mlir").succeeded()
    cli("compile", "model.mlir", "-o", "model.weft").succeeded()
    check_run(cli, "model.weft", size=(10, 7))
    check_run(cli, "model.mlir", size=(12, 2))


def test_inspect_bench_and_export(cli):
    cli("compile", "model.onnx", *NAMED, "-o", "model.weft").succeeded()
    text = cli("inspect", "model.weft").succeeded()
    assert "'<rows>' from 4 to 16 in steps of 2, typically 8" in text
    assert "valid in" not in text
    bench = "bench", "model.weft", "--runs", 1
    Path("profile.json").write_text(cli(*bench, "--profile", "--json").succeeded())
    page = cli("inspect", "model.weft", "--html", "--profile", "profile.json").succeeded()
    assert "&lt;rows&gt;" in page
    assert "<rows>" not in page
    cli(*bench, "--shape", "1x3x16x9").succeeded()
    cli(*bench, "--shape", "1x3x18x9").refused("'<rows>'")
    cli(*bench, "--shape", "1x3x16x9", "--profile").refused("typical size", "(1, 3, 8, 4)")
    cli(*bench, "--dim", "width=1..4").refused("already compiled")
    cli("export", "model.weft", "--output-dir", "out").refused("varies", "without --dim")


def test_tuning_is_for_the_program_with_dims(cli):
    tuned = cli("tune", "model.onnx", *CAPITAL, "--seconds", 0.1, "-o", "tuning.json", "--json")
    cli("compile", "model.onnx", *CAPITAL, "--tuning", "tuning.json", "-o", "a.weft").succeeded()
    dispatches = json.loads(cli("inspect", "a.weft", "--json").succeeded())["dispatch_list"]
    assert {x["key"] for x in dispatches} <= set(json.loads(tuned.succeeded())["schedules_us"])
    check_run(cli, "a.weft", size=(14, 5))


def test_a_quantized_model_keeps_its_dims(cli):
    Path("data").mkdir()
    np.save("data/x.npy", x := random((1, 3, 12, 7)))
    cli("quantize", "model.onnx", *CAPITAL, "--data", "data", "-o", "model.weft").succeeded()
    np.save("x.npy", x := x[:, :, :6, :3])
    cli("run", "model.weft", "--input", "x.npy", "--output-dir", ".").succeeded()
    harness.assert_close(np.load("output_0.npy"), run_onnx_runtime("model.onnx", x)[0], 3e-2)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("--shape 1x3xHx4", "add --dim H=MIN..MAX"),
        ("--dim height=1..4", "(it has 'batch', '<rows>', 'width')"),
        ("--shape 1x3x4x4 --dim width=1..4", "--dim width applies to no axis"),
        ("--dim width=1..4 --dim width=1..5", "twice for 'width'"),
        ("--dim width=1..4", "has dynamic dimensions"),
        ("--dim width=5..4", "--dim width=5..4: "),
        ("--dim width=0..4", "--dim width=0..4: "),
        ("--dim width=2..4/0", "--dim width=2..4/0: "),
        ("--dim width=3..8/4", "--dim width=3..8/4: "),
        (f"--dim width=1..{2**64}", "64 bits"),
    ],
)
def test_a_bad_range_is_refused(cli, arguments, phrase):
    cli("compile", "model.onnx", *arguments.split(), "-o", "model.weft").refused(phrase)
    assert not Path("model.weft").exists()


@pytest.mark.parametrize("arguments", ["--dim H", "--dim H=4", "--dim =1..4", "--shape 1x3xhxw"])
def test_a_malformed_range_is_wrong_usage(cli, arguments):
    assert cli("compile", "model.onnx", *arguments.split(), "-o", "model.weft").status == 2
