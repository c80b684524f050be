"""What compare.py times: a model for Weft, its inputs, and what it should give."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import peers
import weft

CACHE = Path(__file__).resolve().parents[1] / ".cache" / "bench"
PRODUCTS = ("matmul", "matmul_weights")


@dataclass
class Case:
    model: Any
    inputs: list[np.ndarray]
    expected: list[np.ndarray]
    tolerance: float
    flops: int | None = None


def network_files(name: str, batch: int, cache: Path) -> tuple[Path, Path]:
    """The model, and the sample that is written after it."""
    return cache / f"{name}-batch{batch}.onnx", cache / f"{name}-batch{batch}.npz"


def export_network(name: str, batch: int, cache: Path) -> tuple[Path, Path]:
    """Those two, made if they are missing. Otherwise, Weft needs no PyTorch."""
    files = network_files(name, batch, cache)
    if not all(path.exists() for path in files):
        with peers.processes(1) as process:
            process.submit(peers.call, "networks.export", name, batch, *files).result()
    return files


def read_sample(path: Path) -> tuple[np.ndarray, list[np.ndarray]]:
    """A network's input, and its outputs in float32."""
    with np.load(path) as sample:
        x, *outputs = sample.values()
    return x, outputs


def operands(side: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((2, side, side), np.float32).astype(np.float16)


def load_case(name: str, batch: int | None, options: argparse.Namespace) -> Case:
    where = {"device": options.device, "target": options.target}
    where["matrix_units"] = options.matrix_units
    if batch is not None:
        model_path, sample_path = network_files(name, batch, options.cache)
        x, outputs = read_sample(sample_path)
        precision, tolerance = ("f16", 1e-2) if options.precision == "f16" else (None, 1e-4)
        return Case(weft.load(model_path, precision=precision, **where), [x], outputs, tolerance)
    a, b = operands(options.matmul_size)
    constant = name == "matmul_weights"
    return Case(
        weft.jit((lambda a: a @ b) if constant else (lambda a, b: a @ b), **where),
        [a] if constant else [a, b],
        [a.astype(np.float32) @ b.astype(np.float32)],
        1e-3,  # Only the result is rounded to float16.
        flops=2 * options.matmul_size**3,
    )
