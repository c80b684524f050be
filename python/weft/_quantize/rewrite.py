"""Builds the quantized operators beside the float ones. Those that no output needs are dropped."""

from collections.abc import Sequence
from dataclasses import dataclass

from weft._ir.tensor import Tensor
from weft._quantize.grids import Grid, Levels
from weft._quantize.layers import Layer, find_layers, find_stored, leave_out
from weft._quantize.nodes import Network, Node
from weft._quantize.products import build_dynamic, build_static, build_weights_only
from weft._quantize.table import Calibration


@dataclass(frozen=True)
class Recipe:
    mode: str
    keep_float: Sequence[str]
    calibration: Calibration | None


class Rewriter:
    def __init__(self, network: Network, recipe: Recipe) -> None:
        self._network = network
        self._build_from_numbers = build_dynamic if recipe.mode == "dynamic" else build_weights_only
        every = find_layers(network)
        self.layers = leave_out(every, recipe.keep_float)
        self._in_float = {layer.product for layer in every if layer not in self.layers}
        self._grids: dict[Node, Grid] = {}
        if table := recipe.calibration:
            table._check_layers(self.layers)
            for node, source in find_stored(network, self.layers).items():
                self._grids[node] = Grid.covering(table._range_of(source))
        self._numbers: dict[Node, Tensor] = {}
        self._levels: dict[Node, Levels] = {}

    def build_outputs(self) -> list[tuple[str, Tensor]]:
        ends = {layer.end: layer for layer in self.layers}
        with self._network.graph.activate():
            for node in self._network.nodes:
                self._network.graph.node = node.name
                self._numbers[node], levels = (
                    self._build_layer(ends[node]) if node in ends else self._build_other(node)
                )
                if levels:
                    self._levels[node] = levels
        return [(name, self._numbers[node]) for name, node in self._network.outputs]

    def build_alone(self, layer: Layer) -> Tensor:
        """The layer's quantized result, given the float model's operands."""
        x, residual = layer.input, layer.residual
        if not self._grids:
            return self._build_from_numbers(layer, x.value, residual.value if residual else None)
        numbers, levels = build_static(
            layer,
            self._grids[x.origin].quantize(x.value),
            self._grids[residual.origin].quantize(residual.value) if residual else None,
            self._grids.get(layer.end),
        )
        return levels.dequantize() if levels else numbers

    def _build_layer(self, layer: Layer) -> tuple[Tensor, Levels | None]:
        self._network.graph.node = layer.product.name
        x, residual = layer.input, layer.residual
        if not self._grids:
            addend = self._numbers[residual] if residual else None
            return self._build_from_numbers(layer, self._numbers[x], addend), None
        levels = self._levels[residual] if residual else None
        return build_static(layer, self._levels[x], levels, self._grids.get(layer.end))

    def _build_other(self, node: Node) -> tuple[Tensor, Levels | None]:
        unrounded = node.selects or node in self._in_float
        numbers = node.repeat(
            *(self._numbers[x] if unrounded else self._read(x) for x in node.operands)
        )
        if node.selects and (source := self._levels.get(node.operands[0])):
            return numbers, Levels(node.repeat(source.tensor), source.grid)
        return numbers, self._grids[node].quantize(numbers) if node in self._grids else None

    def _read(self, node: Node) -> Tensor:
        """From the levels, if that saves storing the numbers as well."""
        if node in self._levels and node.origin.operator != "input":
            return self._levels[node].dequantize().astype(node.value.dtype)
        return self._numbers[node]
