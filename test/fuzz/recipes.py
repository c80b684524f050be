"""A random graph as a list of steps, from which any step can be dropped."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from random import Random

import numpy as np

import steps  # noqa: F401
import weft
from control import pass_through_loop, run_in_branch
from drawing import ANY, KINDS, MAX_ELEMENTS, Draw, Grade, Unsuitable, is_float, require
from harness import FLOATS
from sizes import Range, draw_ranges, evaluate
from weft import ops
from weft._ir.extent import bounds, has_counts, is_fixed, is_same
from weft._ir.graph import Graph
from weft._ir.tensor import Tensor

MIN_STEPS, _MAX_STEPS = 5, 10
# A graph favours one family, since fusion needs runs of operators that suit each other.
_THEMES = [
    ("layers", ["float32"]),
    ("layers", ["float16"]),
    ("layers", ["float32", "float16"]),
    ("images", ["uint8", "uint8", "uint8", "int16", "float32", "float16"]),
    ("quantized", ["int8", "uint8"]),
    ("views", ANY),
    (None, ANY),
]
_FLOAT_THEMES = [
    *((family, [dtype]) for family in ("arithmetic", "layers", "images") for dtype in FLOATS),
    ("arithmetic", ["float32"]),
    ("layers", ["float32"]),
    ("selection", FLOATS),
    (None, FLOATS),
]
_FAVOUR = 5
# The refusals of a step that needs the value of an extent that varies, or narrower bounds.
_NEEDS_A_VALUE = (
    "expects a fixed",
    "is not known until the program runs",
    "no count makes",
    "must be below 2^53",
)


@dataclass(frozen=True)
class Step:
    kind: str
    seed: int
    # The seed of the step that it follows, or 0 for the input.
    source: int


@dataclass(frozen=True)
class Recipe:
    # An axis that varies has the name of a range.
    shape: tuple[int | str, ...]
    dtype: str
    precision: str | None
    # Whether data and steps hold NaN, infinities, signed zeros, offsets and cancellations.
    special: bool
    data_seed: int
    ranges: tuple[Range, ...] = ()
    steps: tuple[Step, ...] = ()
    # Results that no step reads are outputs anyway.
    more_outputs: tuple[int, ...] = ()


@dataclass(eq=False)
class Value:
    seed: int
    tensor: Tensor
    grade: Grade
    is_read: bool = False


@dataclass(frozen=True, eq=False)
class Call:
    operator: str
    operands: tuple[Tensor, ...]
    attributes: dict
    result: Tensor


@dataclass(frozen=True, eq=False)
class Count:
    name: str
    tensor: Tensor
    most: object
    # How many operators came before it.
    position: int


class RecordedGraph(Graph):
    """Keeps the array of each input and constant, and each operator, so that it can be replayed."""

    def __init__(self, precision):
        super().__init__(precision=precision)
        self.data, self.calls, self.counts = [], [], []

    def add_input(self, name, like, shape=None):
        spec = like if shape is None else weft.Spec(shape, like.dtype)
        self.data.append((super().add_input(name, spec), like))
        return self.data[-1][0]

    def add_constant(self, array):
        self.data.append((super().add_constant(array), array))
        return self.data[-1][0]

    def add(self, operator, *operands, **attributes):
        result = super().add(operator, *operands, **attributes)
        self.calls.append(Call(operator, operands, attributes, result))
        return result

    def record_copy(self, source, result):
        self.calls.append(Call("reshape", (source,), {"shape": source.shape}, result))
        return result

    def add_count(self, value, most):
        extent = super().add_count(value, most)
        for name in set(re.findall(r"count\d+", str(extent))) - {x.name for x in self.counts}:
            self.counts.append(Count(name, value, most, len(self.calls)))
        return extent


@dataclass(frozen=True)
class FixedGraph:
    """A graph with constant extents, the arrays to run it on, and its outputs."""

    graph: RecordedGraph
    inputs: list[np.ndarray]
    outputs: list[Value]


class Builder:
    """The graph of a recipe."""

    def __init__(self, recipe):
        self.recipe, self.graph = recipe, RecordedGraph(recipe.precision)
        self.inputs, self.values = [], []
        self.dims = {x.name: x.make_dim() for x in recipe.ranges}
        with self.graph.activate():
            draw = Draw(self, recipe.data_seed)
            shape = [self.dims.get(extent, extent) for extent in recipe.shape]
            x = self.add_input(draw.array(self.largest(shape), recipe.dtype, daring=0.9), shape)
            for name, dim in self.dims.items():
                if name not in recipe.shape:
                    draw.plain([dim], "int32")  # A dimension must follow from an input.
        self.values.append(Value(0, x, Grade.COARSE))
        for step in recipe.steps:
            self.try_step(step)

    def add_data(self, array, at_run_time):
        return self.add_input(array) if at_run_time else self.graph.add_constant(array)

    def add_input(self, array, shape=None):
        """At each size, an input of this `shape` gets the first elements of the array."""
        if any(map(has_counts, shape or ())):
            whole = [n if has_counts(x) else x for x, n in zip(shape, array.shape, strict=True)]
            return ops.slice(self.add_input(array, whole), [0] * len(shape), shape)
        tensor = self.graph.add_input(f"input_{len(self.inputs)}", array, shape)
        self.inputs.append((tensor, array))
        return tensor

    def largest(self, extents):
        if isinstance(extents, tuple | list):
            return tuple(map(self.largest, extents))
        sizes = [{x.name: x.largest for x in self.recipe.ranges}]
        # An extent may also fall as a count rises.
        for count in self.graph.counts:
            sizes = [x | {count.name: n} for x in sizes for n in (0, evaluate(count.most, x))]
        return max(evaluate(extents, size) for size in sizes)

    def get_twin(self, extent):
        """For a dimension, one that is equal to it only by requirement."""
        twins = (x for x in self.recipe.ranges if is_same(extent, self.dims[x.name]))
        return next((x.make_dim(is_twin=True) for x in twins), extent)

    def try_step(self, step):
        kind = KINDS[step.kind]
        source = next((x for x in self.values if x.seed == step.source), self.values[-1])
        draw = Draw(self, step.seed, kind.worst)
        try:
            require(suits(kind, source.tensor.dtype, source.grade))
            with self.graph.activate():
                result = self._apply(kind, draw, source.tensor)
                require(self.largest(result.size) <= MAX_ELEMENTS and result is not source.tensor)
                grade = self._grade(kind, result, max(x.grade for x in [source, *draw.used]))
        except Unsuitable:
            return False
        except weft.Error as error:
            if self.dims and any(words in str(error) for words in _NEEDS_A_VALUE):
                return False
            raise
        for operand in [source, *draw.used]:
            operand.is_read = True
        self.values.append(Value(step.seed, result, grade))
        return True

    def _apply(self, kind, draw, x):
        """Graphs with dimensions have loops and branches too. No count can leave a body."""
        if self.dims and not kind.varies and draw.chance(0.1):
            result = run_in_branch(self.graph, draw, lambda: kind.function(draw, x))
        else:
            result = kind.function(draw, x)
        if self.dims and draw.chance(0.05):
            return pass_through_loop(self.graph, draw, result)
        return result

    def finish(self):
        """Names the outputs."""
        chosen = self.recipe.more_outputs
        self.outputs = [x for x in self.values if not x.is_read or x.seed in chosen]
        _set_outputs(self.graph, self.outputs)

    def make_inputs(self, size):
        """None if one would have no elements, unlike at other sizes."""
        if any(_vanishes(x, size) for x, _ in self.inputs):
            return None
        return [np.resize(array, evaluate(x.shape, size)) for x, array in self.inputs]

    def fix(self, size):
        """The finished graph, built anew with constant extents. None if that is impossible."""
        inputs = self.make_inputs(size)
        if not self.dims:
            return FixedGraph(self.graph, inputs, self.outputs)
        graph, copies, size = RecordedGraph(self.recipe.precision), {}, dict(size)
        for index, ((tensor, _), array) in enumerate(zip(self.inputs, inputs, strict=True)):
            copies[tensor] = graph.add_input(f"input_{index}", array)
        for tensor, array in self.graph.data:
            if tensor not in copies:
                copies[tensor] = graph.add_constant(array)
        try:
            for position, call in enumerate(self.graph.calls):
                for count in (x for x in self.graph.counts if x.position == position):
                    graph.set_outputs([(count.name, copies[count.tensor])])
                    found = int(graph.interpret(inputs)[0])
                    size[count.name] = max(0, min(found, bounds(count.most)[1]))
                if _vanishes(call.result, size):
                    return None
                attributes = {name: evaluate(x, size) for name, x in call.attributes.items()}
                operands = (copies[x] for x in call.operands)
                copies[call.result] = graph.add(call.operator, *operands, **attributes)
        except weft.Error:
            return None
        outputs = [replace(x, tensor=copies[x.tensor]) for x in self.outputs]
        _set_outputs(graph, outputs)
        return FixedGraph(graph, inputs, outputs)

    def _grade(self, kind, result, worst_operand):
        if not is_float(result):
            return Grade.COARSE
        if kind.arithmetic == "selecting":
            return worst_operand
        if kind.arithmetic == "ordered" and result.dtype == "float32" and not self.recipe.precision:
            return Grade.EXACT if worst_operand <= Grade.EXACT else Grade.APPROXIMATE
        is_coarse = worst_operand == Grade.COARSE and not self.recipe.special
        if kind.arithmetic != "linear" or not is_coarse or self.recipe.precision:
            return Grade.APPROXIMATE
        return Grade.ROUNDED if result.dtype == "float16" else Grade.EXACT


def _set_outputs(graph, outputs):
    graph.set_outputs([(f"output_{i}", x.tensor) for i, x in enumerate(outputs)])


def _vanishes(tensor, size):
    varying = (x for x in tensor.shape if not is_fixed((x,)) and not has_counts(x))
    return any(evaluate(x, size) < 1 for x in varying)


def suits(kind, dtype, grade):
    return dtype.name in kind.takes and grade <= kind.worst


@cache
def _find_kinds(dtype, grade, special, dims):
    kinds = {name: x for name, x in KINDS.items() if x.special <= special and x.varies <= dims}
    return {name: x for name, x in kinds.items() if suits(x, dtype, grade)}


def draw_recipe(seed, special=False, dims=False):
    rng = Random(seed)
    family, dtypes = rng.choice(_FLOAT_THEMES if special else _THEMES)
    draw = Draw(None, rng.random())
    shape = None
    # An axis that varies reaches at least 2.
    while shape is None or math.prod(max(x, 1 + dims) for x in shape) > MAX_ELEMENTS // 2:
        shape = tuple(draw.extent() for _ in range(draw.pick(1, 2, 2, 3, 3, 4, 4, 5, 6)))
        if family in ("layers", "quantized") and draw.chance(0.8):
            shape = draw.pick(1, 1, 2, 3), draw.extent(17), draw.extent(17), draw.channels()
    dtype, precision = rng.choice(dtypes), "f16" if draw.chance(0.2) else None
    shape, ranges = draw_ranges(draw, shape) if dims else (shape, ())
    head = shape, dtype, precision, special, seed, ranges

    builder, taken, count = Builder(Recipe(*head)), [], draw.number(MIN_STEPS, _MAX_STEPS)
    while len(taken) < count:
        source = builder.values[-1] if draw.chance(0.75) else rng.choice(builder.values)
        kinds = _find_kinds(source.tensor.dtype, source.grade, special, dims)
        weights = [x.weight * (_FAVOUR if x.family == family else 1) for x in kinds.values()]
        step = Step(*rng.choices(list(kinds), weights), rng.randrange(1, 2**32), source.seed)
        if builder.try_step(step):
            taken.append(step)
    more_outputs = rng.sample([0, *(step.seed for step in taken)], draw.pick(0, 0, 1, 2))
    return Recipe(*head, tuple(taken), tuple(more_outputs))
