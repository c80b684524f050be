#!/usr/bin/env python3
"""What host arrays add to a call: its time, less that of a call on device arrays."""

import argparse
from collections.abc import Callable

import numpy as np

import weft
from measure import median_seconds
from weft import ops

_IMAGE, _CLASSES = (1, 3, 224, 224), 1000
_SMALL_RUNS, _LARGE_RUNS = 1000, 21


@weft.jit
def shrink(x: weft.Tensor) -> weft.Tensor:
    return x.reshape(-1)[:_CLASSES] + 1


def grow(count: int) -> Callable[[weft.Tensor], weft.Tensor]:
    return weft.jit(lambda x: ops.broadcast(x + 1, (count // _CLASSES, _CLASSES)))


def time_transfers(program: weft.Program, x: np.ndarray, runs: int) -> tuple[float, float]:
    """The seconds that an ordinary array adds, and a pinned one."""
    on_device, pinned = weft.to_device(x), weft.pinned_array(x.shape, x.dtype)
    pinned[...] = x
    want = program(on_device).numpy()
    for array in (x, pinned):
        np.testing.assert_array_equal(program(array), want)
    base = median_seconds(lambda: program(on_device), runs)
    ordinary = median_seconds(lambda: program(x), runs)
    return ordinary - base, median_seconds(lambda: program(pinned), runs) - base


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[20, 100], metavar="N")
    sizes = parser.parse_args().megabytes
    random = np.random.default_rng(0).random

    image = random(_IMAGE, np.float32)
    program = shrink.compile(image)
    print(f"{program.device}\n{'':30}{'ordinary':>12}{'pinned':>12}")
    added = time_transfers(program, image, _SMALL_RUNS)
    print(f"{'602 KB up and 4 KB down':30}" + "".join(f"{x * 1e3:9.3f} ms" for x in added))
    for megabytes in sizes:
        count = megabytes * 10**6 // 4
        for way, function, length in ("up", shrink, count), ("down", grow(count), _CLASSES):
            x = random(length, np.float32)
            added = time_transfers(function.compile(x), x, _LARGE_RUNS)
            rates = "".join(f"{megabytes / 1e3 / seconds:7.1f} GB/s" for seconds in added)
            print(f"{f'{megabytes} MB {way}':30}{rates}")


if __name__ == "__main__":
    main()
