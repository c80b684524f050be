"""examples/ray_images.py, on two local workers."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/ray_images.py"

# Ray asks the clouds' metadata services where it runs, even with its statistics off. So it gets a
# network that has only loopback, and a process namespace, which none of its daemons outlives.
ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'ip link set lo up && "$@"', "sh"),
]
LOCAL = {
    "RAY_ADDRESS": "local",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this makes Ray use loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
}


def test_two_workers_give_what_one_process_does(tmp_path):
    (tmp_path / "in").mkdir()
    generator = np.random.default_rng(0)
    for index in range(6):
        blocks = Image.fromarray(generator.integers(0, 256, (6, 8, 3), np.uint8))
        blocks.resize((320, 240), Image.Resampling.NEAREST).save(tmp_path / "in" / f"{index}.PNG")

    def run(workers):
        folder = tmp_path / f"out{workers}"
        command = [sys.executable, EXAMPLE, tmp_path / "in", folder, "--workers", str(workers)]
        subprocess.run([*ISOLATED, *command], check=True, env=os.environ | LOCAL, timeout=300)
        return np.array([Image.open(path) for path in sorted(folder.iterdir())])

    alone = run(0)
    assert alone.shape == (6, 480, 640)
    assert 0.02 < np.count_nonzero(alone) / alone.size < 0.3
    np.testing.assert_array_equal(run(2), alone)
