"""weft bench."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from statistics import median
from typing import TypeVar

from weft._cli.describe import DISPATCH_HEADINGS, dispatch_columns, print_table
from weft._cli.inputs import load_model, read_inputs
from weft._cli.verify import check_verifiable, verify
from weft._error import Error
from weft._options import Options
from weft._program import Program
from weft._runtime import Description

_Sample = TypeVar("_Sample")

_WARM_UP_SECONDS = 0.2  # Lets a GPU raise its clocks.
_MEASURING_SECONDS = 0.4


def bench(arguments: Namespace) -> None:
    """Time a model with its inputs on the device. Inputs that are not given are random."""
    options = Options(device=arguments.device)
    if options.interprets:
        raise Error("weft bench times Vulkan devices, not the interpreter")
    model = load_model(arguments)
    check_verifiable(model, arguments)
    inputs = read_inputs(model._inputs, arguments, random_if_missing=True)
    options.require_device()
    program = model.compile(*inputs)
    outputs = program._run(inputs)
    verdict = verify(program, inputs, outputs) if arguments.verify else None
    report = _measure(program, arguments.runs, arguments.profile)
    if arguments.json:
        print(json.dumps(report, indent=2))
        return
    _print_report(report)
    if verdict:
        print(verdict)


def _measure(program: Program, runs: int | None, profile: bool) -> Description:
    execution = program._execution

    def time_on_host() -> float:
        start = time.perf_counter()
        execution.run()
        return time.perf_counter() - start

    if runs is None:
        _repeat(execution.run, None, _WARM_UP_SECONDS)
    host = _repeat(time_on_host, runs)
    report: Description = {
        "device": program.device,
        "dispatches": program.dispatches,
        "runs": len(host),
        "median_ms": median(host) * 1e3,
        "min_ms": min(host) * 1e3,
        "device_ms": median(_repeat(execution.time, runs)) * 1e3,
    }
    if profile:
        samples = zip(*_repeat(execution.time_dispatches, runs), strict=True)
        report["dispatch_list"] = [
            dispatch | {"device_us": median(seconds) * 1e6}
            for dispatch, seconds in zip(
                program._description["dispatch_list"], samples, strict=True
            )
        ]
    return report


def _repeat(
    sample: Callable[[], _Sample], runs: int | None, seconds: float = _MEASURING_SECONDS
) -> list[_Sample]:
    if runs is not None:
        return [sample() for _ in range(runs)]
    deadline = time.perf_counter() + seconds
    samples = [sample()]
    while time.perf_counter() < deadline:
        samples.append(sample())
    return samples


def _print_report(report: Description) -> None:
    if dispatches := report.get("dispatch_list"):
        total = sum(dispatch["device_us"] for dispatch in dispatches) or 1
        rows = [
            (i, f"{d['device_us']:9.1f}", f"{d['device_us'] / total:6.1%}", *dispatch_columns(d))
            for i, d in enumerate(dispatches)
        ]
        print_table([("#", "time (us)", " share", *DISPATCH_HEADINGS), *rows])
        print()
    host = "{median_ms:.3f} ms (median of {runs}; the fastest took {min_ms:.3f} ms)"
    print_table(
        [
            ("device", report["device"]),
            ("dispatches", report["dispatches"]),
            ("by the host's clock", host.format(**report)),
            ("by the device's clock", f"{report['device_ms']:.3f} ms"),
        ]
    )
