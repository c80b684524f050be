#!/usr/bin/env python3
"""What a call from Python on device arrays costs, beside the same run from C."""

import argparse
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import weft
from measure import median_seconds
from weft import ops

_RUNS, _ROUNDS = 5000, 3


@weft.jit
def blend(a: weft.Tensor, b: weft.Tensor) -> weft.Tensor:
    return ops.relu(a + b)


def time_c(weft_run: str, path: Path) -> float:
    report = subprocess.check_output([weft_run, path, "--repeat", str(_RUNS)], text=True)
    match = re.search(r"host\D*([\d.]+)", report)
    assert match, report
    return float(match[1]) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weft-run", default="weft-run", help="the command that runs from C")
    weft_run = parser.parse_args().weft_run
    a, b = (weft.to_device(np.ones((64, 64), np.float32)) for _ in range(2))
    program = blend.compile(a, b)
    with tempfile.TemporaryDirectory() as folder:
        program.save(path := Path(folder, "blend.weft"))
        loaded = weft.load(path)

        def from_python(function: Callable[..., object]) -> Callable[[], float]:
            return lambda: median_seconds(lambda: function(a, b), _RUNS) * 1e6

        ways = {
            "C": lambda: time_c(weft_run, path),
            "a program": from_python(program),
            "a jit function": from_python(blend),
            "a loaded file": from_python(loaded),
        }
        rounds = [[way() for way in ways.values()] for _ in range(_ROUNDS)]
    print(program.device)
    times = [statistics.median(each) for each in zip(*rounds, strict=True)]
    for name, time in zip(ways, times, strict=True):
        print(f"{name:15} {time:6.1f} us, {time - times[0]:+5.1f} beside C")


if __name__ == "__main__":
    main()
