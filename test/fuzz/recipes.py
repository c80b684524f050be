"""A random graph as a list of steps, from which any step can be dropped."""

import math
from dataclasses import dataclass
from functools import cache
from random import Random

import steps  # noqa: F401
from drawing import ANY, KINDS, MAX_ELEMENTS, Draw, Grade, Unsuitable, is_float, require
from harness import FLOATS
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


@dataclass(frozen=True)
class Step:
    kind: str
    seed: int
    # The seed of the step that it follows, or 0 for the input.
    source: int


@dataclass(frozen=True)
class Recipe:
    shape: tuple[int, ...]
    dtype: str
    precision: str | None
    # Whether data and steps hold NaN, infinities, signed zeros, offsets and cancellations.
    special: bool
    data_seed: int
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


class RecordedGraph(Graph):
    """Keeps the array of each input and constant, and each operator, so that it can be replayed."""

    def __init__(self, precision):
        super().__init__(precision=precision)
        self.data, self.calls = [], []

    def add_input(self, name, like):
        self.data.append((super().add_input(name, like), like))
        return self.data[-1][0]

    def add_constant(self, array):
        self.data.append((super().add_constant(array), array))
        return self.data[-1][0]

    def add(self, operator, *operands, **attributes):
        result = super().add(operator, *operands, **attributes)
        self.calls.append(Call(operator, operands, attributes, result))
        return result


class Builder:
    """The graph of a recipe."""

    def __init__(self, recipe):
        self.recipe, self.graph = recipe, RecordedGraph(recipe.precision)
        self.inputs, self.values = [], []
        with self.graph.activate():
            array = Draw(self, recipe.data_seed).array(recipe.shape, recipe.dtype, daring=0.9)
            x = self.add_data(array, at_run_time=True)
        self.values.append(Value(0, x, Grade.COARSE))
        for step in recipe.steps:
            self.try_step(step)

    def add_data(self, array, at_run_time):
        if not at_run_time:
            return self.graph.add_constant(array)
        self.inputs.append(array.copy(order="C"))
        return self.graph.add_input(f"input_{len(self.inputs) - 1}", array)

    def try_step(self, step):
        kind = KINDS[step.kind]
        source = next((x for x in self.values if x.seed == step.source), self.values[-1])
        draw = Draw(self, step.seed, kind.worst)
        try:
            require(suits(kind, source.tensor.dtype, source.grade))
            with self.graph.activate():
                result = kind.function(draw, source.tensor)
                require(result.size <= MAX_ELEMENTS and result is not source.tensor)
                grade = self._grade(kind, result, max(x.grade for x in [source, *draw.used]))
        except Unsuitable:
            return False
        for operand in [source, *draw.used]:
            operand.is_read = True
        self.values.append(Value(step.seed, result, grade))
        return True

    def finish(self):
        """Names the outputs, and gives them."""
        chosen = self.recipe.more_outputs
        outputs = [x for x in self.values if not x.is_read or x.seed in chosen]
        self.graph.set_outputs([(f"output_{i}", x.tensor) for i, x in enumerate(outputs)])
        return outputs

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


def suits(kind, dtype, grade):
    return dtype.name in kind.takes and grade <= kind.worst


@cache
def _find_kinds(dtype, grade, special):
    return {name: x for name, x in KINDS.items() if suits(x, dtype, grade) and x.special <= special}


def draw_recipe(seed, special=False):
    rng = Random(seed)
    family, dtypes = rng.choice(_FLOAT_THEMES if special else _THEMES)
    draw = Draw(None, rng.random())
    shape = None
    while shape is None or math.prod(shape) > MAX_ELEMENTS // 2:
        shape = tuple(draw.extent() for _ in range(draw.pick(1, 2, 2, 3, 3, 4, 4, 5, 6)))
        if family in ("layers", "quantized") and draw.chance(0.8):
            shape = draw.pick(1, 1, 2, 3), draw.extent(17), draw.extent(17), draw.channels()
    dtype, precision = rng.choice(dtypes), "f16" if draw.chance(0.2) else None
    head = shape, dtype, precision, special, seed

    builder, taken, count = Builder(Recipe(*head)), [], draw.number(MIN_STEPS, _MAX_STEPS)
    while len(taken) < count:
        source = builder.values[-1] if draw.chance(0.75) else rng.choice(builder.values)
        kinds = _find_kinds(source.tensor.dtype, source.grade, special)
        weights = [x.weight * (_FAVOUR if x.family == family else 1) for x in kinds.values()]
        step = Step(*rng.choices(list(kinds), weights), rng.randrange(1, 2**32), source.seed)
        if builder.try_step(step):
            taken.append(step)
    more_outputs = rng.sample([0, *(step.seed for step in taken)], draw.pick(0, 0, 1, 2))
    return Recipe(*head, tuple(taken), tuple(more_outputs))
