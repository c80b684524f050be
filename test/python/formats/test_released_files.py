"""Files that released versions of Weft wrote keep working. Never write the samples again."""

import json
import pickle
from pathlib import Path

import numpy as np

import harness
import weft
from harness import RELEASED


def test_a_version_1_program_with_weights_runs():
    image = harness.random((1, 6, 6, 4))
    weights = (np.arange(144).reshape(4, 3, 3, 4) % 7 - 3) / 8
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    convolved = np.einsum("nyxcij,kijc->nyxk", windows, weights) + np.array([1, 0, -1, 0.5])

    features, peaks = weft.load(RELEASED / "convolution.weft", device=harness.DEVICE)(image)
    harness.assert_close(features, np.maximum(convolved, 0))
    harness.assert_close(peaks, image.max((1, 2)), 0)


def test_a_version_1_program_keeps_its_state():
    program = weft.load(RELEASED / "accumulate.weft", device=harness.DEVICE)
    frame = np.full((2, 3), 200, np.uint8)
    assert program(frame).tolist() == [[201, 202, 203], [204, 205, 206]]
    assert program(frame).tolist() == [[401, 402, 403], [404, 405, 406]]


def test_a_version_1_pickle_opens():
    """It names the modules of a program, a Spec and a DeviceArray."""
    program, spec, frame = pickle.loads((RELEASED / "accumulate.pickle").read_bytes())
    assert program.shapes == ((spec,),)
    assert program(frame).numpy().tolist() == [[201, 202, 203], [204, 205, 206]]


def test_a_version_1_program_is_described(cli):
    program = json.loads(cli("inspect", RELEASED / "convolution.weft", "--json").succeeded())
    assert (program["version"], program["dispatches"], program["weight_bytes"]) == (1, 2, 768)
    assert program["inputs"] == [{"name": "image", "type": "f32", "shape": [1, 6, 6, 4]}]


def test_a_version_1_tuning_file_is_applied():
    tuning = RELEASED / "convolution.tuning.json"
    program = weft.load(RELEASED / "convolution.mlir").compile(
        target=RELEASED / "target.json", tuning=tuning
    )
    (device,) = json.loads(tuning.read_text())["devices"].values()
    dispatches = harness.describe(program)["dispatch_list"]
    assert {each["key"]: each["schedule"] for each in dispatches} == device["schedules"]


def test_a_version_1_calibration_table_is_applied():
    model = weft.load(RELEASED / "convolution.mlir", device=harness.DEVICE)
    quantized = weft.quantize(model, table=RELEASED / "convolution.calibration.json")
    assert list(quantized.table.ranges.values()) == [(-2, 2)]
    image = harness.random((1, 6, 6, 4))
    assert 1e-4 < harness.relative_error(quantized(image)[0], model(image.clip(-2, 2))[0]) < 0.02


def test_an_export_still_holds_all_that_version_1_did(cli):
    def holds(new, old):
        if isinstance(old, dict):
            return all(key in new and holds(new[key], old[key]) for key in old)
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    cli("export", RELEASED / "convolution.weft", "--output-dir", ".").succeeded()
    released = json.loads((RELEASED / "convolution.export.json").read_text())
    assert holds(json.loads(Path("program.json").read_text()), released)
