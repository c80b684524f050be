"""The installed wheel, away from the checkout."""

import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import weft


def test_it_is_the_installed_package_that_is_tested():
    package = Path(weft.__file__).parent
    assert package.is_relative_to(sys.prefix)
    assert (package / "py.typed").exists()
    assert "Tag: py3-none-" in metadata.distribution("weft-compiler").read_text("WHEEL")
    for library in ("compiler", "runtime", "simulator"):
        needs = subprocess.check_output(["ldd", package / f"lib/libweft-{library}.so"], text=True)
        assert not any(name in needs for name in ("LLVM", "MLIR", "zstd", "not found"))


def test_a_model_runs_beside_pytorch_and_onnx_runtime(tmp_path):
    if not os.environ.get("WEFT_CORPUS"):
        pytest.skip("WEFT_CORPUS does not name the folder of third-party models")
    folder = Path(os.environ["WEFT_CORPUS"], "onnx_mnist")
    image = np.load(folder / "input_0.npy")
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    (wanted,) = session.run(None, {session.get_inputs()[0].name: image})
    got = weft.load(folder / "model.onnx")(weft.to_device(torch.from_numpy(image)))
    np.testing.assert_allclose(torch.from_dlpack(got), wanted, 1e-4, 1e-4)

    command = [Path(sys.prefix, "bin/weft"), "run", folder / "model.onnx", "--output-dir", "."]
    subprocess.run([*command, "--input", folder / "input_0.npy"], check=True, cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "output_0.npy"), wanted, 1e-4, 1e-4)
