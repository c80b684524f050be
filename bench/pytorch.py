"""PyTorch's side: float16, channels last, batch norm folded, cuDNN autotuned, as a CUDA graph."""

from collections.abc import Callable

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


@torch.no_grad()
def _time_graph(compute: Callable[[], torch.Tensor], runs: int) -> tuple[float, np.ndarray]:
    """The seconds that a replay takes, and its result."""
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):  # Autotuning cannot happen during capture.
            compute()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = compute()

    def replay() -> None:
        graph.replay()
        torch.cuda.synchronize()

    return median_seconds(replay, runs), result.cpu().numpy()
