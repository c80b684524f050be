"""Quantization, and products of integers."""

import math

import numpy as np

from drawing import LEVELS, Grade, has_elements, step
from harness import FLOATS
from steps.layers import choose_groups, require_affordable
from weft import ops
from weft._ir.extent import is_fixed
from weft._ir.tensor import emit

_TIES = "even", "away", "offset_away"


def _level_type(draw):
    return draw.pick("int8", "int8", "uint8", "uint8", "int16", "uint16")


def _zero(draw, dtype, shape=()):
    return draw.data(draw.array(shape, dtype) if draw.chance() else np.zeros((), dtype), 0.1)


def _channels(draw, x):
    return x.shape[-1:] if draw.chance() and is_fixed(x.shape[-1:]) else ()


def _weights(draw, x, shape, outputs):
    """The operands that follow the input of an integer product."""
    dtype = draw.pick("int8", "int8", "int8", "uint8")
    zeros = _zero(draw, x.dtype), _zero(draw, dtype, draw.pick((), (outputs,)))
    bias = draw.integers([outputs], -9999, 9999, "int32" if x.dtype.itemsize == 1 else "int64")
    return [draw.data(draw.array(shape, dtype), 0.1), *zeros, bias][: draw.pick(3, 4)]


def _narrow(draw, sums, bits):
    """Usually back to levels, by dropping about so many bits."""
    to, shape = np.dtype(_level_type(draw)), _channels(draw, sums)
    if draw.chance(0.15):
        return sums
    if draw.chance(0.3):
        scale = np.float32(draw.integers(shape, 500, 1000) / 1000 / 2**bits)
        return emit("requantize", sums, scale, _zero(draw, to), ties=draw.pick(*_TIES))
    highest = 2**31 - 1 if sums.dtype == "int32" else 2**15 - 1
    multiplier = draw.data(draw.integers(shape, highest // 2, highest), 0.1)
    shift = draw.data(draw.integers(shape, -2, 1) + np.int32(highest.bit_length() + bits), 0.1)
    scaling = draw.pick("single", "single_away", "double", "double_up")
    return emit("rescale", sums, multiplier, shift, scaling=scaling, to=to, zero_point=3)


def _bits(terms):
    return 6 + terms.bit_length() // 2


@step(FLOATS, "selecting", Grade.ROUNDED, weight=3)
def quantize(draw, x):
    shape, to = _channels(draw, x) if has_elements(x) else (), _level_type(draw)
    scale = np.float32(draw.integers(shape, 1, 40) / draw.pick(256, 1000))
    return ops.quantize(x, draw.data(scale, 0.1), _zero(draw, to), to, ties=draw.pick(*_TIES))


@step(["int8", "uint8"], "selecting", weight=2)
def dequantize(draw, x):
    return ops.dequantize(x, draw.data(np.float32(1 / 64)), _zero(draw, x.dtype))


@step([*LEVELS, "int32"], "selecting", weight=2)
def rescale(draw, x):
    return _narrow(draw, ops.cast(x, "int32"), draw.number(0, 8))


@step(LEVELS, "selecting", weight=5)
def convolve_levels(draw, x):
    x = draw.ranked(x, 4)
    (size, window), groups = draw.window(x.shape[1:3]), choose_groups(draw, x.shape[3])
    shape = [-(-draw.channels() // groups) * groups, *size, x.shape[3] // groups]
    require_affordable(draw, x, shape[0], math.prod(size))
    sums = emit("integer_conv2d", x, *_weights(draw, x, shape, shape[0]), **window, groups=groups)
    return _narrow(draw, sums, _bits(math.prod(shape[1:])))


@step(LEVELS, "selecting", weight=3)
def depthwise_levels(draw, x):
    x = draw.ranked(x, 4)
    (size, window), multiplier = draw.window(x.shape[1:3], 5), draw.pick(1, 1, 2)
    operands = _weights(draw, x, [*size, x.shape[3] * multiplier], x.shape[3] * multiplier)
    sums = emit("integer_depthwise_conv2d", x, *operands, **window, depth_multiplier=multiplier)
    return _narrow(draw, sums, _bits(math.prod(size)))


@step(LEVELS, "selecting", weight=3)
def multiply_levels(draw, x):
    x, columns = draw.ranked(x, 2, 3), draw.channels()
    require_affordable(draw, x, columns, 1)
    sums = emit("integer_matmul", x, *_weights(draw, x, [x.shape[-1], columns], columns))
    return _narrow(draw, sums, _bits(draw.largest(x.shape[-1])))
