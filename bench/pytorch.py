"""PyTorch's side: channels last, batch norm folded, cuDNN autotuned, as a CUDA graph."""

import statistics
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
import torch._inductor.config
from torch.fx.experimental.optimization import fuse
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import networks
from cases import attention_operands
from cuda_graph import capture
from measure import median_seconds
from peers import Timings

torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False

_ATTENTION_BACKENDS = {
    SDPBackend.CUDNN_ATTENTION: torch.backends.cuda.can_use_cudnn_attention,
    SDPBackend.FLASH_ATTENTION: torch.backends.cuda.can_use_flash_attention,
    SDPBackend.EFFICIENT_ATTENTION: torch.backends.cuda.can_use_efficient_attention,
}


def prepare_network(
    name: str, batch: int, precision: str, ways: list[str], compile_threads: int
) -> Callable[[int], Timings]:
    """The ways are "graph" and "compiled", which is the default mode with frozen weights."""
    network, x = networks.build_with_input(name, batch)
    if any(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules()):
        network = fuse(network)
    dtype = torch.float16 if precision == "f16" else torch.float32
    layout = {"device": "cuda", "dtype": dtype, "memory_format": torch.channels_last}
    network = network.to(**layout)
    x = x.to(**layout) if x.is_floating_point() else x.cuda()
    computations = {"graph": lambda: network(x)}
    if "compiled" in ways:
        torch._inductor.config.freezing = True
        torch._inductor.config.compile_threads = compile_threads
        compiled = torch.compile(network, dynamic=False)
        computations["compiled"] = lambda: compiled(x)
    early = {way: _Replay(computations[way]) for way in ways}

    def time_ways(runs: int) -> Timings:
        # cuDNN picks its kernels by timing them, which other processes disturbed. It keeps its
        # picks by thread, so a new one picks again, now that the device is ours.
        first = {way: graph.time(runs) for way, graph in early.items()}
        with ThreadPoolExecutor(1) as thread:
            again = thread.map(lambda way: _Replay(computations[way]).time(runs), ways)
            return {
                way: min(first[way], timing, key=lambda timing: timing[0])
                for way, timing in zip(ways, again, strict=True)
            }

    return time_ways


def prepare_matmul(a: np.ndarray, b: np.ndarray) -> Callable[[int], Timings]:
    left, right = torch.from_numpy(a).cuda(), torch.from_numpy(b).cuda()
    graph = _Replay(lambda: (left @ right,))
    return lambda runs: {"graph": graph.time(runs)}


def prepare_attention(shape: list[int]) -> Callable[[int], Timings]:
    """The fastest of the fused kernels that take this shape on this device."""
    q, k, v = torch.from_numpy(attention_operands(shape)).cuda()
    question = torch.backends.cuda.SDPAParams(q, k, v, None, 0.0, False, False)
    graphs = []
    for backend, can_use in _ATTENTION_BACKENDS.items():
        if can_use(question):
            with sdpa_kernel(backend):
                graphs.append(_Replay(lambda: (functional.scaled_dot_product_attention(q, k, v),)))
    return lambda runs: {"graph": min((x.time(runs) for x in graphs), key=lambda timing: timing[0])}


def time_compiled(
    function: Callable[..., tuple[torch.Tensor, ...]], inputs: list[np.ndarray], runs: int
) -> tuple[float, list[np.ndarray]]:
    """The seconds of a compiled function by the device's clock, and its results."""
    compiled = torch.compile(function, dynamic=False)
    on_device = [torch.from_numpy(array).cuda() for array in inputs]
    graph, results = capture(lambda: compiled(*on_device))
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


class _Replay:
    def __init__(self, compute: Callable[[], tuple[torch.Tensor, ...]]) -> None:
        self._compute = compute  # It owns the tensors that the graph reads.
        self._graph, self._results = capture(compute)

    def time(self, runs: int) -> tuple[float, list[np.ndarray]]:
        def replay() -> None:
            self._graph.replay()
            torch.cuda.synchronize()

        return median_seconds(replay, runs), [y.cpu().numpy() for y in self._results]
