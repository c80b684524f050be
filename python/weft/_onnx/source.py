"""Reads an ONNX file, and checks that Weft has all that it needs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from weft._error import Error, concerning
from weft._files import read_file
from weft._onnx.builder import Builder, node_name
from weft._onnx.node import CONVERTERS, to_dtype
from weft._tensor import Tensor
from weft._types import Port

_DOMAINS = ("", "ai.onnx")
_OLDEST_OPSET = 7
# The converters follow the definitions up to this opset. Later ones pass where unchanged.
_NEWEST_KNOWN_OPSET = 29
_NODES_LISTED = 3


class OnnxSource:
    def __init__(self, path: Path) -> None:
        self._path = path
        data = read_file(path)
        with concerning(path):
            model = _parse(data, path.parent)
            self._graph = model.graph
            self._opset = _find_opset(model)
            self._nodes = _needed_nodes(model.graph)
            _check_operators(self._nodes, self._opset)
            constants = {tensor.name for tensor in model.graph.initializer}
            self.inputs = [_port(info) for info in model.graph.input if info.name not in constants]

    def build(self, inputs: Sequence[Tensor]) -> list[tuple[str, Tensor]]:
        named = {port.name: value for port, value in zip(self.inputs, inputs, strict=True)}
        builder = Builder(self._graph, self._opset, named)
        with concerning(self._path):
            for node in self._nodes:
                builder.add(node)
            return [(info.name, builder.tensor(info.name)) for info in self._graph.output]


def _parse(data: bytes, folder: Path) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        raise Error("not an ONNX model, or a truncated or damaged one") from None
    if not model.graph.output or not model.opset_import:
        raise Error("not an ONNX model, or a truncated one: it has no outputs or no opset")
    try:
        onnx.load_external_data_for_model(model, str(folder))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise Error(f"cannot read the model's external data: {error}") from None
    return model


def _find_opset(model: onnx.ModelProto) -> int:
    opset = max((x.version for x in model.opset_import if x.domain in _DOMAINS), default=None)
    newest = onnx.defs.onnx_opset_version()
    if opset is None:
        return newest  # Then every node is of another domain, and is refused by name.
    if not _OLDEST_OPSET <= opset <= newest:
        raise Error(f"opset {opset} is not supported, only {_OLDEST_OPSET} to {newest}")
    return int(opset)


def _needed_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    needed = {info.name for info in graph.output}
    nodes = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(filter(None, node.input))
            nodes.append(node)
    return nodes[::-1]


def _check_operators(nodes: Sequence[onnx.NodeProto], opset: int) -> None:
    unsupported = defaultdict(list)
    for node in nodes:
        if node.domain not in _DOMAINS:
            unsupported[f"{node.domain}.{node.op_type}"].append(node)
        elif node.op_type not in CONVERTERS:
            unsupported[node.op_type].append(node)
        elif opset > _NEWEST_KNOWN_OPSET and _was_redefined(node.op_type, opset):
            unsupported[f"{node.op_type} of opset {opset}"].append(node)
    if unsupported:
        listed = "; ".join(f"{name} ({_list_nodes(found)})" for name, found in unsupported.items())
        raise Error(f"unsupported operator{'s' * (len(unsupported) > 1)}: {listed}")


def _was_redefined(operator: str, opset: int) -> bool:
    return bool(onnx.defs.get_schema(operator, opset).since_version > _NEWEST_KNOWN_OPSET)


def _list_nodes(nodes: Sequence[onnx.NodeProto]) -> str:
    names = ", ".join(f"'{node_name(node)}'" for node in nodes[:_NODES_LISTED])
    more = f" and {len(nodes) - _NODES_LISTED} more" if len(nodes) > _NODES_LISTED else ""
    return f"node{'s' * (len(nodes) > 1)} {names}{more}"


def _port(info: onnx.ValueInfoProto) -> Port:
    with concerning(f"input '{info.name}'"):
        if not info.type.HasField("tensor_type"):
            raise Error("only tensors are supported")
        declared = info.type.tensor_type
        # Exporters write a dynamic dimension as a name, as nothing, as 0 or as -1.
        shape = tuple(dim.dim_value if dim.dim_value > 0 else None for dim in declared.shape.dim)
        known = declared.HasField("shape")
        return Port(str(info.name), to_dtype(declared.elem_type), shape if known else None)
