"""Resizing."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import starmap

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts, required
from weft._formats.onnx.resize_tables import Axis, Filter, resample
from weft._formats.onnx.tensors import to_channels_first, to_channels_last
from weft._ir.extent import bounds, is_at_least, is_same, require_at_least, typical
from weft._ir.tensor import Tensor
from weft._types import Size, as_axis

_NEAREST = {
    "round_prefer_floor": "half_down",
    "round_prefer_ceil": "half_up",
    "floor": "floor",
    "ceil": "ceil",
}
_NATIVE_COORDINATES = {"half_pixel", "asymmetric", "align_corners"}


@converts("Upsample", fixed=(1,), limits="Only `nearest` takes integers")
@converts(
    "Resize",
    fixed=(1, 2, 3),
    limits="Only `nearest` takes integers",
)
def resize(node: Node) -> Value:
    x = node.input()
    mode = node.choice("mode", "nearest", "linear", "cubic", "bilinear").removeprefix("bi")
    if mode != "nearest" and x.dtype.kind != "f":
        # Runtimes differ on whether they round or truncate.
        raise Error(f"mode = '{mode}' takes floats, got {x.dtype}")
    if node.operator == "Upsample" or node.opset < 11:
        axes = _read_early_axes(node, x)
    else:
        axes = _read_axes(node, x)
    axes = {i: axis for i, axis in axes.items() if not axis.keeps(x.shape[i])}
    sampler = Filter(
        mode,
        antialias=bool(node.integer("antialias", 0)),
        cubic_coefficient=node.real("cubic_coeff_a", -0.75),
        excludes_outside=bool(node.integer("exclude_outside", 0)),
        extrapolation=node.real("extrapolation_value", 0.0),
    )
    shape = [axes[i].size if i in axes else extent for i, extent in enumerate(x.shape)]
    if is_same(math.prod(shape), 0):
        return np.empty(shape, x.dtype)
    if mode != "cubic" and all(
        axis.coordinates in _NATIVE_COORDINATES and sampler.stretch(axis, x.shape[i]) == 1
        for i, axis in axes.items()
    ):
        return _resize_axes(x, "nearest" if mode == "nearest" else "bilinear", axes)
    for i, axis in axes.items():
        x = resample(x, i, axis, sampler)
    return x


def _resize_axes(x: Tensor, method: str, axes: dict[int, Axis]) -> Tensor:
    if x.ndim == 4 and len({(axis.coordinates, axis.nearest) for axis in axes.values()}) == 1:
        rule = next(iter(axes.values()))
        full = [axes.get(i, _kept(rule, extent)) for i, extent in enumerate(x.shape)]
        if set(axes) <= {2, 3}:
            return to_channels_first(_resize(to_channels_last(x), method, *full[2:]))
        if set(axes) <= {1, 2}:
            return _resize(x, method, *full[1:3])
    # Both methods are separable, so anything else goes one axis at a time.
    for i, axis in axes.items():
        before, after = x.shape[:i], x.shape[i + 1 :]
        row = x.reshape(math.prod(before), 1, x.shape[i], math.prod(after))
        x = _resize(row, method, _kept(axis, 1), axis).reshape(*before, axis.size, *after)
    return x


def _kept(rule: Axis, extent: int) -> Axis:
    return replace(rule, size=extent, step=Fraction(1))


def _resize(image: Tensor, method: str, y: Axis, x: Axis) -> Tensor:
    pairs = list(zip((y, x), image.shape[1:3], strict=True))
    step = None
    if x.coordinates != "align_corners" and not all(starmap(_spans, pairs)):
        step = [n for axis, extent in pairs for n in axis.find_step(extent).as_integer_ratio()]
    return ops.resize(
        image, (y.size, x.size), method, coordinates=x.coordinates, nearest=x.nearest, step=step
    )


def _spans(axis: Axis, extent: Size) -> bool:
    """Whether its step is the ratio of the extents."""
    step = axis.step
    return step is None or is_same(axis.size * step.numerator, extent * step.denominator)


def _read_early_axes(node: Node, x: Tensor) -> dict[int, Axis]:
    scales = node.constant(1).ravel().tolist() if node.has_input(1) else node.reals("scales", None)
    if node.opset < 7:
        scales = [1, 1, *(required(s, node.real(s, None)) for s in ("height_scale", "width_scale"))]
    axes = _scale(x, range(x.ndim), required("scales", scales))
    # As ONNX's own test cases have it, positions round up when an axis shrinks.
    return {
        i: replace(a, nearest="ceil" if a.find_step(x.shape[i]) > 1 else "floor")
        for i, a in axes.items()
    }


def _read_axes(node: Node, x: Tensor) -> dict[int, Axis]:
    indices = [as_axis(axis, x.ndim) for axis in node.ints("axes", range(x.ndim))]
    policy = node.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
    if node.has_input(3) and (sizes := node.extents(3)):
        axes = _fit(x, indices, sizes, policy)
    else:
        axes = _scale(x, indices, node.constant(2).ravel().tolist())

    nearest = _NEAREST[node.choice("nearest_mode", *_NEAREST)]
    mode = node.choice(
        "coordinate_transformation_mode",
        "half_pixel",
        "asymmetric",
        "align_corners",
        "pytorch_half_pixel",
        "half_pixel_symmetric",
        "tf_half_pixel_for_nn",
        "tf_crop_and_resize",
    )
    if (mode, nearest, node.text("mode") or "nearest") == (
        "tf_half_pixel_for_nn",
        "floor",
        "nearest",
    ):
        mode, nearest = "half_pixel", "half_up"
    if mode == "tf_crop_and_resize":
        bounds = node.constant(1).reshape(2, len(axes)).T.tolist()
        for i, (start, end) in zip(indices, bounds, strict=True):
            axes[i] = replace(axes[i], region=(_intended_ratio(start), _intended_ratio(end)))
    if mode in ("align_corners", "tf_crop_and_resize") and node.builder.strict:
        _check_whole(x, axes, mode)
    return {
        i: replace(axis, coordinates=_coordinates(mode, x.shape[i], axis), nearest=nearest)
        for i, axis in axes.items()
    }


def _check_whole(x: Tensor, axes: dict[int, Axis], mode: str) -> None:
    """ONNX's reference aligns a fractional corner. PyTorch and ONNX Runtime round it down."""
    for i, axis in axes.items():
        if _spans(axis, x.shape[i]):
            continue
        scaled = float(int(x.shape[i]) / axis.find_step(x.shape[i]))
        if axis.size > 1 and not math.isclose(axis.size, scaled, rel_tol=1e-6):
            raise Error(
                f"runtimes disagree on {mode} where the scaled size of axis {i}, "
                f"{scaled:g}, is not whole: give sizes instead of scales"
            )


def _coordinates(mode: str, extent: int, axis: Axis) -> str:
    if mode == "pytorch_half_pixel" and not axis.keeps(extent):
        if is_at_least(1, axis.size):
            return "asymmetric"
        require_at_least(axis.size, 2, f"{mode} treats a size of 1 apart: compile for that alone")
        return "half_pixel"
    if mode == "half_pixel_symmetric" and _spans(axis, extent):
        return "half_pixel"
    return mode


def _fit(x: Tensor, indices: Sequence[int], sizes: Sequence[Size], policy: str) -> dict[int, Axis]:
    if len(sizes) != len(indices) or min(map(typical, sizes)) < 1:
        raise Error(f"expected {len(indices)} positive sizes, got {sizes}")
    axes = {i: _stretch(x.shape[i], size) for i, size in zip(indices, sizes, strict=True)}
    if policy == "stretch":
        return axes
    steps = [axis.find_step(x.shape[i]) for i, axis in axes.items()]
    step, half = max(steps) if policy == "not_larger" else min(steps), Fraction(1, 2)
    return {i: Axis(math.floor(int(x.shape[i]) / step + half), step) for i in axes}


def _stretch(extent: Size, size: Size) -> Axis:
    likely = Axis(size, Fraction(typical(extent), typical(size)))
    return likely if _spans(likely, extent) else Axis(size, None)


def _scale(x: Tensor, indices: Sequence[int], scales: Sequence[float]) -> dict[int, Axis]:
    if len(scales) != len(indices) or not all(0 < scale < 2**31 for scale in scales):
        raise Error(f"expected {len(indices)} positive scales, got {scales}")
    return {
        i: Axis(_scale_extent(x.shape[i], scale), 1 / _intended_ratio(scale))
        for i, scale in zip(indices, scales, strict=True)
    }


def _scale_extent(extent: Size, scale: float) -> Size:
    """The product is taken in float32, so it can vary only where that is exact."""
    numerator, denominator = float(np.float32(scale)).as_integer_ratio()
    if numerator.bit_count() == 1 or bounds(extent)[1] * numerator <= 2**24:
        return extent * numerator // denominator
    return int(np.float32(int(extent)) * np.float32(scale))


def _intended_ratio(scale: float) -> Fraction:
    """A simple fraction that float32 rounds to `scale`: 3/5 for 0.60000002."""
    exact = Fraction(scale)
    candidates = (exact.limit_denominator(2**bits) for bits in range(32))
    return next((r for r in candidates if np.float32(float(r)) == np.float32(scale)), exact)
