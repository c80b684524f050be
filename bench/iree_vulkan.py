"""IREE's side: its Vulkan back end, compiled and timed by its own tools."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.transformers.onnx_model import OnnxModel

from cases import Sample
from peers import CannotRunError, Timings

_IMPORT = "iree.compiler.tools.import_onnx"
_COMPILE = "iree.compiler.tools.scripts.iree_compile"
_RUN = "iree._runtime.scripts.iree_run_module"
_BENCHMARK = "iree._runtime.scripts.iree_benchmark_module"
_TIMING_FLAGS = [
    "--benchmark_format=json",
    "--benchmark_min_warmup_time=0.5",
    "--benchmark_min_time=0.05s",
    "--benchmark_repetitions=5",
    "--time_unit=us",
]
_MAX_SECONDS = 300
_OLDEST_OPSET = 17


def prepare_model(
    sample: Sample, cache: Path, precision: str, target: str
) -> Callable[[int], Timings]:
    """A time is the median of five means, with the inputs on the device."""
    model, inputs = sample.model, sample.inputs
    key = hashlib.sha256(f"{model.resolve()} {precision} {target}".encode()).hexdigest()
    folder = cache / f"iree-{key[:16]}"
    folder.mkdir(exist_ok=True)
    module = folder / "model.vmfb"
    flags = ["--iree-hal-target-device=vulkan", f"--iree-vulkan-target={target}"]
    if precision == "f16":
        inputs = [x.astype(np.float16) if x.dtype == np.float32 else x for x in inputs]
    if not module.exists():
        source = (
            _import_onnx(model, inputs, precision, folder) if model.suffix == ".onnx" else model
        )
        _run(_COMPILE, source, *flags, "-o", module)

    call = [f"--module={module}", "--device=vulkan", "--function=main"]
    for index, array in enumerate(inputs):
        np.save(folder / f"input_{index}.npy", array)
        call.append(f"--input=@{folder}/input_{index}.npy")
    results = [folder / f"output_{index}.npy" for index in range(len(sample.outputs))]

    def time(_: int) -> Timings:
        _run(_RUN, *call, *(f"--output=@{path}" for path in results))
        report = json.loads(_run(_BENCHMARK, *call, *_TIMING_FLAGS))
        (median,) = (x for x in report["benchmarks"] if x.get("aggregate_name") == "median")
        return {"iree": (median["real_time"] / 1e6, [np.load(path) for path in results])}

    return time


def _import_onnx(path: Path, inputs: list[np.ndarray], precision: str, folder: Path) -> Path:
    """With the shapes fixed, as Weft has them."""
    model = onnx.load(path)
    model.graph.name = "main"
    weights = {tensor.name for tensor in model.graph.initializer}
    declared = [value for value in model.graph.input if value.name not in weights]
    for value, array in zip(declared, inputs, strict=True):
        for dimension, extent in zip(value.type.tensor_type.shape.dim, array.shape, strict=True):
            dimension.dim_value = extent
    if precision == "f16":  # IREE's own demotion leaves a signature that no call satisfies.
        converter = OnnxModel(model)
        converter.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=False)
        converter.topological_sort()
        model = converter.model
    onnx.save(model, folder / "model.onnx")
    is_old = any(not x.domain and x.version < _OLDEST_OPSET for x in model.opset_import)
    upgrade = [f"--opset-version={_OLDEST_OPSET}"] * is_old
    _run(_IMPORT, folder / "model.onnx", *upgrade, "-o", folder / "model.mlir")
    return folder / "model.mlir"


def _run(tool: str, *arguments: object) -> str:
    command = [sys.executable, "-m", tool, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=_MAX_SECONDS)
    if result.returncode:
        lines = result.stderr.strip().splitlines() or [f"status {result.returncode}"]
        cause = next((line for line in lines if "error" in line.lower()), lines[0])
        raise CannotRunError(f"{tool.rpartition('.')[2]}: {cause[:300]}")
    return result.stdout
