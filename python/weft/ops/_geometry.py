"""Operators that resample an image."""

from collections.abc import Iterable

import numpy as np

from weft._error import Error, concerning
from weft._ir.tensor import AttributeValue, Operand, Tensor, as_tensor, emit_named
from weft._types import Array, as_ints
from weft.ops import _views
from weft.ops._elementwise import cast, clamp
from weft.ops._operands import (
    as_case,
    as_extents,
    as_image,
    border_attributes,
    image_size,
    row_axis,
    with_size,
)
from weft.ops._window import Extents, emit_on_batch


def resize(
    src: Operand,
    size: Extents,
    method: str = "bilinear",
    *,
    coordinates: str = "half_pixel",
    nearest: str = "half_up",
    step: Iterable[int] | None = None,
    rounding: str = "truncate",
) -> Tensor:
    """Scales an image to `size`, by "nearest", "bilinear" or "area". Only "area" antialiases.

    Args:
        coordinates: "half_pixel", "asymmetric" or "align_corners".
        nearest: how "nearest" rounds a position: "floor", "ceil", "half_up" or "half_down".
        step: source pixels per result pixel as two fractions, (y_numerator, y_denominator,
            x_numerator, x_denominator), where that is not the ratio of the sizes.
        rounding: how an integer result is made of the exact one: "truncate" or "nearest".
    """
    return emit_on_batch(
        "resize",
        as_image("src", src),
        size=as_extents("size", size, 2),
        method=as_case("method", method),
        coordinates=as_case("coordinates", coordinates),
        nearest=as_case("nearest", nearest),
        rounding=as_case("rounding", rounding),
        **({} if step is None else {"step": as_ints("step", step)}),
    )


def crop(src: Operand, origin: Operand, size: Extents) -> Tensor:
    """The part of an image that has `size` and starts at `origin`, which is (top, left).

    An origin that is a run-time input may reach outside the image, whose edge is then repeated.
    """
    image, size = as_image("src", src), _as_size(size)
    if isinstance(origin, Tensor):
        if origin.shape != (2,) or origin.dtype.kind not in "iu":
            raise Error(f"origin must be two integers, got {origin!r}")
        for axis, extent in enumerate(size):
            # A far origin must not wrap back into the image.
            first = clamp(cast(origin[axis], np.int32), None, image_size(image)[axis])
            indices = clamp(first + np.arange(extent), 0)
            image = _views.gather(image, indices, row_axis(image) + axis)
        return image
    start, whole = as_ints("origin", np.asarray(origin)), image_size(image)
    if len(start) != 2 or any(not 0 <= start[i] <= whole[i] - size[i] for i in (0, 1)):
        raise Error(f"a crop of size {size} at origin {start} is not inside an image of {whole}")
    extents = np.array(image.shape) + with_size(image, np.subtract(size, whole), 0)
    return _views.slice(image, with_size(image, start, 0), extents)


def letterbox(
    src: Operand,
    size: Extents,
    value: float = 0,
    *,
    method: str = "bilinear",
    rounding: str = "truncate",
) -> tuple[Tensor, np.float32, Array]:
    """Scales an image to fit `size` with its proportions kept, and centres it on `value`.

    Gives (image, scale, offset), where the offset is (top, left): what was at (y, x) is now at
    (y, x) * scale + offset. Both are NumPy constants.
    """
    image, size = as_image("src", src), _as_size(size)
    own = image_size(image)
    scale = min(size[0] / own[0], size[1] / own[1])
    inner = [max(1, round(extent * scale)) for extent in own]
    spare = np.subtract(size, inner, dtype=np.int32)
    offset = spare // 2
    image = resize(image, inner, method, rounding=rounding)
    before, after = with_size(image, offset, 0), with_size(image, spare - offset, 0)
    with concerning("value"):
        return _views.pad(image, before, after, "constant", value), np.float32(scale), offset


def warp_affine(
    src: Operand,
    matrix: Operand,
    size: Extents | None = None,
    method: str = "bilinear",
    border: str = "replicate",
    border_value: float = 0,
    *,
    rounding: str = "truncate",
) -> Tensor:
    """Samples `src`, for each pixel (x, y) of the result, at matrix @ (x, y, 1).

    The [2, 3] matrix maps the result to the source, as with OpenCV's WARP_INVERSE_MAP. It may be
    a run-time input, and [N, 2, 3] for a batch. `size` defaults to the source's.
    """
    return _warp(src, matrix, 2, size, _sampling(method, border, border_value, rounding))


def warp_perspective(
    src: Operand,
    matrix: Operand,
    size: Extents | None = None,
    method: str = "bilinear",
    border: str = "replicate",
    border_value: float = 0,
    *,
    rounding: str = "truncate",
) -> Tensor:
    """As warp_affine with a [3, 3] matrix, whose last row gives what divides x and y."""
    return _warp(src, matrix, 3, size, _sampling(method, border, border_value, rounding))


def remap(
    src: Operand,
    positions: Operand,
    method: str = "bilinear",
    border: str = "replicate",
    border_value: float = 0,
    *,
    rounding: str = "truncate",
) -> Tensor:
    """Samples `src` at the (x, y) that `positions`, float32 [height, width, 2], has for each pixel.

    With [N, height, width, 2], each image of a batch has its own positions.
    """
    operands = {"src": src, "positions": _as_floats("positions", positions)}
    return emit_named("remap", operands, **_sampling(method, border, border_value, rounding))


def _warp(
    src: Operand,
    matrix: Operand,
    rows: int,
    size: Extents | None,
    sampling: dict[str, AttributeValue],
) -> Tensor:
    image, entries = as_image("src", src), _as_floats("matrix", matrix)
    if entries.shape[-2:] != (rows, 3):
        raise Error(f"matrix must have the shape ({rows}, 3), got {entries.shape}")
    size = image_size(image) if size is None else _as_size(size)
    return emit_named("warp", {"src": image, "matrix": entries}, size=size, **sampling)


def _sampling(
    method: str, border: str, border_value: float, rounding: str
) -> dict[str, AttributeValue]:
    return {
        "method": as_case("method", method),
        "rounding": as_case("rounding", rounding),
        **border_attributes(border, border_value),
    }


def _as_floats(name: str, value: Operand) -> Tensor:
    with concerning(name):
        return as_tensor(value, np.dtype(np.float32))


def _as_size(size: Extents) -> tuple[int, ...]:
    extents = as_extents("size", size, 2)
    if len(extents) != 2 or not 0 < min(extents) <= max(extents) < 2**31:
        raise Error(f"size must be a positive height and width, got {extents}")
    return extents
