"""Names of any characters, or of bytes that are no text, pass through JSON and the commands."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import harness
import weft
from onnx_models import ModelBuilder

CONTROLS = "".join(map(chr, range(1, 32)))
ODD = f'{CONTROLS}"\\/\x7f\x85é\u2028\U0001f600'
X, WEIGHTS = harness.random((2, 8)), harness.random((8, 8))


def save_model(name):
    model = ModelBuilder(prefix=name)
    return model.save("m.onnx", model.MatMul(model.input(name, X.shape), WEIGHTS))


def test_a_name_of_any_characters_is_kept(cli):
    Path("t.json").write_text(json.dumps({"name": f"\0{ODD}"}))
    cli("compile", save_model(ODD), "--target", "t.json", "-o", "m.weft").succeeded()
    program = json.loads(cli("inspect", "m.weft", "--json").succeeded())
    assert (program["target"], program["inputs"][0]["name"]) == (f"\0{ODD}", ODD)
    assert program["dispatch_list"][0]["nodes"] == [f"{ODD}MatMul_0"]
    cli("export", "m.weft", "--output-dir", "out").succeeded()
    assert json.loads(Path("out/program.json").read_text())["inputs"][0]["name"] == ODD
    harness.assert_close(weft.load("m.weft", device=harness.DEVICE)(X), X @ WEIGHTS)


@pytest.mark.parametrize("raw", [b"\xff", b"\x80", b"\xc0\x80", b"\xed\xa0\x80", b"\xc3"], ids=repr)
def test_only_the_bytes_that_are_not_utf8_are_replaced(cli, raw):
    name = "é".encode() + raw
    escaped = "".join(f"\\{byte:02X}" for byte in name)
    Path("m.mlir").write_text(
        f'func.func @main(%x: tensor<4xf32> {{weft.name = "{escaped}"}}) -> tensor<4xf32> {{\n'
        "  return %x : tensor<4xf32>\n}\n"
    )
    cli("compile", "m.mlir", "--target", "baseline", "-o", "m.weft").succeeded()
    program = json.loads(cli("inspect", "m.weft", "--json").succeeded())
    assert program["inputs"][0]["name"] == name.decode(errors="replace")


def test_an_onnx_model_whose_names_are_not_utf8_runs(cli):
    path = Path(save_model("NAME"))
    path.write_bytes(path.read_bytes().replace(b"NAME", b"NAM\xff"))
    cli("compile", path, "-o", "m.weft").succeeded()
    program = json.loads(cli("inspect", "m.weft", "--json").succeeded())
    assert program["inputs"][0]["name"] == "NAM\ufffd"
    harness.assert_close(weft.load("m.weft", device=harness.DEVICE)(X), X @ WEIGHTS)


def test_a_calibration_table_keeps_any_name(cli):
    model = weft.load(save_model(ODD), device="reference")
    table = weft.quantize(model, [X]).table
    table.save("table.json")
    assert weft.quantize(model, table="table.json").table == table


def test_a_name_that_the_terminal_cannot_show_is_escaped(cli):
    cli("compile", save_model("é"), "--target", "baseline", "-o", "m.weft").succeeded()
    environment = os.environ | {
        "PYTHONPATH": str(harness.ROOT / "python"),
        "PYTHONIOENCODING": "ascii",
    }
    out = subprocess.check_output(
        [sys.executable, "-m", "weft", "inspect", "m.weft"], env=environment
    )
    assert rb"'\xe9' float32[2, 8]" in out
