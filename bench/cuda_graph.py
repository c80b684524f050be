"""Records what PyTorch launches, to be replayed with no Python in between."""

from collections.abc import Callable
from typing import Any

import torch


@torch.no_grad()
def capture(compute: Callable[[], Any]) -> tuple[torch.cuda.CUDAGraph, Any]:
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):  # Autotuning cannot happen during capture.
            compute()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = compute()
    return graph, result
