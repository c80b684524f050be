#!/usr/bin/env python3
"""Names what a photograph shows, with a trained ResNet-50 that is written here in weft.ops."""

import argparse
import json
import statistics
import sys
import time
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors.numpy import load_file

import weft
from weft import Tensor, ops

MODEL = "microsoft/resnet-50"
SIDE, CROP = 224, 0.875
MEAN, STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


class ResNet:
    def __init__(self, weights: dict[str, NDArray[Any]], depths: list[int]) -> None:
        self.weights, self.depths = weights, depths

    def __call__(self, pixels: Tensor) -> Tensor:
        """From uint8 pixels [H, W, 3] to the probability of each class."""
        x = (pixels[None] / 255 - MEAN) / STD
        x = ops.relu(self.conv(x, "resnet.embedder.embedder", stride=2))
        x = ops.pool2d(x, "max", size=3, stride=2, pad=1)
        for stage, depth in enumerate(self.depths):
            for block in range(depth):
                name = f"resnet.encoder.stages.{stage}.layers.{block}"
                x = self.bottleneck(x, name, stride=2 if stage and not block else 1)
        features = ops.reduce(x, "mean", axes=(1, 2))
        scores = features @ self.weights["classifier.1.weight"].T
        return ops.softmax(scores + self.weights["classifier.1.bias"])[0]

    def bottleneck(self, x: Tensor, name: str, stride: int) -> Tensor:
        y = ops.relu(self.conv(x, f"{name}.layer.0"))
        y = ops.relu(self.conv(y, f"{name}.layer.1", stride))
        y = self.conv(y, f"{name}.layer.2")
        return ops.relu(y + (x if x.shape == y.shape else self.conv(x, f"{name}.shortcut", stride)))

    def conv(self, x: Tensor, name: str, stride: int = 1) -> Tensor:
        """A convolution and its batch norm, which the compiler folds into it."""
        filters = self.weights[f"{name}.convolution.weight"].transpose(0, 2, 3, 1)
        y = ops.conv2d(x, filters, pad=filters.shape[1] // 2, stride=stride)
        scale, bias, mean, variance = (
            self.weights[f"{name}.normalization.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        return ops.batch_norm(y, scale, bias, mean, variance)


def read_photograph(path: Path) -> NDArray[np.uint8]:
    """The centre of the photograph, cropped and scaled as the model expects."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # Pillow's own conversion would clip 16 bits to 255.
            image = Image.fromarray(np.asarray(image, np.float32) / 257)
        image = image.convert("RGBA").convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"cannot read the photograph {path}: {error}")
    return np.asarray(ImageOps.fit(image, (SIDE, SIDE), bleed=(1 - CROP) / 2))


def download_model() -> tuple[ResNet, dict[str, str]]:
    """The network, and the name of each class. Later runs find them in the hub's cache."""
    try:
        config = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes())
        weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    except Exception as error:  # The hub's client passes on its HTTP library's own errors.
        sys.exit(f"cannot download {MODEL} from the Hugging Face hub: {error}")
    return ResNet(weights, config["depths"]), config["id2label"]


def median_seconds(program: weft.Program, pixels: NDArray[np.uint8]) -> float:
    samples: list[float] = []
    while sum(samples) < 0.5:
        start = time.perf_counter()
        program(pixels)
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main() -> None:
    cat = Path(str(resources.files("skimage") / "data" / "chelsea.png"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", type=Path, default=cat, help="default: a cat")
    parser.add_argument("--device", help="part of a name, or an index (default: the best GPU)")
    parser.add_argument("--precision", choices=["f16", "f32"], default="f16")
    options = parser.parse_args()

    pixels = read_photograph(options.photograph)
    network, labels = download_model()
    classify = weft.jit(network, device=options.device, precision=options.precision)
    try:
        probabilities = classify(pixels)
    except weft.Error as error:
        sys.exit(f"weft: error: {error}")

    print(f"{options.photograph.name}, according to {MODEL}:")
    for index in np.argsort(-probabilities)[:5]:
        print(f"  {probabilities[index]:6.1%}  {labels[str(index)]}")
    program = classify.compile(pixels)
    print(f"device      {program.device}")
    print(f"dispatches  {program.dispatches}")
    print(f"time        {median_seconds(program, pixels) * 1e3:.2f} ms, with upload and download")


if __name__ == "__main__":
    main()
