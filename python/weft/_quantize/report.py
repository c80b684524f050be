"""How far a quantized model is from the float one."""

import math
from dataclasses import dataclass

import numpy as np

from weft import ops
from weft._ir.tensor import Tensor
from weft._quantize.nodes import Network
from weft._quantize.probes import Probe
from weft._quantize.rewrite import Recipe, Rewriter
from weft._quantize.samples import Samples
from weft._trace.model import Model
from weft._types import Array


@dataclass(frozen=True)
class Report:
    """Names and relative errors, worst first. A layer is given the float model's operands."""

    outputs: list[tuple[str, float]]
    layers: list[tuple[str, float]]
    samples: int

    def __str__(self) -> str:
        lines = [f"Relative error on {self.samples} sample(s), worst first"]
        for title, rows in (("output", self.outputs), ("layer, by itself", self.layers)):
            lines += ["", f"{'error':>8}  {title}"]
            lines += [f"{error:8.2%}  {name}" for name, error in rows]
        return "\n".join(lines)


def measure(model: Model, recipe: Recipe, samples: Samples, limit: int | None = None) -> Report:
    def choose(network: Network) -> dict[str, Tensor]:
        rewriter = Rewriter(network, recipe)
        pairs = zip(rewriter.build_outputs(), network.outputs, strict=True)
        with network.graph.activate():
            sums = {f"output {name}": _compare(got, want.value) for (name, got), (_, want) in pairs}
            for layer in rewriter.layers:
                sums[f"layer {layer.name}"] = _compare(rewriter.build_alone(layer), layer.end.value)
        return sums

    probe = Probe(model, choose)
    totals: dict[str, Array] = {}
    count = 0
    for _, inputs in samples.each("comparing", limit):
        count += 1
        for key, sums in probe(inputs).items():
            totals[key] = totals.get(key, 0) + sums.astype(np.float64)
    return Report(_rank(totals, "output "), _rank(totals, "layer "), count)


def _compare(got: Tensor, want: Tensor) -> Tensor:
    """The squared norms of the difference and of `want`, and the count of elements."""
    got, want = (x.astype(np.float32).reshape(1, x.size) for x in (got, want))
    squares = [ops.reduce(x * x, "sum", axes=[1]) for x in (got - want, want)]
    return ops.concat([*squares, np.array([want.size], np.float32)], axis=0)


def _rank(totals: dict[str, Array], kind: str) -> list[tuple[str, float]]:
    errors = [
        (key.removeprefix(kind), _relative_error(*map(float, sums)))
        for key, sums in totals.items()
        if key.startswith(kind)
    ]
    return sorted(errors, key=lambda row: -row[1])


def _relative_error(difference: float, norm: float, count: float) -> float:
    error = math.sqrt(difference / max(norm, 1e-4 * max(count, 1)))
    return math.inf if math.isnan(error) else error
