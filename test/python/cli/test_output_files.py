"""No command replaces an input or a file of another kind, and saving keeps permissions."""

import os
import shutil
import stat
import tempfile
from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper
from PIL import Image

import harness
import weft
from onnx_models import ModelBuilder

X, WEIGHTS = harness.random((1, 3, 8, 8)), harness.random((3, 3, 3, 3))
EXTERNAL = {"save_as_external_data": True, "size_threshold": 0, "convert_attribute": True}


@pytest.fixture(autouse=True)
def _files(cli):
    model = ModelBuilder()
    y = model.Conv(model.input("x", X.shape), WEIGHTS)
    model.save("m.onnx", y, location="weights.bin", **EXTERNAL)
    for name in ("a.weft", "b.weft"):
        shutil.copy(harness.RELEASED / "convolution.weft", name)
    shutil.copy(harness.RELEASED / "convolution.mlir", "m.mlir")
    shutil.copy(harness.RELEASED / "convolution.tuning.json", "tuning.json")
    shutil.copy(harness.RELEASED / "convolution.calibration.json", "table.json")
    shutil.copy(harness.RELEASED / "target.json", "target.json")
    Path("data").mkdir()
    np.save("data/output_0.npy", X)
    Image.new("RGB", (8, 8)).save("data/output_0.png")
    Path("notes.txt").write_text("module owners: ask about traceEvents")


def read_tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def check_refused(cli, command, phrase):
    before = read_tree()
    cli(*command.split()).refused(phrase)
    assert read_tree() == before


@pytest.mark.parametrize(
    ("command", "role"),
    [
        ("bench m.onnx --trace m.onnx", "the model"),
        ("bench m.onnx --tuning tuning.json --trace tuning.json", "the tuning"),
        ("bench m.onnx --input x=data/output_0.npy --trace data/output_0.npy", "an input"),
        ("compile m.onnx -o weights.bin", "the model's external data"),
        ("compile m.mlir --emit spirv -o data/../m.mlir", "the model"),
        ("compile m.onnx --target target.json -o target.json", "the target"),
        ("import m.mlir -o ./m.mlir", "the model"),
        ("inspect a.weft --html a.weft", "the program"),
        ("inspect a.weft --profile notes.txt --html notes.txt", "the profile"),
        ("tune m.onnx --target target.json -o target.json", "the target"),
        ("quantize m.mlir --mode weights -o m.mlir", "the model"),
        ("quantize m.mlir --table table.json --save-table table.json -o c.weft", "the table"),
        ("quantize m.onnx --data data --save-table c.weft -o c.weft", "the output"),
        ("run m.onnx --input data/output_0.npy --output-dir data", "an input"),
        ("run m.onnx --input x=data/output_0.png --output-dir data --png", "an input"),
    ],
)
def test_an_input_is_not_replaced(cli, command, role):
    check_refused(cli, command, f"would overwrite {role}")


@pytest.mark.parametrize("link", [os.symlink, os.link], ids=["symbolic", "hard"])
def test_an_input_is_known_through_a_link(cli, link):
    link("m.mlir", "other.mlir")
    check_refused(cli, "import m.mlir -o other.mlir", "would overwrite the model")
    check_refused(cli, "import other.mlir -o m.mlir", "would overwrite the model")
    Path("data/output_0.npy").rename("sample.weft")
    link(Path("sample.weft").absolute(), "data/sample.npy")
    check_refused(cli, "quantize m.onnx --data data -o sample.weft", "would overwrite a sample")


def test_external_data_is_found_in_a_branch_of_a_model_in_another_folder(cli):
    branch = ModelBuilder(prefix="branch")
    body = branch.finish(branch.Constant(value=numpy_helper.from_array(WEIGHTS)))
    model = ModelBuilder()
    y = model.If(model.input("c", (), "bool"), then_branch=body, else_branch=body)
    model.save("data/if.onnx", y, location="constants.weft", **EXTERNAL)
    check_refused(cli, "compile data/if.onnx -o data/constants.weft", "external data")


@pytest.mark.parametrize(
    "command",
    [
        "inspect --html a.weft b.weft",
        "bench --trace a.weft b.weft",
        "bench b.weft --trace tuning.json",
        "compile -o m.mlir m.onnx",
        "compile -o m.onnx m.mlir",
        "compile -o notes.txt m.mlir",
        "compile --emit spirv -o m.mlir m.onnx",
        "import -o m.onnx m.mlir",
        "import -o notes.txt m.mlir",
        "quantize m.onnx --data data -o c.weft --save-table tuning.json",
        "quantize m.onnx --data data -o c.weft --save-table data/output_0.npy",
        "export a.weft --output-dir .",
    ],
)
def test_a_file_of_another_kind_is_not_replaced(cli, command):
    check_refused(cli, command, "would overwrite a file that is not")


def test_a_link_does_not_lend_its_suffix(cli):
    Path("c.weft").symlink_to("m.onnx")
    check_refused(cli, "compile m.mlir -o c.weft", "not a .weft file")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("compile m.mlir -o out", "out"),
        ("compile m.mlir --emit spirv -o out", "out"),
        ("import m.mlir -o out", "out"),
        ("import m.onnx -o out", "out"),
        ("inspect a.weft --html out", "out"),
        ("export a.weft --output-dir out", "out/weights.bin"),
        ("quantize m.mlir --table table.json --save-table out -o c.weft", "out"),
        ("run m.onnx --input data/output_0.npy --output-dir out --png", "out/output_0.png"),
    ],
)
def test_a_command_replaces_its_own_output_which_stays_private(cli, command, output):
    cli(*command.split()).succeeded()
    Path(output).chmod(0o600)
    before = Path(output).stat()
    cli(*command.split()).succeeded()
    after = Path(output).stat()
    assert after.st_ino != before.st_ino
    assert after.st_mode == before.st_mode


def test_an_empty_or_damaged_output_is_replaced(cli):
    Path("empty").touch()
    Path("a.weft").write_bytes(bytes(100))
    for name in ("empty", "a.weft"):
        cli("compile", "m.mlir", "-o", name).succeeded()
        cli("inspect", name).succeeded()


@pytest.fixture
def program():
    return weft.jit(lambda x: x + 1).compile(weft.Spec((4,)), target="baseline")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o777], ids=oct)
def test_saving_through_a_link_keeps_the_link_and_the_mode(program, mode):
    Path("data/link.weft").symlink_to("../a.weft")
    Path("a.weft").chmod(mode)
    program.save("data/link.weft")
    program.save("new.weft")
    assert Path("data/link.weft").is_symlink()
    assert Path("a.weft").read_bytes() == Path("new.weft").read_bytes()
    assert stat.S_IMODE(Path("a.weft").stat().st_mode) == mode
    assert Path("new.weft").stat().st_mode == Path("notes.txt").stat().st_mode


def test_saving_keeps_the_owner_and_the_group(program):
    # Only root gives a file away, and others only to a group of their own.
    owner = (
        (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    )
    os.chown("a.weft", *owner)
    program.save("a.weft")
    status = Path("a.weft").stat()
    assert (status.st_uid, status.st_gid) == owner


def test_a_file_without_a_name_is_written_in_place(program):
    with tempfile.TemporaryFile(dir=".") as file:
        program.save(f"/dev/fd/{file.fileno()}")
        program.save("new.weft")
        assert file.read() == Path("new.weft").read_bytes()


def test_a_loop_of_links_is_an_error(program):
    Path("loop.weft").symlink_to("loop.weft")
    with pytest.raises(weft.Error, match=r"cannot write loop\.weft"):
        program.save("loop.weft")
