"""bench/compare.py, as far as it goes without PyTorch and a GPU."""

import json
import runpy
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import harness
from onnx_models import one_node
from weft._runtime.vulkan import VulkanExecution


@pytest.fixture
def compare(monkeypatch, tmp_path):
    """Gives the exit status and the rows."""
    monkeypatch.syspath_prepend(harness.ROOT / "bench")

    def run(*arguments):
        options = ["--runs=2", f"--cache={tmp_path}", f"--json={tmp_path}/out"]
        options += ["--batch", "1", "--skip", "pytorch", "ncnn"]
        device = ["--device", harness.DEVICE] if harness.DEVICE else []
        monkeypatch.setattr(sys, "argv", ["compare.py", *arguments, *options, *device])
        status = runpy.run_path(str(harness.ROOT / "bench" / "compare.py"))["main"]()
        return status, json.loads((tmp_path / "out").read_text())["cases"]

    return run


def test_a_product_is_reported_in_operations_a_second(compare):
    status, rows = compare("matmul", "matmul_weights", "--matmul-size=32")
    assert status == 0
    assert [row["weft_tflops"] * row["weft_ms"] * 1e9 for row in rows] == pytest.approx([65536] * 2)


def test_a_wrong_result_is_not_timed(compare, tmp_path):
    x = harness.random((1, 8))
    for name, output in [("wrong", x), ("right", -x)]:
        one_node(tmp_path / f"{name}-batch1.onnx", "Neg", x)
        np.savez(tmp_path / f"{name}-batch1.npz", x, output)
    status, rows = compare("wrong", "right")
    assert (status, [row["case"] for row in rows]) == (1, ["right"])


def test_a_folder_is_a_case(compare, tmp_path):
    x = harness.random((1, 8))
    for name, output in [("wrong", x), ("right", -x)]:
        (tmp_path / name).mkdir()
        one_node(tmp_path / name / "model.onnx", "Neg", x)
        np.save(tmp_path / name / "input_0.npy", x)
        np.save(tmp_path / name / "output_0.npy", output)
    status, rows = compare(str(tmp_path / "wrong"), str(tmp_path / "right"))
    assert (status, [row["case"] for row in rows]) == (1, ["right"])


def test_a_replay_with_other_bits_is_not_timed(compare, monkeypatch):
    read, results = VulkanExecution.read, []

    def read_and_spoil_the_second(execution):
        results.append(read(execution))
        results[-1][0].view(np.uint16)[0, 0] ^= len(results) == 2
        return results[-1]

    monkeypatch.setattr(VulkanExecution, "read", read_and_spoil_the_second)
    assert compare("matmul", "--matmul-size=8") == (1, [])


def test_kernels_are_ranked_by_their_share_of_time_over_the_floor(monkeypatch):
    monkeypatch.syspath_prepend(harness.ROOT / "bench")
    import report

    def profile(*times):
        keys = "schedule", "operators", "device_us", "floor_us"
        return {"profile": {"dispatch_list": [dict(zip(keys, x, strict=True)) for x in times]}}

    rows = [
        profile(("tiles<1>", ["add"], 6, 5), ("tiles<2>", ["conv", "relu"], 4, 1)),
        profile(("tiles<3>", ["add"], 80, 20), ("tiles<3>", ["add"], 20, 30)),
    ]
    kinds, shares = zip(*report.rank_losses(rows), strict=True)
    assert kinds == ("tiles: add", "tiles: conv relu")
    assert shares == pytest.approx([(0.1 + 0.6) / 2, 0.3 / 2])


def test_ratios_means_and_the_chart(monkeypatch):
    monkeypatch.syspath_prepend(harness.ROOT / "bench")
    import chart
    import report

    rows = [
        {"case": "a<b", "batch": 1, "weft_ms": 1.0, "graph_ms": 3.0, "compiled_ms": 2.0},
        {"case": "resnet18", "batch": 1, "weft_ms": 0.5, "graph_ms": 4.0, "compiled_ms": 5.0},
    ]
    for row in rows:
        report.add_ratios(row)
    assert [mean["mean"] for mean in report.geometric_means(rows)] == pytest.approx([4.0])
    drawing = ElementTree.fromstring(chart.draw({"device": "GPU", "cases": rows}))
    assert {"a<b", "ResNet-18", "1.000 (2.00x)", "0.500 (8.00x)"} <= set(drawing.itertext())
