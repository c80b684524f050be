"""Random graphs, which fuse in ways that nobody thought of, against the interpreter.

WEFT_TEST_SEEDS=START:STOP tries other graphs.
"""

import os
from random import Random

import numpy as np
import pytest

from harness import random
from weft import ops

SEEDS = range(*map(int, os.environ.get("WEFT_TEST_SEEDS", "0:16").split(":")))
_EXTENTS = [1, 2, 3, 4, 5, 7, 8, 12, 16, 17]
_MOST_ELEMENTS = 20_000


class RandomGraph:
    """Each step makes one more tensor of rank 4 from earlier ones. Floats stay near 1."""

    def __init__(self, seed, inputs):
        self.rng, self.values = Random(seed), list(inputs)
        self.is_float = inputs[0].dtype.kind == "f"

    def build(self):
        steps = [self.unary, self.binary, self.binary, self.transpose, self.reshape, self.slice]
        steps += [self.pad, self.concat, self.gather, self.pool, self.resize, self.reduce]
        floats = [self.conv, self.conv, self.depthwise, self.matmul, self.softmax]
        steps += floats if self.is_float else [self.dilate, self.change_width]
        for _ in range(self.rng.randint(3, 10)):
            source = self.values[-1] if self.rng.random() < 0.7 else self.rng.choice(self.values)
            result = self.rng.choice(steps)(source)
            if result.size <= _MOST_ELEMENTS:
                self.values.append(result)
        return self.values[-1], *self.rng.sample(self.values, self.rng.randint(0, 2))

    def constant(self, like, *shape, fan_in=1):
        values = random(shape, like.dtype, self.rng.random())
        return values / fan_in**0.5 if self.is_float else values

    def numbers(self, count, low, high):
        return [self.rng.randint(low, high) for _ in range(count)]

    def window(self, x):
        """A size, and attributes with which every window holds a real pixel."""
        size = self.numbers(2, 1, 3)
        pad = []
        for side, extent in zip(size, x.shape[1:3], strict=True):
            pad += self.numbers(2, 0 if extent >= side else side - 1, side - 1)
        return size, {"pad": pad, "stride": self.numbers(2, 1, 2)}

    def unary(self, x):
        floats = [ops.sigmoid, ops.tanh, ops.hard_swish, ops.silu] * self.is_float
        return self.rng.choice([ops.neg, ops.abs, ops.relu, *floats])(x)

    def binary(self, x):
        def broadcasts(y):
            return all(a == b or 1 in (a, b) for a, b in zip(x.shape, y.shape, strict=True))

        constant = self.constant(x, *(self.rng.choice([1, extent]) for extent in x.shape))
        other = self.rng.choice([constant, *filter(broadcasts, self.values)])
        return self.rng.choice([ops.add, ops.mul, ops.maximum])(x, other)

    def transpose(self, x):
        return x.transpose(self.rng.sample(range(4), 4))

    def reshape(self, x):
        return x.reshape(self.rng.sample(x.shape, 4))

    def slice(self, x):
        def select(extent):
            start = self.rng.choice([0, extent // 2, self.rng.randrange(extent)])
            return self.rng.choice([np.s_[:], np.s_[start::], np.s_[start::2], np.s_[start::-1]])

        return x[tuple(map(select, x.shape))]

    def pad(self, x):
        before, after = ([self.rng.randrange(min(n, 3)) for n in x.shape] for _ in range(2))
        return ops.pad(
            x, before, after, self.rng.choice(["constant", "replicate", "reflect101"]), 2
        )

    def concat(self, x):
        axis = self.rng.choice([0, 1, 2, 3, 3, 3])

        def joins(y):
            return np.array_equal(np.delete(x.shape, axis), np.delete(y.shape, axis))

        others = self.rng.choices([*filter(joins, self.values)], k=self.rng.randint(1, 2))
        return ops.concat([*others, x], axis)

    def gather(self, x):
        axis = self.rng.randrange(4)
        return ops.gather(x, self.numbers(self.rng.choice(_EXTENTS), 0, x.shape[axis] - 1), axis)

    def pool(self, x):
        size, window = self.window(x)
        return ops.pool2d(x, self.rng.choice(["max", "avg"][: 1 + self.is_float]), size, **window)

    def resize(self, x):
        method = self.rng.choice(["nearest", "bilinear"][: 1 + self.is_float])
        return ops.resize(x, self.rng.choices(_EXTENTS, k=2), method)

    def reduce(self, x):
        kind = self.rng.choice(["max", "mean" if self.is_float else "sum"])
        return ops.reduce(x, kind, self.rng.sample(range(4), self.rng.randint(1, 2)), True)

    def conv(self, x):
        (size, window), outputs = self.window(x), self.rng.choice(_EXTENTS)
        weights = self.constant(x, outputs, *size, x.shape[3], fan_in=4 * x.shape[3])
        return ops.conv2d(x, weights, self.constant(x, outputs), **window)

    def depthwise(self, x):
        size, window = self.window(x)
        return ops.depthwise_conv2d(x, self.constant(x, *size, x.shape[3], fan_in=4), **window)

    def matmul(self, x):
        if self.rng.random() < 0.3:
            return x @ ops.tanh(x).transpose(0, 1, 3, 2) / x.shape[3]
        return x @ self.constant(x, x.shape[3], self.rng.choice(_EXTENTS), fan_in=x.shape[3])

    def softmax(self, x):
        return ops.softmax(x, self.rng.randrange(4))

    def dilate(self, x):
        return ops.dilate(x, self.rng.choice(["constant", "replicate", "reflect101"]), 100)

    def change_width(self, x):
        wide = ops.cast(x, self.rng.choice(["int8", "uint16", "int32"])) * 3
        return ops.cast(wide, x.dtype, self.rng.choice(["saturate", "wrap"]))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8", "int16"])
def test_a_random_graph(check, dtype, seed):
    rng = Random(f"{dtype} {seed}")
    shape = (rng.randint(1, 2), *rng.choices(_EXTENTS, k=3))
    inputs = [random(shape, dtype, index) for index in range(2)]
    tolerance = {"float32": 1e-4, "float16": 2e-2}.get(dtype)
    check(lambda *xs: RandomGraph(f"{seed} {dtype}", xs).build(), *inputs, tolerance=tolerance)
