"""The cache of programs and pipelines on disk."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import harness
import weft
from onnx_models import ModelBuilder
from weft import ops
from weft._ir import graph
from weft._runtime import cache

X, WEIGHTS = harness.random((3, 40)), harness.random((40, 40))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WEFT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compilations(monkeypatch):
    """A list that grows whenever the compiler runs."""
    calls, compile_graph = [], graph.Graph.compile

    def counting(*arguments, **keywords):
        calls.append(None)
        return compile_graph(*arguments, **keywords)

    monkeypatch.setattr(graph.Graph, "compile", counting)
    return calls


def run(x=X, weights=WEIGHTS, slope=0.1, tolerance=None, **options):
    """Traces anew, as another process would."""
    layer = weft.jit(lambda x: ops.leaky_relu(x @ weights, slope), device=harness.DEVICE, **options)
    harness.assert_close(layer(x), np.maximum(x @ weights, slope * (x @ weights)), tolerance)
    return layer.compile(x)


def test_an_equal_program_is_compiled_once(folder, compilations):
    assert run()._binary == run()._binary
    assert len(compilations) == 1
    assert sorted(path.suffix for path in folder.iterdir()) == [".pipelines", ".program"]


def test_the_default_folder_follows_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("WEFT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    run()
    assert len(list((tmp_path / "weft").iterdir())) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"x": X[:2]},
        {"weights": np.where(np.arange(1600).reshape(40, 40) == 801, np.float32(9), WEIGHTS)},
        {"slope": 0.2},
        {"precision": "f16", "tolerance": 1e-2},
        {"fuse": False},
        {"target": "baseline"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_whatever_changes_the_program_changes_the_key(folder, compilations, change):
    run()
    run(**change)
    assert len(compilations) == 2


def test_another_build_of_the_compiler_shares_nothing(folder, compilations, monkeypatch):
    run()
    monkeypatch.setattr(cache, "compiler_identity", lambda: (1, 2, 3, 4))
    run()
    assert len(compilations) == 2


def test_a_target_file_counts_by_its_contents(folder, tmp_path):
    for name in ("first", "other"):
        (tmp_path / "target.json").write_text(json.dumps({"name": name}))
        assert harness.describe(run(target=tmp_path / "target.json"))["target"] == name


def test_names_and_first_values_count(folder, tmp_path):
    for first, name in enumerate(("one", "two")):
        model = ModelBuilder()
        path = model.save(tmp_path / "m.onnx", model.Relu(model.input("x", [4]), name=name))
        program = weft.load(path).compile(target="baseline")
        assert harness.describe(program)["dispatch_list"][0]["nodes"] == [name]

        state = weft.State(np.full(500, first + 1, np.int32))
        read = weft.jit(lambda x, state=state: state.value + x)
        read.compile(np.int32(0), target="baseline").save(tmp_path / "read.weft")
        saved = weft.load(tmp_path / "read.weft", device=harness.DEVICE)
        assert (saved(np.int32(0)) == first + 1).all()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:-9] + b"different"],
    ids=["empty", "truncated", "altered"],
)
def test_damaged_files_are_replaced(folder, compilations, damage):
    run()
    for path in folder.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    damaged = {path: path.read_bytes() for path in folder.iterdir()}
    run()
    run()
    assert len(compilations) == 2
    assert all(path.read_bytes() != data for path, data in damaged.items())


@pytest.mark.parametrize("name", ["", "file/folder"], ids=["off", "unwritable"])
def test_programs_run_without_a_cache(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("WEFT_CACHE_DIR", name)
    (tmp_path / "file").touch()
    run()
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_read_only_cache_is_still_read(folder, compilations, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    run()
    # Permissions would not stop root.
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(cache.Path, "write_bytes", refuse)
    run()
    run(slope=0.3)
    assert len(compilations) == 2
    assert len(list(folder.glob("*.program"))) == 1


def test_the_oldest_entries_are_evicted_and_nothing_else(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MAX_BYTES", 2**20)
    names = ["mine.program", "a" * 32 + ".pipelines", "b" * 32 + ".program", "c" * 32 + ".program"]
    folder.mkdir()
    for used, name in enumerate(names):
        (folder / name).write_bytes(bytes(600_000))
        os.utime(folder / name, (used, used))
    run()
    assert [(folder / name).exists() for name in names] == [True, False, False, True]


def test_processes_share_a_cache(folder, compilations):
    script = (
        "import weft\n"
        "for size in range(1, 9):\n"
        "    weft.jit(lambda x: -x).compile(weft.Spec([size]), target='baseline')"
    )
    environment = os.environ | {"PYTHONPATH": str(harness.ROOT / "python")}
    racers = [subprocess.Popen([sys.executable, "-c", script], env=environment) for _ in range(2)]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert len(list(folder.iterdir())) == 8
    negate = weft.jit(lambda x: -x, target="baseline", device=harness.DEVICE)
    assert negate(np.ones(5, np.float32)).tolist() == [-1] * 5
    assert not compilations
