"""Splits Dynamo's graph into Python's arithmetic on numbers, and the work on tensors."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

from weft._torch.sizes import OpenSizes

_NUMBERS = (int, float, torch.SymInt, torch.SymFloat, torch.SymBool)
_IN_PLACE = {operator.iadd, operator.isub, operator.imul, operator.itruediv}
_ARITHMETIC = {operator.add, operator.sub, operator.mul, operator.truediv}
_COMPARISONS = {operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne}


@dataclass(frozen=True)
class Partition:
    # Takes a function that stands for `device`, and then the graph's arguments.
    host: GraphModule
    device: GraphModule
    # Which arguments of `device` are parameters or buffers.
    weights: list[int]
    sizes: OpenSizes


def partition(module: GraphModule, examples: Sequence[object]) -> Partition:
    graph = Graph()
    graph.output(graph.graph_copy(module.graph, {}))
    placeholders = graph.find_nodes(op="placeholder")
    weights = {
        x for x, example in zip(placeholders, examples, strict=True) if _is_weight(x, example)
    }
    weights |= _expose_attributes(module, graph)
    for node in graph.nodes:
        _respell(node)

    before, work, after = _sort_nodes(graph, {*placeholders, *weights})
    operands = [x for x in before if not work.keys().isdisjoint(x.users)]
    results = [x for x in work if not after.keys().isdisjoint(x.users)]

    device = Graph()
    copies = {x: device.placeholder(x.name) for x in operands}
    _copy_nodes(list(work), device, copies)
    device.output(tuple(copies[x] for x in results))

    host, copies = Graph(), {}
    run = host.placeholder("weft_run")
    _copy_nodes(list(before), host, copies)
    arguments = [
        host.call_function(_as_float32, (copies[x],))
        if _acts_as_float32(x, [user for user in x.users if user in work])
        else copies[x]
        for x in operands
    ]
    call = host.call_method("__call__", (run, *arguments))
    copies |= {x: host.call_function(operator.getitem, (call, i)) for i, x in enumerate(results)}
    _copy_nodes(list(after), host, copies)
    indices = [i for i, x in enumerate(operands) if x in weights]
    traced = {i: x.meta.get("example_value") for i, x in enumerate(operands) if x not in weights}
    sizes = OpenSizes.of(traced)
    return Partition(GraphModule(module, host), GraphModule(module, device), indices, sizes)


def _is_weight(placeholder: Node, example: object) -> bool:
    is_static = placeholder.meta.get("tensor_dict", {}).get("_dynamo_static_input_type")
    return isinstance(example, torch.nn.Parameter) or bool(is_static)


def _expose_attributes(module: GraphModule, graph: Graph) -> set[Node]:
    """A node for each tensor that the graph holds, where Dynamo does not pass it as an argument."""
    for node in graph.find_nodes(op="call_module"):
        layer = module.get_submodule(node.target)
        names = [name for name, _ in (*layer.named_parameters(), *layer.named_buffers())]
        with graph.inserting_before(node):
            tensors = {name: graph.get_attr(f"{node.target}.{name}") for name in names}
            arguments = graph.get_attr(node.target), tensors, node.args, node.kwargs
            node.replace_all_uses_with(graph.call_function(_call_layer, arguments))
        graph.erase_node(node)
    attributes = graph.find_nodes(op="get_attr")
    return {x for x in attributes if torch.is_tensor(operator.attrgetter(x.target)(module))}


def _call_layer(layer: torch.nn.Module, tensors: Any, args: Any, kwargs: Any) -> Any:
    return torch.func.functional_call(layer, dict(tensors), args, dict(kwargs))


def _respell(node: Node) -> None:
    """Puts an operator in an equal form, where the usual one does not survive the export."""
    if node.target is torch._C._autograd._get_data_attr:
        node.target = torch.detach
    elif node.target is operator.getitem and _is_row_indices(node.args[1]):
        # Indexing would be exported with arithmetic on the number of indices, as nms keeps.
        node.target, node.args = torch.index_select, (node.args[0], 0, node.args[1])


def _is_row_indices(node: object) -> bool:
    """Whether it is a vector of indices whose length depends on data."""
    value = node.meta.get("example_value") if isinstance(node, Node) else None
    is_vector = isinstance(value, torch.Tensor) and value.ndim == 1 and value.dtype == torch.int64
    return is_vector and bool(free_unbacked_symbols(value))


def _sort_nodes(graph: Graph, sources: set[Node]) -> list[dict[Node, None]]:
    """Ordered sets of the nodes that run before the device's work, in it, and after it."""
    before: dict[Node, None] = {}
    work: dict[Node, None] = {}
    after: dict[Node, None] = {}
    numbers: set[Node] = set()
    for node in graph.nodes:
        is_returned = all(user.op == "output" for user in node.users)
        boxes_result = node.target is torch.scalar_tensor and _is_boxed(node) and is_returned
        # The exporter would drop an assertion.
        if node.op == "output" or boxes_result or node.target is torch._assert_async:
            after[node] = None
        elif _is_host_number(node, numbers):
            numbers.add(node)
            before[node] = None
        else:
            (before if node in sources else work)[node] = None
    return [before, work, after]


def _is_boxed(node: Node) -> bool:
    """Dynamo passes a float that varies, in either direction, as a float64 scalar."""
    value = node.meta.get("example_value")
    return isinstance(value, torch.Tensor) and value.dtype == torch.float64 and value.ndim == 0


def _is_host_number(node: Node, numbers: set[Node]) -> bool:
    value = node.meta.get("example_value")
    if node.op == "placeholder":
        is_unboxed = all(user.target == "item" for user in node.users)
        return isinstance(value, _NUMBERS) or (_is_boxed(node) and is_unboxed)
    if not node.all_input_nodes or not numbers.issuperset(node.all_input_nodes):
        return False
    return value is None or isinstance(value, _NUMBERS)


def _acts_as_float32(node: Node, users: Sequence[Node]) -> bool:
    """Whether a float can be an input of the program, so that a new value compiles nothing."""

    def meets_float32(user: Node) -> bool:
        is_right = user.target in _IN_PLACE and user.args[1] is node
        if not is_right and user.target not in _ARITHMETIC | _COMPARISONS:
            return False
        values = [x.meta.get("example_value") for x in user.all_input_nodes]
        return any(torch.is_tensor(x) and x.dtype == torch.float32 for x in values)

    is_float = isinstance(node.meta.get("example_value"), torch.SymFloat)
    return is_float and all(map(meets_float32, users))


def _as_float32(value: float) -> torch.Tensor:
    return torch.tensor(value, dtype=torch.float32, device="cpu")


def _copy_nodes(nodes: Sequence[Node], graph: Graph, copies: dict[Node, Node]) -> None:
    for node in nodes:
        copies[node] = graph.node_copy(node, copies.__getitem__)
        copies[node].meta = {}
