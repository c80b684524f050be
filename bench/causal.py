"""A Llama decoder in the form that serving libraries give it, with its projections joined."""

from collections.abc import Callable

import torch
from torch import nn
from torch.nn import functional

from suites import Config

# From queries, keys and values, each by batch, head and token, to what the queries gather.
Attention = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


class _RmsNorm(nn.RMSNorm):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if torch.jit.is_tracing():  # The exporter lacks the operator. This is Transformers' form.
            return self.weight * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.eps))
        return super().forward(x)


def attend_causally(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
    if not torch.jit.is_tracing():
        return functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    # Nor does the exporter know grouped heads.
    group = int(q.shape[1]) // int(k.shape[1])
    k, v = (x[:, :, None].expand(-1, -1, group, -1, -1).reshape(q.shape) for x in (k, v))
    return functional.scaled_dot_product_attention(q, k, v, is_causal=True)


class Layer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads, self.shared = config["num_attention_heads"], config["num_key_value_heads"]
        self.depth = width // self.heads
        self.attending, self.feeding = (_RmsNorm(width, config["rms_norm_eps"]) for _ in range(2))
        self.qkv = nn.Linear(width, width + 2 * self.shared * self.depth, bias=False)
        self.mix = nn.Linear(width, width, bias=False)
        self.widen = nn.Linear(width, 2 * inner, bias=False)
        self.narrow = nn.Linear(inner, width, bias=False)

    def forward(
        self, x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor, attend: Attention
    ) -> torch.Tensor:
        heads = self.qkv(self.attending(x)).view(*x.shape[:2], -1, self.depth).transpose(1, 2)
        qk, v = heads.split([self.heads + self.shared, self.shared], 1)
        low, high = qk.chunk(2, -1)
        q, k = (qk * cos + torch.cat([-high, low], -1) * sin).split([self.heads, self.shared], 1)
        x = x + self.mix(attend(q, k, v).transpose(1, 2).flatten(2))
        gate, up = self.widen(self.feeding(x)).chunk(2, -1)
        return x + self.narrow(functional.silu(gate) * up)


class Llama(nn.Module):
    """A call is the prefill of `length` tokens, and gives the features of each."""

    def __init__(self, config: Config, length: int) -> None:
        super().__init__()
        width = config["hidden_size"]
        self.words = nn.Embedding(config["vocab_size"], width)
        self.layers = nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))
        self.norm = _RmsNorm(width, config["rms_norm_eps"])
        depth = width // config["num_attention_heads"]
        rates = config["rope_theta"] ** (-torch.arange(0, depth, 2) / depth)
        angles = torch.arange(length)[:, None] * rates.repeat(2)
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        x = self.words(tokens)
        for layer in self.layers:
            x = layer(x, self.cos, self.sin, attend_causally)
        return self.norm(x)
