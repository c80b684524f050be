#!/usr/bin/env python3
"""Times a compiled network from an open device to its first result, each time in a new process.

The first process finds no pipeline cache, Weft's or NVIDIA's. The others find Weft's.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

import peers
import weft
from cases import CACHE, export_network
from weft._runtime.device import open_device

_PROCESSES = 4


def time_first_result(path: Path) -> float:
    images = np.zeros((1, 3, 224, 224), np.float32)
    device = open_device("")
    start = time.perf_counter()
    weft.load(path)(images)
    seconds = time.perf_counter() - start
    del device
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("network", nargs="?", default="resnet50", help="torchvision's name (default: resnet50)")
    add("--cache", type=Path, default=CACHE, metavar="DIR", help="keeps the exported models")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    model, _ = export_network(options.network, 1, options.cache)
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(WEFT_CACHE_DIR=folder, __GL_SHADER_DISK_CACHE="0")
        path = Path(folder, "network.weft")
        weft.load(model, precision="f16").compile().save(path)
        for number in range(_PROCESSES):
            with peers.processes(1) as process:
                seconds = process.submit(time_first_result, path).result()
            print(f"{'warm' if number else 'cold'}: {seconds:.3f} s")


if __name__ == "__main__":
    main()
