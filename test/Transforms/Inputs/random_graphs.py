"""Prints COUNT random functions of the operators that the graph passes rewrite."""

import math
import random
import sys
from collections.abc import Sequence
from typing import NamedTuple


class Value(NamedTuple):
    name: str
    shape: list[int]

    @property
    def type(self) -> str:
        return "tensor<" + "".join(f"{extent}x" for extent in self.shape) + "f32>"


class Function(random.Random):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.lines: list[str] = []
        self.input = Value("%x", [self.randint(1, 4) for _ in range(4)])
        self.values = [self.input]

    def define(self, text: str, shape: Sequence[int]) -> Value:
        value = Value(f"%{len(self.lines)}", list(shape))
        self.lines.append(f"  {value.name} = weft.{text} {value.type}")
        return value

    def op(self, name: str, operands: Sequence[Value], text: str, shape: Sequence[int]) -> Value:
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type for x in operands)
        return self.define(f"{name} {names} {text} : {types} ->", shape)

    def constant(self, shape: Sequence[int], low: float = -1) -> Value:
        def nest(axes: Sequence[int]) -> str:
            if not axes:
                return f"{self.uniform(low, 1):.3f}"
            return "[" + ", ".join(nest(axes[1:]) for _ in range(axes[0])) + "]"

        return self.define(f"constant dense<{nest(shape)}> :", shape)

    def permute(self, x: Value, axes: list[int]) -> Value:
        return self.op("transpose", [x], f"permutation {axes}", [x.shape[i] for i in axes])

    def transpose(self, x: Value) -> Value:
        return self.permute(x, self.sample(range(len(x.shape)), len(x.shape)))

    def reshape(self, x: Value) -> Value:
        shape = list(x.shape)
        at = self.randrange(len(shape))
        merged = math.prod(shape[at : (end := at + self.choice([0, 1, 2, 4]))])
        factor = self.choice([i for i in range(1, merged + 1) if merged % i == 0])
        shape[at:end] = self.choice([[merged], [factor, merged // factor]])
        return self.op("reshape", [x], f"shape {shape}", shape)

    def unary(self, x: Value) -> Value:
        name = self.choice(["tanh", "relu", "softmax"])
        axis = f"axis {self.randrange(len(x.shape))}" if name == "softmax" else ""
        return self.define(f"{name} {x.name} {axis} :", x.shape)

    def binary(self, x: Value) -> Value:
        shape = [self.choice([1, n]) for n in x.shape[self.randint(0, len(x.shape)) :]]
        peers = [y for y in self.values if y != x and y.shape in (x.shape, shape)]
        operands = self.sample([x, self.choice([*peers, self.constant(shape)])], 2)
        return self.op(self.choice(["add", "sub", "mul"]), operands, "", x.shape)

    def batch_norm(self, x: Value) -> Value:
        axis = self.randrange(len(x.shape))
        parameters = [self.constant([x.shape[axis]], 0.5) for _ in range(4)]
        return self.op("batch_norm", [x, *parameters], f"epsilon 0.01 axis {axis}", x.shape)

    def pad(self, x: Value) -> Value:
        before, after = ([int(self.random() < 0.2) for _ in x.shape] for _ in range(2))
        text = f"before {before} after {after} border {self.choice(['constant', 'replicate'])}"
        return self.op("pad", [x], text, list(map(sum, zip(before, x.shape, after, strict=True))))

    def slice(self, x: Value) -> Value:
        size = [self.randint((n + 1) // 2, n) for n in x.shape]
        step = [self.choice([1, -1]) for _ in size]
        start = [0 if s > 0 else n - 1 for n, s in zip(x.shape, step, strict=True)]
        return self.op("slice", [x], f"start {start} size {size} step {step}", size)

    def broadcast(self, x: Value) -> Value:
        shape = [2] * self.randint(0, 1) + [max(n, 2) for n in x.shape]
        return self.op("broadcast", [x], f"shape {shape}", shape)

    def concat(self, x: Value) -> Value:
        axis, shape = self.randrange(len(x.shape)), list(x.shape)
        shape[axis] *= 2
        other = self.choice([y for y in self.values if y.shape == x.shape])
        return self.op("concat", [other, x], f"axis {axis}", shape)

    def gather(self, x: Value) -> Value:
        axis = self.randrange(len(x.shape))
        name = f"%{len(self.lines)}"
        text, kind, shape = self.choice(
            [("1", "", []), ("[1, 0]", "2x", [2]), ("[[1, 0], [-1, 2]]", "2x2x", [2, 2])]
        )
        self.lines.append(f"  {name} = weft.constant dense<{text}> : tensor<{kind}i32>")
        return self.define(
            f"gather {x.name}, {name} axis {axis} : {x.type}, tensor<{kind}i32> ->",
            x.shape[:axis] + shape + x.shape[axis + 1 :],
        )

    def reduce(self, x: Value) -> Value:
        axes, keep = self.sample(range(len(x.shape)), min(len(x.shape), 2)), self.random() < 0.5
        shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keep or i not in axes]
        text = f"axes {axes} keep_dims {str(keep).lower()}"
        return self.op("reduce " + self.choice(["max", "mean"]), [x], text, shape)

    def contract(self, x: Value) -> Value:
        outputs = self.randint(1, 3)
        if len(x.shape) == 4:
            x = self.permute(x, [0, 2, 3, 1])
            weights = self.constant([outputs, 1, 2, x.shape[3]])
            y = self.op("conv2d", [x, weights], "pad [0, 0, 1, 0]", [*x.shape[:3], outputs])
            return self.permute(y, [0, 3, 1, 2])
        shape = [x.shape[0], math.prod(x.shape[1:])]
        rows = self.op("reshape", [x], f"shape {shape}", shape)
        weights = self.constant([shape[1], outputs])
        return self.op("matmul", [rows, weights], "", [shape[0], outputs])

    def build(self, name: str) -> str:
        steps = [self.unary, self.batch_norm, self.pad, self.slice, self.broadcast, self.concat]
        steps += [self.gather, self.reduce]
        steps += [self.transpose, self.reshape, self.binary, self.contract] * 3
        for _ in range(12):
            x = self.values[-1] if self.random() < 0.8 else self.choice(self.values)
            y = self.choice(steps)(x)
            if 0 < len(y.shape) <= 6 and math.prod(y.shape) <= 400:
                self.values.append(y)
        results = [self.values[-1], self.choice(self.values)]
        names, types = ", ".join(y.name for y in results), ", ".join(y.type for y in results)
        header = f"func.func @{name}(%x: {self.input.type}) -> ({types}) {{"
        return "\n".join([header, *self.lines, f"  return {names} : {types}", "}"])


for seed in range(int(sys.argv[1])):
    print(Function(seed).build(f"seed_{seed}"))
