#!/usr/bin/env python3
"""How often the demo's classifier keeps its top class once Weft or ONNX Runtime quantizes it."""

import argparse
import itertools
import runpy
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from importlib import resources
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization
from PIL import Image
from tqdm import tqdm

import weft

Array = NDArray[Any]
Classifier = Callable[[Array], Array]

demo = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "examples/classify.py")))

# scikit-image's photographs. No photograph is in both sets.
CALIBRATION = ["astronaut.png", "clock_motion.png", "coins.png", "grass.png"]
CALIBRATION += ["gravel.png", "hubble_deep_field.jpg", "ihc.png", "retina.jpg"]
HELD_OUT = ["brick.png", "camera.png", "chelsea.png", "coffee.png"]
HELD_OUT += ["motorcycle_left.png", "rocket.jpg"]
# Weft's methods, and ONNX Runtime's nearest.
METHODS = {"minmax": "MinMax", "kl": "Entropy", "outliers": "Percentile"}
MIN_CONFIDENCE, MIN_AGREEMENT, MAX_SIZE = 0.5, 0.95, 0.3


def draw_crops(names: Sequence[str], seed: int) -> Iterator[Array]:
    """Squares of 40% to 100% of the shorter side, from each photograph in turn."""
    generator = np.random.default_rng(seed)
    folder = resources.files("skimage") / "data"
    for image in itertools.cycle(Image.open(str(folder / name)).convert("RGB") for name in names):
        side = min(image.size) * generator.uniform(0.4, 1)
        left, top = (generator.uniform(0, extent - side) for extent in image.size)
        box = left, top, left + side, top + side
        yield np.asarray(image.resize((demo.SIDE, demo.SIDE), Image.Resampling.BICUBIC, box))


def choose_confident(classify: Classifier, count: int) -> list[tuple[Array, int]]:
    """Held-out crops of which the classifier is sure enough, with their classes."""
    scored = ((crop, classify(crop)) for crop in draw_crops(HELD_OUT, seed=1))
    sure = ((crop, int(p.argmax())) for crop, p in scored if p.max() >= MIN_CONFIDENCE)
    return list(itertools.islice(sure, count))


def export(network: Any, path: Path) -> None:
    """The demo's network in ONNX, from normalized pixels to scores, with batch norms folded."""
    nodes, constants = [], []

    def add(operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                constants.append(numpy_helper.from_array(value, f"constant{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        result = f"{operator}{len(nodes)}"
        nodes.append(helper.make_node(operator, names, [result], result, **attributes))
        return result

    def conv(x: str, name: str, stride: int = 1) -> str:
        scale, bias, mean, variance = (
            network.weights[f"{name}.normalization.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        factor = scale / np.sqrt(variance + np.float32(1e-5))
        filters = network.weights[f"{name}.convolution.weight"] * factor[:, None, None, None]
        pads = [filters.shape[2] // 2] * 4
        return add("Conv", x, filters, bias - mean * factor, pads=pads, strides=[stride] * 2)

    x = add("Relu", conv("image", "resnet.embedder.embedder", 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(network.depths):
        for block in range(depth):
            name = f"resnet.encoder.stages.{stage}.layers.{block}"
            stride = 2 if stage and not block else 1
            y = add("Relu", conv(x, f"{name}.layer.0"))
            y = conv(add("Relu", conv(y, f"{name}.layer.1", stride)), f"{name}.layer.2")
            x = add("Relu", add("Add", y, x if block else conv(x, f"{name}.shortcut", stride)))
    head = (network.weights[f"classifier.1.{part}"] for part in ("weight", "bias"))
    scores = add("Gemm", add("Flatten", add("GlobalAveragePool", x)), *head, transB=1)
    image = helper.make_tensor_value_info("image", 1, [1, 3, demo.SIDE, demo.SIDE])
    output = helper.make_tensor_value_info(scores, 1, [1, None])
    graph = helper.make_graph(nodes, "classifier", [image], [output], constants)
    opsets = [helper.make_opsetid("", 18)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def normalize(crop: Array) -> dict[str, Array]:
    image = (crop / 255 - demo.MEAN) / demo.STD
    return {"image": image.transpose(2, 0, 1)[None].astype(np.float32)}


def open_session(path: Path) -> Classifier:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")  # Sums never saturate.
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def classify(crop: Array) -> Array:
        scores = session.run(None, normalize(crop))[0][0]
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    return classify


def quantize_with_peer(source: Path, result: Path, crops: Sequence[Array], method: str) -> None:
    feeds = map(normalize, crops)
    quantization.quantize_static(
        source,
        result,
        SimpleNamespace(get_next=lambda: next(feeds, None)),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        calibrate_method=quantization.CalibrationMethod[METHODS[method]],
    )


def count_kept(classify: Classifier, cases: Sequence[tuple[Array, int]]) -> int:
    shown = tqdm(cases, "classifying", leave=False, disable=None)
    return sum(int(classify(crop).argmax()) == label for crop, label in shown)


def compare(options: argparse.Namespace, folder: Path) -> bool:
    network, _ = demo.download_model()
    export(network, folder / "float.onnx")
    reference = open_session(folder / "float.onnx")
    cases = choose_confident(reference, options.crops)
    crops = list(itertools.islice(draw_crops(CALIBRATION, seed=0), options.calibration))
    original = weft.jit(network, device=options.device).compile(crops[0])
    original.save(folder / "float.weft")
    np.testing.assert_allclose(original(cases[0][0]), reference(cases[0][0]), atol=1e-3)
    classes = Counter(label for _, label in cases)
    print(f"{len(cases)} crops of {len(classes)} classes; Weft runs on {original.device}\n")
    print("| Quantizer | Method | Top class kept | Size, of f32 |\n|---|---|---|---|")

    def report(quantizer: str, method: str, classify: Classifier, path: Path) -> bool:
        kept = count_kept(classify, cases) / len(cases)
        size = path.stat().st_size / path.with_stem("float").stat().st_size
        print(f"| {quantizer} | {method} | {kept:.1%} | {size:.1%} |", flush=True)
        return kept >= MIN_AGREEMENT and size < MAX_SIZE

    passed = True
    for method in options.methods:
        path = folder / "int8.weft"
        weft.quantize(original, crops, method=method).compile().save(path)
        passed &= report("Weft", method, weft.load(path, device=options.device), path)
    for method in [] if options.no_peer else options.methods:
        path = folder / "int8.onnx"
        quantize_with_peer(folder / "float.onnx", path, crops, method)
        report("ONNX Runtime", METHODS[method], open_session(path), path)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="part of a name, or an index (default: the best GPU)")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--calibration", type=int, default=32, help="crops to calibrate on")
    parser.add_argument("--crops", type=int, default=200, help="crops to compare on")
    parser.add_argument("--no-peer", action="store_true", help="leave out ONNX Runtime's quantizer")
    with tempfile.TemporaryDirectory() as folder:
        return 0 if compare(parser.parse_args(), Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
