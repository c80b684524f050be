"""Attention."""

import math
from functools import reduce

from weft import ops
from weft._error import Error
from weft._formats.importing import positions
from weft._formats.onnx.node import Node, converts, required
from weft._ir.extent import is_same
from weft._ir.tensor import Tensor, as_tensor


@converts("Attention")
def attention(node: Node) -> list[Tensor]:
    """ONNX's own body has a step between the softmax and the product, which would not fuse."""
    node.ignore("softmax_precision")
    queries = _split_heads(node, 0, "q_num_heads")
    keys, values = (_split_heads(node, index, "kv_num_heads") for index in (1, 2))
    if node.has_input(4) or node.has_input(5):
        keys, values = ops.concat([node.input(4), keys], 2), ops.concat([node.input(5), values], 2)
    batch, heads, length, size = queries.shape

    # Scaling both sides first keeps float16 scores in range.
    factor = math.sqrt(node.real("scale", 1 / math.sqrt(size)))
    scores = (queries * factor) @ (_share(keys, heads).transpose(0, 1, 3, 2) * factor)
    cap = node.real("softcap", 0.0)
    capped = ops.tanh(scores / cap) * cap if cap > 0 else scores
    bias = _read_bias(node, scores)
    logits = capped if bias is None else capped + bias
    weights = ops.softmax(logits, -1)
    result = weights.astype(values.dtype) @ _share(values, heads)
    if bias is not None:
        sees_nothing = ops.reduce(bias, "max", -1, keep_dims=True) == -math.inf
        result, weights = (ops.where(sees_nothing, 0, x) for x in (result, weights))

    if node.value(0).ndim == 3:
        result = result.transpose(0, 2, 1, 3).reshape(batch, length, -1)
    stages = {0: scores, 1: capped, 2: logits, 3: weights}
    shown = stages[node.integer("qk_matmul_output_mode", 0)]
    return [result.astype(queries.dtype), keys, values, shown]


def _split_heads(node: Node, index: int, attribute: str) -> Tensor:
    x, heads = node.input(index), node.integer(attribute, None)
    if x.ndim not in (3, 4):
        raise Error(f"input {index} must have rank 3 or 4, got the shape {x.shape}")
    if x.ndim == 4:
        return x
    return x.reshape(*x.shape[:2], required(attribute, heads), -1).transpose(0, 2, 1, 3)


def _share(x: Tensor, heads: int) -> Tensor:
    """Repeats each head of the keys or values for its group of queries."""
    batch, own, *rest = x.shape
    if heads % own:
        raise Error(f"{heads} heads of queries cannot share {own} of keys and values")
    if heads == own:
        return x
    copies = ops.broadcast(x[:, :, None], (batch, own, heads // own, *rest))
    return copies.reshape(batch, heads, *rest)


def _read_bias(node: Node, scores: Tensor) -> Tensor | None:
    """What is added to the scores: -inf where a query may not see a key."""
    queries, keys = scores.shape[2:]
    key, query = positions(keys), positions(queries, 1)
    visible = []
    if node.has_input(6):
        lengths = ops.cast(node.input(6), "int32").reshape(-1, 1, 1, 1)
        visible.append(key < lengths)
        query = query + (lengths - queries)
    elif node.has_input(4):
        query = query + node.value(4).shape[2]
    if node.integer("is_causal", 0):
        visible.append(key <= query)
    if (left := node.integer("left_window_size", -1)) >= 0:
        visible.append(query - key <= left)
    if (right := node.integer("right_window_size", -1)) >= 0:
        visible.append(key - query <= right)

    terms: list[Tensor] = []
    if (mask := node.optional(3)) is not None:
        is_boolean = mask.dtype.kind == "b"
        mask = mask if is_boolean else mask.astype(scores.dtype)
        if not is_same(missing := keys - mask.shape[-1], 0):
            after = [0] * (mask.ndim - 1) + [missing]
            mask = ops.pad(
                mask, [0] * mask.ndim, after, border_value=0 if is_boolean else -math.inf
            )
        (visible if is_boolean else terms).append(mask)
    if visible:
        zero = as_tensor(0, scores.dtype)
        terms.append(ops.where(reduce(ops.bitwise_and, visible), zero, -math.inf))
    return reduce(ops.add, terms) if terms else None
