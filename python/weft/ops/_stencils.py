"""Operators on each pixel's neighbourhood. Their integer results are exact on every device."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from weft._error import Error, concerning
from weft._ir.tensor import AttributeValue, Operand, Tensor, emit_named
from weft._types import Array, Shape, as_array, as_dtype, as_int, as_ints
from weft.ops._operands import (
    as_case,
    as_choice,
    as_extents,
    as_image,
    border_attributes,
    check_type,
)
from weft.ops._pixels import LEVELS
from weft.ops._window import Extents

_MAX_TAPS = 65536
_MAX_ITERATIONS = 1024


def dilate(
    src: Operand,
    border: str = "replicate",
    border_value: float = 0,
    *,
    size: Extents = 3,
    mask: ArrayLike = "box",
    iterations: int = 1,
) -> Tensor:
    """The maximum of each neighbourhood.

    Args:
        border: "replicate", "reflect101", "constant" (which reads `border_value`) or "undefined".
        mask: "box", "cross" or "disk" of `size`; or an array, whose zeros are left out.
        iterations: how often to apply it. Each application borders its own input.
    """
    return _rank("dilate", src, size, mask, iterations, border_attributes(border, border_value))


def erode(
    src: Operand,
    border: str = "replicate",
    border_value: float = 0,
    *,
    size: Extents = 3,
    mask: ArrayLike = "box",
    iterations: int = 1,
) -> Tensor:
    """The minimum of each neighbourhood. The arguments are dilate's."""
    return _rank("erode", src, size, mask, iterations, border_attributes(border, border_value))


def median(
    src: Operand,
    border: str = "replicate",
    border_value: float = 0,
    *,
    size: Extents = 3,
    mask: ArrayLike = "box",
) -> Tensor:
    """The median of each neighbourhood, of up to 81 pixels. The arguments are dilate's."""
    return _rank("median", src, size, mask, 1, border_attributes(border, border_value))


def median3x3(src: Operand, border: str = "replicate", border_value: float = 0) -> Tensor:
    """The median of each 3x3 neighbourhood."""
    return median(src, border, border_value)


def convolve(
    src: Operand,
    weights: ArrayLike,
    border: str = "replicate",
    border_value: float = 0,
    *,
    scale: int = 1,
    dtype: DTypeLike | None = None,
    rounding: str = "truncate",
) -> Tensor:
    """The weighted sum of each neighbourhood, divided by `scale` and saturated.

    Args:
        weights: a constant matrix of whole numbers. It is not flipped.
        scale: 0 stands for the absolute sum of the weights, or 1 if that is 0.
        dtype: the result's element type, by default the source's.
        rounding: "truncate" (toward zero) or "nearest" (ties up).
    """
    image, matrix = as_image("src", src), _as_matrix("weights", weights)
    check_type("src", image, *LEVELS, "float32", "float16")
    to = image.dtype if dtype is None else as_dtype(dtype)
    results = ("float32", "float16") if image.dtype.kind == "f" else (*LEVELS, "int32")
    as_choice("dtype", to.name, results)
    if not np.array_equal(matrix, np.trunc(matrix.astype(float))) or np.isinf(matrix).any():
        raise Error("weights must be whole numbers; put their common denominator in scale")
    entries = as_ints("weights", map(int, matrix.flat))
    divisor = as_int("scale", scale) or max(1, abs(sum(entries)))
    if not 0 < divisor <= 1 << 24:
        raise Error(f"scale must be from 0 to 2**24, got {divisor}")
    return emit_named(
        "filter",
        {"src": image},
        size=matrix.shape,
        weights=entries,
        to=to,
        divisor=divisor,
        rounding=as_case("rounding", rounding),
        **border_attributes(border, border_value),
    )


def box(
    src: Operand,
    size: Extents,
    border: str = "replicate",
    border_value: float = 0,
    rounding: str = "truncate",
) -> Tensor:
    """The mean of each neighbourhood of `size`."""
    return convolve(src, np.ones(_as_box(size)), border, border_value, scale=0, rounding=rounding)


def box3x3(
    src: Operand, border: str = "replicate", border_value: float = 0, rounding: str = "truncate"
) -> Tensor:
    """The mean of each 3x3 neighbourhood. With rounding="nearest" it equals OpenCV's blur."""
    return box(src, 3, border, border_value, rounding)


def gaussian3x3(
    src: Operand, border: str = "replicate", border_value: float = 0, rounding: str = "truncate"
) -> Tensor:
    """Blurs by [1, 2, 1] / 4 along both axes. With rounding="nearest" it equals OpenCV's."""
    weights = np.outer((1, 2, 1), (1, 2, 1))
    return convolve(src, weights, border, border_value, scale=0, rounding=rounding)


def gaussian5x5(
    src: Operand, border: str = "replicate", border_value: float = 0, rounding: str = "truncate"
) -> Tensor:
    """Blurs by [1, 4, 6, 4, 1] / 16 along both axes."""
    weights = np.outer((1, 4, 6, 4, 1), (1, 4, 6, 4, 1))
    return convolve(src, weights, border, border_value, scale=0, rounding=rounding)


def sobel3x3(
    src: Operand, border: str = "replicate", border_value: float = 0
) -> tuple[Tensor, Tensor]:
    """The gradient (gx, gy), unscaled, and positive where brightness grows rightward and downward.

    It is int16 for an image of 8 bits, and int32 for one of 16.
    """
    return _gradient(src, (-1, 0, 1), (1, 2, 1), border, border_value)


def sobel5x5(
    src: Operand, border: str = "replicate", border_value: float = 0
) -> tuple[Tensor, Tensor]:
    """As sobel3x3, over 5x5 pixels."""
    return _gradient(src, (-1, -2, 0, 2, 1), (1, 4, 6, 4, 1), border, border_value)


def sobel7x7(
    src: Operand, border: str = "replicate", border_value: float = 0
) -> tuple[Tensor, Tensor]:
    """As sobel3x3, over 7x7 pixels. Integers give int32."""
    return _gradient(src, (-1, -4, -5, 0, 5, 4, 1), (1, 6, 15, 20, 15, 6, 1), border, border_value)


def scharr3x3(
    src: Operand, border: str = "replicate", border_value: float = 0
) -> tuple[Tensor, Tensor]:
    """As sobel3x3, with [3, 10, 3] across the gradient, which makes its direction truer."""
    return _gradient(src, (-1, 0, 1), (3, 10, 3), border, border_value)


def _gradient(
    src: Operand, along: Sequence[int], across: Sequence[int], border: str, border_value: float
) -> tuple[Tensor, Tensor]:
    image, weights = as_image("src", src), np.outer(across, along)
    dtype: DTypeLike = image.dtype
    if image.dtype.kind != "f":
        is_narrow = image.dtype.itemsize == 1 and 255 * weights.clip(0).sum() < 2**15
        dtype = np.int16 if is_narrow else np.int32
    gx, gy = (convolve(image, w, border, border_value, dtype=dtype) for w in (weights, weights.T))
    return gx, gy


def _rank(
    operator: str,
    src: Operand,
    size: Extents,
    mask: ArrayLike,
    iterations: int,
    border: dict[str, AttributeValue],
) -> Tensor:
    image, count = as_image("src", src), as_int("iterations", iterations)
    if not 0 <= count <= _MAX_ITERATIONS:
        raise Error(f"iterations must be from 0 to {_MAX_ITERATIONS}, got {count}")
    taps = _draw(mask, _as_box(size)) if isinstance(mask, str) else _as_matrix("mask", mask) != 0
    holes = {} if taps.all() else {"mask": tuple(map(int, taps.flat))}
    for _ in range(count):
        image = emit_named(operator, {"src": image}, size=taps.shape, **holes, **border)
    return image


def _draw(pattern: str, size: Shape) -> Array:
    y, x = ((at - extent // 2) / extent for at, extent in zip(np.indices(size), size, strict=True))
    masks = {"box": np.ones(size, bool), "cross": x * y == 0, "disk": x * x + y * y <= 0.25}
    return np.asarray(masks[as_choice("mask", pattern, masks)])


def _as_box(size: Extents) -> Shape:
    extents = as_extents("size", size, 2)
    if len(extents) != 2 or min(extents) < 1 or extents[0] * extents[1] > _MAX_TAPS:
        raise Error(f"size must be a height and width of 1 to {_MAX_TAPS} pixels, got {extents}")
    return extents


def _as_matrix(name: str, value: ArrayLike) -> Array:
    """A vector stands for one row."""
    with concerning(name):
        matrix = np.atleast_2d(as_array(value))
    if matrix.ndim != 2 or matrix.size == 0 or matrix.dtype.kind not in "biuf":
        raise Error(f"{name} must be a non-empty matrix of numbers, got {value!r}")
    return matrix
