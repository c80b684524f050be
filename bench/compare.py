#!/usr/bin/env python3
"""Times Weft beside PyTorch, ncnn and IREE, after checking Weft's results.

A case is a suite (`classifiers`, `further` or `real`), one of its networks, any classifier of
torchvision, `minilm`, `matmul` (two inputs), `matmul_weights` (the right operand is a constant),
`attention` (with no mask), or a path with a slash, to a folder that holds model.*, input_0.npy,
output_0.npy and so on. A time is the median by the host's clock, from submission to completion,
with one run in flight and the inputs already on the device. Against ncnn, both times include the
upload and the download. Everything is compiled side by side, and then timed one at a time.
"""

import argparse
import json
import math
import os
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path

import peers
import report
import weft
from cases import (
    ATTENTION,
    CACHE,
    PRODUCTS,
    Case,
    find_sample,
    is_network,
    load_model,
    make_attention,
    make_product,
    operands,
)
from measure import median_seconds, worst_error
from suites import CLASSIFIERS, SUITES
from weft._cli.bench import measure_program
from weft._runtime.device import describe_device
from weft._tuning.search import tune

_PYTORCH_WAYS = ("graph", "compiled")

# A case's name, and its batch if it is a network.
Job = tuple[str, int | None]


def start_peers(job: Job, device: str, options: argparse.Namespace) -> dict[str, peers.Peer]:
    name, batch = job
    ways = [way for way in _PYTORCH_WAYS if not {way, "pytorch"} & set(options.skip)]
    started = {}
    if name in PRODUCTS and "graph" in ways:
        started["PyTorch"] = peers.Peer("pytorch.prepare_matmul", *operands(options.matmul_size))
    if name == ATTENTION and "graph" in ways:
        started["PyTorch"] = peers.Peer("pytorch.prepare_attention", options.attention_shape)
    if batch is not None and ways:
        threads = math.ceil(2 * os.cpu_count() / (len(options.cases) * len(options.batch)))
        started["PyTorch"] = peers.Peer(
            "pytorch.prepare_network", *job, options.precision, ways, threads
        )
    suits_ncnn = name in CLASSIFIERS and batch == 1 and options.precision == "f16"
    if suits_ncnn and "ncnn" not in options.skip and find_spec("ncnn") and find_spec("pnnx"):
        started["ncnn"] = peers.Peer(
            "ncnn_vulkan.prepare_network", name, options.cache, device, options.matrix_units
        )
    return started


def prepare(job: Job, started: dict[str, peers.Peer], options: argparse.Namespace) -> Case:
    """Also starts IREE, which needs the same file as Weft."""
    if job[0] in PRODUCTS:
        case = make_product(job[0], options)
    elif job[0] == ATTENTION:
        case = make_attention(options)
    else:
        sample = find_sample(*job, options.cache)
        if options.iree and sample.model.suffix in (".onnx", ".mlir"):
            arguments = sample, options.cache, options.precision, options.iree
            started["IREE"] = peers.Peer("iree_vulkan.prepare_model", *arguments)
        case = load_model(sample, options)
    case.model(*case.inputs)
    return case


def time_weft(program: weft.Program, case: Case, limit: float, runs: int) -> tuple[float, float]:
    """Milliseconds and the error, if the result is right and every replay gives the same bits."""
    execution = program._execution
    execution.poison()
    first = program._run(case.inputs)
    error = worst_error(first, case.expected)
    if not error <= limit:
        raise weft.Error(f"wrong result: relative error {error:.2g}, over {limit:.2g}")
    for replay in range(runs):
        execution.poison()
        execution.run()
        if any(a.tobytes() != b.tobytes() for a, b in zip(execution.read(), first, strict=True)):
            raise weft.Error(f"replay {replay + 1} gave other bits than the first run")
    return median_seconds(execution.run, runs) * 1e3, error


def measure(
    job: Job, case: Case, timings: peers.Timings, options: argparse.Namespace
) -> report.Row:
    name, batch = job
    row: report.Row = {"case": Path(name).name} | ({"batch": batch} if batch else {})
    for way, (seconds, outputs) in timings.items():
        row |= {f"{way}_ms": seconds * 1e3, f"{way}_error": worst_error(outputs, case.expected)}
    errors = [row[f"{way}_error"] for way in _PYTORCH_WAYS if way in timings]
    limit = max(case.tolerance, min(errors, default=0))

    program = case.model.compile(*case.inputs)
    if options.tune and batch:
        row["tuner"] = asdict(tune(case.model, case.inputs, options.tuning, options.tune))
    if options.tuning and batch:
        row["untuned_ms"], row["untuned_error"] = time_weft(program, case, limit, options.runs)
        program = case.model.compile(*case.inputs, tuning=options.tuning)
    row["weft_ms"], row["weft_error"] = time_weft(program, case, limit, options.runs)
    row["dispatches"] = program.dispatches
    if batch == 1:
        row["weft_transfers_ms"] = median_seconds(lambda: program(*case.inputs), options.runs) * 1e3
    if options.profile:
        row["profile"] = measure_program(program, options.runs, profile=True)
    if case.flops:
        row["weft_tflops"] = case.flops / row["weft_ms"] / 1e9
        if "graph_ms" in row:
            row["pytorch_tflops"] = case.flops / row["graph_ms"] / 1e9
    report.add_ratios(row)
    return row


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", default=["classifiers"], help="default: classifiers")
    add("--batch", type=positive, nargs="+", default=[1, 32], help="default: 1 32")
    add("--precision", choices=["f16", "f32"], default="f16", help="of the networks (default: f16)")
    add("--no-matrix-units", dest="matrix_units", action="store_false", help="for Weft and ncnn")
    add("--profile", action="store_true", help="rank kinds of kernels by time lost to their floors")
    add("--matmul-size", type=positive, default=4096, metavar="N", help="default: 4096")
    add(
        "--attention-shape",
        type=positive,
        nargs=4,
        default=[16, 12, 1024, 64],
        metavar=("BATCH", "HEADS", "TOKENS", "DEPTH"),
        help="default: 16 12 1024 64",
    )
    add("--runs", type=positive, default=200, help="timed runs and replays (default: 200)")
    add(
        "--skip",
        nargs="+",
        default=[],
        choices=["pytorch", *_PYTORCH_WAYS, "ncnn"],
        help="peers to leave out; ncnn runs the classifiers at batch 1, if it and pnnx are there",
    )
    add("--iree", metavar="TARGET", help="also time IREE, compiled for this target, such as sm_89")
    add("--tuning", type=Path, metavar="FILE", help="also time the networks with this file")
    add("--tune", type=positive, metavar="SECONDS", help="first tune each network into that file")
    add("--device", help="Weft's device (default: the best GPU)")
    add("--target", help="Weft's target (default: the device)")
    add("--json", type=Path, metavar="FILE", help="also write the results here")
    add(
        "--cache",
        type=Path,
        default=CACHE,
        metavar="DIR",
        help="keeps the exported models (default: .cache/bench)",
    )
    options = parser.parse_args()
    options.cases = [name for case in options.cases for name in SUITES.get(case, [case])]
    if options.tune and not options.tuning:
        options.tuning = options.cache / "tuning.json"
    return options


def main() -> int:
    options, start = parse_options(), time.perf_counter()
    options.cache.mkdir(parents=True, exist_ok=True)
    device = describe_device(options.device or "")["name"]
    jobs: list[Job] = [(n, b) for b in options.batch for n in options.cases if is_network(n)]
    jobs += [(name, None) for name in options.cases if not is_network(name)]
    others = {job: start_peers(job, device, options) for job in jobs}
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        cases: dict[Job, Future[Case]] = {
            job: threads.submit(prepare, job, started, options) for job, started in others.items()
        }
    wait([peer.ready for started in others.values() for peer in started.values()])
    print(f"{device}; prepared in {time.perf_counter() - start:.0f} s; median of {options.runs}\n")

    print(report.format_heading(), flush=True)
    rows, failures = [], []

    def fail(job: Job, side: str, error: Exception) -> None:
        failures.append(f"{job[0]}{f' at batch {job[1]}' if job[1] else ''}, {side}: {error}")
        print(failures[-1], file=sys.stderr, flush=True)

    for job, started in others.items():
        timings: peers.Timings = {}
        for side, peer in started.items():
            try:
                timings |= peer.time(options.runs)
            except peers.CannotRunError as error:
                print(f"{side} does not run {job[0]}: {error}", flush=True)
            except Exception as error:  # One peer's fault should not cost the other results.
                fail(job, side, error)
        try:
            rows.append(measure(job, cases.pop(job).result(), timings, options))
            print(report.format_row(rows[-1]), flush=True)
        except Exception as error:
            fail(job, "Weft", error)
        means = report.geometric_means(rows)
        if options.json:
            results = {"device": device, "runs": options.runs, "cases": rows, "failures": failures}
            options.json.write_text(json.dumps(results | {"means": means}, indent=2) + "\n")
    print("", *map(report.format_mean, means), sep="\n")
    if options.profile:
        print("", *report.format_losses(rows), sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
