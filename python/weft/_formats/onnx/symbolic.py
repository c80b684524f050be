"""Does a model's arithmetic on shapes while it is imported, where some extents vary.

A node that has no rule here, or whose result would not be exact, is converted like any other. Its
result is then data, which no shape can be taken from.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from weft._formats.importing import is_small
from weft._formats.onnx.node import Node, operator_name, required
from weft._formats.onnx.values import Item, Operands, Ratio, Symbolic, to_numpy_dtype
from weft._ir.extent import (
    Extent,
    bounds,
    differs,
    is_at_least,
    is_same,
    maximum,
    minimum,
    require_at_least,
    typical,
)
from weft._types import Array, DType, Size

_Known = Symbolic | Array
_Convert = Callable[[Operands], list[Item]]

# The inputs whose elements these operators move.
_MOVED = {
    **dict.fromkeys(["Expand", "Flatten", "Gather", "Reshape", "Slice", "Split"], slice(1)),
    **dict.fromkeys(["Squeeze", "Tile", "Transpose", "Unsqueeze"], slice(1)),
    "Concat": slice(None),
    "Where": slice(1, None),
}
_LARGEST_OPERAND = 2**31


class _Unknown(Exception):
    """No expression of the extents is the result at every size."""


def fold(node: Node, convert: _Convert) -> list[Item]:
    """The results of a node that has a symbolic operand, or none if they are data."""
    operator = operator_name(node.proto)
    try:
        if operator in _MOVED:
            return _move(node, range(node.input_count)[_MOVED[operator]], convert)
        result = _compute(node, operator)
    except _Unknown:
        return []
    return [] if node.unread else [result]


def _read(node: Node, index: int) -> _Known:
    if isinstance(item := node.item(index), Symbolic):
        return item
    if node.is_constant(index) and is_small(node.value(index)):
        return node.constant(index)
    raise _Unknown


def _list_entries(x: _Known) -> Sequence[Ratio]:
    if isinstance(x, Symbolic):
        return x.entries
    if x.dtype.kind not in "iuf" or not np.isfinite(x).all():
        raise _Unknown
    return [Ratio(*number.as_integer_ratio()) for number in x.ravel().tolist()]


def _find_common_type(operands: Sequence[_Known]) -> DType:
    dtype, *others = {x.dtype for x in operands}
    if others:
        raise _Unknown
    return dtype


def _move(node: Node, moved: range, convert: _Convert) -> list[Item]:
    """Lets the operator's own converter move the entries' places in a list."""
    dtype = _find_common_type([_read(node, index) for index in moved])
    entries: list[Ratio] = []
    operands: list[_Known | None] = []
    for index in range(node.input_count):
        x = _read(node, index) if node.has_input(index) else None
        if x is not None and index in moved:
            x, entries = np.asarray(len(entries) + _number(x)), [*entries, *_list_entries(x)]
        operands.append(x)
    if any(isinstance(x, Symbolic) for x in operands):
        raise _Unknown
    results = convert(operands)
    places = [x for x in results if isinstance(x, np.ndarray)]
    if len(places) < len(results):
        raise _Unknown
    return [Symbolic.of([entries[i] for i in x.flat], x.shape, dtype) for x in places]


def _number(x: _Known) -> Array:
    return np.arange(math.prod(x.shape)).reshape(x.shape)


def _compute(node: Node, operator: str) -> _Known:
    if operator == "Cast":
        node.ignore("saturate", "round_mode")
        return _cast(_read(node, 0), to_numpy_dtype(required("to", node.integer("to", None))))
    if operator == "ReduceProd":
        return _reduce_product(node, _read(node, 0))
    if operator not in _ARITHMETIC and operator not in _PREDICATES:
        raise _Unknown
    operands = [_read(node, index) for index in range(node.input_count)]
    dtype, places = _find_common_type(operands), np.broadcast_arrays(*map(_number, operands))
    columns = [
        [_list_entries(x)[i] for i in at.flat] for x, at in zip(operands, places, strict=True)
    ]
    numbers = (n for column in columns for entry in column for n in entry if isinstance(n, int))
    if any(abs(n) > _LARGEST_OPERAND for n in numbers):
        raise _Unknown
    if operator in _PREDICATES:
        return np.array(list(map(_PREDICATES[operator], *columns)), bool).reshape(places[0].shape)
    function = _ARITHMETIC[operator]
    if operator == "Div" and dtype.kind != "f":
        function = _divide_integers
    elif operator == "Mod" and not node.integer("fmod", 0):
        function = _floored_remainder
    return _make(list(map(function, *columns)), places[0].shape, dtype)


def _make(entries: Sequence[Ratio], shape: tuple[int, ...], dtype: DType) -> _Known:
    """Only numbers that the type holds exactly, since an extent neither wraps nor rounds."""
    if dtype.kind == "f":
        highest = 2 ** (np.finfo(dtype).nmant + 1)
        lowest = -highest
    elif dtype.kind in "iu":
        lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
    else:
        raise _Unknown
    for n, denominator in entries:
        least, greatest = bounds(n)
        if dtype == np.int32 and lowest <= least <= typical(n) <= highest:
            # TensorFlow counts elements in int32. Generous bounds pass that, but tensors do not.
            require_at_least(highest, n, "the shape arithmetic overflows int32")
        elif not lowest <= least <= greatest <= highest or denominator > highest:
            raise _Unknown
    return Symbolic.of(entries, shape, dtype)


def _cast(x: _Known, dtype: DType) -> _Known:
    entries = _list_entries(x)
    return _make(entries if dtype.kind == "f" else [_truncate(*e) for e in entries], x.shape, dtype)


def _reduce_product(node: Node, x: _Known) -> _Known:
    axes = node.int_list(1, "axes")
    if len(x.shape) != 1 or axes not in (None, [0], [-1]) or x.dtype.kind == "f":
        raise _Unknown
    shape = (1,) if node.integer("keepdims", 1) else ()
    return _make([reduce(_multiply, _list_entries(x))], shape, x.dtype)


def _align(*numbers: Ratio) -> tuple[list[Size], int]:
    """The numerators over one denominator. Those are all powers of two."""
    common = max(x.denominator for x in numbers)
    return [x.numerator * (common // x.denominator) for x in numbers], common


def _on_numerators(
    function: Callable[[Size, Size], Size],
) -> Callable[..., Ratio]:
    def combine(*numbers: Ratio) -> Ratio:
        numerators, denominator = _align(*numbers)
        return Ratio(reduce(function, numerators), denominator)

    return combine


def _multiply(a: Ratio, b: Ratio) -> Ratio:
    return Ratio(a.numerator * b.numerator, a.denominator * b.denominator)


def _divide_floats(a: Ratio, b: Ratio) -> Ratio:
    if isinstance(b.numerator, Extent) or b.numerator < 1 or b.numerator.bit_count() != 1:
        raise _Unknown
    return _multiply(a, Ratio(b.denominator, b.numerator))


def _truncate(dividend: Size, divisor: Size) -> Ratio:
    return Ratio(maximum(dividend, 0) // divisor - maximum(-dividend, 0) // divisor)


def _as_divisor(x: Ratio) -> Size:
    """Where it varies, each call checks that it is positive."""
    if x.denominator != 1 or typical(x.numerator) < 1:
        raise _Unknown
    return x.numerator


def _divide_integers(a: Ratio, b: Ratio) -> Ratio:
    return _truncate(a.numerator, _as_divisor(b))


def _floored_remainder(a: Ratio, b: Ratio) -> Ratio:
    return Ratio(a.numerator % (_as_divisor(b) * a.denominator), a.denominator)


def _truncated_remainder(a: Ratio, b: Ratio) -> Ratio:
    divisor = _as_divisor(b) * a.denominator
    return Ratio(a.numerator - _truncate(a.numerator, divisor).numerator * divisor, a.denominator)


def _is_less(a: Ratio, b: Ratio) -> bool:
    (left, right), _ = _align(a, b)
    if not is_at_least(right, left + 1) and not is_at_least(left, right):
        raise _Unknown
    return not is_at_least(left, right)


def _is_equal(a: Ratio, b: Ratio) -> bool:
    (left, right), _ = _align(a, b)
    if not is_same(left, right) and not differs(left, right):
        if not (is_same(right, -1) and typical(left) > 0):
            raise _Unknown
        # PyTorch asks this of a shape's entries, which only an input that is too small would pass.
        require_at_least(left, 0, "an extent would be negative")
    return is_same(left, right)


_ARITHMETIC: dict[str, Callable[..., Ratio]] = {
    "Abs": lambda x: Ratio(maximum(x.numerator, -x.numerator), x.denominator),
    "Add": _on_numerators(lambda a, b: a + b),
    "Ceil": lambda x: Ratio(-(-x.numerator // x.denominator)),
    "Div": _divide_floats,
    "Floor": lambda x: Ratio(x.numerator // x.denominator),
    "Max": _on_numerators(maximum),
    "Min": _on_numerators(minimum),
    "Mod": _truncated_remainder,
    "Mul": _multiply,
    "Neg": lambda x: Ratio(-x.numerator, x.denominator),
    "Sub": _on_numerators(lambda a, b: a - b),
}
_PREDICATES: dict[str, Callable[[Ratio, Ratio], bool]] = {
    "Equal": _is_equal,
    "Greater": lambda a, b: _is_less(b, a),
    "GreaterOrEqual": lambda a, b: not _is_less(a, b),
    "Less": _is_less,
    "LessOrEqual": lambda a, b: not _is_less(b, a),
}
