#!/usr/bin/env python3
"""Times a 4K frame through 16 convolutions of 64 channels: whole, and in strips for a budget."""

import argparse
import sys

import numpy as np

import weft
from device_clock import device_seconds
from measure import worst_error
from weft import Tensor, ops

_MIB = 1 << 20
_TOLERANCE = 1e-2


def convolutions(x: Tensor) -> Tensor:
    random = np.random.default_rng(0)
    for channels in [64] * 15 + [3]:
        depth = int(x.shape[-1])
        filters = random.normal(0, (2 / (9 * depth)) ** 0.5, (channels, 3, 3, depth))
        x = ops.relu(ops.conv2d(x, filters.astype(np.float32), pad=(1, 1, 1, 1)))
    return x


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", type=int, default=200, metavar="MIB", help="default: 200")
    parser.add_argument("--runs", type=int, default=50, help="default: 50")
    options = parser.parse_args()
    frame = np.random.default_rng(0).random((1, 2160, 3840, 3), np.float32)
    traced = weft.jit(convolutions, precision="f16")
    programs = [traced.compile(frame, memory=memory) for memory in (None, options.memory * _MIB)]
    whole, in_strips = (program(frame) for program in programs)
    if not (error := worst_error([in_strips], [whole])) <= _TOLERANCE:
        sys.exit(f"the strips differ from the whole frame by {error:.2g}")
    times = device_seconds(programs, options.runs)
    for program, seconds in zip(programs, times, strict=True):
        arena = program._description["arena_bytes"] / _MIB
        print(f"{seconds * 1e3:.2f} ms in {arena:.0f} MiB, with {program.dispatches} dispatches")
    print(f"Strips cost {times[1] / times[0] - 1:.1%} more, on {programs[0].device}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
