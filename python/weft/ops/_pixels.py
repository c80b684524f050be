"""Operators on each pixel by itself. Their integer results are exact on every device."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from weft._error import Error, concerning
from weft._ir.extent import Extent, require_equal
from weft._ir.graph import active_graph
from weft._ir.tensor import AttributeValue, Operand, Tensor, alike, as_tensor, emit_named
from weft._types import as_dtype, as_int
from weft.ops import _elementwise
from weft.ops._elementwise import cast
from weft.ops._logic import shift_right
from weft.ops._operands import as_case, as_choice, as_real, check_type
from weft.ops._views import gather

LEVELS = ("uint8", "int8", "uint16", "int16")


def accumulate(acc: Operand, src: Operand) -> Tensor:
    """acc + src, saturated. `acc` is int16 and `src` is uint8."""
    return emit_named("accumulate", {"acc": acc, "src": src})


def accumulate_weighted(
    acc: Operand, src: Operand, alpha: float | Tensor, rounding: str = "truncate"
) -> Tensor:
    """(1 - alpha) * acc + alpha * src. `acc` is uint8 or float32, and `src` is uint8.

    A uint8 result is truncated, which drags a running average dark; rounding="nearest" does not.
    `alpha` is from 0 to 1, and may be a run-time input.
    """
    operands = {"acc": acc, "src": src}
    attributes: dict[str, AttributeValue] = {"rounding": as_case("rounding", rounding)}
    if isinstance(alpha, Tensor) and not active_graph().is_constant(alpha):
        operands["alpha"] = cast(alpha, np.float32)
        active_graph().require_fraction("alpha", alpha)
    else:
        number = active_graph().evaluate(alpha) if isinstance(alpha, Tensor) else alpha
        attributes["alpha"] = as_real("alpha", np.asarray(number)[()])
    return emit_named("accumulate_weighted", operands, **attributes)


def accumulate_squared(acc: Operand, src: Operand, shift: int) -> Tensor:
    """acc + (src * src >> shift), saturated. `acc` is int16 and `src` is uint8."""
    return emit_named("accumulate_squared", {"acc": acc, "src": src}, shift=as_int("shift", shift))


def absdiff(a: Operand, b: Operand) -> Tensor:
    """|a - b|, saturated. `b` is an image like `a`, or a scalar."""
    a, b = alike(a, b)
    return emit_named("absdiff", {"a": a, "b": b})


def add_saturate(a: Operand, b: Operand) -> Tensor:
    """a + b, saturated, for integers of 8 or 16 bits. `b` is an image like `a`, or a scalar."""
    return _saturate(_elementwise.add, a, b)


def sub_saturate(a: Operand, b: Operand) -> Tensor:
    """a - b, saturated."""
    return _saturate(_elementwise.sub, a, b)


def mul_saturate(a: Operand, b: Operand) -> Tensor:
    """a * b, saturated."""
    return _saturate(_elementwise.mul, a, b)


def threshold(
    src: Operand,
    threshold: Operand,
    *,
    upper: Operand | None = None,
    true_value: int = 255,
    false_value: int = 0,
) -> Tensor:
    """A uint8 mask of where src > threshold or, with `upper`, threshold <= src <= upper.

    A bound is a number, a run-time scalar or an image of the same shape, of any type.
    """
    bounds = {"threshold": threshold} | ({} if upper is None else {"upper": upper})
    return emit_named(
        "threshold",
        {"src": src} | {name: _as_bound(bound) for name, bound in bounds.items()},
        true_value=as_int("true_value", true_value),
        false_value=as_int("false_value", false_value),
    )


def magnitude(gx: Operand, gy: Operand, norm: str = "l2") -> Tensor:
    """sqrt(gx**2 + gy**2), or |gx| + |gy| for "l1". int16 is rounded to nearest and saturated."""
    return emit_named("magnitude", {"gx": gx, "gy": gy}, norm=as_case("norm", norm))


def phase(gx: Operand, gy: Operand, angles: str = "signed") -> Tensor:
    """An int16 gradient's direction as uint8: 256 to a turn, or for "unsigned" 0 to 180 degrees."""
    return emit_named("phase", {"gx": gx, "gy": gy}, angles=as_case("angles", angles))


def convert_depth(
    src: Operand, dtype: DTypeLike, shift: int = 0, overflow: str = "saturate"
) -> Tensor:
    """Converts to another element type, with a shift left if that is wider and right otherwise.

    `overflow` is "saturate" or "wrap". A float takes no shift; it becomes the nearest integer,
    with ties to even, and always saturates.
    """
    image, to, bits = as_tensor(src), as_dtype(dtype), as_int("shift", shift)
    as_choice("overflow", overflow, ("saturate", "wrap"))
    if not 0 <= bits <= 15:
        raise Error(f"shift must be from 0 to 15, got {bits}")
    if bits:
        check_type("src, to be shifted,", image, *LEVELS, "uint32", "int32")
        if to.kind not in "iu":
            raise Error(f"dtype must be an integer type to take a shift, got {to}")
        wide = np.int64 if image.dtype.itemsize == 4 else np.int32
        widens = to.itemsize > image.dtype.itemsize
        image = cast(image, wide) * (1 << bits) if widens else shift_right(image, bits)
    elif image.dtype.kind == "f" and to.kind in "iu":
        image = _elementwise.round(image)
    return cast(image, to, overflow)


def lookup(src: Operand, table: Operand, offset: int = 0) -> Tensor:
    """table[src + offset], where an index outside the table takes its nearer end.

    `table` is a vector, or [entries, C] for a table for each channel. It may be a run-time input.
    """
    image = as_tensor(src)
    check_type("src", image, *LEVELS)
    with concerning("table"):
        entries = as_tensor(table, image.dtype if isinstance(table, list | tuple) else None)
    if entries.size == 0 or entries.shape[1:] not in ((), image.shape[-1:]) or entries.ndim == 0:
        raise Error(
            f"table must be a non-empty vector, or [entries, C] for src of the shape "
            f"{image.shape}, got the shape {entries.shape}"
        )
    start = as_int("offset", offset)
    if abs(start) > 1 << 30:
        raise Error(f"offset must be within 2**30 of 0, got {start}")
    indices = _elementwise.clamp(cast(image, np.int32) + start, 0, len(entries) - 1)
    if entries.ndim == 2:
        indices = indices * entries.shape[1] + np.arange(entries.shape[1])
    return gather(entries.reshape(-1), indices)


def _saturate(operator: Callable[[Tensor, Tensor], Tensor], a: Operand, b: Operand) -> Tensor:
    a, b = alike(a, b)
    check_type("a", a, *LEVELS)
    check_type("b", b, a.dtype.name)
    if a.ndim and b.ndim:
        complaint = f"b must be a scalar or have the shape of a, {a.shape}, got {b.shape}"
        require_equal(a.shape, b.shape, complaint)
    wide = np.uint32 if a.dtype == np.uint16 and operator is _elementwise.mul else np.int32
    return cast(operator(cast(a, wide), cast(b, wide)), a.dtype)


def _as_bound(bound: Operand) -> Operand:
    """A Python integer would be int64, which devices emulate."""
    if isinstance(bound, Extent):
        return as_tensor(bound, np.dtype(np.int32))
    return np.int32(bound) if isinstance(bound, int) and abs(bound) < 2**31 else bound
