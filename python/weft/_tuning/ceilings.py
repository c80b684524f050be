"""What a device can do at best, measured with small programs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from statistics import median

import numpy as np

from weft import ops
from weft._ir.tensor import Tensor
from weft._runtime.device import Description, Execution, describe_device
from weft._trace.jit import jit
from weft._tuning.timing import raise_clocks
from weft._types import Array

_CHAIN_LENGTH = 32
_RUNS = 9
# By the kind of device: the side of a matrix product, and the bytes of a tensor to stream.
_SIZES = {"discrete": (4096, 2**28), "software": (128, 2**22)}
_DEFAULT_SIZES = (1024, 2**26)


@dataclass(frozen=True)
class Ceilings:
    dispatch_us: float  # With the timestamp that follows each dispatch in a profile.
    bytes_per_second: float
    flops_per_second: float
    matrix_flops_per_second: float

    def costs_us(self, dispatch: Description) -> dict[str, float]:
        """What each limit alone would make of a dispatch's time."""
        on_matrix_units = "matrix" in dispatch["schedule"]
        rate = self.matrix_flops_per_second if on_matrix_units else self.flops_per_second
        return {
            "latency": self.dispatch_us,
            "memory": dispatch["bytes"] / self.bytes_per_second * 1e6,
            "arithmetic": dispatch["flops"] / rate * 1e6,
        }


@cache
def measure_ceilings(selector: str) -> Ceilings:
    device = describe_device(selector)
    side, size = _SIZES.get(device["kind"], _DEFAULT_SIZES)
    stream = np.ones(min(size, device["max_binding_bytes"]) // 4, np.float32)
    matrix = np.random.default_rng(0).standard_normal((side, side), np.float32)
    half = matrix.astype(np.float16)
    chain, *others = executions = [
        _load_chain(selector),
        _load(ops.neg, selector, stream),
        _load(ops.matmul, selector, matrix, matrix),
        _load(ops.matmul, selector, half, half),
    ]
    raise_clocks(executions)
    streaming, plain, on_matrix_units = (min(x.time() for _ in range(_RUNS)) for x in others)
    return Ceilings(
        dispatch_us=_time_link(chain) * 1e6,
        bytes_per_second=2 * stream.nbytes / streaming,
        flops_per_second=2 * side**3 / plain,
        matrix_flops_per_second=2 * side**3 / on_matrix_units,
    )


def measure_timestamp_seconds(selector: str) -> float:
    """What timing dispatches one by one adds to each."""
    chain = _load_chain(selector)
    raise_clocks([chain])
    untimed = median(chain.time() for _ in range(_RUNS)) / _CHAIN_LENGTH
    return max(_time_link(chain) - untimed, 0.0)


def _load_chain(selector: str) -> Execution:
    """Dispatches that do next to nothing, and each wait for the one before."""

    def chain(x: Tensor) -> Tensor:
        for _ in range(_CHAIN_LENGTH):
            x = ops.tanh(x)
        return x

    return _load(chain, selector, np.ones(4, np.float32))


def _time_link(chain: Execution) -> float:
    return median(seconds for _ in range(_RUNS) for seconds in chain.time_dispatches())


def _load(function: Callable[..., Tensor], selector: str, *inputs: Array) -> Execution:
    execution = jit(function, device=selector, fuse=False).compile(*inputs)._execution
    execution.write(inputs)
    return execution
