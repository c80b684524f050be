"""Sampling at positions that a tensor gives."""

import itertools
import math
from functools import reduce

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import Value, positions
from weft._formats.indices import checked
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import per_channel, to_channels_first, to_channels_last, widened
from weft._formats.onnx.window import read_explicit_window
from weft._ir.tensor import Tensor, emit


@converts("GridSample", limits="Floats; two or three spatial axes")
def grid_sample(node: Node) -> Value:
    mode = node.choice("mode", "linear", "nearest", "cubic", "bilinear", "bicubic")
    sampled = emit(
        "grid_sample",
        to_channels_last(node.input(0)),
        node.input(1),
        interpolation=mode.removeprefix("bi"),
        padding=node.choice("padding_mode", "zeros", "border", "reflection"),
        align_corners=bool(node.integer("align_corners", 0)),
    )
    return to_channels_first(sampled)


@converts("AffineGrid", fixed=(1,))
def affine_grid(node: Node) -> Value:
    """ONNX's own definition fails on a batch or an extent of 1."""
    matrices, size = node.input(0), node.int_list(1) or []
    axes = len(size) - 2
    if axes not in (2, 3) or matrices.shape != (size[0], axes, axes + 1):
        raise Error(f"matrices of the shape {matrices.shape} do not suit the size {size}")
    aligns_corners, entries = node.integer("align_corners", 0), widened(matrices)
    entries = entries.reshape(size[0], *[1] * axes, axes, axes + 1)
    terms = []
    for column, extent in enumerate(reversed(size[2:])):
        step = 2 / max(extent - 1 if aligns_corners else extent, 1)
        # A lone corner is the last one, as in ONNX Runtime.
        first = (1 if extent == 1 else -1) if aligns_corners else step / 2 - 1
        centres = positions(extent, column + 1) * step + first
        terms.append(entries[..., column] * centres)
    return reduce(ops.add, [*terms, entries[..., axes]]).astype(matrices.dtype)


@converts("RoiAlign")
def roi_align(node: Node) -> Value:
    coordinates = node.choice("coordinate_transformation_mode", "half_pixel", "output_half_pixel")
    pooled = emit(
        "roi_align",
        to_channels_last(node.input(0)),
        node.input(1),
        checked(node.input(2), node.input(0).shape[0], from_end=False),
        size=(node.integer("output_height", 1), node.integer("output_width", 1)),
        pooling=node.choice("mode", "avg", "max"),
        sampling_ratio=node.integer("sampling_ratio", 0),
        spatial_scale=node.real("spatial_scale", 1.0),
        half_pixel=coordinates == "half_pixel" and node.opset >= 16,
    )
    return to_channels_first(pooled)


@converts("DeformConv", limits="Two spatial axes")
def deform_conv(node: Node) -> Value:
    """Samples every tap of every window, and multiplies them by the weights."""
    x, weights, offsets = node.input(0), node.input(1), node.input(2)
    if x.ndim != 4:
        raise Error(f"expected two spatial axes, got the shape {x.shape}")
    window = read_explicit_window(node, 2, weights.shape[2:])
    batch, channels, *extents = x.shape
    counts, taps = window.count(extents), math.prod(window.size)
    groups, offset_groups = node.integer("group", 1), node.integer("offset_group", 1)
    images, pixels = batch * offset_groups, math.prod(counts)

    tap = np.indices(window.size).reshape(2, taps, 1).transpose(1, 2, 0) * window.dilations
    start = np.indices(counts).reshape(2, pixels).T * window.strides - window.before
    shifts = widened(offsets).reshape(images, taps, 2, pixels).transpose(0, 1, 3, 2)
    image = to_channels_last(x.reshape(images, -1, *extents))
    samples = _interpolate(image, shifts + (tap + start)).astype(x.dtype)
    if node.has_input(4):
        samples = samples * node.input(4).reshape(images, taps, pixels, 1)
    columns = to_channels_first(samples).reshape(batch, groups, channels // groups * taps, pixels)
    y = (weights.reshape(groups, -1, columns.shape[2]) @ columns).reshape(batch, -1, *counts)
    return ops.add(y, per_channel(node.input(3), 4)) if node.has_input(3) else y


def _interpolate(image: Tensor, places: Tensor) -> Tensor:
    """At (y, x) in pixels, with zeros outside. Scaling those for a grid would round them."""
    count, height, width, channels = image.shape
    pixels, corner = widened(image).reshape(-1, channels), ops.floor(places)
    terms = []
    for step in itertools.product((0, 1), repeat=2):
        shares = 1 - abs(corner + step - places)
        y, x = ((corner[..., axis] + step[axis]).astype("int32") for axis in (0, 1))
        inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
        pixel = ops.gather(pixels, (positions(count, 2) * height + y) * width + x)
        terms.append(ops.where(inside[..., None], pixel * shares[..., :1] * shares[..., 1:], 0))
    return reduce(ops.add, terms)
