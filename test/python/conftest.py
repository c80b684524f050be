"""Puts every test under spirv-val and the validation layers, with poisoned outputs."""

import functools
import json
import math
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "validation")

import harness  # noqa: E402
import validation  # noqa: E402
from weft import _cli  # noqa: E402
from weft._ir.graph import Graph  # noqa: E402
from weft._native import runtime  # noqa: E402
from weft._runtime.vulkan import VulkanExecution  # noqa: E402

_CHECKS_SYNC = "false" if validation.overlaps_dispatches() else "true"
os.environ.update(validation.layer_settings(VALIDATE_SYNC=_CHECKS_SYNC))
# Most of the tests' time is lavapipe compiling kernels, which this halves.
os.environ.setdefault("GALLIVM_PERF", "nopt")
os.environ["WEFT_CACHE_DIR"] = ""


@pytest.fixture(autouse=True)
def _validated(monkeypatch, capfd):
    compile_graph, call = Graph.compile, VulkanExecution.call
    run_on, write = VulkanExecution.run_on, runtime().weft_buffer_write

    def compile_and_validate(graph, target, *, emit_spirv=False, **keywords):
        output = compile_graph(graph, target, emit_spirv=emit_spirv, **keywords)
        if not emit_spirv:
            validation.validate_program(output, json.loads(target) if "{" in target else None)
        return output

    def poison_and_call(execution, inputs):
        execution.poison()
        return call(execution, inputs)

    def poison_and_run_on(execution, buffers):
        execution.poison()
        for spec, buffer in zip(execution._outputs[::-1], buffers[::-1], strict=False):
            ones = b"\xff" * (math.prod(spec.shape) * spec.dtype.itemsize)
            write(buffer, 0, ones, len(ones))
        run_on(execution, buffers)

    monkeypatch.setattr(VulkanExecution, "run_on", poison_and_run_on)
    monkeypatch.setattr(Graph, "compile", compile_and_validate)
    monkeypatch.setattr(VulkanExecution, "call", poison_and_call)
    yield
    output = capfd.readouterr().out
    validation.assert_layers_are_silent(output)
    print(output, end="")


@pytest.fixture(params=[None, "baseline"], ids=["device", "baseline"])
def target(request):
    return request.param


@pytest.fixture
def check(target):
    """harness.check, once for the device's own target and once for `baseline`."""
    return functools.partial(harness.check, target=target)


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("WEFT_CORPUS"):
        pytest.skip("WEFT_CORPUS does not name the folder of third-party models")
    return Path(os.environ["WEFT_CORPUS"])


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """The `weft` command, in this process, in a folder of the test's own."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments):
        on_devices = "run", "compile", "bench", "tune", "quantize", "devices", "calibrate"
        if harness.DEVICE and command in on_devices:
            arguments = ("--device", harness.DEVICE, *arguments)
        try:
            status = _cli.main([command, *map(str, arguments)])
        except SystemExit as exit:
            status = exit.code
        out, err = capfd.readouterr()
        validation.assert_layers_are_silent(out)
        return harness.Outcome(status, out, err)

    return run
