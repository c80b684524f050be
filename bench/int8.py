#!/usr/bin/env python3
"""Times a network in int8 beside float16, as compare.py does.

The int8 model is calibrated on the timed images. Its result must equal that of the same model with
neither matrix units nor packed dot products.
"""

import argparse
import json
from pathlib import Path

import weft
from cases import CACHE, export_network, read_sample
from measure import median_seconds, relative_error
from weft._runtime.device import describe_device
from weft._tuning.search import tune
from weft._tuning.timing import raise_clocks

_RUNS = 200


def time_ms(program: weft.Program) -> float:
    raise_clocks([program._execution])
    return median_seconds(program._execution.run, _RUNS) * 1e3


def compare(batch: int, options: argparse.Namespace) -> None:
    model_path, sample_path = export_network(options.network, batch, options.cache)
    images, (expected,) = read_sample(sample_path)
    models = {
        "f16": weft.load(model_path, precision="f16"),
        "int8": weft.quantize(weft.load(model_path), [images]),
    }
    plain = json.dumps(describe_device("") | {"features": []})
    exact = models["int8"].compile(images, target=plain)(images)
    times = {}
    for name, model in models.items():
        if options.tune:
            tune(model, [images], options.tuning, options.tune)
        for way, tuning in {"untuned": None, "tuned": options.tuning}.items():
            if way == "tuned" and not tuning:
                continue
            program = model.compile(images, tuning=tuning)
            result = program(images)
            if name == "int8" and not relative_error(result, exact) < 1e-6:
                raise weft.Error("the integer units give another result than plain arithmetic")
            times[name, way] = time = time_ms(program)
            print(
                f"batch {batch:2} {name:4} {way:7} {time:6.3f} ms,",
                f"{times['f16', way] / time:.2f}x f16, {program.dispatches} dispatches,",
                f"error {relative_error(result, expected):.1e}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("network", nargs="?", default="resnet50", help="torchvision's name (default: resnet50)")
    add("--batch", type=int, nargs="+", default=[1, 32], help="default: 1 32")
    add("--tuning", type=Path, metavar="FILE", help="also time both with this file")
    add("--tune", type=float, metavar="SECONDS", help="first tune each into that file")
    add("--cache", type=Path, default=CACHE, metavar="DIR", help="keeps the exported models")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    if options.tune and not options.tuning:
        options.tuning = options.cache / "tuning.json"
    print(describe_device("")["name"])
    for batch in options.batch:
        compare(batch, options)


if __name__ == "__main__":
    main()
