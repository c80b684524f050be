#!/usr/bin/env python3
"""Draws a box around each face in a photograph, with one program from pixels to boxes.

The model is version-RFB-320.onnx or version-slim-320.onnx, from Linzaer's
Ultra-Light-Fast-Generic-Face-Detector-1MB.
"""

import argparse
import sys
from pathlib import Path

import cv2
import numpy as np

import weft
from weft import Tensor, ops

HEIGHT, WIDTH = 240, 320


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("photograph", type=Path)
    parser.add_argument("output", type=Path, help="a PNG file: the photograph, with boxes")
    parser.add_argument("--score", type=float, default=0.7, help="the least kept (default: 0.7)")
    options = parser.parse_args()

    model = weft.load(options.model, precision="f16")

    @weft.jit
    def detect(bgr: Tensor) -> tuple[Tensor, Tensor]:
        """A score for each anchor, and its box as left, top, width and height in pixels."""
        image, scale, (top, left) = ops.letterbox(bgr[..., ::-1], (HEIGHT, WIDTH), value=127)
        scores, corners = model(((image.astype("float32") - 127) / 128).transpose(2, 0, 1)[None])
        corners = (corners[0] * ([WIDTH, HEIGHT] * 2) - [left, top] * 2) / scale
        return scores[0, :, 1], ops.concat([corners[:, :2], corners[:, 2:] - corners[:, :2]], 1)

    photograph = cv2.imdecode(np.fromfile(options.photograph, np.uint8), cv2.IMREAD_COLOR)
    if photograph is None:
        sys.exit(f"cannot read the photograph {options.photograph}")
    scores, boxes = detect(photograph)
    for index in cv2.dnn.NMSBoxes(boxes, scores, options.score, nms_threshold=0.3):
        left, top, width, height = boxes[index].round().astype(int).tolist()
        print(f"{scores[index]:.0%} at left {left}, top {top}, {width} wide, {height} high")
        cv2.rectangle(photograph, (left, top, width, height), (0, 255, 0), thickness=2)
    options.output.write_bytes(cv2.imencode(".png", photograph)[1].data)


if __name__ == "__main__":
    try:
        main()
    except (weft.Error, OSError) as error:
        sys.exit(f"error: {error}")
