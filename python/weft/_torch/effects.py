"""Finds what a graph does besides computing values: writes, views and autograd's records.

A program maps values to new values. The rest is read off a run on fake tensors, which hold no data.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from weft._error import Error
from weft._torch.gradients import refuse_gradients
from weft._torch.layout import Layout
from weft._torch.watch import OperatorWatch

_SYMBOLIC = {torch.SymInt: torch.int64, torch.SymFloat: torch.float64, torch.SymBool: torch.bool}


@dataclass(frozen=True)
class Known:
    """A result that is no tensor, and follows from the shapes."""

    value: object


@dataclass(frozen=True)
class Number:
    """A result that is the one element of a base, as item() gives it."""

    base: int


@dataclass(frozen=True)
class Whole:
    """A result that is a base itself. The bases are the arguments, then the new tensors."""

    base: int


@dataclass(frozen=True, eq=False)
class View:
    """A result that shares a base's memory."""

    base: int
    layout: Layout
    offset: int
    is_detached: bool


@dataclass(frozen=True)
class NewTensor:
    # None if the shape depends on data.
    layout: Layout | None
    dtype: torch.dtype
    device: torch.device
    requires_grad: bool
    # The results that give its elements: itself, or views of it.
    sources: list[int]


@dataclass
class Effects:
    results: list[Known | Number | Whole | View] = field(default_factory=list)
    new: list[NewTensor] = field(default_factory=list)
    # For each argument that is written, whether autograd records the write.
    written: dict[int, bool] = field(default_factory=dict)
    # The mode that the graph leaves autograd in.
    grad_enabled: bool = False

    @property
    def computed(self) -> list[int]:
        """The results that a program must give. The written arguments follow them."""
        return [index for tensor in self.new for index in tensor.sources]


def name_argument(graph: torch.fx.GraphModule, index: int) -> str:
    return f"'{graph.graph.find_nodes(op='placeholder')[index].name}'"


def find_effects(graph: torch.fx.GraphModule, arguments: Sequence[Any]) -> Effects:
    effects, grad_enabled = Effects(), torch.is_grad_enabled()
    # Inference mode would keep no versions, and no record of views.
    with torch.inference_mode(False), torch.set_grad_enabled(grad_enabled):
        with FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True):
            fakes = [_make_fake(x) if torch.is_tensor(x) else x for x in arguments]
            tensors = {i: x for i, x in enumerate(fakes) if torch.is_tensor(x)}
            before = {i: (_metadata(x), x._version, x.grad_fn) for i, x in tensors.items()}
            with OperatorWatch(fakes) as watch:
                results = graph.forward(*fakes)
        effects.grad_enabled = torch.is_grad_enabled()

    for index, fake in tensors.items():
        metadata, version, grad_fn = before[index]
        if _metadata(fake) != metadata or (fake.requires_grad and fake.grad_fn is None):
            raise Error(
                f"the graph changes the shape, storage or requires_grad of "
                f"{name_argument(graph, index)} in place: do that outside the compiled function"
            )
        # The watch does not see into the subgraphs of higher-order operators.
        if fake.untyped_storage() in watch.written or fake._version != version:
            effects.written[index] = fake.grad_fn is not grad_fn
    _describe_results(results, fakes, effects)
    return effects


def _make_fake(real: torch.Tensor) -> torch.Tensor:
    """It is no leaf, since a later call may pass a tensor that can be written."""
    fake = Layout.of(real).allocate()
    return refuse_gradients([fake], [real.requires_grad], [])[0]


def _metadata(tensor: torch.Tensor) -> object:
    return Layout.of(tensor), tensor.storage_offset(), tensor.untyped_storage()


def _describe_results(results: Sequence[Any], arguments: Sequence[Any], effects: Effects) -> None:
    owners = {x.untyped_storage(): i for i, x in enumerate(arguments) if torch.is_tensor(x)}
    sharing: dict[object, list[int]] = {}
    for index, result in enumerate(results):
        effects.results.append(Known(result))
        if torch.is_tensor(result):
            sharing.setdefault(result.untyped_storage(), []).append(index)
        elif dtype := _SYMBOLIC.get(type(result)):
            effects.results[index] = Number(len(arguments) + len(effects.new))
            effects.new.append(NewTensor(None, dtype, torch.device("cpu"), False, [index]))
        elif not isinstance(result, int | float | torch.Size | None):
            raise Error(f"the graph returns a {type(result).__name__}, not a tensor or a number")

    for storage, indices in sharing.items():
        distinct = {id(results[index]): index for index in indices}
        first = max((results[index] for index in indices), key=lambda x: x.requires_grad)
        base = owners.get(storage, len(arguments) + len(effects.new))
        whole = arguments[base] if storage in owners else first if len(distinct) == 1 else None
        root = _root(first if whole is None else whole)
        described = {
            key: Whole(base) if results[i] is whole else _describe_view(results[i], base, root)
            for key, i in distinct.items()
        }
        for index in indices:
            effects.results[index] = described[id(results[index])]
        if storage not in owners:
            sources = list(distinct.values())
            layout = _new_layout([results[index] for index in sources])
            effects.new.append(
                NewTensor(layout, first.dtype, first.device, first.requires_grad, sources)
            )


def _root(tensor: torch.Tensor) -> torch.Tensor:
    return tensor if tensor._base is None else tensor._base


def _is_static(tensor: torch.Tensor) -> bool:
    numbers = (*tensor.shape, *tensor.stride(), tensor.storage_offset())
    return all(isinstance(number, int) for number in numbers)


def _describe_view(view: torch.Tensor, base: int, root: torch.Tensor) -> View:
    if not _is_static(view) or view.dtype != root.dtype:
        raise Error(
            "the graph returns a view that has another element type, or a size that depends on "
            "data: return its clone()"
        )
    is_detached = _root(view) is not root or (root.requires_grad and view.grad_fn is None)
    return View(base, Layout.of(view), view.storage_offset(), is_detached)


def _new_layout(results: Sequence[torch.Tensor]) -> Layout | None:
    first = results[0]
    if len(results) == 1:
        return Layout.of(first) if _is_static(first) else None
    span = max(x.storage_offset() + Layout.of(x).span for x in results)
    return Layout((span,), (1,), first.dtype, first.device)
