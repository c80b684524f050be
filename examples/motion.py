#!/usr/bin/env python3
"""Writes a mask of what moves in each frame of a video file, or of a folder of images."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

import weft
from weft import Tensor, ops

Frame = NDArray[np.uint8]


@weft.jit
def detect(frame: Tensor, background: weft.State, threshold: Tensor, alpha: Tensor) -> Tensor:
    """One dispatch. The background never leaves the device."""
    smooth = ops.gaussian3x3(frame)
    mask = ops.threshold(ops.absdiff(smooth, background.value), threshold)
    # Truncation would lose half a level a frame, and drag the background dark.
    background.assign(ops.accumulate_weighted(background.value, smooth, alpha, rounding="nearest"))
    return ops.dilate(ops.erode(mask))


def read_folder(paths: list[Path]) -> Iterator[Frame]:
    for path in paths:
        frame = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
        if frame is None:
            sys.exit(f"cannot read the image {path}")
        yield np.asarray(frame, np.uint8)


def read_video(video: cv2.VideoCapture) -> Iterator[Frame]:
    while (result := video.read())[0]:
        yield np.asarray(result[1], np.uint8)


def open_frames(source: Path) -> tuple[Iterator[Frame], int]:
    """The frames in BGR, and how many there are."""
    if source.is_dir():
        paths = [path for path in source.iterdir() if cv2.haveImageReader(str(path))]
        # By length first, so that frame_9 comes before frame_10.
        paths.sort(key=lambda path: (len(path.stem), path.stem))
        return read_folder(paths), len(paths)
    video = cv2.VideoCapture(str(source))
    return read_video(video), int(video.get(cv2.CAP_PROP_FRAME_COUNT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a video file, or a folder of frames")
    parser.add_argument("output", type=Path, help="the folder that receives mask_00000.png, ...")
    parser.add_argument("--threshold", type=int, default=25, help="0 to 255 (default: 25)")
    parser.add_argument("--alpha", type=float, default=0.05, help="0 to 1 (default: 0.05)")
    options = parser.parse_args()
    if not (0 <= options.threshold <= 255 and 0 <= options.alpha <= 1):
        parser.error("--threshold is from 0 to 255, and --alpha from 0 to 1")

    frames, count = open_frames(options.source)
    background = None
    for number, frame in enumerate(tqdm(frames, total=count, unit="frame")):
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        if background is None:
            background = weft.State(weft.jit(ops.gaussian3x3)(grey))
            options.output.mkdir(parents=True, exist_ok=True)
        if grey.shape != background.shape:
            sys.exit(f"frame {number} is {grey.shape}, but the first was {background.shape}")
        # NumPy scalars are run-time inputs: a slider could change them without compiling.
        mask = detect(grey, background, np.uint8(options.threshold), np.float32(options.alpha))
        (options.output / f"mask_{number:05}.png").write_bytes(cv2.imencode(".png", mask)[1].data)
    if background is None:
        sys.exit(f"found no frames in {options.source}")


if __name__ == "__main__":
    try:
        main()
    except (weft.Error, OSError) as error:
        sys.exit(f"error: {error}")
