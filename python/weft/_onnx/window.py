"""Convolution and pooling. ONNX puts channels first; a pass cancels the transposes made here."""

from collections.abc import Sequence
from typing import Any

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts, required
from weft._tensor import Tensor


def to_channels_last(x: Tensor) -> Tensor:
    """NHWC, from NCHW or from NCW, which becomes one row."""
    if x.ndim not in (3, 4):
        raise Error(f"only 1-D and 2-D windows are supported, but an input has the shape {x.shape}")
    return (x if x.ndim == 4 else x[:, :, None]).transpose(0, 2, 3, 1)


def to_channels_first(x: Tensor, rank: int) -> Tensor:
    x = x.transpose(0, 3, 1, 2)
    return x if rank == 4 else x[:, :, 0]


def _per_axis(node: Node, name: str, default: list[int]) -> list[int]:
    values = node.ints(name, None) or default
    if len(values) != len(default):
        raise Error(f"{name} must have {len(default)} entries, got {values}")
    return values


def _window(node: Node, extents: Sequence[int], size: Sequence[int]) -> dict[str, Any]:
    """The keywords that convolution and pooling share."""
    rank = len(extents)
    if len(size) != rank:
        raise Error(f"expected a {rank}-D window, got {list(size)}")
    strides = _per_axis(node, "strides", [1] * rank)
    dilations = _per_axis(node, "dilations", [1] * rank)
    pads = _per_axis(node, "pads", [0] * 2 * rank)
    if min(strides) < 1:
        raise Error(f"strides must be positive, got {strides}")
    auto_pad = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    if auto_pad != "NOTSET" and any(pads):
        raise Error(f"auto_pad = {auto_pad} contradicts pads = {pads}")

    sides = [0, 0] * (2 - rank)
    for axis, (extent, stride) in enumerate(zip(extents, strides, strict=True)):
        if auto_pad.startswith("SAME"):
            last_start = (extent - 1) // stride * stride
            total = max(last_start + (size[axis] - 1) * dilations[axis] + 1 - extent, 0)
            before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
            sides += [before, total - before]
        else:
            sides += pads[axis::rank]
    return {"pad": sides, "stride": _as_2d(strides), "dilation": _as_2d(dilations)}


def _as_2d(values: Sequence[int]) -> list[int]:
    return [1, *values][-2:]


@converts("Conv")
def conv(node: Node) -> Value:
    x, weights = node.input(0), node.input(1)
    bias = node.input(2) if node.has_input(2) else None
    image, size = to_channels_last(x), list(weights.shape[2:])
    if node.ints("kernel_shape", size) != size:
        raise Error(f"kernel_shape differs from the weights' shape {weights.shape}")
    window = _window(node, x.shape[2:], size)
    groups, (outputs, group_channels) = node.integer("group", 1), weights.shape[:2]
    if groups == x.shape[1] > 1 and group_channels == 1 and outputs % groups == 0:
        taps = weights.reshape(outputs, *_as_2d(size)).transpose(1, 2, 0)
        y = ops.depthwise_conv2d(image, taps, bias, depth_multiplier=outputs // groups, **window)
    else:
        y = ops.conv2d(image, to_channels_last(weights), bias, groups=groups, **window)
    return to_channels_first(y, x.ndim)


@converts("MaxPool", "AveragePool")
def pool(node: Node) -> Value:
    node.ignore("storage_order")  # It numbers MaxPool's indices, which are refused.
    x = node.input()
    size = required("kernel_shape", node.ints("kernel_shape", None))
    y = ops.pool2d(
        to_channels_last(x),
        "max" if node.operator == "MaxPool" else "avg",
        _as_2d(size),
        exclude_padding=not node.integer("count_include_pad", 0),
        size_rounding="ceil_inside" if node.integer("ceil_mode", 0) else "floor",
        **_window(node, x.shape[2:], size),
    )
    return to_channels_first(y, x.ndim)
