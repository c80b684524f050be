"""Reads an ONNX model, and checks that Weft has all that it needs."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError, Message

from weft._error import Error, concerning
from weft._formats.limits import check_nodes
from weft._formats.onnx import counted
from weft._formats.onnx.analysis import check_operators, count_inlined, find_fixed, needed_nodes
from weft._formats.onnx.builder import Builder
from weft._formats.onnx.node import STANDARD_DOMAINS
from weft._formats.onnx.values import Counted, as_value, to_dtype
from weft._ir.ports import Port
from weft._ir.tensor import Tensor
from weft._support.files import read_file


class OnnxSource:
    def __init__(self, origin: Path | bytes | onnx.ModelProto, *, strict: bool = False) -> None:
        """`strict` refuses the forms in which ONNX's reference and the frameworks disagree."""
        if isinstance(origin, Path):
            self._name, model = str(origin), _read(origin)
        elif isinstance(origin, bytes):
            self._name = "the model in memory"
            with concerning(self._name):
                model = _parse(origin)
        else:
            self._name = f"the graph '{origin.graph.name}'"
            with concerning(self._name):
                model = _inline_functions(origin)
        self._graph, self._strict = model.graph, strict
        self.output_names = [_as_text(info.name) for info in model.graph.output]
        # For each output of the last build that has a capacity: its axis, and which output counts.
        self.counts: dict[int, tuple[int, int]] = {}
        with concerning(self._name):
            self._opset = _find_opset(model)
            constants = {tensor.name for tensor in model.graph.initializer}
            constants.update(tensor.values.name for tensor in model.graph.sparse_initializer)
            inputs = [info for info in model.graph.input if info.name not in constants]
            nodes = needed_nodes(model.graph)
            fixed = find_fixed(nodes)
            self._input_names = [info.name for info in inputs]
            check_operators(nodes, self._opset, self._input_names)
            self.inputs = [_port(info, info.name in fixed) for info in inputs]

    def build(self, inputs: Sequence[Tensor]) -> list[tuple[str, Tensor]]:
        named = dict(zip(self._input_names, inputs, strict=True))
        builder = Builder(self._graph, self._opset, self._strict)
        outputs: list[tuple[str, Tensor]] = []
        counts: dict[Tensor, tuple[int, str]] = {}
        with concerning(self._name):
            items = builder.narrow_capacities(builder.run(named))
            for name, item in zip(self.output_names, items, strict=True):
                if isinstance(item, Counted):
                    index = len(self.output_names) + len(counts)
                    index, _ = counts.setdefault(item.count, (index, f"{name}.count"))
                    self.counts[len(outputs)] = item.axis, index
                    outputs.append((name, counted.blank_the_rest(item)))
                else:
                    with concerning(f"output '{name}'"):
                        outputs.append((name, builder.emitter.tensor(as_value(name, item))))
        return outputs + [(name, count) for count, (_, name) in counts.items()]


def list_external_data(path: Path) -> set[Path]:
    """The other files that a model names. A damaged model names none."""
    try:
        model = onnx.load_model_from_string(read_file(path))
    except DecodeError:
        return set()
    entries = (entry for tensor in _find_tensors(model) for entry in tensor.external_data)
    return {path.parent / os.fsdecode(x.value) for x in entries if x.key == "location"}


def _find_tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """In initializers, attributes, subgraphs and functions alike."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for item in [value] if isinstance(value, Message) else value:
                yield from _find_tensors(item)


def _parse(data: bytes) -> onnx.ModelProto:
    try:
        return _inline_functions(onnx.load_model_from_string(data))
    except DecodeError:
        raise Error("not an ONNX model, or one truncated, damaged or too deeply nested") from None


def _read(path: Path) -> onnx.ModelProto:
    data = read_file(path)
    with concerning(path):
        model = _parse(data)
        try:
            # This refuses links, and paths that leave the folder.
            onnx.load_external_data_for_model(model, str(_locate_data(model, path)))
        except (OSError, TypeError, ValueError, onnx.checker.ValidationError) as error:
            raise Error(f"cannot read the model's external data: {error}") from None
    return model


def _locate_data(model: onnx.ModelProto, path: Path) -> Path:
    """The folder of the external data. In a Hugging Face cache, this renames them to their blobs.

    There, each file of `snapshots/REVISION` is a link into the `blobs` of the same repository.
    """
    folder, blobs = path.parent.resolve(), path.resolve().parent
    if blobs.name != "blobs" or not folder.is_relative_to(blobs.with_name("snapshots")):
        return folder
    for tensor in _find_tensors(model):
        for entry in tensor.external_data:
            if entry.key == "location":
                link = Path(os.path.normpath(folder / os.fsdecode(entry.value)))
                if not link.is_relative_to(folder) or link.resolve().parent != blobs:
                    raise ValueError(f"'{entry.value}' is no blob of the model's snapshot")
                entry.value = link.resolve().name
    return blobs


def _inline_functions(model: onnx.ModelProto) -> onnx.ModelProto:
    if not model.graph.output or not model.opset_import:
        raise Error("not an ONNX model, or a truncated one: it has no outputs or no opset")
    check_nodes(count_inlined(model))
    if not model.functions:
        return model
    try:
        return onnx.inliner.inline_local_functions(model, convert_version=True)
    except (
        RuntimeError,
        ValueError,
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
        onnx.version_converter.ConvertError,
    ) as error:
        raise Error(f"cannot inline the model's functions: {error}") from None


def _find_opset(model: onnx.ModelProto) -> int:
    versions = [x.version for x in model.opset_import if x.domain in STANDARD_DOMAINS]
    newest = onnx.defs.onnx_opset_version()
    # Without one, every node is of another domain.
    opset = max(versions, default=newest)
    if not 1 <= opset <= newest:
        raise Error(f"opset {opset} is not supported: onnx {onnx.__version__} knows 1 to {newest}")
    return int(opset)


def _port(info: onnx.ValueInfoProto, fixes_shape: bool) -> Port:
    with concerning(f"input '{info.name}'"):
        if not info.type.HasField("tensor_type"):
            raise Error("only tensors are supported")
        declared = info.type.tensor_type
        # Exporters write a dynamic dimension as a name, as nothing, as 0 or as -1.
        shape = tuple(dim.dim_value if dim.dim_value > 0 else None for dim in declared.shape.dim)
        known = shape if declared.HasField("shape") else None
        names = tuple(_as_text(dim.dim_param) for dim in declared.shape.dim)
        dtype = to_dtype(declared.elem_type)
        return Port(_as_text(info.name), dtype, known, fixes_shape, dim_names=names)


def _as_text(name: str | bytes) -> str:
    """Protobuf gives a name that is not UTF-8 as bytes."""
    return name if isinstance(name, str) else name.decode(errors="replace")
