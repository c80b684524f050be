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
import torchvision

import weft

TOLERANCE = 1e-4
EXPORTERS = ("dynamo", "torchscript")
_CALIBRATION_SAMPLES = 4
_NO_BACKBONE = {"weights_backbone": None}
_NO_AUXILIARIES = {"aux_logits": False, "init_weights": True}

# Each one's input without the batch, and its keywords. The slowest to export come first.
ARCHITECTURES = {
    "maxvit_t": ((3, 224, 224), {}),
    "swin3d_t": ((3, 4, 64, 64), {}),
    "swin_v2_t": ((3, 128, 128), {}),
    "swin_t": ((3, 128, 128), {}),
    "densenet121": ((3, 96, 96), {}),
    "raft_small": ((6, 128, 128), {}),
    "vit_b_32": ((3, 224, 224), {}),
    "inception_v3": ((3, 139, 139), _NO_AUXILIARIES),
    "fcos_resnet50_fpn": ((3, 128, 160), _NO_BACKBONE),
    "ssdlite320_mobilenet_v3_large": ((3, 320, 320), _NO_BACKBONE),
    "s3d": ((3, 16, 224, 224), {}),
    "efficientnet_b0": ((3, 128, 128), {}),
    "regnet_y_400mf": ((3, 128, 128), {}),
    "deeplabv3_mobilenet_v3_large": ((3, 128, 160), _NO_BACKBONE),
    "lraspp_mobilenet_v3_large": ((3, 128, 160), _NO_BACKBONE),
    "convnext_tiny": ((3, 96, 96), {}),
    "fcn_resnet50": ((3, 65, 97), _NO_BACKBONE),
    "googlenet": ((3, 128, 128), _NO_AUXILIARIES),
    "resnext50_32x4d": ((3, 96, 96), {}),
    "shufflenet_v2_x0_5": ((3, 128, 128), {}),
    "r2plus1d_18": ((3, 8, 56, 56), {}),
    "mnasnet0_5": ((3, 128, 128), {}),
    "mobilenet_v2": ((3, 128, 128), {}),
    "alexnet": ((3, 224, 224), {}),
    "squeezenet1_1": ((3, 128, 128), {}),
}


class Network(torch.nn.Module):
    """One tensor in, and a tuple out. A detector stops at its heads, before any data decides."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = torchvision.models.get_model(name, weights=None, **ARCHITECTURES[name][1])

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        family = type(self.model).__module__
        if "optical_flow" in family:
            return (self.model(x[:, :3], x[:, 3:], num_flow_updates=2)[-1],)
        if "detection" in family:
            return tuple(self.model.head(list(self.model.backbone(x).values())).values())
        result = self.model(x)
        return tuple(result.values()) if isinstance(result, dict) else (result,)


def build(name: str) -> Network:
    """An untrained network whose batch norms have seen data. Without that, some output zeros."""
    torch.manual_seed(0)
    network = Network(name).eval()
    for path, parameter in network.named_parameters():
        if path.endswith("layer_scale"):
            torch.nn.init.uniform_(parameter, 0.2, 0.6)
        elif not parameter.any():
            torch.nn.init.normal_(parameter, std=0.02)
    kinds = (torch.nn.BatchNorm2d, torch.nn.BatchNorm3d)
    norms = [module for module in network.modules() if isinstance(module, kinds)]
    for norm in norms:
        norm.momentum = 1.0
        torch.nn.init.uniform_(norm.train().weight, 0.4, 0.6)
        torch.nn.init.uniform_(norm.bias, 0.2, 0.8)
    if norms:
        with torch.no_grad():
            network(samples(name, _CALIBRATION_SAMPLES, seed=0))
    return network.eval()


def samples(name: str, count: int, seed: int) -> torch.Tensor:
    """Noise at several scales. White noise alone pools to the same features in every sample."""
    channels, *size = ARCHITECTURES[name][0]
    generator = torch.Generator().manual_seed(seed)
    layers = (
        torch.randn(count, channels, *(min(side, n) for n in size), generator=generator)
        for side in (1, 4, 16, max(size))
    )
    return sum(torch.nn.functional.interpolate(layer, size=size) for layer in layers) / 2


def export(name: str, exporter: str, path: Path) -> None:
    """Writes the model, and beside it an input and PyTorch's outputs."""
    network, x = build(name), samples(name, 1, seed=1)
    with torch.no_grad():
        outputs = [y.numpy() for y in network(x)]
    torch.onnx.export(network, (x,), path, dynamo=exporter == "dynamo", verbose=False)
    np.savez(path.with_suffix(".npz"), x.numpy(), *outputs)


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
        if not path.with_suffix(".npz").exists():
            export(name, exporter, path)
        x, *wanted = np.load(path.with_suffix(".npz")).values()
        row["export_s"] = round(time.perf_counter() - start, 1)
        program = weft.load(path, device=options.device, target=options.target).compile(x)
        row["dispatches"] = program.dispatches
        if not options.compile_only:
            outputs = program(x)
            pairs = zip(outputs if isinstance(outputs, tuple) else [outputs], wanted, strict=True)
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
