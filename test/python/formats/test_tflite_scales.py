"""Quantized TFLite operators whose scales are tiny, huge, zero or negative."""

import numpy as np
import pytest

from harness import random
from tflite_cases import window
from tflite_models import VALID, Constant, Input, check_model, one_operator, options

ZERO_POINTS = {"uint8": 120, "int8": -7, "int16": 0}


def hard_swish(x):
    return x * np.clip(x / 6 + 0.5, 0, 1)


# What each operator computes on the real numbers, and its options.
OPERATORS = {
    "ABS": (abs, None),
    "ADD": (np.add, options("Add")),
    "BATCH_MATMUL": (lambda a, b: a @ b.swapaxes(2, 3), options("BatchMatMul", adjY=True)),
    "CONCATENATION": (lambda a, b: np.concatenate([a, b]), options("Concatenation")),
    "CONV_2D": (lambda a, b: a @ b[:, 0, 0].T, window("Conv2D", VALID, (1, 1))),
    "DIV": (np.divide, options("Div")),
    "FULLY_CONNECTED": (lambda a, b: a.reshape(-1, 4) @ b.T, options("FullyConnected")),
    "HARD_SWISH": (hard_swish, None),
    "LEAKY_RELU": (lambda x: np.where(x < 0, x / 4, x), options("LeakyRelu", alpha=0.25)),
    "MEAN": (lambda x: x.mean(3), options("Reducer")),
    "MUL": (np.multiply, options("Mul")),
    "PRELU": (lambda a, b: np.where(a < 0, a * b, a), None),
    "QUANTIZE": (lambda x: x, None),
    "RELU": (lambda x: np.maximum(x, 0), None),
    "RSQRT": (lambda x: x**-0.5, None),
    "SQRT": (np.sqrt, None),
    "SQUARED_DIFFERENCE": (lambda a, b: (a - b) ** 2, options("SquaredDifference")),
    "SUB": (np.subtract, options("Sub")),
    "SUM": (lambda x: x.sum(3), options("Reducer")),
    "TANH": (np.tanh, None),
}
BINARY = [
    "ADD",
    "BATCH_MATMUL",
    "CONCATENATION",
    "DIV",
    "MUL",
    "PRELU",
    "SQUARED_DIFFERENCE",
    "SUB",
]
WEIGHT_SHAPES = {"CONV_2D": (3, 1, 1, 4), "FULLY_CONNECTED": (3, 4)}


def operand(dtype, scale, seed=0, *, least=-100):
    """Levels up to 100 from the zero point, which is among them unless `least` is above it."""
    steps = random((1, 4, 5, 4), "uint8", seed).astype(int) % (101 - least) + least
    steps[0, 0, seed] = max(least, 0)
    return Input((steps + ZERO_POINTS[dtype]).astype(dtype), (scale, ZERO_POINTS[dtype]))


def real(levels):
    scale, zero = levels.quantization
    return (levels.array.astype(float) - zero) * float(np.float32(scale))


def build(folder, kind, dtype, scale, result_scale):
    """The model's path and inputs, and its result on the real numbers."""
    operands, others = [operand(dtype, scale, least=1 if "SQRT" in kind else -100)], []
    if kind in BINARY:
        shares_scale = kind in ("ADD", "SUB", "SQUARED_DIFFERENCE", "CONCATENATION")
        second = scale if shares_scale else 0.03
        operands.append(operand(dtype, second, 1, least=1 if kind == "DIV" else -100))
    elif kind in WEIGHT_SHAPES:
        operands.append(Constant(random(WEIGHT_SHAPES[kind], "int8") // 2, (0.01, 0)))
        others = [Constant(np.zeros(3, "int64" if dtype == "int16" else "int32"), (scale / 100, 0))]
    elif kind in ("MEAN", "SUM"):
        others = [[3]]
    function, table = OPERATORS[kind]
    to = result_scale, ZERO_POINTS[dtype]
    path, arrays = one_operator(folder, kind, *operands, *others, options=table, quantization=to)
    return path, arrays, function(*map(real, operands))


def types_of(kind):
    if kind == "CONCATENATION":
        return ["uint8"]
    has_int16 = kind in ("ABS", "ADD", "CONV_2D", "FULLY_CONNECTED", "MUL", "QUANTIZE", "SUM")
    return ["int8", "int16"][: 1 + has_int16]


def cases(kinds):
    return [(kind, dtype) for kind in kinds for dtype in types_of(kind)]


@pytest.mark.parametrize(("scale", "result_scale"), [(0.02, 3e-35), (0.02, 1e-42), (1e25, 1e-12)])
@pytest.mark.parametrize(("kind", "dtype"), cases(x for x in OPERATORS if x != "HARD_SWISH"))
def test_a_huge_gain_saturates_all_but_zero(tmp_path, kind, dtype, scale, result_scale):
    """LiteRT's integers overflow here, so the real numbers give the answer."""
    if kind == "RSQRT":
        result_scale = min(result_scale, 1e-30)
    path, arrays, reals = build(tmp_path, kind, dtype, scale, result_scale)
    limits = np.iinfo(dtype)
    # What is left of a sum that cancels is rounding.
    signs = np.sign(reals) * (abs(reals) > 1e-9 * abs(reals).max())
    wanted = np.choose(signs.astype(int) + 1, [limits.min, ZERO_POINTS[dtype], limits.max])
    check_model(path, *arrays, oracle=lambda *_: (wanted.astype(dtype),))


@pytest.mark.parametrize(
    ("scale", "result_scale"), [(1e-30, 1.5e-30), (1e-25, 0.03), (0, 0.03), (-0.02, 0.03)]
)
@pytest.mark.parametrize(
    ("kind", "dtype"), cases(["ABS", "CONV_2D", "LEAKY_RELU", "MUL", "QUANTIZE", "SUM"])
)
def test_odd_scales_match_litert(tmp_path, kind, dtype, scale, result_scale):
    path, arrays, _ = build(tmp_path, kind, dtype, scale, result_scale)
    check_model(path, *arrays, tolerance=0)


@pytest.mark.parametrize("scale", [1e-30, 1e-7, 1e9, 1e30])
def test_hard_swish_is_a_half_or_a_rectifier_at_the_extremes(tmp_path, scale):
    path, arrays, reals = build(tmp_path, "HARD_SWISH", "int8", scale, scale / 2)
    wanted = np.clip(np.rint(reals / (scale / 2)) + ZERO_POINTS["int8"], -128, 127)
    check_model(path, *arrays, oracle=lambda *_: (wanted.astype(np.int8),))


@pytest.mark.parametrize("scale", [4, 2**70])
def test_levels_of_large_scales_are_compared_as_their_real_numbers(tmp_path, scale):
    a, b = operand("int8", scale), operand("int8", 1.5 * scale, 1)
    path, arrays = one_operator(tmp_path, "LESS", a, b, results="bool")
    check_model(path, *arrays, oracle=lambda *_: (real(a) < real(b),))
