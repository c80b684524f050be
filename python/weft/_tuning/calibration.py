"""A machine model for the local device.

The cost model's figures were fitted to the times of whole kernels, so no probe gives one directly.
But the profile that was fitted also holds what the probes gave on its card. Each figure is that
card's, scaled by how the local device compares on the same probe. A change to the compiler that
makes a probe faster calls for new measurements in that profile.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import median

from weft._ir.graph import describe_machine
from weft._runtime.device import Description, describe_device
from weft._tuning import probes
from weft._tuning.timing import raise_clocks

_REFERENCE_PROFILE = "nvidia"
_ROUNDS = 9
# A latency is the difference between a short and a long chain, which cancels the dispatch.
# The compiler would split a much longer sum.
_CHAINS = {
    "addition_ns": (probes.load_serial_additions, (2**10, 2**14)),
    "load_ns": (probes.load_serial_loads, (8, 128)),
}
# A difference of two times counts if it is this many times their noise.
_SIGNIFICANCE = 4
# Ratios are rounded to powers of this. The model is no finer, and noise then moves no schedule.
_STEP = 1.5
_RATES = {
    "f32_gflop_per_s": "instructions_per_cycle",
    "matrix_gflop_per_s": "matrix_fmas_per_cycle",
    "memory_gb_per_s": "memory_bytes_per_cycle",
    "cache_gb_per_s": "cache_bytes_per_cycle",
}
PROBES = ("dispatch_ns", *_RATES, *_CHAINS)


def calibrate(selector: str, report_progress: Callable[[float], object]) -> Description:
    """The device's description, with its figures and their measurements under "machine"."""
    device = describe_device(selector)
    built_in = describe_machine(device)
    measurements = _measure(selector, report_progress)
    figures = derive_figures(
        measurements, built_in, describe_machine({"profile": _REFERENCE_PROFILE})
    )
    # The description has the units already, and the quirks follow from its kind and vendor.
    kept = {key: x for key, x in built_in.items() if key not in ("compute_units", "quirks")}
    kept.pop("measurements")
    return device | {"machine": kept | figures | {"measurements": measurements}}


def derive_figures(
    measurements: Mapping[str, float], built_in: Description, reference: Description
) -> dict[str, float]:
    """The figures whose probes ran both on this device and on the reference card."""
    ratios = {}
    for probe in measurements.keys() & reference["measurements"].keys():
        ratio = measurements[probe] / reference["measurements"][probe]
        if probe in _RATES:
            ratio *= reference["compute_units"] / built_in["compute_units"]
        ratios[probe] = _STEP ** round(math.log(ratio, _STEP))

    # Vulkan does not tell the clock. An addition is taken to last as many cycles on every device.
    figures = {}
    if "addition_ns" in ratios:
        figures["clock_mhz"] = reference["clock_mhz"] / ratios["addition_ns"]
    pace = figures.get("clock_mhz", built_in["clock_mhz"]) / reference["clock_mhz"]
    if "dispatch_ns" in ratios:
        figures["dispatch_ns"] = reference["dispatch_ns"] * ratios["dispatch_ns"]
    if "load_ns" in ratios:
        figures["load_latency"] = reference["load_latency"] * ratios["load_ns"] * pace
    for probe in _RATES.keys() & ratios.keys():
        figures[_RATES[probe]] = reference[_RATES[probe]] * ratios[probe] / pace
    return {name: _round(figure) for name, figure in figures.items()}


def _measure(selector: str, report_progress: Callable[[float], object]) -> dict[str, float]:
    """What each probe gives. Those that cannot tell anything on this device are left out."""
    singles = {
        "dispatch_ns": partial(probes.load_dispatches, selector),
        "memory_gb_per_s": partial(probes.load_memory_traffic, selector),
        "cache_gb_per_s": partial(probes.load_cache_traffic, selector),
        "f32_gflop_per_s": partial(probes.load_product, selector, "float32"),
    }
    if any(shape["operand"] == "f16" for shape in describe_device(selector)["matrix_shapes"]):
        singles["matrix_gflop_per_s"] = partial(probes.load_product, selector, "float16")
    chains = [partial(load, selector, n) for load, lengths in _CHAINS.values() for n in lengths]
    timings = iter(_time([*singles.values(), *chains], report_progress))

    measurements = {}
    for name in singles:
        work, nanoseconds = next(timings)
        # Whatever disturbs a run makes it slower. A coarse clock may not tick at all.
        if each := min(nanoseconds) / work:
            measurements[name] = _round(1 / each if name in _RATES else each)
    for name in _CHAINS:
        (few, short), (many, long) = next(timings), next(timings)
        extra = median(long) - median(short)
        if extra > _SIGNIFICANCE * (_estimate_noise(short) + _estimate_noise(long)):
            measurements[name] = _round(extra / (many - few))
    return measurements


def _time(
    loaders: Sequence[Callable[[], probes.Probe]], report_progress: Callable[[float], object]
) -> list[tuple[int, list[float]]]:
    """Each probe's work, and the nanoseconds of its runs."""
    loaded = []
    for load in loaders:
        loaded.append(load())
        report_progress(len(loaded) / len(loaders) / 2)
    raise_clocks([probe.execution for probe in loaded])
    timings: list[tuple[int, list[float]]] = [(probe.work, []) for probe in loaded]
    # In turns, so that a change of the clocks or another process meets all probes alike.
    for done in range(1, _ROUNDS + 1):
        for probe, (_, nanoseconds) in zip(loaded, timings, strict=True):
            probe.execution.run()  # Brings its data back into the caches.
            nanoseconds.append(probe.execution.time() * 1e9)
        report_progress((1 + done / _ROUNDS) / 2)
    return timings


def _estimate_noise(times: list[float]) -> float:
    """The median absolute deviation."""
    middle = median(times)
    return median(abs(time - middle) for time in times)


def _round(number: float) -> float:
    return float(f"{number:.4g}")
