"""The torch.compile backend named "weft". Graphs come through PyTorch's ONNX exporter."""

import logging
import tempfile
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from weft._error import Error
from weft._load import load
from weft._types import Array

# How many elements of each weight are compared in every call.
_WITNESSES = 8


def compile_graph(
    graph: torch.fx.GraphModule,
    example_inputs: Sequence[object],
    options: Mapping[str, Any] | None = None,
) -> Callable[..., Sequence[torch.Tensor]]:
    """`options` are those of weft.load."""
    placeholders = graph.graph.find_nodes(op="placeholder")
    is_weight = [
        isinstance(example, torch.nn.Parameter)
        or bool(node.meta.get("tensor_dict", {}).get("_dynamo_static_input_type"))
        for node, example in zip(placeholders, example_inputs, strict=True)
    ]
    return _Compiled(graph, is_weight, dict(options or {})).run


class _Compiled:
    """Dynamo passes weights and sizes as arguments. Here they are constants of a program."""

    def __init__(
        self, graph: torch.fx.GraphModule, is_weight: list[bool], options: dict[str, Any]
    ) -> None:
        self._graph, self._is_weight, self._options = graph, is_weight, options
        self._programs: dict[Hashable, tuple[Hashable, _Program]] = {}

    def run(self, *arguments: Any) -> Sequence[torch.Tensor]:
        pairs = list(zip(arguments, self._is_weight, strict=True))
        key = tuple(id(x) if is_weight else _describe(x) for x, is_weight in pairs)
        contents = tuple(_fingerprint(x) for x, is_weight in pairs if is_weight)
        is_input = [torch.is_tensor(x) and not is_weight for x, is_weight in pairs]
        known = self._programs.get(key)
        if known is None or known[0] != contents:
            program = _Program(self._graph, arguments, is_input, self._options)
            known = self._programs[key] = contents, program
        inputs = [x for x, wanted in zip(arguments, is_input, strict=True) if wanted]
        return _Inference.apply(lambda: known[1](inputs), *arguments)  # type: ignore[no-any-return]


class _Program:
    def __init__(
        self,
        graph: torch.fx.GraphModule,
        arguments: Sequence[Any],
        is_input: list[bool],
        options: dict[str, Any],
    ) -> None:
        self._devices = [result.device for result in _try_eagerly(graph, arguments)]
        # The caller's key holds the weights' ids, which must not be given to other tensors.
        self._constants = [None if x else y for x, y in zip(is_input, arguments, strict=True)]
        inputs = tuple(x.detach() for x, wanted in zip(arguments, is_input, strict=True) if wanted)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "graph.onnx")
            _export(_Frozen(graph, self._constants).eval(), inputs, path)
            self._program = load(path, **options).compile(*map(_to_numpy, inputs))

    def __call__(self, inputs: Sequence[torch.Tensor]) -> tuple[torch.Tensor, ...]:
        results = self._program._run([_to_numpy(x) for x in inputs])
        return tuple(
            torch.from_numpy(result).to(device)
            for result, device in zip(results, self._devices, strict=True)
        )


class _Frozen(torch.nn.Module):
    """The graph as a function of its inputs, which None stands for among the constants."""

    def __init__(self, graph: torch.fx.GraphModule, constants: Sequence[Any]) -> None:
        super().__init__()
        self._forward = graph.forward
        self._constants = [x.detach() if torch.is_tensor(x) else x for x in constants]

    def forward(self, *inputs: torch.Tensor) -> Any:
        remaining = iter(inputs)
        return self._forward(*(next(remaining) if x is None else x for x in self._constants))


class _Inference(torch.autograd.Function):
    """Without this, gradients through Weft's part of a model would silently be missing."""

    @staticmethod
    def forward(_: Any, run: Callable[[], tuple[torch.Tensor, ...]], *__: Any) -> Any:
        return run()

    @staticmethod
    def backward(*_: Any) -> Any:
        raise Error("Weft compiles inference only, so it has no gradients")


def _try_eagerly(graph: torch.fx.GraphModule, arguments: Sequence[Any]) -> Sequence[torch.Tensor]:
    copies = [x.detach().clone() if torch.is_tensor(x) else x for x in arguments]
    with torch.no_grad():
        results: Sequence[torch.Tensor] = graph(*copies)
    nodes = graph.graph.find_nodes(op="placeholder")
    for node, before, after in zip(nodes, arguments, copies, strict=True):
        if torch.is_tensor(before) and not torch.allclose(before, after, 0, 0, equal_nan=True):
            raise Error(
                f"the graph changes '{node.name}' in place, which Weft cannot do; "
                "if this is a model in training mode, call its eval()"
            )
    if not all(map(torch.is_tensor, results)):
        raise Error("the graph returns a number that depends on sizes: compile with dynamic=False")
    return results


def _export(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...], path: Path) -> None:
    # The exporter remarks on packages that the graph does not use.
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            torch.onnx.export(module, inputs, path, dynamo=True, verbose=False)
    except torch.onnx.OnnxExporterError as error:
        raise Error(f"PyTorch cannot export the graph: {error.__cause__ or error}") from error
    finally:
        logger.setLevel(level)


def _to_numpy(tensor: torch.Tensor) -> Array:
    array: Array = tensor.contiguous().numpy(force=True)
    return array


def _describe(value: Any) -> Hashable:
    return (value.shape, value.dtype, value.device) if torch.is_tensor(value) else value


def _fingerprint(weight: torch.Tensor) -> Hashable:
    """Changes with the weight. A write through `.data` leaves its version as it was."""
    flat = weight.detach().as_strided(
        (min(weight.numel(), _WITNESSES),), (max(weight.numel() // _WITNESSES, 1),)
    )
    version = 0 if weight.is_inference() else weight._version
    return weight.data_ptr(), version, flat.numpy(force=True).tobytes()
