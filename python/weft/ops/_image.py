"""Operators on 8-bit images. Their integer results are exact on every device."""

from weft._tensor import Operand, Tensor
from weft._types import as_int
from weft.ops._operands import as_case, as_real, emit


def accumulate(acc: Operand, src: Operand) -> Tensor:
    """acc + src, saturated. `acc` is int16 and `src` is uint8."""
    return emit("accumulate", acc, src)


def accumulate_weighted(
    acc: Operand, src: Operand, alpha: float, rounding: str = "truncate"
) -> Tensor:
    """(1 - alpha) * acc + alpha * src. `acc` is uint8 or float32, and `src` is uint8.

    A uint8 result is truncated, which drags a running average dark; rounding="nearest" does not.
    """
    return emit(
        "accumulate_weighted",
        acc,
        src,
        alpha=as_real("alpha", alpha),
        rounding=as_case("rounding", rounding),
    )


def accumulate_squared(acc: Operand, src: Operand, shift: int) -> Tensor:
    """acc + (src * src >> shift), saturated. `acc` is int16 and `src` is uint8."""
    return emit("accumulate_squared", acc, src, shift=as_int("shift", shift))


def dilate(src: Operand, border: str = "replicate", border_value: float = 0) -> Tensor:
    """The maximum of each 3x3 neighbourhood.

    `border` is "replicate", "reflect101", "constant" (which reads `border_value`) or "undefined".
    """
    return emit(
        "dilate",
        src,
        border=as_case("border", border),
        border_value=as_real("border_value", border_value),
    )
