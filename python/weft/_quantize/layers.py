"""Which operators become integer ones, and which tensors are stored as levels."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from weft._error import Error
from weft._ir.extent import decide_at_least, is_same
from weft._quantize.nodes import Network, Node

# The axis of each product's weights that becomes its result's last.
_CHANNEL_AXES = {"conv2d": 0, "depthwise_conv2d": -1, "matmul": -1}


@dataclass(eq=False)
class Layer:
    """A product with constant weights, and what can be done to its sums before they are rounded."""

    product: Node
    end: Node
    bias: Node | None = None
    residual: Node | None = None
    activation: Node | None = None

    @property
    def name(self) -> str:
        return self.product.key

    @property
    def input(self) -> Node:
        return self.product.operands[0]

    @property
    def weights(self) -> Node:
        return self.product.operands[1]

    @property
    def channel_axis(self) -> int:
        return _CHANNEL_AXES[self.product.operator]


def find_layers(network: Network) -> list[Layer]:
    products = [node for node in network.nodes if _is_product(node)]
    inner = _find_ancestors(network, products)
    layers: list[Layer] = []
    joins: set[Node] = set()
    for product in products:
        layer = Layer(product, product, bias=next(iter(product.operands[2:]), None))
        other = _find_addend(layer.end)
        if other and not layer.bias and _is_bias(other, product):
            layer.bias, layer.end = other, _only_user(layer.end) or layer.end
        other, join = _find_addend(layer.end), _only_user(layer.end)
        # A transformer's residual stream has outliers that 8 bits cannot hold.
        may_join = product.operator != "matmul" and join in inner and join not in joins
        if may_join and join and other and _is_residual(other, product):
            layer.residual, layer.end = other, join
            joins.add(join)
        if (user := _only_user(layer.end)) and user.operator in ("relu", "clamp"):
            layer.activation = layer.end = user
        layers.append(layer)
    if not layers:
        raise Error(
            "the model has nothing to quantize: "
            "no convolution or matrix product has constant floating-point weights"
        )
    return layers


def leave_out(layers: Sequence[Layer], patterns: Sequence[str]) -> list[Layer]:
    """The layers that no pattern matches, by their own name or by their node's."""
    kept = list(layers)
    for pattern in patterns:
        named = [x for x in layers if pattern in (x.name, x.product.name)] or [
            x
            for x in layers
            if fnmatchcase(x.name, pattern) or fnmatchcase(x.product.name or x.name, pattern)
        ]
        if not named:
            names = ", ".join(f"'{layer.name}'" for layer in layers[:4])
            raise Error(
                f"no layer to keep in float matches '{pattern}': "
                f"the layers are {names}{', ...' * (len(layers) > 4)}"
            )
        kept = [layer for layer in kept if layer not in named]
    return kept


def find_stored(network: Network, layers: Sequence[Layer]) -> dict[Node, Node]:
    """The tensors to store as levels, each with the one whose range it takes."""
    wanted = [x for layer in layers for x in (layer.input, layer.residual) if x]
    stored = {node.origin: node.origin for node in wanted}
    products = [layer.product for layer in layers]
    between = _find_ancestors(network, products) & _find_descendants(network, products)
    for node in reversed(network.nodes):
        joins = node.operator in ("concat", "pad")
        moves = node in stored and (joins or node.operator == "resize")
        if not (moves or (node in between and _pools(node))):
            continue
        for operand in node.operands:
            if operand.origin in between and operand.value.dtype.kind == "f":
                # With one scale, joining the parts copies their levels.
                shares = joins and not operand.selects and _only_user(operand)
                stored.setdefault(operand.origin, stored[node] if shares else operand.origin)
    return stored


def _is_product(node: Node) -> bool:
    if node.operator not in _CHANNEL_AXES or node.value.dtype.kind != "f" or node.is_constant:
        return False
    x, weights, *bias = node.operands
    return (
        all(constant.is_constant for constant in (weights, *bias))
        and (node.operator != "matmul" or weights.value.ndim == 2)
        and not (is_same(x.value.size, 0) or is_same(node.value.size, 0))
    )


def _only_user(node: Node) -> Node | None:
    return node.users[0] if len(node.users) == 1 else None


def _find_addend(node: Node) -> Node | None:
    user = _only_user(node)
    if not user or user.operator != "add" or user.value.shape != node.value.shape:
        return None
    return next(operand for operand in user.operands if operand is not node)


def _is_bias(node: Node, product: Node) -> bool:
    channels = product.value.shape[-1]
    return node.is_constant and node.value.size == channels and node.value.shape[-1:] == (channels,)


def _is_residual(node: Node, product: Node) -> bool:
    return not node.is_constant and node.value.shape == product.value.shape


def _pools(node: Node) -> bool:
    if node.operator == "reduce":
        before, after = node.operands[0].value.shape, node.value.shape
        if len(before) != 4 or not is_same(before[-1:], after[-1:]):
            return False
        return len(after) < 4 or not decide_at_least(math.prod(after), math.prod(before))
    return node.operator == "pool2d"


def _find_ancestors(network: Network, nodes: Collection[Node]) -> set[Node]:
    """With the nodes themselves."""
    found = set(nodes)
    for node in reversed(network.nodes):
        if node in found:
            found.update(node.operands)
    return found


def _find_descendants(network: Network, nodes: Collection[Node]) -> set[Node]:
    """With the nodes themselves."""
    found = set(nodes)
    for node in network.nodes:
        if not found.isdisjoint(node.operands):
            found.add(node)
    return found
