"""What a batching rule works with: an operator of one item, and its operands for all items."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from weft import ops
from weft._error import Error
from weft._ir.extent import is_same
from weft._ir.graph import Graph
from weft._ir.tensor import AttributeValue, Tensor
from weft._types import Shape, Size
from weft._vmap.attributes import read_attributes


@dataclass(frozen=True, eq=False)
class Batch:
    """A value of the item's graph, for each of `count` items.

    A mapped one is *stacked*, as [count, *shape], or *folded*, as [count * shape[0], *shape[1:]].
    Folding gives a model with a batch axis of its own the very graph that a larger batch would.
    """

    # If mapped, the items one after another, in any shape. Otherwise the value that all share.
    tensor: Tensor
    # That of one item.
    shape: Shape
    count: Size
    is_mapped: bool

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def prefers_folding(self) -> bool:
        """Whether it is folded already, or its first axis is one that stacking would waste."""
        return (
            self.is_mapped
            and self.ndim > 0
            and (is_same(self.shape[0], 1) or is_same(self.tensor.shape, self.shape_for(True)))
        )

    def shape_for(self, folded: bool) -> Shape:
        if folded:
            return self.count * self.shape[0], *self.shape[1:]
        return self.count, *self.shape

    def whole(self, folded: bool = False) -> Tensor:
        """Every item's elements, even if they are the same for all."""
        if self.is_mapped:
            return self.tensor.reshape(self.shape_for(folded))
        item = self.tensor.reshape(self.shape)
        if folded and is_same(self.shape[0], 1):
            return ops.broadcast(item, self.shape_for(True))
        return ops.broadcast(item, self.shape_for(False)).reshape(self.shape_for(folded))

    def as_mapped(self) -> Batch:
        return self if self.is_mapped else replace(self, tensor=self.whole(), is_mapped=True)

    def reshape(self, *shape: Size) -> Batch:
        """Of each item."""
        tensor = self.tensor if self.is_mapped else self.tensor.reshape(shape)
        return replace(self, tensor=tensor, shape=shape)

    def with_rank(self, rank: int) -> Batch:
        return self.reshape(*[1] * (rank - self.ndim), *self.shape)

    def broadcast(self, shape: Shape) -> Batch:
        """Of each item."""
        if is_same(self.shape, shape):
            return self
        wider = replace(self, shape=shape)
        if not self.is_mapped:
            return replace(wider, tensor=ops.broadcast(self.tensor, shape))
        source = self.with_rank(len(shape))
        folded = source.prefers_folding and is_same(source.shape[0], shape[0])
        return replace(wider, tensor=ops.broadcast(source.whole(folded), wider.shape_for(folded)))


@dataclass(frozen=True, eq=False)
class Operation:
    """An operator of the item's graph, of whose operands at least one is mapped."""

    graph: Graph
    operator: str
    # As it is for one item.
    result: Tensor
    operands: Sequence[Batch]

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.operands)

    def integer(self, name: str) -> int:
        return int(self.graph.attribute(self.result, name))

    def extents(self, name: str) -> Shape:
        return self.graph.attribute_extents(self.result, name)

    def layout(self, name: str) -> str:
        return self.graph.attribute(self.result, name) or "NHWC"

    def repeat(self, *operands: Tensor, **changed: AttributeValue) -> Tensor:
        """This operator on other operands, with its own attributes but for those given."""
        if not changed:
            return self.graph.add_like(self.result, self.operator, operands)
        attributes = read_attributes(self.graph, self.result) | changed
        return self.graph.add(self.operator, *operands, **attributes)

    def as_mapped(self, result: Tensor) -> Batch:
        return Batch(result, self.result.shape, self.operands[0].count, is_mapped=True)

    def as_shared(self, result: Tensor) -> Batch:
        return Batch(result, self.result.shape, self.operands[0].count, is_mapped=False)

    def shared(self, operand: Batch, role: str) -> Tensor:
        """An operand that the operator has only one of."""
        if operand.is_mapped:
            raise self.refusal(
                f"it takes one {role} for all items. Compute the {role} from arguments whose "
                "in_axes is None, or apply this operator to each item in a Python loop"
            )
        return operand.tensor

    def refusal(self, reason: str) -> Error:
        place = self.graph.place(self.result)
        return Error(f"weft.vmap cannot map '{self.operator}'{place and f' at {place}'}: {reason}")


# A rule gives the results of the items one after another, in any shape.
Rule = Callable[[Operation], Tensor]
RULES: dict[str, Rule] = {}


def batches(*operators: str) -> Callable[[Rule], Rule]:
    """Registers the rule for these operators."""

    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(operators, rule))
        return rule

    return register


def align(operands: Sequence[Batch], result: Shape, *, may_fold: bool = True) -> list[Tensor]:
    """Tensors that broadcast against each other as these operands do for each item."""
    padded = [x.with_rank(len(result)) if x.is_mapped else x for x in operands]
    folded = (
        may_fold
        and any(x.prefers_folding for x in padded)
        and all(
            x.ndim < len(result) or is_same(x.shape[0], result[0] if x.is_mapped else 1)
            for x in padded
        )
    )
    return [x.whole(folded) if x.is_mapped else x.tensor for x in padded]
