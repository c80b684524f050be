"""A node as its converter sees it, and the table of converters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np
import onnx
from onnx import AttributeProto

from weft._error import Error
from weft._formats.importing import Emitter, Value, known_value
from weft._formats.onnx.values import Item, Operands, Symbolic, Values, as_value, to_array
from weft._ir.graph import active_graph
from weft._ir.tensor import Tensor
from weft._types import Array, Size, as_axis

# It gives the node's one output, or a list of them.
Function = Callable[["Node"], Item | list[Any]]
_Default = TypeVar("_Default")

STANDARD_DOMAINS = ("", "ai.onnx")


@dataclass(frozen=True)
class Converter:
    function: Function
    # The inputs that give a shape or an axis. A program is compiled for their values.
    fixed: tuple[int, ...] = ()
    # The inputs that the model must hold as constants.
    constant: tuple[int, ...] = ()
    # Whether each element of the result follows from the same element of the inputs.
    pointwise: bool = False
    # Whether it reads only its inputs and gives only tensors, so that it can be computed apart.
    folds: bool = True
    # For the documentation.
    limits: str = ""


CONVERTERS: dict[str, Converter] = {}


def converts(*operators: str, **traits: Any) -> Callable[[Function], Function]:
    """Operators of other domains than ONNX's own are written DOMAIN.NAME."""

    def register(function: Function) -> Function:
        CONVERTERS.update(dict.fromkeys(operators, Converter(function, **traits)))
        return function

    return register


def operator_name(node: onnx.NodeProto) -> str:
    return str(node.op_type) if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}"


def node_name(node: onnx.NodeProto) -> str:
    """Many exporters name only the outputs."""
    return str(node.name or next(filter(None, node.output), node.op_type))


class Scope(Protocol):
    """What a converter may ask of the builder of the graph that holds its node."""

    opset: int
    strict: bool
    max_boxes: int
    emitter: Emitter

    def call(
        self,
        graph: onnx.GraphProto,
        inputs: Sequence[Item],
        opset: int | None = None,
        repeats: int = 1,
    ) -> list[Item]: ...
    def find_users(self, name: str) -> set[str]: ...


class Node:
    """Keeps track of the attributes that were read, so that none is silently ignored."""

    def __init__(self, proto: onnx.NodeProto, items: Operands, builder: Scope) -> None:
        self.proto = proto
        self.builder = builder
        self.operator = proto.op_type
        self.opset = builder.opset
        self.input_count = len(items)
        self.output_count = len(proto.output)
        self._names = proto.input
        self._items = items
        self._attributes = {attribute.name: attribute for attribute in proto.attribute}
        self.unread = set(self._attributes)

    def has_input(self, index: int) -> bool:
        return index < self.input_count and self._items[index] is not None

    def has_output(self, index: int) -> bool:
        return index < self.output_count and bool(self.proto.output[index])

    def item(self, index: int) -> Item:
        item = self._items[index] if index < self.input_count else None
        if item is None:
            raise Error(f"input {index} is missing")
        return item

    def value(self, index: int) -> Value:
        item = self.item(index)
        return as_value(self._names[index], item)

    def sequence(self, index: int) -> Values:
        if not isinstance(item := self.item(index), tuple):
            raise Error(f"'{self._names[index]}' must be a sequence")
        return item

    def input(self, index: int = 0) -> Tensor:
        return self.builder.emitter.tensor(self.value(index))

    def optional(self, index: int) -> Tensor | None:
        return self.input(index) if self.has_input(index) else None

    def inputs(self) -> list[Tensor]:
        return [self.input(index) for index in range(max(self.input_count, 1))]

    def is_constant(self, index: int) -> bool:
        value = self.value(index)
        return isinstance(value, np.ndarray) or active_graph().is_constant(value)

    def constant(self, index: int) -> Array:
        if isinstance(item := self.item(index), Symbolic):
            return item.specialize()
        if (array := known_value(self.value(index))) is None:
            raise Error(
                f"the input '{self._names[index]}' must not depend on the model's data, nor on an "
                "extent that varies except by exact arithmetic"
            )
        return array

    def scalar(self, index: int) -> float:
        array = self.constant(index)
        if array.size != 1:
            raise Error(f"the input '{self._names[index]}' must hold one number, not {array.size}")
        return float(array.item())

    def whole(self, index: int) -> int:
        """One number from an input, truncated."""
        self.scalar(index)
        return int(self.constant(index).item())

    def int_list(self, index: int, attribute: str = "") -> list[int] | None:
        """Integers from an optional input, which was `attribute` in earlier opsets."""
        if not self.has_input(index):
            return self.ints(attribute, None)
        array = self.constant(index)
        if array.dtype.kind not in "iu":
            raise Error(f"the input '{self._names[index]}' must hold integers, not {array.dtype}")
        return list(array.ravel().tolist())

    def extents(self, index: int, attribute: str = "") -> Sequence[Size] | None:
        """As int_list, for integers that may vary."""
        item = self.item(index) if self.has_input(index) else None
        if isinstance(item, Symbolic) and item.dtype.kind in "iu":
            return [entry.numerator for entry in item.entries]
        return self.int_list(index, attribute)

    def integer(self, name: str, default: _Default) -> int | _Default:
        value: int | _Default = self._read(name, AttributeProto.INT, default)
        return value

    def real(self, name: str, default: _Default) -> float | _Default:
        value: float | _Default = self._read(name, AttributeProto.FLOAT, default)
        return value

    def ints(self, name: str, default: _Default) -> list[int] | _Default:
        value: list[int] | _Default = self._read(name, AttributeProto.INTS, default)
        return value

    def reals(self, name: str, default: _Default) -> list[float] | _Default:
        value: list[float] | _Default = self._read(name, AttributeProto.FLOATS, default)
        return value

    def text(self, name: str) -> str:
        return str(self._read(name, AttributeProto.STRING, b"").decode(errors="replace"))

    def texts(self, name: str) -> list[str]:
        return [
            raw.decode(errors="replace") for raw in self._read(name, AttributeProto.STRINGS, [])
        ]

    def array(self, name: str, kind: int = AttributeProto.TENSOR) -> Array | None:
        tensor = self._read(name, kind, None)
        return None if tensor is None else to_array(tensor)

    def graph(self, name: str) -> onnx.GraphProto:
        graph: onnx.GraphProto = required(name, self._read(name, AttributeProto.GRAPH, None))
        return graph

    def axis(self, rank: int, default: int | None) -> int:
        return as_axis(required("axis", self.integer("axis", default)), rank)

    def choice(self, name: str, *supported: str, default: str | None = None) -> str:
        """A string among `supported`. The default is the first, unless another is given."""
        value = self.text(name) or default or supported[0]
        if value not in supported:
            raise Error(f"{name} = '{value}' is not supported, only {', '.join(supported)}")
        return value

    def require(self, name: str, only: int) -> None:
        """Refuses an integer attribute that differs from its default."""
        if (value := self.integer(name, only)) != only:
            raise Error(f"{name} = {value} is not supported")

    def ignore(self, *names: str) -> None:
        """For attributes that cannot change the result."""
        self.unread.difference_update(names)

    def _read(self, name: str, kind: int, default: object) -> Any:
        attribute = self._attributes.get(name)
        if attribute is None:
            return default
        if attribute.type != kind:
            raise Error(f"the attribute {name} must be {AttributeProto.AttributeType.Name(kind)}")
        self.unread.discard(name)
        return onnx.helper.get_attribute_value(attribute)


def required(name: str, value: _Default | None) -> _Default:
    if value is None:
        raise Error(f"{name} is missing")
    return value
