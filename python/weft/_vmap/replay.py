"""Repeats, for all items at once, each operator that was traced for one."""

from collections.abc import Sequence

from weft import ops
from weft._ir.extent import is_same, stand_in
from weft._ir.graph import Deferred, Graph, active_graph
from weft._ir.tensor import Tensor, as_tensor
from weft._types import Size, Spec
from weft._vmap.operation import Batch, Operation
from weft._vmap.rules import RULES


class Replay:
    """The item is traced into the active graph, so it may use any tensor of its caller's.

    Its own operators stay there, but no output depends on them, so they are never compiled.
    """

    def __init__(self, count: Size) -> None:
        self._graph = active_graph()
        self._count = count
        # By the handle of the item's value.
        self._batches: dict[int, Batch] = {}

    def item_of(self, stacked: Tensor) -> Tensor:
        """Stands for any one of the items that lie along the first axis."""
        item = self._graph.add_placeholder(stacked.shape[1:], stacked.dtype)
        self._note(item, stacked)
        return item

    def batch_of(self, value: Tensor) -> Batch:
        """What `value` is for each item."""
        outer = self._graph.node
        try:
            for result, operator, node, operands in self._graph.walk([value], self._batches):
                self._graph.node = node or outer
                self._repeat(result, operator, [self._batches[x._handle] for x in operands])
        finally:
            self._graph.node = outer
        return self._batches[value._handle]

    def _repeat(self, result: Tensor, operator: str, operands: Sequence[Batch]) -> None:
        if not any(x.is_mapped for x in operands):
            self._note(result, result, is_mapped=False)
        elif is_same(self._count * result.size, 0):
            # Operators on images take no empty batch.
            empty = ops.broadcast(as_tensor(0, result.dtype), (self._count, *result.shape))
            self._note(result, empty)
        elif deferred := self._graph.deferred.get(result._handle):
            self._add_deferred(deferred, operands)
        else:
            operation = Operation(self._graph, operator, result, operands)
            if operator not in RULES:
                raise operation.refusal("it has no batched form. Apply it in a Python loop")
            self._note(result, RULES[operator](operation))

    def _add_deferred(self, deferred: Deferred, operands: Sequence[Batch]) -> None:
        """A graph with a precision of its own is batched apart, and only then simplified."""
        tensors = [x.whole() if x.is_mapped else x.tensor for x in operands]
        with Graph(precision=deferred.graph.precision).activate() as apart:
            replay = Replay(stand_in(self._count))
            specs = [Spec(map(stand_in, x.shape), x.dtype) for x in tensors]
            inputs = [apart.add_input(str(i), x) for i, x in enumerate(specs)]
            pairs = zip(inputs, operands, strict=True)
            items = [replay.item_of(x) if each.is_mapped else x for x, each in pairs]
            outputs = [replay.batch_of(x) for x in apart.add_graph(deferred.graph, items)]
            apart.set_outputs([(str(i), x.tensor) for i, x in enumerate(outputs)])
        added = self._graph.add_simplified(apart, tensors)
        for result, tensor, output in zip(deferred.results, added, outputs, strict=True):
            self._note(result, tensor, is_mapped=output.is_mapped)

    def _note(self, item: Tensor, tensor: Tensor, *, is_mapped: bool = True) -> None:
        self._batches[item._handle] = Batch(tensor, item.shape, self._count, is_mapped)
