"""bench/compare.py, as far as it goes without PyTorch and a GPU."""

import json
import runpy
import sys

import numpy as np
import pytest

import harness
from onnx_models import one_node


@pytest.fixture
def compare(monkeypatch, tmp_path):
    """Gives the exit status and the rows."""
    monkeypatch.syspath_prepend(harness.ROOT / "bench")

    def run(*arguments):
        options = ["--no-pytorch", "--runs=1", f"--cache={tmp_path}", f"--json={tmp_path}/out"]
        device = ["--device", harness.DEVICE] if harness.DEVICE else []
        monkeypatch.setattr(sys, "argv", ["compare.py", *arguments, *options, *device])
        status = runpy.run_path(str(harness.ROOT / "bench" / "compare.py"))["main"]()
        return status, json.loads((tmp_path / "out").read_text())

    return run


def test_a_product_is_reported_in_operations_a_second(compare):
    status, rows = compare("matmul", "matmul_weights", "--matmul-size=32")
    assert status == 0
    assert [row["weft_tflops"] * row["weft_ms"] * 1e9 for row in rows] == pytest.approx([65536] * 2)


def test_a_wrong_result_is_not_timed(compare, tmp_path):
    x = harness.random((1, 8))
    for name, output in [("wrong", x), ("right", -x)]:
        one_node(tmp_path / f"{name}-batch1.onnx", "Neg", x)
        np.savez(tmp_path / f"{name}-batch1.npz", input=x, output=output)
    status, rows = compare("wrong", "right")
    assert (status, [row["case"] for row in rows]) == (1, ["right"])
