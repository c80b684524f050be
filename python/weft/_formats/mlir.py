"""Models that are MLIR already: Weft's operators, TOSA, linalg or StableHLO."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from weft._error import Error, concerning
from weft._formats import stablehlo
from weft._ir.extent import Extent, bounds, is_fixed
from weft._ir.graph import Graph, active_graph
from weft._ir.state import State
from weft._ir.tensor import Tensor
from weft._support.files import read_file
from weft._trace.model import GraphSource


class MlirSource(GraphSource):
    """Its states are no inputs or outputs."""

    def __init__(self, file: Path, entry: str | None) -> None:
        module = read_file(file)
        if stablehlo.is_used_in(module):
            with concerning(file):
                module = stablehlo.lower_to_linalg(module)
        parse = partial(Graph.parse, module, str(file), entry)
        super().__init__(parse())
        is_open = not all(is_fixed(port.spec().shape) for port in self.inputs)
        self._parse = parse if is_open else None
        # By the graph's input that reads each state, and by the output that replaces it.
        self._read: dict[int, State] = {}
        self._written: dict[int, State] = {}
        for output in range(len(self.outputs)):
            if tie := self._graph.find_state(output):
                fed, initial = tie
                spec = self.inputs[fed].spec()
                value = np.zeros(spec.shape, spec.dtype)
                if initial:
                    value = np.frombuffer(initial, spec.dtype).reshape(value.shape)
                self._read[fed] = self._written[output] = State(value)
        self.inputs = [port for i, port in enumerate(self.inputs) if i not in self._read]
        self.outputs = [x for i, x in enumerate(self.outputs) if i not in self._written]

    def states(self) -> list[State]:
        return list(self._read.values())

    def build(self, inputs: Sequence[Tensor]) -> list[tuple[str, Tensor]]:
        operands = list(inputs)
        for index, state in sorted(self._read.items()):
            operands.insert(index, state.value)
        results = active_graph().add_graph(self._find_graph(inputs), operands)
        for index, state in self._written.items():
            state.assign(results[index])
        shown = [x for i, x in enumerate(results) if i not in self._written]
        return list(zip([info.name for info in self.outputs], shown, strict=True))

    def _find_graph(self, inputs: Sequence[Tensor]) -> Graph:
        """The module is converted again if an input may be past the range that a `?` was given."""
        wider = {
            own.text: bounds(given)[1]
            for port, x in zip(self.inputs, inputs, strict=True)
            for own, given in zip(port.spec().shape, x.shape, strict=True)
            if isinstance(own, Extent) and bounds(given)[1] > own.bounds[1]
        }
        if wider and self._parse:
            # A range that the module states cannot grow, and the graph checks it.
            with suppress(Error):
                return self._parse([f"{name}=1..{most}" for name, most in wider.items()])
        return self._graph
