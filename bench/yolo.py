"""The architecture of YOLOv8-s, with the decoding of its boxes, as it is exported before NMS."""

import itertools

import torch
from torch import nn

_WIDTHS, _STRIDES = (32, 64, 128, 256, 512), (8, 16, 32)
_CLASSES, _BINS = 80, 16


def _convolve(inputs: int, outputs: int, side: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU())


class _CrossStage(nn.Module):
    """The block called C2f."""

    def __init__(self, inputs: int, outputs: int, depth: int = 1, adds: bool = False) -> None:
        super().__init__()
        half, self.adds = outputs // 2, adds
        self.enter = _convolve(inputs, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(_convolve(half, half, 3), _convolve(half, half, 3)) for _ in range(depth)
        )
        self.leave = _convolve((2 + depth) * half, outputs)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        kept, x = self.enter(x).chunk(2, 1)
        parts = [kept, x]
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]) if self.adds else block(parts[-1]))
        return self.leave(torch.cat(parts, 1))


class _PyramidPooling(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter, self.leave = _convolve(width, width // 2), _convolve(2 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        parts = [self.enter(x)]
        for _ in range(3):
            parts.append(nn.functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.leave(torch.cat(parts, 1))


class _Features(nn.Module):
    """The backbone and the neck. They take any multiple of 32 pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _convolve(3, _WIDTHS[0], 3, 2)
        self.stages = nn.ModuleList(
            nn.Sequential(_convolve(a, b, 3, 2), _CrossStage(b, b, depth, adds=True))
            for (a, b), depth in zip(itertools.pairwise(_WIDTHS), (1, 2, 2, 1), strict=True)
        )
        self.pool = _PyramidPooling(_WIDTHS[-1])
        levels = list(itertools.pairwise(_WIDTHS[2:]))
        self.up = nn.ModuleList(_CrossStage(a + b, a) for a, b in reversed(levels))
        self.shrink = nn.ModuleList(_convolve(a, a, 3, 2) for a, _ in levels)
        self.down = nn.ModuleList(_CrossStage(a + b, b) for a, b in levels)

    def forward(self, x: torch.Tensor) -> list[torch.Tensor]:
        skips = [self.stem(x)]
        for stage in self.stages:
            skips.append(stage(skips[-1]))
        coarse = [self.pool(skips.pop())]
        for block in self.up:
            enlarged = nn.functional.interpolate(coarse[-1], scale_factor=2.0)
            coarse.append(block(torch.cat([enlarged, skips.pop()], 1)))
        levels = [coarse.pop()]
        for shrink, block in zip(self.shrink, self.down, strict=True):
            levels.append(block(torch.cat([shrink(levels[-1]), coarse.pop()], 1)))
        return levels


def _head(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        _convolve(inputs, width, 3), _convolve(width, width, 3), nn.Conv2d(width, outputs, 1)
    )


class Yolo(nn.Module):
    def __init__(self, side: int = 640) -> None:
        super().__init__()
        self.features = _Features()
        self.locate = nn.ModuleList(_head(x, 4 * _BINS, 4 * _BINS) for x in _WIDTHS[2:])
        self.classify = nn.ModuleList(_head(x, _WIDTHS[2], _CLASSES) for x in _WIDTHS[2:])
        self.expect = nn.Conv2d(_BINS, 1, 1, bias=False)
        self.expect.weight.data = torch.arange(float(_BINS)).view(1, _BINS, 1, 1)
        cells = [torch.arange(side // stride) + 0.5 for stride in _STRIDES]
        centres = torch.cat([torch.cartesian_prod(x, x).flip(1) for x in cells])
        strides = [torch.full((len(x) ** 2,), side / len(x)) for x in cells]
        self.register_buffer("centres", centres.T.contiguous())
        self.register_buffer("strides", torch.cat(strides))

    def predict(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits of each cell's four distances, and of its classes."""
        levels = self.features(x)
        distances, classes = (
            torch.cat([head(y).flatten(2) for head, y in zip(heads, levels, strict=True)], 2)
            for heads in (self.locate, self.classify)
        )
        return distances, classes

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        distances, classes = self.predict(x)
        bins = distances.reshape(x.shape[0], 4, _BINS, -1).transpose(1, 2).softmax(1)
        before, after = self.expect(bins).squeeze(1).chunk(2, 1)
        low, high = self.centres - before, self.centres + after
        # Two outputs, or the size of the boxes would hide any error in the scores.
        boxes = torch.cat([(low + high) / 2, high - low], 1) * self.strides
        return {"boxes": boxes, "scores": classes.sigmoid()}
