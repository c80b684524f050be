"""Converts an ONNX graph's nodes, one after another, into the active graph."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import onnx

from weft._error import Error, concerning
from weft._graph import Graph, active_graph
from weft._onnx.node import CONVERTERS, Node, Value, to_array
from weft._tensor import Tensor

# Nodes on constants this small are shape arithmetic, which is computed at once and leaves no
# trace in the graph. Larger ones work on weights, and are the compiler's to fold.
_SHAPE_ARITHMETIC_ELEMENTS = 64


def node_name(node: onnx.NodeProto) -> str:
    """Many exporters name only the outputs."""
    return str(node.name or next(filter(None, node.output), node.op_type))


class Builder:
    def __init__(self, graph: onnx.GraphProto, opset: int, inputs: Mapping[str, Tensor]) -> None:
        self._graph = active_graph()
        self._opset = opset
        self._initializers = {tensor.name: tensor for tensor in graph.initializer}
        self._values: dict[str, Value] = dict(inputs)
        self._constants: dict[str, Tensor] = {}
        self._unsupported_outputs: dict[str, str] = {}

    def add(self, node: onnx.NodeProto) -> None:
        place = f"{node.op_type} node '{node_name(node)}'"
        with concerning(place):
            operands = [self._value(name) if name else None for name in node.input]
            results = self._fold(node, operands) or self._convert(node, operands, self._graph)
        self._values.update(zip(node.output, results, strict=False))
        for index, name in enumerate(node.output[len(results) :], len(results)):
            self._unsupported_outputs[name] = f"output {index} of {place} is not supported"

    def tensor(self, name: str) -> Tensor:
        return self._to_tensor(name, self._value(name))

    def _value(self, name: str) -> Value:
        if name in self._values:
            return self._values[name]
        if name in self._initializers:
            return to_array(self._initializers[name])
        missing = f"'{name}' is not an input, a dense initializer or an earlier node's output"
        raise Error(self._unsupported_outputs.get(name, missing))

    def _to_tensor(self, name: str, value: Value) -> Tensor:
        if isinstance(value, Tensor):
            return value
        if active_graph() is not self._graph:
            return active_graph().add_constant(value)
        if name not in self._constants:
            self._constants[name] = self._graph.add_constant(value)
        return self._constants[name]

    @cached_property
    def _scratch(self) -> Graph:
        return Graph()

    def _fold(self, node: onnx.NodeProto, operands: Sequence[Value | None]) -> list[Value] | None:
        if not all(x is None or (isinstance(x, np.ndarray) and _is_small(x)) for x in operands):
            return None
        results = self._convert(node, operands, self._scratch)
        if not all(isinstance(x, np.ndarray) or _is_small(x) for x in results):
            return None
        return [self._scratch.evaluate(x) if isinstance(x, Tensor) else x for x in results]

    def _convert(
        self, proto: onnx.NodeProto, operands: Sequence[Value | None], graph: Graph
    ) -> list[Value]:
        node = Node(proto, self._opset, operands, self._to_tensor)
        outer, graph.node = graph.node, node_name(proto)
        try:
            with graph.activate():
                results = CONVERTERS[proto.op_type](node)
        except Error as error:
            # The compiler names the node too; once is enough.
            raise Error(str(error).removeprefix(f"node '{graph.node}': ")) from None
        finally:
            graph.node = outer
        if node.unread:
            raise Error(f"the attribute {min(node.unread)} is not supported")
        return list(results) if isinstance(results, list) else [results]


def _is_small(value: Value) -> bool:
    return value.size <= _SHAPE_ARITHMETIC_ELEMENTS
