#!/usr/bin/env python3
"""Writes the edges of each image in a folder, with one compiled program on several Ray workers."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import ray
from PIL import Image, ImageOps

import weft
from weft import Tensor, ops

HEIGHT, WIDTH = 480, 640


@weft.jit
def find_edges(image: Tensor) -> Tensor:
    grey = ops.gaussian3x3(ops.convert_color(image, "rgb", "grey"))
    return ops.threshold(ops.magnitude(*ops.sobel3x3(grey)), 60)


class Worker:
    """Ray pickles the program once for each worker, which then needs no compiler."""

    def __init__(self, program: weft.Program, folder: Path) -> None:
        self.program, self.folder = program, folder

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        path = Path(row["item"])
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB").resize((WIDTH, HEIGHT))
        edges = self.program(np.asarray(image))
        Image.fromarray(edges).save(self.folder / f"{path.name}.png")
        return {"name": path.name, "share": np.count_nonzero(edges) / edges.size}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder that every worker can read")
    parser.add_argument("output", type=Path, help="a folder that every worker can write")
    parser.add_argument("--workers", type=int, default=2, help="0 runs in this process")
    options = parser.parse_args()
    suffixes = Image.registered_extensions()
    paths = [str(x.resolve()) for x in options.images.iterdir() if x.suffix.lower() in suffixes]
    options.output.mkdir(parents=True, exist_ok=True)

    # The baseline target runs on any worker's device.
    program = find_edges.compile(weft.Spec((HEIGHT, WIDTH, 3), "uint8"), target="baseline")
    arguments = program, options.output.resolve()
    if options.workers:
        workers = ray.data.ActorPoolStrategy(size=options.workers)
        images = ray.data.from_items(paths)
        rows = images.map(Worker, fn_constructor_args=arguments, compute=workers).take_all()
    else:
        rows = list(map(Worker(*arguments), ({"item": path} for path in paths)))
    for row in sorted(rows, key=lambda row: row["name"]):
        print(f"{row['name']}: {row['share']:.2%} edges")


if __name__ == "__main__":
    main()
