"""The attributes that convolution and pooling share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from weft import ops
from weft._error import Error
from weft._formats.importing import same_padding
from weft._formats.onnx.node import Node
from weft._ir.extent import is_fixed, maximum
from weft._ir.tensor import Tensor
from weft._types import Size


@dataclass(frozen=True)
class Window:
    """Each list has an entry for each spatial axis."""

    size: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    before: Sequence[Size]
    after: Sequence[Size]

    @property
    def spans(self) -> list[int]:
        return [(size - 1) * step + 1 for size, step in zip(self.size, self.dilations, strict=True)]

    def count(self, extents: Sequence[int]) -> list[int]:
        """How many whole windows fit along each axis."""
        axes = zip(extents, self.before, self.after, self.spans, self.strides, strict=True)
        return [
            (n + before + after - span) // stride + 1 for n, before, after, span, stride in axes
        ]

    def keywords(self) -> dict[str, Any]:
        pad = tuple(
            int(side) for sides in zip(self.before, self.after, strict=True) for side in sides
        )
        return {"stride": tuple(self.strides), "dilation": tuple(self.dilations), "pad": pad}

    def cover(self, counts: Sequence[int]) -> list[int]:
        """The extents that so many windows cover, without the padding."""
        axes = zip(counts, self.strides, self.spans, self.before, self.after, strict=True)
        return [(n - 1) * step + span - before - after for n, step, span, before, after in axes]

    @property
    def has_fixed_padding(self) -> bool:
        """SAME padding with a stride may vary with the extent, as an operator's own cannot."""
        return is_fixed([*self.before, *self.after])

    def pad(self, x: Tensor, value: float = 0) -> Tensor:
        return ops.pad(x, [0, 0, *self.before], [0, 0, *self.after], border_value=value)

    def unpadded(self) -> "Window":
        return replace(self, before=[0] * len(self.size), after=[0] * len(self.size))

    def as_2d(self) -> "Window":
        """A window of one axis slides along an image of one row."""
        ones, zeros = [1] * (2 - len(self.size)), [0] * (2 - len(self.size))
        size, strides, dilations = ([*ones, *x] for x in (self.size, self.strides, self.dilations))
        return Window(size, strides, dilations, [*zeros, *self.before], [*zeros, *self.after])


def per_axis(node: Node, name: str, default: list[int]) -> list[int]:
    values = node.ints(name, None) or default
    if len(values) != len(default):
        raise Error(f"{name} must have {len(default)} entries, got {values}")
    return values


def read_explicit_window(node: Node, rank: int, size: Sequence[int]) -> Window:
    if len(size) != rank or node.ints("kernel_shape", list(size)) != list(size):
        raise Error(f"expected a {rank}-D window that agrees with kernel_shape, got {list(size)}")
    strides = per_axis(node, "strides", [1] * rank)
    dilations = per_axis(node, "dilations", [1] * rank)
    pads = per_axis(node, "pads", [0] * 2 * rank)
    if min(*size, *strides, *dilations, 1) < 1:
        raise Error(
            f"the size {size}, strides {strides} and dilations {dilations} must be positive"
        )
    return Window(size, strides, dilations, pads[:rank], pads[rank:])


def read_auto_pad(node: Node, window: Window) -> str:
    auto_pad = node.choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    if auto_pad != "NOTSET" and any(pads := [*window.before, *window.after]):
        raise Error(f"auto_pad = {auto_pad} contradicts pads = {pads}")
    return auto_pad


def share_padding(window: Window, totals: Sequence[int], auto_pad: str) -> Window:
    """Half goes to each side. What is negative goes to the end."""
    before = [(maximum(total, 0) + (auto_pad != "SAME_UPPER")) // 2 for total in totals]
    after = [total - first for total, first in zip(totals, before, strict=True)]
    return Window(window.size, window.strides, window.dilations, before, after)


def read_window(node: Node, extents: Sequence[int], size: Sequence[int]) -> Window:
    window = read_explicit_window(node, len(extents), size)
    auto_pad = read_auto_pad(node, window)
    if not auto_pad.startswith("SAME"):
        return window
    axes = zip(extents, size, window.strides, window.dilations, strict=True)
    totals = [sum(same_padding(*axis)) for axis in axes]
    return share_padding(window, totals, auto_pad)
