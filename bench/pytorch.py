"""PyTorch's side: float16, channels last, batch norm folded, cuDNN autotuned, as a CUDA graph."""

import statistics
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.optimization import fuse

import networks
from measure import median_seconds

torch.backends.cudnn.benchmark = True


def time_network(name: str, images: np.ndarray, runs: int) -> tuple[float, np.ndarray]:
    layout = {"device": "cuda", "dtype": torch.float16, "memory_format": torch.channels_last}
    network = fuse(networks.build(name)).to(**layout)
    on_device = torch.from_numpy(images).to(**layout)
    return _time_graph(lambda: network(on_device), runs)


def time_matmul(a: np.ndarray, b: np.ndarray, runs: int) -> tuple[float, np.ndarray]:
    left, right = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    return _time_graph(lambda: left @ right, runs)


def time_compiled(
    function: Callable[..., tuple[torch.Tensor, ...]], inputs: list[np.ndarray], runs: int
) -> tuple[float, list[np.ndarray]]:
    """The seconds of a compiled function by the device's clock, and its results."""
    compiled = torch.compile(function, dynamic=False)
    on_device = [torch.from_numpy(array).cuda() for array in inputs]
    graph, results = _capture(lambda: compiled(*on_device))
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def time_replay() -> float:
        graph.replay()  # Keeps the device busy while the timed one is launched.
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3

    median_seconds(time_replay, 1)  # Warms up.
    seconds = statistics.median(time_replay() for _ in range(runs))
    return seconds, [result.cpu().numpy() for result in results]


@torch.no_grad()
def _capture(compute: Callable[[], Any]) -> tuple[torch.cuda.CUDAGraph, Any]:
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):  # Autotuning cannot happen during capture.
            compute()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = compute()
    return graph, result


def _time_graph(compute: Callable[[], torch.Tensor], runs: int) -> tuple[float, np.ndarray]:
    """The seconds that a replay takes, and its result."""
    graph, result = _capture(compute)

    def replay() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return median_seconds(replay, runs), result.cpu().numpy()
