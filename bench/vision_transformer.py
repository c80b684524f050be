"""The architecture of DINOv2's ViT-B/14, which sees 1,370 tokens at its 518 pixels."""

import torch
from torch import nn

_WIDTH, _HEADS, _LAYERS, _PATCH, _SIDE = 768, 12, 12, 14, 518


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attending, self.feeding = (nn.LayerNorm(_WIDTH, 1e-6) for _ in range(2))
        self.qkv, self.mix = nn.Linear(_WIDTH, 3 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.feed = nn.Sequential(
            nn.Linear(_WIDTH, 4 * _WIDTH), nn.GELU(), nn.Linear(4 * _WIDTH, _WIDTH)
        )
        self.mix_layer_scale, self.feed_layer_scale = (
            nn.Parameter(torch.ones(_WIDTH)) for _ in range(2)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        heads = self.qkv(self.attending(x)).view(*x.shape[:2], 3, _HEADS, -1).permute(2, 0, 3, 1, 4)
        context = nn.functional.scaled_dot_product_attention(*heads.unbind())
        x = x + self.mix(context.transpose(1, 2).flatten(2)) * self.mix_layer_scale
        return x + self.feed(self.feeding(x)) * self.feed_layer_scale


class DinoV2(nn.Module):
    """Gives the features of every token."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, _WIDTH, _PATCH, _PATCH)
        self.summary = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.positions = nn.Parameter(torch.zeros(1 + (_SIDE // _PATCH) ** 2, _WIDTH))
        self.layers = nn.Sequential(*(_Layer() for _ in range(_LAYERS)), nn.LayerNorm(_WIDTH, 1e-6))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.patches(x).flatten(2).transpose(1, 2)
        x = torch.cat([self.summary.expand(x.shape[0], -1, -1), x], 1)
        return self.layers(x + self.positions)
