"""Debian 12's lavapipe silently ends a thread's loops after 65,535 turns in all."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import weft
from weft import ops

MANIFESTS = list(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))


@pytest.fixture
def on_debians_driver(tmp_path):
    """Runs a command there."""
    if not MANIFESTS:
        pytest.skip("Debian's lavapipe is not installed")
    dropped = ("LD_LIBRARY_PATH", "VK_LAYER_PATH", "VK_INSTANCE_LAYERS")
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    environment["VK_DRIVER_FILES"] = str(MANIFESTS[0])
    return lambda *command: subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True
    )


@pytest.fixture
def run(on_debians_driver, tmp_path):
    """A function's last output there, or else the message."""
    own = json.dumps(json.loads(on_debians_driver("weft", "devices", "--json").stdout))

    def call(function, *inputs, target=own):
        weft.jit(function).compile(*inputs, target=target).save(tmp_path / "m.weft")
        command = ["weft-run", "m.weft", "--output-dir", "out"]
        for number, array in enumerate(inputs):
            np.save(tmp_path / f"{number}.npy", array)
            command += ["--input", f"{number}.npy"]
        outcome = on_debians_driver(*command)
        return outcome.stderr if outcome.returncode else np.load(max(tmp_path.glob("out/*")))

    return call


def keep_all(boxes, scores):
    return ops.nms(boxes, scores, 0.5, len(scores))


def apart(count):
    corners = np.stack(np.divmod(np.arange(count), 256), 1).astype(np.float32) * 10
    return np.concatenate([corners, corners + 5], 1), np.linspace(1, 0.1, count, dtype=np.float32)


def test_a_long_sum_is_shared_among_threads(run):
    a, b = np.ones((64, 1), np.float32), np.ones((1, 8), np.float32)
    depth = 140_003

    def product(a, b):
        return ops.broadcast(a, (64, depth)) @ ops.broadcast(b, (depth, 8))

    np.testing.assert_array_equal(run(product, a, b), np.full((64, 8), depth))


def test_a_run_that_is_cut_short_is_an_error(run):
    assert "'weft.nms' takes more than the 65535 loop turns" in run(keep_all, *apart(10_000))


def test_a_run_that_ends_early_is_none(run):
    boxes, scores = apart(10_000)
    assert run(keep_all, boxes[np.arange(10_000) % 50], scores) == 50


def test_a_program_for_another_target_is_refused(run):
    assert "needs max_loop_turns of" in run(keep_all, *apart(10_000), target="baseline")
