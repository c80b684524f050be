#!/usr/bin/env python3
"""Times Weft and PyTorch side by side in float16, after checking Weft's results.

A case is one of torchvision's classifiers, `matmul` (two inputs) or `matmul_weights` (the right
operand is a constant). A time is the median by the host's clock, from submission to completion,
with one run in flight and the inputs already on the device.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import weft
from measure import median_seconds, relative_error

_DEFAULT_CASES = ["mobilenet_v2", "resnet50", "matmul", "matmul_weights"]
_NETWORK_TOLERANCE = 2e-2
_MATMUL_TOLERANCE = 1e-3  # Only the result is rounded to float16.
_COLUMNS = {
    "case": ("case", "<18", ""),
    "weft_ms": ("Weft ms", ">9", ".3f"),
    "pytorch_ms": ("PyTorch ms", ">11", ".3f"),
    "speedup": ("speed-up", ">9", ".2f"),
    "weft_tflops": ("Weft TFLOP/s", ">13", ".1f"),
    "pytorch_tflops": ("PyTorch's", ">10", ".1f"),
    "weft_error": ("Weft error", ">11", ".1e"),
    "pytorch_error": ("PyTorch's", ">10", ".1e"),
    "dispatches": ("dispatches", ">11", ""),
    "compile_s": ("compile s", ">10", ".1f"),
}


@dataclass
class Case:
    model: Any
    inputs: list[np.ndarray]
    expected: np.ndarray
    tolerance: float
    time_pytorch: Callable[[Any], tuple[float, np.ndarray]]
    flops: int | None = None


def network_case(name: str, options: argparse.Namespace) -> Case:
    model_path = options.cache / f"{name}-batch{options.batch}.onnx"
    sample_path = model_path.with_suffix(".npz")
    if not (model_path.exists() and sample_path.exists()):
        import networks  # With the cache filled, --no-pytorch does not need PyTorch.

        options.cache.mkdir(parents=True, exist_ok=True)
        networks.export(name, options.batch, model_path, sample_path)
    with np.load(sample_path) as sample:
        images, expected = sample["input"], sample["output"]
    return Case(
        weft.load(model_path, precision="f16"),
        [images],
        expected,
        _NETWORK_TOLERANCE,
        lambda pytorch: pytorch.time_network(name, images, options.runs),
    )


def matmul_case(name: str, options: argparse.Namespace) -> Case:
    side = options.matmul_size
    a, b = np.random.default_rng(0).standard_normal((2, side, side), np.float32).astype(np.float16)
    constant = name == "matmul_weights"
    return Case(
        weft.jit((lambda a: a @ b) if constant else (lambda a, b: a @ b)),
        [a] if constant else [a, b],
        a.astype(np.float32) @ b.astype(np.float32),
        _MATMUL_TOLERANCE,
        lambda pytorch: pytorch.time_matmul(a, b, options.runs),
        flops=2 * side**3,
    )


def measure(name: str, options: argparse.Namespace) -> dict[str, Any]:
    case = (matmul_case if name in ("matmul", "matmul_weights") else network_case)(name, options)
    start = time.perf_counter()
    program = case.model.compile(*case.inputs, device=options.device, target=options.target)
    row = {"case": name, "compile_s": time.perf_counter() - start}
    row |= {"device": program.device, "dispatches": program.dispatches}

    program._execution.poison()
    row["weft_error"] = error = relative_error(program(*case.inputs), case.expected)
    if not error < case.tolerance:
        raise weft.Error(f"wrong result: relative error {error:.2g}, over {case.tolerance:g}")

    def record(side: str, seconds: float) -> None:
        row[f"{side}_ms"] = seconds * 1e3
        if case.flops:
            row[f"{side}_tflops"] = case.flops / seconds / 1e12

    record("weft", median_seconds(program._execution.run, options.runs))
    if not options.no_pytorch:
        import pytorch

        seconds, output = case.time_pytorch(pytorch)
        record("pytorch", seconds)
        row["pytorch_error"] = relative_error(output, case.expected)
        row["speedup"] = row["pytorch_ms"] / row["weft_ms"]
    return row


def format_row(row: dict[str, Any]) -> str:
    return " ".join(
        format(format(row[key], digits) if key in row else "-", alignment)
        for key, (_, alignment, digits) in _COLUMNS.items()
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", default=_DEFAULT_CASES, help=f"default: {' '.join(_DEFAULT_CASES)}")
    add("--batch", type=positive, default=1, help="of the networks (default: 1)")
    add("--matmul-size", type=positive, default=4096, metavar="N", help="default: 4096")
    add("--runs", type=positive, default=200, help="timed runs of each side (default: 200)")
    add("--no-pytorch", action="store_true", help="time Weft alone")
    add("--device", help="Weft's device (default: the best GPU)")
    add("--target", help="Weft's target (default: the device)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add(
        "--cache",
        type=Path,
        default=Path(__file__).resolve().parents[1] / ".cache" / "bench",
        metavar="DIR",
        help="keeps the exported models (default: .cache/bench)",
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    print(" ".join(format(heading, alignment) for heading, alignment, _ in _COLUMNS.values()))
    rows = []
    for name in options.cases:
        try:
            rows.append(measure(name, options))
            print(format_row(rows[-1]), flush=True)
        except weft.Error as error:
            print(f"{name}: {error}", file=sys.stderr, flush=True)
    if rows:
        print(f"\n{rows[0]['device']}; networks at batch {options.batch}; median of {options.runs}")
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2) + "\n")
    return 0 if len(rows) == len(options.cases) else 1


if __name__ == "__main__":
    sys.exit(main())
