"""The sizes that Dynamo leaves open, and those for which an exported graph holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis


@dataclass(frozen=True)
class OpenSizes:
    """Of the arguments of a graph, by their indices."""

    # The axes that may vary.
    axes: dict[int, list[int]]
    # An argument and an axis that give each symbol its value.
    sources: dict[sympy.Symbol, tuple[int, int]]
    # The integers that follow from those.
    numbers: dict[int, sympy.Expr]

    @classmethod
    def of(cls, examples: Mapping[int, Any]) -> "OpenSizes":
        """`examples` are the fake tensors and the symbolic numbers that Dynamo traced with."""
        axes: dict[int, list[int]] = {}
        sources: dict[sympy.Symbol, tuple[int, int]] = {}
        for index, example in examples.items():
            for axis, size in enumerate(example.shape if torch.is_tensor(example) else ()):
                expression = _expression(size)
                if expression.free_symbols:
                    axes.setdefault(index, []).append(axis)
                if expression.is_Symbol:
                    sources.setdefault(expression, (index, axis))
        numbers = {i: _expression(x) for i, x in examples.items() if isinstance(x, torch.SymInt)}
        known = {i: x for i, x in numbers.items() if x.free_symbols <= sources.keys()}
        return cls(axes, sources, known)

    def compute_numbers(self, arguments: Mapping[int, Any]) -> dict[int, Any]:
        values = {symbol: arguments[i].shape[axis] for symbol, (i, axis) in self.sources.items()}
        return {
            index: sympy_interp(PythonReferenceAnalysis, values, expression)
            for index, expression in self.numbers.items()
        }


class Assumptions:
    """What the exporter assumed of its inputs' shapes. An ONNX model has no record of it."""

    def __init__(self, program: torch.export.ExportedProgram) -> None:
        names = program.graph_signature.user_inputs
        examples = [
            x.meta["val"] for x in program.graph.find_nodes(op="placeholder") if x.name in names
        ]
        self._sizes = [_expression(size) for example in examples for size in example.shape]
        shape_env = examples[0].fake_mode.shape_env
        asserted = [x for each in shape_env.deferred_runtime_asserts.values() for x in each]
        self._facts = [x.expr for x in (*shape_env.guards, *asserted)]
        self._facts += [sympy.Eq(*pair) for pair in shape_env.replacements.items()]
        # A symbol that another has replaced still appears in the facts.
        self._replacements = dict(shape_env.replacements)
        self._ranges = {x: shape_env.var_to_range[x] for x in self._sizes if x.is_Symbol}

    def hold_for(self, inputs: Sequence[torch.Tensor]) -> bool:
        given = [sympy.Integer(size) for x in inputs for size in x.shape]
        values = {x: size for x, size in zip(self._sizes, given, strict=True) if x.is_Symbol}

        def evaluate(expression: sympy.Basic) -> sympy.Basic:
            for _ in self._replacements:
                expression = expression.xreplace(self._replacements)
            return expression.xreplace(values)

        return (
            list(map(evaluate, self._sizes)) == given
            and all(values[symbol] in allowed for symbol, allowed in self._ranges.items())
            and all(evaluate(fact) == sympy.true for fact in self._facts)
        )


def _expression(size: int | torch.SymInt) -> sympy.Expr:
    return size.node.expr if isinstance(size, torch.SymInt) else sympy.Integer(size)
