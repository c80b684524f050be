"""One program for many sizes, beside a fixed program for each of three.

The sizes are the typical one, and about a quarter and four times its elements. Times are the
device's, and the two programs take turns. The cost of a new size is what the first submission at
that size takes the host, beyond a later one. ResNet-50 and all-MiniLM have seeded weights, and
their first export needs PyTorch.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import peers
import weft
from cases import CACHE
from measure import median_seconds, worst_error
from weft import Tensor, ops

_ALLOWED_AT_TYPICAL, _ALLOWED_ELSEWHERE = 1.1, 1.3
_TOLERANCE = 2e-2  # Of f16, summed in two orders.


@dataclass(frozen=True)
class Case:
    dims: tuple[weft.Dim, ...]
    # The inputs, for a value of each dimension.
    specs: Callable[..., list[weft.Spec]]
    # The typical size comes first.
    sizes: tuple[tuple[int, ...], ...]


CASES = {
    "yunet": Case(
        tuple(weft.Dim(name, 32, 1280, multiple=32, typical=640) for name in "hw"),
        lambda h, w: [weft.Spec((1, 3, h, w))],
        ((640, 640), (320, 320), (1280, 1280)),
    ),
    "resnet50": Case(
        (weft.Dim("batch", 1, 64, typical=16),),
        lambda batch: [weft.Spec((batch, 3, 224, 224))],
        ((16,), (4,), (64,)),
    ),
    "minilm": Case(
        (weft.Dim("tokens", 1, 512, typical=128),),
        lambda tokens: [weft.Spec((1, tokens), "int64")],
        ((128,), (32,), (512,)),
    ),
    "motion": Case(
        (weft.Dim("h", 3, 2160, typical=1080), weft.Dim("w", 3, 3840, typical=1920)),
        lambda h, w: [weft.Spec((h, w), "uint8")] * 2,
        ((1080, 1920), (540, 960), (2160, 3840)),
    ),
}
# The networks that are exported here, and the open axes of their inputs.
_OPEN_AXES = {"resnet50": {0: "batch"}, "minilm": {1: "tokens"}}


def export_networks(cache: Path) -> dict[str, Path]:
    cache.mkdir(parents=True, exist_ok=True)
    paths = {name: cache / f"{name}-open.onnx" for name in _OPEN_AXES}
    with peers.processes(len(paths)) as pool:
        exports = [
            pool.submit(peers.call, "networks.export_open", name, _OPEN_AXES[name], path)
            for name, path in paths.items()
            if not path.exists()
        ]
    for export in exports:
        export.result()
    return paths


def motion(frame: Tensor, background: Tensor) -> tuple[Tensor, Tensor]:
    smooth = ops.gaussian3x3(frame)
    mask = ops.dilate(ops.erode(ops.threshold(ops.absdiff(smooth, background), 25)))
    return mask, ops.accumulate_weighted(background, smooth, 0.05)


def draw(specs: list[weft.Spec]) -> list[np.ndarray]:
    """Token numbers are ones."""
    random = np.random.default_rng(0)
    return [
        np.ones(x.shape, x.dtype)
        if x.dtype == np.int64
        else random.uniform(0, 255, x.shape).astype(x.dtype)
        for x in specs
    ]


def run(program: weft.Program, inputs: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    results = program(*inputs)
    return results if isinstance(results, tuple) else (results,)


def time_in_turns(programs: list[weft.Program], runs: int) -> list[float]:
    """On the inputs of their last calls."""
    samples: list[list[float]] = []
    median_seconds(lambda: samples.append([x._execution.time() for x in programs]), runs)
    return [float(x) for x in np.median(samples[-runs:], axis=0)]


def time_new_size(program: weft.Program, specs: list[weft.Spec]) -> float:
    """The buffers are large enough already."""
    execution, seconds = program._execution, []
    program._known_sizes.clear()
    for _ in range(2):
        start = time.perf_counter()
        execution.resize(program._check(specs))
        execution.submit()
        seconds.append(time.perf_counter() - start)
        execution.wait()
    return seconds[0] - seconds[1]


def measure(name: str, source: Any, runs: int) -> bool:
    """Prints the rows, and tells whether each is within its allowance."""
    case, is_within = CASES[name], True
    varying = source.compile(*case.specs(*case.dims))
    for size in case.sizes:
        inputs = draw(case.specs(*size))
        fixed = source.compile(*inputs)
        if (error := worst_error(run(varying, inputs), run(fixed, inputs))) > _TOLERANCE:
            sys.exit(f"{name} at {size}: the two programs differ by {error:.2g}")
        own, other = time_in_turns([varying, fixed], runs)
        allowed = _ALLOWED_AT_TYPICAL if size == case.sizes[0] else _ALLOWED_ELSEWHERE
        is_within &= own <= allowed * other
        cells = name, "x".join(map(str, size)), f"{other * 1e3:.3f}", f"{own * 1e3:.3f}"
        print("|", " | ".join(cells), f"| {own / other:.2f} | |", flush=True)
    costs = [time_new_size(varying, case.specs(*size)) for size in case.sizes * 3]
    print(f"| {name} | | | | | {statistics.median(costs) * 1e3:.2f} |", flush=True)
    return is_within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yunet", type=Path, help="its ONNX model, with open dimensions")
    parser.add_argument("--cache", type=Path, default=CACHE, help="keeps the exported models")
    parser.add_argument("--device")
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    paths = {"yunet": options.yunet} | export_networks(options.cache)
    sources: dict[str, Any] = {
        name: weft.load(path, device=options.device, precision="f16")
        for name, path in paths.items()
        if path
    }
    sources["motion"] = weft.jit(motion, device=options.device)
    print("| Case | Size | Fixed, ms | Varying, ms | Ratio | A new size, ms on the host |")
    print("|---" * 6 + "|")
    results = [measure(name, source, options.runs) for name, source in sources.items()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
