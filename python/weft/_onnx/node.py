"""A node as its converter sees it, and the table of converters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import AttributeProto

from weft._error import Error
from weft._graph import active_graph
from weft._tensor import Tensor
from weft._types import Array, DType, as_dtype

# Constants stay arrays until an operator reads them, since most only ever give a shape.
Value = Tensor | Array
Converter = Callable[["Node"], Value | list[Tensor]]
_Default = TypeVar("_Default")

CONVERTERS: dict[str, Converter] = {}


def converts(*operators: str) -> Callable[[Converter], Converter]:
    def register(converter: Converter) -> Converter:
        CONVERTERS.update(dict.fromkeys(operators, converter))
        return converter

    return register


def to_dtype(element_type: int) -> DType:
    try:
        return as_dtype(onnx.helper.tensor_dtype_to_np_dtype(element_type))
    except KeyError:
        raise Error(f"unknown ONNX element type {element_type}") from None


def to_array(tensor: onnx.TensorProto) -> Array:
    try:
        return onnx.numpy_helper.to_array(tensor)
    except (KeyError, TypeError, ValueError) as error:
        raise Error(f"the tensor '{tensor.name}' is damaged: {error}") from None


class Node:
    """Keeps track of the attributes that were read, so that none is silently ignored."""

    def __init__(
        self,
        proto: onnx.NodeProto,
        opset: int,
        values: Sequence[Value | None],
        to_tensor: Callable[[str, Value], Tensor],
    ) -> None:
        self.operator = proto.op_type
        self.opset = opset
        self.input_count = len(values)
        self.output_count = len(proto.output)
        self._names = proto.input
        self._values = values
        self._to_tensor = to_tensor
        self._attributes = {attribute.name: attribute for attribute in proto.attribute}
        self.unread = set(self._attributes)

    def has_input(self, index: int) -> bool:
        return index < self.input_count and self._values[index] is not None

    def value(self, index: int) -> Value:
        value = self._values[index] if index < self.input_count else None
        if value is None:
            raise Error(f"input {index} is missing")
        return value

    def input(self, index: int = 0) -> Tensor:
        value = self.value(index)
        return self._to_tensor(self._names[index], value)

    def inputs(self) -> list[Tensor]:
        return [self.input(index) for index in range(max(self.input_count, 1))]

    def is_constant(self, index: int) -> bool:
        value = self.value(index)
        return isinstance(value, np.ndarray) or active_graph().is_constant(value)

    def constant(self, index: int) -> Array:
        value = self.value(index)
        if not self.is_constant(index):
            raise Error(f"the input '{self._names[index]}' must not depend on the model's data")
        return value if isinstance(value, np.ndarray) else active_graph().evaluate(value)

    def scalar(self, index: int) -> float:
        array = self.constant(index)
        if array.size != 1:
            raise Error(f"the input '{self._names[index]}' must hold one number, not {array.size}")
        return float(array.item())

    def int_list(self, index: int, attribute: str = "") -> list[int] | None:
        """Integers from an optional input, which was `attribute` in earlier opsets."""
        if not self.has_input(index):
            return self.ints(attribute, None)
        array = self.constant(index)
        if array.dtype.kind not in "iu":
            raise Error(f"the input '{self._names[index]}' must hold integers, not {array.dtype}")
        return list(array.ravel().tolist())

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

    def array(self, name: str) -> Array | None:
        tensor = self._read(name, AttributeProto.TENSOR, None)
        return None if tensor is None else to_array(tensor)

    def choice(self, name: str, *supported: str, default: str | None = None) -> str:
        """A string among `supported`. The default is the first, unless another is given."""
        raw = self._read(name, AttributeProto.STRING, b"")
        value: str = raw.decode(errors="replace") or default or supported[0]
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
