"""The torch.compile backend named "weft". Graphs come through PyTorch's ONNX exporter."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from weft._torch.compiled import CompiledGraph
from weft._torch.partition import partition


def compile_graph(
    graph: torch.fx.GraphModule,
    example_inputs: Sequence[object],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
) -> Callable[..., Sequence[Any]]:
    """`options` are "freeze" and those of weft.jit. Modes choose among Inductor's techniques."""
    parts = partition(graph, example_inputs)
    compiled = CompiledGraph(parts.device, parts.weights, parts.sizes, options or {}, mode)
    return functools.partial(parts.host.forward, compiled)
