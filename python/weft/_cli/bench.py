"""weft bench."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from statistics import median
from typing import TypeVar

from weft._cli.inputs import load_model, read_inputs
from weft._cli.output import print_table
from weft._cli.overwriting import TRACE, check_output
from weft._cli.profile import check_typical, make_profile, print_profile, write_trace
from weft._cli.verify import check_verifiable, verify
from weft._program import Program
from weft._runtime.device import Description
from weft._runtime.options import Options
from weft._tuning.timing import raise_clocks

_Sample = TypeVar("_Sample")

_MEASURING_SECONDS = 0.4


def bench(arguments: Namespace) -> None:
    """Time a model with its inputs on the device. Missing ones are random, but indices are 0."""
    options = Options(device=arguments.device)
    options.require_clock("weft bench")
    check_output(arguments.trace, TRACE, arguments)
    model = load_model(arguments)
    check_verifiable(model, arguments)
    inputs, typed = read_inputs(model._inputs, arguments, random_if_missing=True)
    options.require_device()
    program = model.compile(*typed)
    profiles = arguments.profile or bool(arguments.trace)
    if profiles:
        check_typical(program, inputs)
    program._execution.hold_lengths()
    outputs = program._run(inputs)
    verdict = verify(program, inputs, outputs) if arguments.verify else None
    report = measure_program(program, arguments.runs, profiles)
    if arguments.trace:
        write_trace(report, arguments.trace)
    if arguments.json:
        print(json.dumps(report, indent=2))
        return
    if arguments.profile:
        print_profile(report)
    _print_report(report)
    if verdict:
        print(verdict)


def measure_program(program: Program, runs: int | None, profile: bool) -> Description:
    execution = program._execution

    def time_on_host() -> float:
        start = time.perf_counter()
        execution.run()
        return time.perf_counter() - start

    raise_clocks([execution])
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
        report |= make_profile(program, list(map(median, samples)))
    return report


def _repeat(sample: Callable[[], _Sample], runs: int | None) -> list[_Sample]:
    if runs is not None:
        return [sample() for _ in range(runs)]
    deadline = time.perf_counter() + _MEASURING_SECONDS
    samples = [sample()]
    while time.perf_counter() < deadline:
        samples.append(sample())
    return samples


def _print_report(report: Description) -> None:
    host = "{median_ms:.3f} ms (median of {runs}; the fastest took {min_ms:.3f} ms)"
    print_table(
        [
            ("device", report["device"]),
            ("dispatches", report["dispatches"]),
            ("by the host's clock", host.format(**report)),
            ("by the device's clock", f"{report['device_ms']:.3f} ms"),
        ]
    )
