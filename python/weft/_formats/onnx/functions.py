"""Operators that ONNX defines by others."""

from typing import Any

import onnx
import onnx.inliner
from onnx import helper

from weft._error import Error
from weft._formats.onnx.analysis import nested_nodes
from weft._formats.onnx.node import STANDARD_DOMAINS, Node, converts, node_name
from weft._formats.onnx.values import Item

_DOMAIN = "weft.body"


@converts("CenterCropPad", fixed=(1,), folds=False)
@converts("BlackmanWindow", "HammingWindow", "HannWindow", fixed=(0,), folds=False)
@converts("LinearAttention", "LogCumSumExp", folds=False, limits="Unrolled")
@converts(
    "CausalConvWithState",
    "GeGLU",
    "GroupedMatMul",
    "MeanVarianceNormalization",
    "NegativeLogLikelihoodLoss",
    "RotaryEmbedding",
    "SoftmaxCrossEntropyLoss",
    "SwiGLU",
    "ai.onnx.preview.FlexAttention",
    folds=False,
)
def expand(node: Node) -> list[Any]:
    domain = "" if node.proto.domain in STANDARD_DOMAINS else node.proto.domain
    call = onnx.NodeProto()
    call.CopyFrom(node.proto)
    # The names of the model could clash with those of the body.
    call.input[:] = [name and f"input.{i}" for i, name in enumerate(call.input)]
    call.output[:] = [name and f"output.{i}" for i, name in enumerate(call.output)]
    try:
        schema = onnx.defs.get_schema(node.operator, node.opset, domain)
        node.ignore(*schema.attributes)
        given = {attribute.name for attribute in call.attribute}
        defaults = (x.default_value for name, x in schema.attributes.items() if name not in given)
        call.attribute.extend(default for default in defaults if default.type)
        model = _inline(call, _find_body(node, call, schema))
    except (RuntimeError, onnx.defs.SchemaError, onnx.checker.ValidationError) as error:
        raise Error(f"ONNX has no definition for it: {error}") from None

    for inner in nested_nodes(model.graph.node):
        inner.name = node_name(node.proto)
    opset = next((x.version for x in model.opset_import if x.domain in STANDARD_DOMAINS), None)
    inputs = [node.value(i) for i in range(node.input_count) if node.has_input(i)]
    results = iter(node.builder.call(model.graph, inputs, opset))
    outputs: list[Item | None] = [next(results) if name else None for name in call.output]
    return outputs


def _find_body(node: Node, call: onnx.NodeProto, schema: Any) -> onnx.FunctionProto:
    """The newest that the model's opset has."""
    dependent = schema.has_context_dependent_function
    versions = (
        schema.context_dependent_function_opset_versions
        if dependent
        else schema.function_opset_versions
    )
    version = max((v for v in versions if v <= node.opset), default=min(versions))
    if dependent:
        types = [_type(node, index).SerializeToString() for index in range(node.input_count)]
        body = schema.get_context_dependent_function_with_opset_version(
            version, call.SerializeToString(), types
        )
    else:
        body = schema.get_function_with_opset_version(version)
    if not body:
        raise Error("ONNX has no definition for these inputs and attributes")
    function: onnx.FunctionProto = onnx.FunctionProto.FromString(body)
    return function


def _type(node: Node, index: int) -> onnx.TypeProto:
    if not node.has_input(index):
        return onnx.TypeProto()
    value = node.value(index)
    shape = [extent if isinstance(extent, int) else None for extent in value.shape]
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(value.dtype), shape)


def _inline(call: onnx.NodeProto, body: onnx.FunctionProto) -> onnx.ModelProto:
    call.domain = body.domain = _DOMAIN
    inputs, outputs = (
        [helper.make_empty_tensor_value_info(name) for name in names if name]
        for names in (call.input, call.output)
    )
    model = helper.make_model(
        helper.make_graph([call], call.op_type, inputs, outputs),
        opset_imports=[*body.opset_import, helper.make_opsetid(_DOMAIN, 1)],
        functions=[body],
    )
    return onnx.inliner.inline_local_functions(model)
