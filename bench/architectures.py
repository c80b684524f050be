"""Checks Weft against PyTorch in float32, on torchvision's families and both ONNX exporters.

It needs torch, torchvision and onnxscript. Weights are seeded, so nothing is downloaded.
"""

import argparse
import json
import logging
import math
import multiprocessing
import os
import sys
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

import numpy as np
import torch

import networks
import weft
from cases import read_sample

TOLERANCE = 1e-4
EXPORTERS = ("dynamo", "torchscript")

# Each one's input without the batch. The slowest to export come first.
ARCHITECTURES = {
    "maxvit_t": (3, 224, 224),
    "swin3d_t": (3, 4, 64, 64),
    "swin_v2_t": (3, 128, 128),
    "swin_t": (3, 128, 128),
    "densenet121": (3, 96, 96),
    "raft_small": (6, 128, 128),
    "vit_b_32": (3, 224, 224),
    "inception_v3": (3, 139, 139),
    "fcos_resnet50_fpn": (3, 128, 160),
    "ssdlite320_mobilenet_v3_large": (3, 320, 320),
    "s3d": (3, 16, 224, 224),
    "efficientnet_b0": (3, 128, 128),
    "regnet_y_400mf": (3, 128, 128),
    "deeplabv3_mobilenet_v3_large": (3, 128, 160),
    "lraspp_mobilenet_v3_large": (3, 128, 160),
    "convnext_tiny": (3, 96, 96),
    "fcn_resnet50": (3, 65, 97),
    "googlenet": (3, 128, 128),
    "resnext50_32x4d": (3, 96, 96),
    "shufflenet_v2_x0_5": (3, 128, 128),
    "r2plus1d_18": (3, 8, 56, 56),
    "mnasnet0_5": (3, 128, 128),
    "mobilenet_v2": (3, 128, 128),
    "alexnet": (3, 224, 224),
    "squeezenet1_1": (3, 128, 128),
}


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    if got.shape != want.shape:
        raise ValueError(f"expected the shape {want.shape}, got {got.shape}")
    # A floor under this norm would let outputs that are nearly zero, or nearly constant, pass.
    if not want.std() > 0.01 * np.abs(want).mean():
        raise ValueError("PyTorch's output is nearly constant")
    return float(np.linalg.norm(got.astype(np.float64) - want) / np.linalg.norm(want))


def check(name: str, exporter: str, options: argparse.Namespace) -> dict[str, object]:
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    row: dict[str, object] = {"architecture": name, "exporter": exporter}
    path, start = options.cache / f"{name}-{exporter}.onnx", time.perf_counter()
    try:
        sample = path.with_suffix(".npz")
        if not sample.exists():
            networks.export(name, 1, path, sample, ARCHITECTURES[name], dynamo=exporter == "dynamo")
        x, wanted = read_sample(sample)
        row["export_s"] = round(time.perf_counter() - start, 1)
        program = weft.load(path, device=options.device, target=options.target).compile(x)
        row["dispatches"] = program.dispatches
        if not options.compile_only:
            pairs = zip(program._run([x]), wanted, strict=True)
            row["error"] = error = float(np.max([relative_error(*pair) for pair in pairs]))
            if math.isnan(error) or error >= TOLERANCE:
                row["failure"] = "the outputs differ"
    except Exception as error:  # PyTorch's exporters raise many kinds.
        row["failure"] = f"{type(error).__name__}: {error}"[:600]
    return row | {"total_s": round(time.perf_counter() - start, 1)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the default is all")
    parser.add_argument("--exporter", choices=EXPORTERS, help="the default is both")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes")
    parser.add_argument("--device")
    parser.add_argument("--target")
    parser.add_argument("--compile-only", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the exports")
    parser.add_argument("--json", type=Path, help="where to write the rows, as they come")
    options = parser.parse_args()
    if unknown := set(options.names) - set(ARCHITECTURES):
        parser.error(f"unknown architecture {min(unknown)}: expected {', '.join(ARCHITECTURES)}")
    exporters = [options.exporter] if options.exporter else EXPORTERS

    rows = []
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(options.jobs, context) as pool,
    ):
        options.cache = options.cache or Path(folder)
        options.cache.mkdir(parents=True, exist_ok=True)
        names = options.names or ARCHITECTURES
        jobs = [pool.submit(check, name, each, options) for name in names for each in exporters]
        for job in as_completed(jobs):
            rows.append(job.result())
            print(*(f"{key}={value}" for key, value in rows[-1].items()), flush=True)
            if options.json:
                options.json.write_text(json.dumps(rows, indent=1))
    failures = sum("failure" in row for row in rows)
    print(f"{len(rows) - failures} of {len(rows)} {'compile' if options.compile_only else 'match'}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
