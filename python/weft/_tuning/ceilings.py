"""What a device can do at best, measured with small programs."""

from dataclasses import dataclass
from functools import cache
from statistics import median

from weft._runtime.device import Description, Execution
from weft._tuning import probes
from weft._tuning.timing import raise_clocks

_RUNS = 9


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
    chain, *others = loaded = [
        probes.load_dispatches(selector),
        probes.load_memory_traffic(selector),
        probes.load_product(selector, "float32"),
        probes.load_product(selector, "float16"),
    ]
    raise_clocks([probe.execution for probe in loaded])
    rates = (x.work / min(x.execution.time() for _ in range(_RUNS)) for x in others)
    return Ceilings(_time_link(chain.execution) * 1e6, *rates)


def measure_timestamp_seconds(selector: str) -> float:
    """What timing dispatches one by one adds to each."""
    chain = probes.load_dispatches(selector)
    raise_clocks([chain.execution])
    untimed = median(chain.execution.time() for _ in range(_RUNS)) / chain.work
    return max(_time_link(chain.execution) - untimed, 0.0)


def _time_link(chain: Execution) -> float:
    return median(seconds for _ in range(_RUNS) for seconds in chain.time_dispatches())
