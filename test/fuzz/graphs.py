"""Compares random graphs on the device with the interpreter, and shrinks those that differ."""

import argparse
import contextlib
import json
import os
import shlex
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

import harness
import validation
import weft
import workers
from differential import Outcome, check_case, compile_case, describe_target, draw_case, shrink
from recipes import Builder

# Past this, a case counts as a hang. The oracle alone takes three minutes for the slowest.
_PATIENCE_SECONDS = 600
_MAX_PRINTED = 32


def check_apart(worker, case):
    outcome = worker.call(check_case, case)
    return Outcome(f"crash: {outcome.cause}") if isinstance(outcome, workers.Crash) else outcome


def save_failure(case, folder):
    """Writes what `weft run --verify` needs to fail too, and gives that command and the IR."""
    builder = Builder(case.recipe)
    builder.finish()
    folder.mkdir(parents=True, exist_ok=True)
    text = builder.graph.print().decode()
    (folder / "graph.mlir").write_text(text)
    (folder / "target.json").write_text(json.dumps(describe_target(case)))
    command = [f"cd {folder} && weft run graph.mlir --verify --target target.json"]
    command += ["--precision f16"] * bool(case.recipe.precision) + ["--no-fuse"] * (not case.fuse)
    if case.squeeze:
        with contextlib.suppress(weft.Error):
            command.append(f"--memory {compile_case(case, builder.graph)._options.memory}")
    command += [f"--device {shlex.quote(case.device)}"] if case.device else []
    inputs = builder.make_inputs(case.sizes[-1]) or []
    for index, array in enumerate(inputs):
        np.save(folder / f"input_{index}.npy", array)
        command.append(f"--input input_{index}.npy")
    if case.foreign:
        (folder / "foreign.json").write_text(json.dumps(case.foreign))
    lines = [" ".join(command), f"{case.target} {case.foreign or ''}", text.partition("{-#")[0]]
    for index, array in enumerate(inputs):
        if array.size <= _MAX_PRINTED:
            lines.append(f"input_{index} = {array.ravel().tolist()}")
    return "\n".join(line.rstrip() for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    workers.add_arguments(parser, 20_000)
    parser.add_argument(
        "--device", default=harness.DEVICE, help="'simulator' draws a machine for each seed"
    )
    parser.add_argument("--bounds", action="store_true", help="check every access to a buffer")
    parser.add_argument("--special", action="store_true", help="with NaN, infinities and the like")
    parser.add_argument("--dims", action="store_true", help="run each program at several sizes")
    parser.add_argument("--no-shrink", action="store_true", help="only name the seeds that fail")
    options = parser.parse_args()
    if options.bounds:
        os.environ.update(validation.bounds_settings())
    os.environ["WEFT_CACHE_DIR"] = ""
    os.environ.setdefault("GALLIVM_PERF", "nopt")

    draw = partial(draw_case, special=options.special, device=options.device, dims=options.dims)

    def try_seed(worker, seed):
        case = worker.call(draw, seed)
        if isinstance(case, workers.Crash):
            tqdm.write(f"seed {seed} cannot be drawn: {case.cause}")
            return Outcome(case.cause)
        outcome = check_apart(worker, case)
        if outcome.fault and options.no_shrink:
            tqdm.write(f"seed {seed}: {outcome.fault}")
        elif kind := outcome.fault.partition(":")[0]:
            case = shrink(case, lambda other: check_apart(worker, other).fault.startswith(kind))
            report = save_failure(case, Path(options.failures, f"graph-{seed}"))
            tqdm.write(f"seed {seed}: {check_apart(worker, case).fault or outcome.fault}\n{report}")
        return outcome

    seeds = range(options.first, options.first + options.count)
    outcomes = workers.for_each(try_seed, seeds, options.jobs, seconds=_PATIENCE_SECONDS)
    start = time.monotonic()
    coverage, failed, unstable = Counter(), 0, 0
    for outcome in tqdm(outcomes, total=len(seeds), disable=None):
        coverage += outcome.coverage
        failed, unstable = failed + bool(outcome.fault), unstable + outcome.unstable
    print("Graphs with each operator, and kernels of each skeleton:", dict(coverage.most_common()))
    print(f"{len(seeds)} graphs: {failed} failed; {unstable} amplify rounding too much to tell")
    print(f"{(time.monotonic() - start) * options.jobs / len(seeds):.2f} s a graph on each core")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
