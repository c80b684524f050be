"""A simplified graph, as operators that can be looked at and repeated on other operands."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from weft._ir.graph import Graph
from weft._ir.tensor import Tensor
from weft._types import Array


@dataclass(eq=False)
class Node:
    """An input, or an operator and its result."""

    graph: Graph
    value: Tensor
    operator: str
    name: str
    operands: list[Node] = field(default_factory=list)
    # None stands for an output of the graph.
    users: list[Node | None] = field(default_factory=list)
    # Unique, and the same whatever the inputs' shapes, since views are counted apart.
    key: str = ""

    @property
    def is_constant(self) -> bool:
        return self.graph.is_constant(self.value)

    @property
    def selects(self) -> bool:
        """Whether each element is one of the operand's, chosen alike among levels and numbers."""
        if self.operator == "pool2d":
            return self.graph.attribute(self.value, "kind") == "max"
        return self.operator in ("reshape", "slice", "transpose")

    @property
    def origin(self) -> Node:
        """The node that computed the elements which this one selects."""
        node = self
        while node.selects:
            node = node.operands[0]
        return node

    def evaluate(self) -> Array:
        return self.graph.evaluate(self.value)

    def repeat(self, *operands: Tensor, operator: str | None = None) -> Tensor:
        """This operator, or another with its attributes, on other operands."""
        if [x._handle for x in operands] == [x.value._handle for x in self.operands]:
            return self.value
        return self.graph.add_like(self.value, operator or self.operator, operands)


class Network:
    """A graph with its batch norms folded and its channels last, in topological order."""

    def __init__(self, traced: Graph) -> None:
        self.graph = graph = traced.simplify()
        nodes = {
            value._handle: Node(graph, value, "input", port.name)
            for port, value in zip(graph.inputs(), graph.values("input"), strict=True)
        }
        outputs = graph.values("output")
        for value, operator, name, operands in graph.walk(outputs, nodes):
            known = [nodes[x._handle] for x in operands]
            nodes[value._handle] = Node(graph, value, operator, name, known)
        self.nodes = list(nodes.values())
        ports = traced.outputs()
        self.outputs = [(p.name, nodes[x._handle]) for p, x in zip(ports, outputs, strict=True)]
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
