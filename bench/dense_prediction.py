"""Families that torchvision lacks, at the sizes at which they are commonly deployed."""

import itertools

import torch
from torch import nn


def _convolve(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def _convolve_twice(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(_convolve(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()),
        *(_convolve(outputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()),
    )


class UNet(nn.Module):
    """Segmentation, after Ronneberger et al. (2015), with padding and batch norm."""

    def __init__(self, widths: tuple[int, ...] = (32, 64, 128, 256, 512)) -> None:
        super().__init__()
        self.down = nn.ModuleList(_convolve_twice(*x) for x in itertools.pairwise((3, *widths)))
        narrowing = list(itertools.pairwise(reversed(widths)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(*x, 2, stride=2) for x in narrowing)
        self.up = nn.ModuleList(_convolve_twice(*x) for x in narrowing)
        self.classify = nn.Conv2d(widths[0], 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = []
        for level in self.down:
            skips.append(level(nn.functional.max_pool2d(skips[-1], 2) if skips else x))
        x = skips.pop()
        for enlarge, level in zip(self.enlarge, self.up, strict=True):
            x = level(torch.cat([enlarge(x), skips.pop()], dim=1))
        return self.classify(x)


class Edsr(nn.Module):
    """Super-resolution by two: the baseline model of Lim et al. (2017)."""

    def __init__(self, width: int = 64, blocks: int = 16) -> None:
        super().__init__()
        self.head = _convolve(3, width)
        self.blocks = nn.ModuleList(
            nn.Sequential(_convolve(width, width), nn.ReLU(), _convolve(width, width))
            for _ in range(blocks)
        )
        self.merge = _convolve(width, width)
        self.tail = nn.Sequential(
            _convolve(width, 4 * width), nn.PixelShuffle(2), _convolve(width, 3)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        features = x = self.head(x)
        for block in self.blocks:
            x = x + block(x)
        return self.tail(self.merge(x) + features)


class CompactEsrgan(nn.Module):
    """Super-resolution by two: Real-ESRGAN's network for video, after Wang et al. (2021)."""

    def __init__(self, width: int = 64, depth: int = 16) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs in (3, *[width] * depth):
            layers += [_convolve(inputs, width), nn.PReLU(width)]
            # By default the signal fades, and the enlarged input would hide any error.
            nn.init.kaiming_uniform_(layers[-2].weight, 0.25)
            nn.init.uniform_(layers[-1].weight, 0.1, 0.4)
        self.detail = nn.Sequential(*layers, _convolve(width, 3 * 4), nn.PixelShuffle(2))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.detail(x) + nn.functional.interpolate(x, scale_factor=2.0)
