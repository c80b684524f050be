"""The motion detector, and the same in NumPy."""

import numpy as np

from weft import ops


def motion(frame, background):
    smooth = ops.gaussian3x3(frame, border="replicate")
    mask = ops.threshold(ops.absdiff(smooth, background), 25)
    mask = ops.dilate(ops.erode(mask))
    return mask, ops.accumulate_weighted(background, smooth, alpha=0.05, rounding="nearest")


def windows(image):
    return np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, "edge"), (3, 3))


def numpy_blur(frame):
    return ((windows(frame) * np.outer([1, 2, 1], [1, 2, 1])).sum((2, 3)) >> 4).astype(np.uint8)


def numpy_motion(frame, background):
    smooth = numpy_blur(frame)
    mask = np.where(abs(smooth.astype(int) - background) > 25, 255, 0).astype(np.uint8)
    alpha = np.float32(0.05)
    mixed = (1 - alpha) * background.astype(np.float32) + alpha * smooth.astype(np.float32)
    return windows(windows(mask).min((2, 3))).max((2, 3)), np.rint(mixed).astype(np.uint8)
