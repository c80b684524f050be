"""Runs a float model on the device with other outputs than its own."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from weft._error import Error
from weft._ir.tensor import Tensor
from weft._quantize.nodes import Network
from weft._trace.graph_program import GraphProgram
from weft._trace.model import Model
from weft._types import Array, Typed


def trace_network(model: Model, inputs: Sequence[Typed]) -> Network:
    graph = model._trace(inputs, replace(model._options, precision=None))
    if graph.states:
        raise Error("a model that keeps state between calls cannot be quantized")
    return Network(graph)


class Probe:
    def __init__(self, model: Model, choose: Callable[[Network], dict[str, Tensor]]) -> None:
        self._model, self._choose = model, choose
        # The model's target may be another device than the one at hand.
        self._options = replace(model._options, precision=None, target=None, tuning=None)
        self._options.require_device()
        self._key: Hashable = None

    def __call__(self, inputs: Sequence[Array]) -> dict[str, Array]:
        key = self._model._key(inputs, self._options)
        if key != self._key:  # Only one program is kept, since each holds every tensor.
            network = trace_network(self._model, inputs)
            chosen = self._choose(network)
            network.graph.set_outputs([(f"probe_{i}", x) for i, x in enumerate(chosen.values())])
            self._program = GraphProgram(network.graph, self._options, always_tuple=True)
            self._key, self._names = key, list(chosen)
        return dict(zip(self._names, self._program(*inputs), strict=True))
