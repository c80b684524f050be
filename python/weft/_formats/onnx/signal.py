"""Fourier transforms."""

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import widened
from weft._ir.tensor import Tensor
from weft._types import Array, as_axis

_LONGEST = 4096
_LIMITS = f"A matrix product; at most {_LONGEST} points"


def _twiddles(inputs: int, outputs: int, length: int) -> Array:
    if not 0 < length <= _LONGEST:
        raise Error(f"transforms of 1 to {_LONGEST} points are supported, not {length}")
    turns = np.outer(np.arange(inputs), np.arange(outputs)) % length / length
    # Rounding makes exact zeros of those that should be.
    return np.asarray(np.exp(-2j * np.pi * turns).round(14))


def _multiply(x: Tensor, matrix: Array) -> Tensor:
    """[..., inputs, 1 or 2] times a complex matrix, as [..., outputs, 2]."""
    *batch, inputs, parts = x.shape
    if parts not in (1, 2):
        raise Error(f"the last axis must hold a real part, or both parts, not {parts} numbers")
    rows = np.stack([matrix, 1j * matrix][:parts], 1).astype(np.complex64)
    real = rows.view(np.float32).reshape(inputs * parts, -1)
    return (widened(x).reshape(-1, inputs * parts) @ real).reshape(*batch, -1, 2).astype(x.dtype)


@converts("DFT", fixed=(1, 2), limits=f"{_LIMITS}; the inverse only with `onesided`")
def dft(node: Node) -> Value:
    x = node.input()
    default = node.integer("axis", 1) if node.opset < 20 else -2
    axis = as_axis(node.whole(2) if node.has_input(2) else default, x.ndim)
    inverse, onesided = bool(node.integer("inverse", 0)), node.integer("onesided", 0)
    if inverse and not onesided:
        raise Error("the inverse is supported only with onesided = 1, which gives a real signal")
    extent = x.shape[axis]
    length = node.whole(1) if node.has_input(1) else 2 * (extent - 1) if inverse else extent
    half = length // 2 + 1
    inputs = min(extent, half if inverse else length)
    matrix = _twiddles(inputs, half if onesided and not inverse else length, length)
    if inverse:
        matrix = matrix.conj() / length
        matrix[1 : (length + 1) // 2] *= 2  # Each of these stands for its mirror image too.

    order = [*(i for i in range(x.ndim - 1) if i != axis), axis, x.ndim - 1]
    y = _multiply(x.transpose(order)[..., :inputs, :], matrix)
    return (y[..., :1] if inverse else y).transpose(np.argsort(order))


@converts("STFT", fixed=(1, 3), limits=_LIMITS)
def stft(node: Node) -> Value:
    x, step, window = node.input(), node.whole(1), node.optional(2)
    x = x[..., None] if x.ndim == 2 else x
    length = node.whole(3) if node.has_input(3) else len(x[0] if window is None else window)
    if step < 1 or length > x.shape[1]:
        raise Error(f"frames of {length}, {step} apart, do not suit the shape {x.shape}")
    outputs = length // 2 + 1 if node.integer("onesided", 1) else length
    matrix = _twiddles(length, outputs, length)
    starts = np.arange(0, x.shape[1] - length + 1, step, dtype=np.int32)[:, None]
    frames = ops.gather(x, ops.add(starts, np.arange(length, dtype=np.int32)), 1)
    return _multiply(frames if window is None else frames * window[:, None], matrix)
