"""Converts an ONNX graph's nodes, one after another, into the active graph."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import onnx

from weft._error import Error, concerning
from weft._formats.importing import Emitter
from weft._formats.onnx import counted, symbolic
from weft._formats.onnx.analysis import check_operators, needed_nodes, nested_nodes
from weft._formats.onnx.node import CONVERTERS, STANDARD_DOMAINS, Node, node_name, operator_name
from weft._formats.onnx.values import (
    Counted,
    CountedShape,
    Item,
    Operands,
    Symbolic,
    is_foreign,
    to_array,
    to_numpy_dtype,
)

# What Python and NumPy raise at ranks, extents and attributes that ONNX does not allow.
_MALFORMED = (ArithmeticError, LookupError, MemoryError, ValueError)


class Builder:
    """The names of one graph: the model's, a branch, a step of a loop or a function's body."""

    def __init__(
        self, graph: onnx.GraphProto, opset: int, strict: bool, outer: Builder | None = None
    ) -> None:
        self.opset = opset
        self.strict = strict
        self.max_boxes: int = outer.max_boxes if outer else sys.maxsize
        # How often the loops around this graph are known to run it from now on.
        self.repeats = 1
        self._proto = graph
        self._outer = outer
        self.emitter: Emitter = outer.emitter if outer else Emitter()
        self._initializers: dict[str, onnx.TensorProto | onnx.SparseTensorProto] = {
            **{tensor.name: tensor for tensor in graph.initializer},
            **{tensor.values.name: tensor for tensor in graph.sparse_initializer},
        }
        self._items: dict[str, Item] = {}
        self._unsupported_outputs: dict[str, str] = {}

    def run(self, inputs: Mapping[str, Item]) -> list[Item]:
        self._items.update(inputs)
        nodes = needed_nodes(self._proto)
        self.emitter.count_nodes(len(nodes), self.repeats)
        for node in nodes:
            self._add(node)
        return [self._item(info.name) for info in self._proto.output]

    def narrow_capacities(self, outputs: list[Item]) -> list[Item]:
        """Converts the end of a detector again, to keep no more boxes than its outputs show.

        Exporters often ask NonMaxSuppression for every box, and then take the first few.
        """
        shown = [x.tensor.shape[x.axis] for x in outputs if isinstance(x, Counted)]
        if not shown:
            return outputs
        self.max_boxes = max(*shown, 2)  # With one row, its axis could not be told from others.
        for node in needed_nodes(self._proto):
            if any(isinstance(self._items.get(x), Counted | CountedShape) for x in node.output):
                self._add(node)
        return [self._item(info.name) for info in self._proto.output]

    def call(
        self,
        graph: onnx.GraphProto,
        inputs: Sequence[Item],
        opset: int | None = None,
        repeats: int = 1,
    ) -> list[Item]:
        """Converts a graph that a node holds. That is known to happen `repeats` times from now."""
        if len(inputs) != len(graph.input):
            raise Error(f"its body takes {len(graph.input)} inputs, but gets {len(inputs)}")
        opset = opset or self.opset
        check_operators(needed_nodes(graph), opset)
        named = {info.name: item for info, item in zip(graph.input, inputs, strict=True)}
        body = Builder(graph, opset, self.strict, self)
        body.repeats = self.repeats * repeats
        return body.run(named)

    def find_users(self, name: str) -> set[str]:
        """The operators that read a name of this graph, and "" if it is an output."""
        nodes = nested_nodes(self._proto.node)
        users = {node.op_type for node in nodes if name in node.input}
        return users | {"" for info in self._proto.output if info.name == name}

    def _item(self, name: str) -> Item:
        if name not in self._items and name in self._initializers:
            self._items[name] = to_array(self._initializers[name])
        if name in self._items:
            return self._items[name]
        if name in self._unsupported_outputs:
            raise Error(self._unsupported_outputs[name])
        if self._outer:
            return self._outer._item(name)
        raise Error(f"'{name}' is not an input, an initializer or a node's output")

    def _add(self, node: onnx.NodeProto) -> None:
        place = f"{node.op_type} node '{node_name(node)}'"
        with concerning(place):
            operands = [self._item(name) if name else None for name in node.input]
            try:
                if any(isinstance(x, Counted | CountedShape) for x in operands):
                    view = Node(node, counted.at_capacity(operands), self)
                    results = counted.follow(view, operands, partial(self._compute, node))
                else:
                    results = self._compute(node, operands)
            except _MALFORMED as error:
                raise Error(f"its inputs or attributes do not suit it ({error})") from None
        self._items.update(zip(node.output, results, strict=False))
        for index, name in enumerate(node.output[len(results) :], len(results)):
            self._unsupported_outputs[name] = f"output {index} of {place} is not supported"

    def _compute(self, node: onnx.NodeProto, operands: Sequence[Any]) -> list[Item]:
        if any(isinstance(x, Symbolic) for x in operands):
            fold = partial(symbolic.fold, Node(node, operands, self), partial(self._compute, node))
            if results := self.emitter.add_unfolded(node_name(node), fold):
                return results
        convert = partial(self._convert, node, operands)
        if not CONVERTERS[operator_name(node)].folds:
            return self.emitter.add_unfolded(node_name(node), convert)
        return self._fold_foreign(node, operands) or [
            *self.emitter.add_node(node_name(node), operands, convert)
        ]

    def _fold_foreign(self, node: onnx.NodeProto, operands: Operands) -> list[Item] | None:
        """Constants may have types that Weft lacks, such as float64. ONNX computes on those."""
        types = [x.dtype for x in operands if isinstance(x, np.ndarray)]
        if node.op_type == "Cast":
            types += [to_numpy_dtype(to.i) for to in node.attribute if to.name == "to"]
        if node.domain not in STANDARD_DOMAINS or not any(map(is_foreign, types)):
            return None
        view = Node(node, operands, self)
        given = [index for index, x in enumerate(operands) if x is not None]
        if any(isinstance(x, tuple) for x in operands) or not all(map(view.is_constant, given)):
            return None
        from onnx.reference import ReferenceEvaluator  # It is slow to import.

        feeds = {node.input[index]: view.constant(index) for index in given}
        try:
            results = ReferenceEvaluator(node, opsets={node.domain: self.opset}).run(None, feeds)
        except (RuntimeError, TypeError) as error:
            raise Error(f"cannot compute this constant: {error}") from None
        return [np.asarray(result) for result in results]

    def _convert(self, proto: onnx.NodeProto, operands: Operands) -> list[Any]:
        node = Node(proto, operands, self)
        results = CONVERTERS[operator_name(proto)].function(node)
        if node.unread:
            raise Error(f"the attribute {min(node.unread)} is not supported")
        return results if isinstance(results, list) else [results]
