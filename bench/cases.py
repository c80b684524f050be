"""What compare.py times: a model for Weft, its inputs, and what it should give."""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import peers
import weft
from weft import Tensor, ops

CACHE = Path(__file__).resolve().parents[1] / ".cache" / "bench"
PRODUCTS = ("matmul", "matmul_weights")
ATTENTION = "attention"


@dataclass
class Case:
    model: Any
    inputs: list[np.ndarray]
    expected: list[np.ndarray]
    tolerance: float
    flops: int | None = None


@dataclass
class Sample:
    model: Path
    inputs: list[np.ndarray]
    outputs: list[np.ndarray]


def export_network(name: str, batch: int, cache: Path) -> tuple[Path, Path]:
    """The model and its sample, made if they are missing. Otherwise, Weft needs no PyTorch."""
    files = cache / f"{name}-batch{batch}.onnx", cache / f"{name}-batch{batch}.npz"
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


def attention_operands(shape: list[int]) -> np.ndarray:
    """Queries, keys and values."""
    return np.random.default_rng(0).standard_normal((3, *shape), np.float32).astype(np.float16)


def is_network(name: str) -> bool:
    return name not in (*PRODUCTS, ATTENTION) and "/" not in name


def find_sample(name: str, batch: int | None, cache: Path) -> Sample:
    """Of a network, or of a folder that holds a model and numbered arrays."""
    if batch is not None:
        model, sample = export_network(name, batch, cache)
        x, outputs = read_sample(sample)
        return Sample(model, [x], outputs)

    def read_all(pattern: str) -> list[np.ndarray]:
        paths = Path(name).glob(f"{pattern}_*.npy")
        return list(map(np.load, sorted(paths, key=lambda x: int(x.stem.rpartition("_")[2]))))

    (model,) = Path(name).glob("model.*")
    return Sample(model, read_all("input"), read_all("*output"))


def _get_placement(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("device", "target", "matrix_units")}


def load_model(sample: Sample, options: argparse.Namespace) -> Case:
    precision, tolerance = ("f16", 1e-2) if options.precision == "f16" else (None, 1e-4)
    model = weft.load(sample.model, precision=precision, **_get_placement(options))
    return Case(model, sample.inputs, sample.outputs, tolerance)


def make_product(name: str, options: argparse.Namespace) -> Case:
    a, b = operands(options.matmul_size)
    constant = name == "matmul_weights"
    return Case(
        weft.jit(
            (lambda a: a @ b) if constant else (lambda a, b: a @ b), **_get_placement(options)
        ),
        [a] if constant else [a, b],
        [a.astype(np.float32) @ b.astype(np.float32)],
        1e-3,  # Only the result is rounded to float16.
        flops=2 * options.matmul_size**3,
    )


def make_attention(options: argparse.Namespace) -> Case:
    _, _, tokens, depth = shape = options.attention_shape
    inputs, scale = attention_operands(shape), depth**-0.5

    def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return ops.softmax(q @ k.transpose(0, 1, 3, 2) * scale) @ v

    def attend_exactly(q: np.ndarray, k: np.ndarray, v: np.ndarray) -> np.ndarray:
        weights = np.exp(q * scale @ k.T)  # The scores are too small to overflow.
        return weights @ v / weights.sum(-1, keepdims=True)

    heads = inputs.astype(np.float32).reshape(3, -1, tokens, depth)
    return Case(
        weft.jit(attend, **_get_placement(options)),
        list(inputs),
        [np.stack(list(map(attend_exactly, *heads))).reshape(shape)],
        1e-3,
        flops=4 * math.prod(shape) * tokens,
    )
