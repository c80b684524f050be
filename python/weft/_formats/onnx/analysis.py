"""What can be told of an ONNX graph before any shape is known."""

from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

import onnx

from weft._error import Error
from weft._formats.importing import refuse_unsupported
from weft._formats.limits import MAX_CALL_DEPTH, check_nodes
from weft._formats.onnx.node import CONVERTERS, STANDARD_DOMAINS, node_name, operator_name

# The converters follow the definitions of these opsets. Others pass where they are the same.
_OLDEST_OPSET, _NEWEST_OPSET = 6, 29
# How many leading inputs these operators read the elements of. The rest give a shape or a type.
_INPUTS_READ = {"CastLike": 1, "EyeLike": 0, "SequenceLength": 0, "Shape": 0, "Size": 0}


def needed_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Each comes after those that it needs. ONNX asks for that order, but some tools ignore it."""
    nodes = list(graph.node)
    producers = {name: index for index, node in enumerate(nodes) for name in node.output if name}
    sources: dict[int, set[int]] = {}
    waiting = [producers[info.name] for info in graph.output if info.name in producers]
    while waiting:
        if (index := waiting.pop()) not in sources:
            sources[index] = {producers[x] for x in _find_reads(nodes[index]) if x in producers}
            waiting.extend(sources[index])
    if all(source < index for index, own in sources.items() for source in own):
        return [nodes[index] for index in sorted(sources)]
    try:
        return [nodes[index] for index in TopologicalSorter(sources).static_order()]
    except CycleError as cycle:
        node = nodes[cycle.args[1][0]]
        raise Error(f"{node.op_type} node '{node_name(node)}' needs its own output") from None


def _find_reads(node: onnx.NodeProto) -> set[str]:
    """Its inputs, and the names that its bodies take from outside."""
    names = set(node.input)
    for body in _bodies(node):
        read = {info.name for info in body.output}.union(*map(_find_reads, body.node))
        own = {x.name for x in (*body.input, *body.initializer)}
        names |= read.difference(own, *(inner.output for inner in body.node))
    return names


def count_inlined(model: onnx.ModelProto) -> int:
    """How many nodes it has once its functions are inlined."""
    functions = {(x.domain, x.name, x.overload): x for x in model.functions}
    counts: dict[tuple[str, str, str], int] = {}

    def count(nodes: Iterable[onnx.NodeProto], depth: int) -> int:
        if depth > MAX_CALL_DEPTH:
            raise Error(f"a function calls itself, or calls nest over {MAX_CALL_DEPTH} deep")
        total = 0
        for node in nested_nodes(nodes):
            key = node.domain, node.op_type, node.overload
            if key in functions and key not in counts:
                counts[key] = count(functions[key].node, depth + 1)
            total += counts.get(key, 1)
        return total

    check_nodes(len(model.graph.node))
    return count(model.graph.node, 0)


def find_fixed(nodes: Sequence[onnx.NodeProto], wanted: Iterable[str] = ()) -> set[str]:
    """The names on whose values a shape depends, or one of `wanted`."""
    fixed = set(wanted)
    for node in reversed(nodes):
        converter = CONVERTERS.get(operator_name(node))
        slots = set(converter.fixed if converter else ())
        feeds_a_shape = not fixed.isdisjoint(node.output)
        if feeds_a_shape:
            slots.update(range(len(_read_inputs(node))))
        for body in _bodies(node):
            outputs = [info.name for info in body.output]
            # A loop's first output says whether it goes on.
            decisive = outputs if feeds_a_shape else outputs[: node.op_type == "Loop"]
            inner = find_fixed(body.node, decisive)
            slots.update(index for index, info in enumerate(body.input) if info.name in inner)
            fixed |= inner - {info.name for info in body.input}
        fixed.update(name for index, name in enumerate(node.input) if name and index in slots)
    return fixed


def check_operators(nodes: Sequence[onnx.NodeProto], opset: int, data: Sequence[str] = ()) -> None:
    """Refuses all that is unsupported at once. `data` names the inputs that are not constant."""
    # A branch may never be taken, so it is no reason to refuse by itself.
    if any(_find_unsupported(nodes, opset, data)):
        refuse_unsupported(_find_unsupported(nested_nodes(nodes), opset, data))


def _find_unsupported(
    nodes: Iterable[onnx.NodeProto], opset: int, inputs: Iterable[str]
) -> Iterator[tuple[str, str]]:
    data = set(inputs)
    for node in nodes:
        name = operator_name(node)
        if name not in CONVERTERS:
            yield name, node_name(node)
        elif _was_redefined(node, opset):
            yield f"{name} of opset {opset}", node_name(node)
        elif any(x in data for i, x in enumerate(node.input) if i in CONVERTERS[name].constant):
            yield f"{name} on the model's data", node_name(node)
        if not data.isdisjoint(_read_inputs(node)):
            data.update(filter(None, node.output))


def _was_redefined(node: onnx.NodeProto, opset: int) -> bool:
    nearest = min(max(opset, _OLDEST_OPSET), _NEWEST_OPSET)
    if nearest == opset or node.domain not in STANDARD_DOMAINS:
        return False
    try:
        own, known = (onnx.defs.get_schema(node.op_type, each) for each in (opset, nearest))
    except onnx.defs.SchemaError:
        return True
    return bool(own.since_version != known.since_version)


def _read_inputs(node: onnx.NodeProto) -> Sequence[str]:
    return list(node.input[: _INPUTS_READ.get(node.op_type)])


def _bodies(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def nested_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        for body in _bodies(node):
            yield from nested_nodes(body.node)
        yield node
