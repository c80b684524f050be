"""The simulator wherever a device can be named."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

import harness
import weft
from harness import RELEASED, assert_close, random
from onnx_models import ModelBuilder

X, W = random((24, 32), "float16"), random((32, 16), "float16")


def multiply(x):
    return x @ W


@pytest.mark.parametrize(("target", "expected"), [(None, "baseline"), ("nvidia", "nvidia")])
def test_the_target_chooses_the_machine(target, expected):
    program = weft.jit(multiply).compile(X, device="simulator", target=target)
    assert_close(program(X), X.astype(np.float32) @ W)
    description = harness.describe(program)
    assert (program.device, description["target"]) == ("simulator", expected)
    assert bool(description["matrix_shapes"]) == (target == "nvidia")


def test_a_saved_program_picks_its_variant_and_can_be_pickled(tmp_path):
    weft.jit(multiply, target="amd").compile_shapes([X], [X[:5]]).save(tmp_path / "p.weft")
    program = pickle.loads(pickle.dumps(weft.load(tmp_path / "p.weft", device="simulator")))
    for x in X[:5], X:
        assert_close(program(x), x.astype(np.float32) @ W)


def test_states_last_through_calls_and_streams_and_survive_a_fault(tmp_path):
    model = ModelBuilder()
    found = model.Gather(np.int32([10, 20]), model.input("i", (3,), "int32"), name="lookup")
    look_up = weft.load(model.save(tmp_path / "m.onnx", found))
    total = weft.State(np.int32([1, 2, 3]))

    @weft.jit(device="simulator")
    def add(indices):
        total.assign(total.value + look_up(indices))
        return total.value

    indices = np.int32([0, 1, 0])
    assert add(indices).tolist() == [11, 22, 13]
    with pytest.raises(weft.Error, match="lookup"):
        add(indices + 7)
    assert [x.tolist() for x in add.compile(indices).stream([indices] * 2)] == [
        [21, 42, 23],
        [31, 62, 33],
    ]
    assert total.numpy().tolist() == [31, 62, 33]


def test_arrays_may_stay_on_it():
    double = weft.jit(lambda x: x + x, device="simulator")
    result = double(double(weft.to_device(X, "simulator")))
    assert result.device == "simulator"
    np.testing.assert_array_equal(result.numpy(), X * 4)


def test_released_programs_run():
    image = random((1, 6, 6, 4))
    wanted = weft.load(RELEASED / "convolution.mlir", device="reference")(image)
    got = weft.load(RELEASED / "convolution.weft", device="simulator")(image)
    for each, want in zip(got, wanted, strict=True):
        assert_close(each, want)
    accumulate = weft.load(RELEASED / "accumulate.weft", device="simulator")
    frame = np.full((2, 3), 200, np.uint8)
    assert [accumulate(frame)[1, 2] for _ in range(2)] == [206, 406]


def test_the_command_needs_no_vulkan_driver(tmp_path):
    np.save(tmp_path / "x.npy", random((1, 6, 6, 4)))
    command = [sys.executable, "-m", "weft", "run", RELEASED / "convolution.mlir", "--verify"]
    command += ["--input", tmp_path / "x.npy", "--device", "simulator", "--target", "mali"]
    environment = os.environ | dict.fromkeys(["VK_DRIVER_FILES", "VK_ICD_FILENAMES"], "none.json")
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "verified against the interpreter" in result.stdout
    assert not result.stderr


@pytest.mark.parametrize("command", ["bench", "tune", "calibrate", "devices"])
def test_commands_that_measure_a_device_refuse_it(cli, command):
    model = RELEASED / "convolution.mlir"
    arguments = {"bench": [model], "tune": [model, "-o", "t.json"]}.get(command, [])
    cli(command, *arguments, "--device", "simulator").refused("the simulator", "Vulkan device")
