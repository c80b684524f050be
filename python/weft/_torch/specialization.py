"""A graph for one set of layouts and constants, which acts on tensors as PyTorch would."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from weft._error import Error
from weft._torch.effects import Effects, Known, NewTensor, Number, View, Whole, name_argument
from weft._torch.export import Values
from weft._torch.gradients import refuse, refuse_gradients
from weft._torch.layout import Layout, fill


def check_overlap(graph: torch.fx.GraphModule, arguments: Sequence[Any], effects: Effects) -> None:
    for index in effects.written:
        if Layout.of(arguments[index]).may_overlap:
            raise Error(
                f"the graph changes {name_argument(graph, index)} in place, but its elements "
                "share memory with each other: pass its clone()"
            )


class Specialization:
    def __init__(
        self, graph: torch.fx.GraphModule, inputs: Sequence[int], effects: Effects, values: Values
    ) -> None:
        self._graph, self._inputs, self._effects, self.values = graph, inputs, effects, values

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        effects = self._effects
        if effects.written:
            self._check_writes(arguments)
        values = iter(self.values.compute([arguments[index] for index in self._inputs]))
        new = [self._build(tensor, values) for tensor in effects.new]
        requires_grad = [*(x.requires_grad for x in effects.new), *effects.written.values()]
        recorded = refuse_gradients([*new, *values], requires_grad, arguments)

        updates = zip(effects.written.items(), recorded[len(new) :], strict=True)
        for (index, is_recorded), value in updates:
            with torch.set_grad_enabled(is_recorded):
                arguments[index].copy_(value)
        results = _assemble(effects, [*arguments, *recorded[: len(new)]])
        torch.set_grad_enabled(effects.grad_enabled)
        return results

    def _check_writes(self, arguments: Sequence[Any]) -> None:
        """The program reads every argument as it was before the call."""
        spans = sorted(
            (x.data_ptr(), Layout.of(x).span * x.element_size(), index)
            for index, x in enumerate(arguments)
            if torch.is_tensor(x) and x.numel()
        )
        written = self._effects.written
        reaching: list[tuple[int, int]] = []
        for start, size, index in spans:
            reaching = [(end, other) for end, other in reaching if end > start]
            for _, other in reaching:
                if index in written or other in written:
                    first, second = (name_argument(self._graph, i) for i in (other, index))
                    raise Error(
                        f"{first} and {second} overlap in memory, and the graph changes one of "
                        "them in place: pass one tensor, and take the views inside the function"
                    )
            reaching.append((start + size, index))

    def _build(self, tensor: NewTensor, values: Iterator[torch.Tensor]) -> torch.Tensor:
        """Strides are PyTorch's, since they decide whether later operators make views or copies."""
        if tensor.layout is None:
            return next(values).to(tensor.device, tensor.dtype)
        if len(tensor.sources) == 1:
            value = next(values)
            is_ready = Layout.of(value) == tensor.layout
            return value if is_ready else fill(tensor.layout.allocate(), value)
        base = tensor.layout.allocate()
        for index in tensor.sources:
            view = self._effects.results[index]
            assert isinstance(view, View)
            fill(base.as_strided(view.layout.shape, view.layout.strides, view.offset), next(values))
        return base


def _assemble(effects: Effects, bases: Sequence[Any]) -> list[Any]:
    results: list[Any] = []
    views: dict[View, torch.Tensor] = {}
    for result in effects.results:
        match result:
            case Known(value):
                results.append(value)
            case Number(base):
                results.append(bases[base].item())
            case Whole(base):
                results.append(bases[base])
            case View(base):
                if result not in views:
                    views[result] = _take_view(bases[base], result)
                results.append(views[result])
    return results


def _take_view(base: torch.Tensor, view: View) -> torch.Tensor:
    offset = base.storage_offset() + view.offset
    with torch.enable_grad():
        source = base.detach() if view.is_detached else base
        result = source.as_strided(view.layout.shape, view.layout.strides, offset)
    if result.grad_fn is not None:
        # The graph may have given the view another derivative, by an autograd.Function.
        result.grad_fn.register_prehook(refuse)
    return result
