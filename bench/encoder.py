"""BERT's architecture, which sentence encoders such as all-MiniLM-L6-v2 have."""

import torch
from torch.nn import functional

VOCABULARY = 30522
_HEADS = 12


class _Layer(torch.nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (
            torch.nn.Linear(width, width) for _ in range(4)
        )
        self.widen = torch.nn.Linear(width, 4 * width)
        self.narrow = torch.nn.Linear(4 * width, width)
        self.attended, self.fed = (torch.nn.LayerNorm(width, 1e-12) for _ in range(2))

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        heads = (
            project(x).view(*x.shape[:2], _HEADS, -1).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        context = functional.scaled_dot_product_attention(*heads, mask).transpose(1, 2).flatten(2)
        x = self.attended(x + self.mix(context))
        return self.fed(x + self.narrow(functional.gelu(self.widen(x))))


class Bert(torch.nn.Module):
    """Token 0 is padding."""

    def __init__(self, width: int, layers: int, positions: int) -> None:
        super().__init__()
        self.words = torch.nn.Embedding(VOCABULARY, width)
        self.positions = torch.nn.Parameter(torch.randn(positions, width))
        self.embedded = torch.nn.LayerNorm(width, 1e-12)
        self.layers = torch.nn.ModuleList(_Layer(width) for _ in range(layers))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.embedded(self.words(tokens) + self.positions[: tokens.shape[1]])
        mask = (tokens == 0)[:, None, None].to(x.dtype) * -1e4
        for layer in self.layers:
            x = layer(x, mask)
        return x


def draw_tokens(count: int, length: int, generator: torch.Generator) -> torch.Tensor:
    """Sentences that fill three quarters of the length."""
    tokens = torch.randint(1, VOCABULARY, (count, length), generator=generator)
    tokens[:, length * 3 // 4 :] = 0
    return tokens
