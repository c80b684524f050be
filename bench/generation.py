"""What every side of decoder.py shares: the weights, and the loop that is timed."""

import statistics
import time
from collections.abc import Callable
from typing import Protocol

import numpy as np

from peers import Timings
from suites import Config

_FIRST_TOKEN = 1


class Decoder(Protocol):
    def reset(self) -> None:
        """Forgets the tokens that it has been given."""

    def pick(self, token: int) -> int:
        """The most likely token to follow this one and those before."""


def draw_weights(config: Config) -> dict[str, np.ndarray]:
    """As Transformers names them. The embeddings are the output's weights too."""
    random = np.random.default_rng(0)

    def draw(*shape: int, deviation: float) -> np.ndarray:
        return (random.random(shape, np.float32) - 0.5) * (deviation * 12**0.5)

    width, inner = config["hidden_size"], config["intermediate_size"]
    shared = width // config["num_attention_heads"] * config["num_key_value_heads"]
    # With larger embeddings or flatter attention, one token would repeat, whatever the cache held.
    weights = {"embed_tokens": draw(config["vocab_size"], width, deviation=0.02)}
    matrices = {f"self_attn.{c}": (width if c in "qo" else shared, width) for c in "qkvo"}
    matrices |= {"mlp.gate": (inner, width), "mlp.up": (inner, width), "mlp.down": (width, inner)}
    for layer in range(config["num_hidden_layers"]):
        for name, shape in matrices.items():
            gain = 1.5 if name.endswith((".q", ".k")) else 1
            weights[f"layers.{layer}.{name}_proj"] = draw(*shape, deviation=gain / shape[1] ** 0.5)
        for name in ("input", "post_attention"):
            weights[f"layers.{layer}.{name}_layernorm"] = 1 + draw(width, deviation=0.1)
    weights["norm"] = 1 + draw(width, deviation=0.1)
    return {f"model.{name}.weight": array for name, array in weights.items()}


def prepare(way: str, decoder: Decoder, config: Config, count: int) -> Callable[[int], Timings]:
    """The results are the tokens generated, and those picked after each of a given text.

    The second stay comparable after one pick has differed, as some will in float16.
    """
    text = np.random.default_rng(1).integers(config["vocab_size"], size=count).tolist()
    picks = np.array([decoder.pick(token) for token in text])  # This also warms every length up.

    def generate() -> tuple[float, list[int]]:
        decoder.reset()
        tokens, start = [_FIRST_TOKEN], time.perf_counter()
        for _ in range(count):
            tokens.append(decoder.pick(tokens[-1]))
        return time.perf_counter() - start, tokens[1:]

    def time_runs(runs: int) -> Timings:
        seconds, texts = zip(*(generate() for _ in range(runs)), strict=True)
        if any(tokens != texts[0] for tokens in texts):
            raise RuntimeError("a later run gave other tokens than the first")
        return {way: (statistics.median(seconds), [np.array(texts[0]), picks])}

    return time_runs
