"""Resize and its forerunner, Upsample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts, required
from weft._onnx.window import to_channels_first, to_channels_last
from weft._tensor import Tensor
from weft.ops._operands import as_axis

_NEAREST = {
    "round_prefer_floor": "half_down",
    "round_prefer_ceil": "half_up",
    "floor": "floor",
    "ceil": "ceil",
}


@dataclass(frozen=True)
class _Axis:
    """How one axis is sampled. The defaults leave it as it is."""

    size: int
    step: Fraction = Fraction(1)
    coordinates: str = "asymmetric"
    nearest: str = "floor"


@converts("Resize", "Upsample")
def resize(node: Node) -> Value:
    x = node.input()
    method = "nearest" if node.choice("mode", "nearest", "linear") == "nearest" else "bilinear"
    if method == "bilinear" and x.dtype.kind != "f":
        # Weft's exact result is not what ONNX's arithmetic in floats gives.
        raise Error(f"mode = 'linear' takes floats, got {x.dtype}")
    if node.operator == "Upsample" or node.opset < 11:
        axes = _read_early_axes(node, x)
    else:
        axes = _read_axes(node, x, method)
    axes = {i: axis for i, axis in axes.items() if axis.size != x.shape[i] or axis.step != 1}

    if x.ndim == 4 and len({(axis.coordinates, axis.nearest) for axis in axes.values()}) == 1:
        rule = next(iter(axes.values()))
        full = [axes.get(i, _kept(rule, extent)) for i, extent in enumerate(x.shape)]
        if set(axes) <= {2, 3}:
            return to_channels_first(_resize(to_channels_last(x), method, *full[2:]), 4)
        if set(axes) <= {1, 2}:
            return _resize(x, method, *full[1:3])
    # Both methods are separable, so anything else goes one axis at a time.
    for i, axis in axes.items():
        before, after = x.shape[:i], x.shape[i + 1 :]
        row = x.reshape(math.prod(before), 1, x.shape[i], math.prod(after))
        x = _resize(row, method, _kept(axis, 1), axis).reshape(*before, axis.size, *after)
    return x


def _kept(rule: _Axis, extent: int) -> _Axis:
    return replace(rule, size=extent, step=Fraction(1))


def _resize(image: Tensor, method: str, y: _Axis, x: _Axis) -> Tensor:
    implied = y.step * y.size == image.shape[1] and x.step * x.size == image.shape[2]
    step = (*y.step.as_integer_ratio(), *x.step.as_integer_ratio())
    return ops.resize(
        image,
        (y.size, x.size),
        method,
        coordinates=x.coordinates,
        nearest=x.nearest,
        step=None if implied or x.coordinates == "align_corners" else step,
    )


def _read_early_axes(node: Node, x: Tensor) -> dict[int, _Axis]:
    scales = node.constant(1).ravel().tolist() if node.has_input(1) else node.reals("scales", None)
    axes = _scale(x, range(x.ndim), required("scales", scales))
    # As ONNX's own test cases have it, positions round up when an axis shrinks.
    return {i: replace(a, nearest="ceil" if a.step > 1 else "floor") for i, a in axes.items()}


def _read_axes(node: Node, x: Tensor, method: str) -> dict[int, _Axis]:
    # These matter only to the cubic mode and to tf_crop_and_resize.
    node.ignore("cubic_coeff_a", "exclude_outside", "extrapolation_value")
    indices = [as_axis(axis, x.ndim) for axis in node.ints("axes", range(x.ndim))]
    policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    if node.has_input(3) and (sizes := node.int_list(3)):
        axes = _fit(x, indices, sizes, policy)
    else:
        axes = _scale(x, indices, node.constant(2).ravel().tolist())

    shrinks = any(axis.step > 1 for axis in axes.values())
    if node.integer("antialias", 0) and method == "bilinear" and shrinks:
        raise Error("antialias = 1 is not supported")
    nearest = _NEAREST[node.choice("nearest_mode", *_NEAREST)]
    mode = node.choice(
        "coordinate_transformation_mode",
        "half_pixel",
        "asymmetric",
        "align_corners",
        "pytorch_half_pixel",
        "half_pixel_symmetric",
        "tf_half_pixel_for_nn",
    )
    if mode == "tf_half_pixel_for_nn":
        if (method, nearest) != ("nearest", "floor"):
            raise Error(f"{mode} is supported only with the nearest mode floor")
        mode, nearest = "half_pixel", "half_up"
    return {
        i: replace(axis, coordinates=_coordinates(mode, x.shape[i], axis), nearest=nearest)
        for i, axis in axes.items()
    }


def _coordinates(mode: str, extent: int, axis: _Axis) -> str:
    if mode == "pytorch_half_pixel":
        return "half_pixel" if axis.size > 1 else "asymmetric"
    if mode == "half_pixel_symmetric":
        if axis.size * axis.step != extent:
            raise Error(f"{mode} is supported only where the scaled size is whole")
        return "half_pixel"
    return mode


def _fit(x: Tensor, indices: Sequence[int], sizes: Sequence[int], policy: str) -> dict[int, _Axis]:
    if len(sizes) != len(indices) or min(sizes) < 1:
        raise Error(f"expected {len(indices)} positive sizes, got {sizes}")
    steps = {i: Fraction(x.shape[i], size) for i, size in zip(indices, sizes, strict=True)}
    if policy != "stretch":
        common = max(steps.values()) if policy == "not_larger" else min(steps.values())
        steps = dict.fromkeys(steps, common)
    half = Fraction(1, 2)
    return {i: _Axis(math.floor(x.shape[i] / step + half), step) for i, step in steps.items()}


def _scale(x: Tensor, indices: Sequence[int], scales: Sequence[float]) -> dict[int, _Axis]:
    if len(scales) != len(indices) or not all(0 < scale < 2**31 for scale in scales):
        raise Error(f"expected {len(indices)} positive scales, got {scales}")
    return {
        i: _Axis(int(np.float32(x.shape[i]) * np.float32(scale)), 1 / _intended_ratio(scale))
        for i, scale in zip(indices, scales, strict=True)
    }


def _intended_ratio(scale: float) -> Fraction:
    """A simple fraction that float32 rounds to `scale`: 3/5 for 0.60000002."""
    exact = Fraction(scale)
    candidates = (exact.limit_denominator(2**bits) for bits in range(32))
    return next((r for r in candidates if np.float32(float(r)) == np.float32(scale)), exact)
