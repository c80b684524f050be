"""A full disk and Ctrl-C leave the files that were there."""

import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import weft
from weft import ops

RUN = ["run", "model.mlir", "--input", "x.npy", "--output-dir", "out"]
OLD = {"output_0.npy": b"old", "output_1.npy": b"old"}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    """A model whose first output is small and whose second is large, and earlier results."""
    monkeypatch.chdir(tmp_path)
    x = np.float32([3])
    np.save("x.npy", x)
    model = weft.jit(lambda x: (-x, ops.broadcast(x, [100_000])), device="reference")
    Path("model.mlir").write_text(model.compile(x).mlir())
    Path("out").mkdir()
    for name, data in OLD.items():
        Path("out", name).write_bytes(data)


def read_folder(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def run_with_room_for(max_bytes, *arguments):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))

    command = [sys.executable, "-m", "weft", *arguments]
    return subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)


def test_a_full_disk_keeps_every_old_output():
    result = run_with_room_for(4096, *RUN, "--device", "reference")
    assert result.returncode == 1
    assert result.stderr == "weft: error: cannot write out/output_1.npy: File too large\n"
    assert read_folder("out") == OLD


def test_a_full_cache_only_costs_time(monkeypatch):
    monkeypatch.setenv("WEFT_CACHE_DIR", "cache")
    script = (
        "import resource, weft;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "print(weft.load('model.mlir', target='baseline').compile().dispatches)"
    )
    assert int(subprocess.check_output([sys.executable, "-c", script])) > 0
    assert read_folder("cache") == {}


def test_ctrl_c_while_writing_keeps_every_old_output(cli, monkeypatch):
    write = Path.write_bytes

    def write_until_interrupted(path, data):
        write(path, data[:4096])
        if len(data) > 4096:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", write_until_interrupted)
    assert cli(*RUN).status == 130
    assert read_folder("out") == OLD
