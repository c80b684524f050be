"""Elementwise operators. All but the special steps keep to where they are well conditioned."""

import numpy as np

from drawing import ANY, SPECIAL_VALUES, Grade, is_float, step
from harness import FLOATS, INTEGERS, NUMBERS
from weft import ops
from weft._ir.tensor import emit
from weft.ops._elementwise import batch_norm

_BITS = [dtype for dtype in INTEGERS if dtype != "int64"]
_PREDICATES = "equal", "not_equal", "less", "less_equal", "greater", "greater_equal"
_MATH_FUNCTIONS = [
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"),
    *("expm1", "log1p"),
]


@step(NUMBERS, "linear", weight=5)
def add_or_multiply(draw, x):
    return draw.pick(ops.add, ops.add, ops.sub, ops.mul)(*draw.rng.sample([x, draw.like(x)], 2))


@step(NUMBERS, "selecting", weight=2)
def extremum(draw, x):
    return draw.pick(ops.maximum, ops.minimum)(x, draw.like(x))


@step(NUMBERS, "selecting", weight=3)
def rectify(draw, x):
    low = draw.number(0 if x.dtype.kind == "u" else -2, 1)
    return draw.pick(ops.neg, ops.abs, ops.relu, lambda x: ops.clamp(x, low, low + 2))(x)


@step(NUMBERS, "inexact")
def divide(draw, x):
    if not is_float(x):
        return ops.div(x, draw.like(x))
    divisor = abs(draw.like(x)) + 0.5
    return ops.div(x, divisor) if draw.chance() else x * ops.reciprocal(divisor)


@step(NUMBERS, "selecting", Grade.EXACT)
def remainder(draw, x):
    divisor = draw.like(x)
    if is_float(x) and not draw.dares():
        divisor = ops.maximum(abs(divisor), 0.25)
    return emit("remainder", x, divisor, floored=draw.chance() and not is_float(x))


@step(FLOATS, "inexact", weight=4)
def activate(draw, x):
    smooth = ops.sigmoid, ops.tanh, ops.gelu, ops.silu, ops.erf
    return draw.pick(*smooth, ops.hard_swish, ops.leaky_relu, ops.hard_sigmoid)(x)


@step(FLOATS, "inexact")
def power(draw, x):
    if draw.chance(0.25):
        return ops.exp(ops.clamp(x, -4, 1))
    positive = abs(x) + 0.5
    if draw.chance():
        return draw.pick(ops.log, ops.sqrt)(positive)
    return ops.pow(positive, draw.pick(2, -1, 0.5, 1.5, ops.clamp(draw.like(x), -1, 1)))


@step(FLOATS, "inexact")
def trigonometry(draw, x):
    if draw.chance(0.2):
        return emit("atan2", x, abs(draw.like(x)) + 0.5)
    if draw.chance():
        return emit("math", x, function=draw.pick("sin", "cos", "atan", "asinh"))
    if draw.chance(0.2):
        return emit("math", abs(x) + 1.5, function="acosh")
    function = draw.pick("tan", "asin", "acos", "sinh", "cosh", "atanh", "expm1", "log1p")
    return emit("math", ops.clamp(x, -0.75, 0.75), function=function)


@step(FLOATS, "ordered", weight=5, special=True)
def cancel(draw, x):
    """Each of these changes if its sums are reassociated."""
    offset = draw.data(np.asarray(draw.offset(x.dtype), x.dtype))
    epsilon, y = draw.epsilon(x.dtype), draw.pick(x, draw.like(x))
    return draw.pick(
        lambda: x + offset - offset,
        lambda: x - offset + 0.5,
        lambda: offset - (offset - x),
        lambda: x - y + epsilon,
        lambda: 1 - x + epsilon,
        lambda: x + epsilon - y,
        lambda: x + y - y,
        lambda: (x + offset) - (y + offset),
    )()


@step(FLOATS, "inexact", weight=5, special=True)
def tempt_algebra(draw, x):
    """Each of these has a shorter form that holds for finite numbers other than zero."""
    constant = draw.pick(*SPECIAL_VALUES, 0.0, 1.0, -1.0)
    operator = draw.pick(ops.add, ops.sub, ops.mul, ops.div, ops.maximum, ops.minimum)
    if draw.chance(0.6):
        return operator(*draw.rng.sample([x, constant], 2))
    y = draw.like(x)
    return draw.pick(
        lambda: operator(x, x),
        lambda: operator(x, -x),
        lambda: -(x - y),
        lambda: x * y / y,
        lambda: x * y - x,
        lambda: ops.exp(ops.log(x)),
        lambda: ops.log(ops.exp(x)),
        lambda: ops.sqrt(x) * ops.sqrt(x),
        lambda: ops.reciprocal(ops.reciprocal(x)),
        lambda: ops.maximum(abs(x), 0),
        lambda: ops.clamp(x, *draw.pick((0, None), (None, 0), (0, 0), (0, 6))),
    )()


@step(FLOATS, "inexact", weight=3, special=True)
def cross_poles(draw, x):
    if draw.chance(0.3):
        return ops.div(*draw.rng.sample([x, draw.like(x)], 2))
    return draw.pick(ops.reciprocal, ops.log, ops.sqrt, ops.exp)(x)


@step(FLOATS, "inexact", Grade.EXACT, weight=4, special=True)
def leave_domain(draw, x):
    if draw.chance(0.4):
        return ops.pow(x, draw.pick(draw.like(x), *SPECIAL_VALUES, 0.5, -0.5, 1, -1, 2, 3, -3))
    if draw.chance(0.2):
        return emit("atan2", *draw.rng.sample([x, draw.like(x)], 2))
    return emit("math", x, function=draw.pick(*_MATH_FUNCTIONS))


@step(FLOATS, "selecting", Grade.EXACT, weight=2, special=True)
def choose_by_comparing(draw, x):
    """Like a maximum or a minimum, but for NaN."""
    y = draw.pick(x, draw.like(x), draw.like(x))
    condition = ops.compare(x, draw.pick(*_PREDICATES), y)
    return ops.where(~condition if draw.chance(0.3) else condition, x, draw.pick(y, y, 0))


@step(FLOATS, "inexact")
def normalize_batch(draw, x):
    axis = draw.axis(x)
    scale, bias, mean, spread = (draw.array([x.shape[axis]], x.dtype, 0.1) for _ in range(4))
    statistics = (draw.data(each, 0.1) for each in (scale, bias, mean, abs(spread) + 1))
    return batch_norm(x, *statistics, axis=axis)


@step(FLOATS, "selecting", Grade.EXACT)
def round_off(draw, x):
    return draw.pick(ops.floor, ops.ceil, ops.round)(x)


@step(FLOATS, "selecting")
def change_precision(draw, x):
    return ops.cast(x, draw.pick(*FLOATS))


@step(ANY, "selecting", Grade.ROUNDED, weight=2)
def to_integers(draw, x):
    if is_float(x):
        return ops.cast(x, draw.pick(*INTEGERS, "bool"))
    return ops.cast(x, draw.pick(*INTEGERS, "bool"), draw.pick("saturate", "wrap"))


@step([*INTEGERS, "bool"], "selecting", weight=2)
def to_floats(draw, x):
    return ops.cast(ops.cast(x, "int8", "wrap"), draw.pick(*FLOATS)) * (1 / 64)


@step(ANY, "selecting", Grade.ROUNDED)
def compare(draw, x):
    return ops.compare(x, draw.pick(*_PREDICATES), draw.like(x))


@step(ANY, "selecting")
def where(draw, x):
    if x.dtype == bool:
        x, condition = draw.like(x, draw.pick(*ANY), broadcasts=False), x
    else:
        condition = draw.like(x, bool, broadcasts=False)
    return ops.where(condition, x, draw.like(x))


@step([*_BITS, "bool"], "selecting")
def bitwise(draw, x):
    return draw.pick(ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor)(x, draw.like(x))


@step(_BITS, "selecting")
def shift(draw, x):
    if x.dtype == "int32" and draw.chance(0.3):
        return emit("count_leading_zeros", x)
    return draw.pick(ops.shift_left, ops.shift_right)(x, draw.like(x))
