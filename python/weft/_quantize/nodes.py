"""A simplified graph, as operators that can be looked at and repeated on other operands."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from weft._graph import _EMIT_SIMPLIFIED, Graph
from weft._tensor import Tensor
from weft._types import IR_NAMES, Array, DType, Shape

_OPERATOR = re.compile(r"^ +(%\w+) = weft\.(\w+)(.*) : (.*) loc\((.*)\)$", re.MULTILINE)
_VALUE = re.compile(r"%\w+")


@dataclass(eq=False)
class Node:
    """An input, or an operator and its result."""

    value: Tensor
    operator: str
    name: str
    operands: list[Node] = field(default_factory=list)
    # None stands for an output of the graph.
    users: list[Node | None] = field(default_factory=list)
    # Unique, and the same whatever the inputs' shapes, since views are counted apart.
    key: str = ""
    syntax: tuple[str, str, str] = ("", "", "")

    @property
    def is_constant(self) -> bool:
        return self.value._graph.is_constant(self.value)

    @property
    def selects(self) -> bool:
        """Whether each element is one of the operand's, chosen alike among levels and numbers."""
        if self.operator == "pool2d":
            return self.syntax[0].split()[0] == "max"
        return self.operator in ("reshape", "slice", "transpose")

    @property
    def origin(self) -> Node:
        """The node that computed the elements which this one selects."""
        node = self
        while node.selects:
            node = node.operands[0]
        return node

    def evaluate(self) -> Array:
        return self.value._graph.evaluate(self.value)

    def repeat(self, *operands: Tensor, operator: str | None = None) -> Tensor:
        """This operator, or another with its attributes, on other operands."""
        if [x._handle for x in operands] == [x.value._handle for x in self.operands]:
            return self.value
        text, signature, place = self.syntax
        names = [f"%a{i}" for i in range(len(operands))]
        types = [_spell(x.shape, x.dtype) for x in operands]
        dtype, shape = self.value.dtype, self.value.shape
        if operator:
            text = re.sub(r"%\w+(, %\w+)*", ", ".join(names), text)
            dtype = np.dtype(np.int32)
        else:
            remaining = iter(names)
            text = _VALUE.sub(lambda _: next(remaining), text)
            dtype = operands[0].dtype if self.selects else dtype
            shape = shape if "->" in signature else operands[0].shape
        result = _spell(shape, dtype)
        signature = f"{', '.join(types)} -> {result}" if "->" in signature else types[0]
        arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
        source = (
            f"func.func @main({arguments}) -> {result} {{\n"
            f"%r = weft.{operator or self.operator}{text} : {signature} loc({place})\n"
            f"return %r : {result} }}"
        )
        return self.value._graph.add_graph(Graph.parse(source.encode(), ""), operands)[0]


def _spell(shape: Shape, dtype: DType) -> str:
    return f"tensor<{'x'.join([*map(str, shape), IR_NAMES[dtype]])}>"


class Network:
    """A graph with its batch norms folded and its channels last, in topological order."""

    def __init__(self, traced: Graph) -> None:
        head, mark, weights = traced._compile(emit=_EMIT_SIMPLIFIED).partition(b"\n{-#")
        text = head.decode()
        rows = _OPERATOR.findall(text)
        places = dict(re.findall(r"^(#loc\d*) = loc\((.*)\)$", text, re.MULTILINE))
        returned = _VALUE.findall(re.findall(r"^ +return .*", text, re.MULTILINE)[0])
        # Only an output has a handle, so every value is made one.
        types = ", ".join(row[3].split("-> ")[-1] for row in rows)
        text = re.sub(r"(?m)^( +func\.func .*\)) -> \(.*$", rf"\1 -> ({types}) {{", text)
        every = f"return {', '.join(row[0] for row in rows)} : {types}" if rows else "return"
        text = re.sub(r"(?m)^ +return .*", every, text)
        self.graph = graph = Graph.parse(text.encode() + mark + weights, "")

        nodes: dict[str, Node] = {}
        for i, port in enumerate(graph.inputs()):
            value = graph._tensor(graph._library.weft_graph_input(graph._handle, i))
            nodes[f"%arg{i}"] = Node(value, "input", port.name)
        for i, (result, operator, rest, signature, place) in enumerate(rows):
            value = graph._tensor(graph._library.weft_graph_output(graph._handle, i))
            operands = [nodes[name] for name in _VALUE.findall(rest)]
            quoted = _find_name(place, places)
            name = re.sub(rb"\\(\\|\w\w)", _unescape, quoted[1:-1].encode()).decode()
            syntax = rest, signature, quoted or "unknown"
            nodes[result] = Node(value, operator, name, operands, syntax=syntax)
        self.nodes = list(nodes.values())
        names = [port.name for port in traced.outputs()]
        self.outputs = [(name, nodes[x]) for name, x in zip(names, returned, strict=True)]
        self._link()

    def _link(self) -> None:
        taken: Counter[str] = Counter()
        for node in self.nodes:
            for operand in node.operands:
                operand.users.append(node)
            if not (node.selects or node.is_constant):
                key = f"{node.name}:{node.operator}" if node.name else node.operator
                taken[key] += 1
                node.key = f"{key}#{taken[key]}" if taken[key] > 1 or not node.name else key
        for _, node in self.outputs:
            node.users.append(None)


def _find_name(place: str, places: dict[str, str]) -> str:
    if quoted := re.match(r'"[^"]*"(?!:)', place):
        return quoted[0]
    inner = (_find_name(places[alias], places) for alias in re.findall(r"#loc\d*", place))
    return next(filter(None, inner), "")


def _unescape(match: re.Match[bytes]) -> bytes:
    return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())
