#!/usr/bin/env python3
"""Detects faces, crops each and finds its 468 landmarks, with one program and one submission.

The detector is that of faces.py. The second model is face_landmark.tflite, from MediaPipe.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import weft
from weft import Tensor, ops

HEIGHT, WIDTH = 240, 320
# The landmark model takes a square of this side, with a margin around the face.
CROP, MARGIN = 192, 1.5

Model = Callable[[Tensor], tuple[Tensor, Tensor]]


def find_faces(
    bgr: Tensor, detector: Model, landmarker: Model, score: float, most: int
) -> tuple[Tensor, Tensor]:
    """For each face found, its box as two corners and its points as (x, y)."""
    rgb = bgr[..., ::-1]
    image, scale, (top, left) = ops.letterbox(rgb, (HEIGHT, WIDTH), value=127)
    scores, corners = detector(((image.astype("float32") - 127) / 128).transpose(2, 0, 1)[None])
    corners = (corners[0] * ([WIDTH, HEIGHT] * 2) - [left, top] * 2) / scale
    kept, count = ops.nms(corners, scores[0, :, 1], 0.3, most, score_threshold=score)
    boxes = ops.gather(corners, kept[:count])

    def find_landmarks(box: Tensor) -> Tensor:
        step = ops.reduce(box[2:] - box[:2], "max") * (MARGIN / CROP)
        origin = (box[:2] + box[2:] - step * CROP) / 2
        matrix = ops.concat([step * np.eye(2), origin[:, None]], 1)
        crop = ops.warp_affine(rgb, matrix, CROP, rounding="nearest")
        points, _ = landmarker(crop[None] / 255)
        return points.reshape(-1, 3)[:, :2] * step + origin

    return boxes, weft.vmap(find_landmarks)(boxes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector", type=Path)
    parser.add_argument("landmarker", type=Path)
    parser.add_argument("photograph", type=Path)
    parser.add_argument("output", type=Path, help="a PNG file: the photograph, with landmarks")
    parser.add_argument("--score", type=float, default=0.7, help="the least kept (default: 0.7)")
    parser.add_argument("--most", type=int, default=16, help="the most faces (default: 16)")
    options = parser.parse_args()

    photograph = cv2.imdecode(np.fromfile(options.photograph, np.uint8), cv2.IMREAD_COLOR)
    if photograph is None:
        sys.exit(f"cannot read the photograph {options.photograph}")
    models = weft.load(options.detector), weft.load(options.landmarker)
    program = weft.jit(find_faces).compile(photograph, *models, options.score, options.most)
    boxes, points = program(photograph)
    print(f"faces: {len(boxes)}, dispatches: {program.dispatches}")
    for box, face in zip(boxes, points, strict=True):
        left, top, right, bottom = box.round().astype(int).tolist()
        cv2.rectangle(photograph, (left, top), (right, bottom), (0, 255, 0), thickness=2)
        for point in face.round().astype(int).tolist():
            cv2.circle(photograph, point, 0, (0, 0, 255))
    options.output.write_bytes(cv2.imencode(".png", photograph)[1].data)


if __name__ == "__main__":
    try:
        main()
    except (weft.Error, OSError) as error:
        sys.exit(f"error: {error}")
