"""Camera pipelines, each written for Weft, PyTorch and OpenCV.

PyTorch does Weft's arithmetic. OpenCV does the same job with its own functions, some of which
round differently.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn import functional

from weft import Tensor, ops

_TENSOR_SIZE = (384, 640)
_REPLICATE: dict[str, Any] = {"borderType": cv2.BORDER_REPLICATE}


@dataclass
class Pipeline:
    make_inputs: Callable[[int, int], list[np.ndarray]]
    weft: Callable[..., tuple[Tensor, ...]]
    torch: Callable[..., tuple[torch.Tensor, ...]]
    opencv: Callable[..., object]
    # The most that an element may differ between Weft and PyTorch.
    tolerance: float = 0


def _scene(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Patches with noise, so that masks have both values."""
    generator = np.random.default_rng(seed)
    patches = generator.integers(0, 224, (height // 12, width // 12), np.uint8)
    return patches.repeat(12, 0).repeat(12, 1) + generator.integers(
        0, 32, (height, width), np.uint8
    )


def _taps(x: torch.Tensor, axis: int) -> list[torch.Tensor]:
    """Each element's two neighbours and itself, with the border replicated."""
    at = torch.arange(x.shape[axis], device=x.device)
    return [x.index_select(axis, (at + shift).clamp(0, len(at) - 1)) for shift in (-1, 0, 1)]


def _separable(x: torch.Tensor, *passes: Callable[..., torch.Tensor]) -> torch.Tensor:
    return passes[-1](*_taps(passes[0](*_taps(x, 1)), 0))


def _smooth(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    return a + 2 * b + c


def weft_motion(frame: Tensor, background: Tensor) -> tuple[Tensor, ...]:
    smooth = ops.gaussian3x3(frame, border="replicate")
    mask = ops.threshold(ops.absdiff(smooth, background), 25)
    mask = ops.dilate(ops.erode(mask))
    return mask, ops.accumulate_weighted(background, smooth, alpha=0.05, rounding="nearest")


def torch_motion(frame: torch.Tensor, background: torch.Tensor) -> tuple[torch.Tensor, ...]:
    smooth = _separable(frame.short(), _smooth) >> 4
    mask = ((smooth - background).abs() > 25).to(torch.uint8) * 255
    mask = _separable(mask, lambda a, b, c: a.minimum(b).minimum(c))
    mask = _separable(mask, lambda a, b, c: a.maximum(b).maximum(c))
    alpha = 0.05000000074505806  # As a float32.
    return mask, ((1 - alpha) * background.float() + alpha * smooth.float()).round().byte()


def opencv_motion(frame: np.ndarray, background: np.ndarray) -> object:
    smooth = cv2.GaussianBlur(frame, (3, 3), 0, **_REPLICATE)
    _, mask = cv2.threshold(cv2.absdiff(smooth, background), 25, 255, cv2.THRESH_BINARY)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8), **_REPLICATE)
    return mask, cv2.addWeighted(background, 0.95, smooth, 0.05, 0)


def weft_edges(frame: Tensor) -> tuple[Tensor, ...]:
    strength = ops.magnitude(*ops.sobel3x3(ops.gaussian3x3(frame)), norm="l1")
    return (ops.threshold(strength, 100),)


def torch_edges(frame: torch.Tensor) -> tuple[torch.Tensor, ...]:
    smooth = _separable(frame.short(), _smooth) >> 4
    gx = _separable(smooth, lambda a, _, c: c - a, _smooth)
    gy = _separable(smooth, _smooth, lambda a, _, c: c - a)
    return ((gx.abs() + gy.abs() > 100).to(torch.uint8) * 255,)


def opencv_edges(frame: np.ndarray) -> object:
    smooth = cv2.GaussianBlur(frame, (3, 3), 0, **_REPLICATE)
    gx, gy = map(cv2.convertScaleAbs, cv2.spatialGradient(smooth, **_REPLICATE))
    return cv2.threshold(cv2.add(gx, gy), 100, 255, cv2.THRESH_BINARY)[1]


def weft_nv12(frame: Tensor) -> tuple[Tensor, ...]:
    image, _, _ = ops.letterbox(ops.convert_color(frame, "nv12", "rgb"), _TENSOR_SIZE, value=114)
    return ((image / 255).transpose(2, 0, 1)[None],)


def torch_nv12(frame: torch.Tensor) -> tuple[torch.Tensor, ...]:
    height = len(frame) // 3 * 2
    chroma = frame[height:].view(height // 2, -1, 2).float() - 128
    u, v = chroma.repeat_interleave(2, 0).repeat_interleave(2, 1).unbind(2)
    y = frame[:height].float()
    rgb = torch.stack([y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u])
    scaled = functional.interpolate(rgb.clamp(0, 255).floor()[None], (360, 640), mode="bilinear")
    return (functional.pad(scaled.floor(), (0, 0, 12, 12), value=114) / 255,)


def opencv_nv12(frame: np.ndarray) -> object:
    image = cv2.resize(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12), (640, 360))
    image = cv2.copyMakeBorder(image, 12, 12, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    return cv2.dnn.blobFromImage(image, 1 / 255)


PIPELINES = {
    # PyTorch fuses the weighted sum's multiply and add, which moves some ties by one level.
    "motion": Pipeline(
        lambda h, w: [_scene(h, w), _scene(h, w, 1)], weft_motion, torch_motion, opencv_motion, 1
    ),
    "edges": Pipeline(lambda h, w: [_scene(h, w)], weft_edges, torch_edges, opencv_edges),
    # Its floats can fall just short of a whole level, at each of two truncations.
    "nv12": Pipeline(
        lambda h, w: [_scene(h * 3 // 2, w)], weft_nv12, torch_nv12, opencv_nv12, 2.01 / 255
    ),
}
