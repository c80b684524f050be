"""PyTorch's side of decoder.py. Without CUDA it runs on the CPU, which only checks the tokens."""

from collections.abc import Callable
from functools import partial

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import generation
from causal import Llama
from cuda_graph import capture
from peers import Timings
from suites import Config

Weights = dict[str, torch.Tensor]

_DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# cuDNN would build a plan for each length.
_FOR_ANY_LENGTH = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_MASK_ALIGNMENT = 16  # Fused attention pads any other mask, in every layer.
# Each parameter of causal.Layer, and those of Transformers' that it joins.
_JOINED = {
    "attending": ["input_layernorm"],
    "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "mix": ["self_attn.o_proj"],
    "feeding": ["post_attention_layernorm"],
    "widen": ["mlp.gate_proj", "mlp.up_proj"],
    "narrow": ["mlp.down_proj"],
}


class _Eager:
    """Transformers' model and its growing cache, as `generate` calls them."""

    def __init__(self, config: Config, weights: Weights, dtype: torch.dtype) -> None:
        from transformers import AutoModelForCausalLM, LlamaConfig  # It takes seconds.

        with _DEVICE:
            self._model = AutoModelForCausalLM.from_config(LlamaConfig(**config), dtype=dtype)
        head = {"lm_head.weight": weights["model.embed_tokens.weight"]}
        self._model.eval().load_state_dict(weights | head)
        self.reset()

    def reset(self) -> None:
        self._cache = None

    @torch.inference_mode()
    def pick(self, token: int) -> int:
        tokens = torch.tensor([[token]], device=_DEVICE)
        with sdpa_kernel(_FOR_ANY_LENGTH):
            output = self._model(tokens, past_key_values=self._cache, use_cache=True)
        self._cache = output.past_key_values
        return int(output.logits.argmax())


def _attend_to_cache(
    keys: torch.Tensor,
    values: torch.Tensor,
    place: torch.Tensor,
    mask: torch.Tensor,
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
) -> torch.Tensor:
    keys.index_copy_(2, place, k)
    values.index_copy_(2, place, v)
    # The heads of a group pass for its tokens, so that no key is repeated.
    groups = q.reshape(1, k.shape[1], -1, k.shape[3])
    return functional.scaled_dot_product_attention(groups, keys, values, mask).reshape(q.shape)


class _Static:
    """A cache of a fixed size, so that a whole step is one CUDA graph."""

    @torch.no_grad()
    def __init__(
        self, config: Config, weights: Weights, dtype: torch.dtype, count: int, compiles: bool
    ) -> None:
        capacity = count + -count % _MASK_ALIGNMENT
        with _DEVICE:
            self._model = model = Llama(config, capacity).to(dtype)
            shape = 1, model.layers[0].shared, capacity, model.layers[0].depth
            self._caches = [[torch.zeros(shape, dtype=dtype) for _ in "kv"] for _ in model.layers]
            self._masks = torch.full((capacity, capacity), -torch.inf, dtype=dtype).triu(1)
            self._token, self._place = (torch.zeros(1, dtype=torch.int64) for _ in range(2))
        model.words.weight.copy_(weights["model.embed_tokens.weight"])
        model.norm.weight.copy_(weights["model.norm.weight"])
        for index, layer in enumerate(model.layers):
            for name, parts in _JOINED.items():
                joined = torch.cat([weights[f"model.layers.{index}.{x}.weight"] for x in parts])
                getattr(layer, name).weight.copy_(joined)
            if compiles:  # The layers share one compilation. That of the whole takes minutes.
                layer.compile(dynamic=False, fullgraph=True)
        self._replay = capture(self._step)[0].replay if _DEVICE.type == "cuda" else self._step
        self._picked: int | None = None
        self.reset()

    def reset(self) -> None:
        self._place.zero_()

    def pick(self, token: int) -> int:
        if token != self._picked:  # Otherwise the device has it already.
            self._token.fill_(token)
        self._replay()
        self._picked = int(self._token)
        return self._picked

    @torch.no_grad()
    def _step(self) -> None:
        model, place = self._model, self._place
        x, cos, sin = model.words(self._token[None]), model.cos[place], model.sin[place]
        mask = self._masks[place][None, None]
        for layer, (keys, values) in zip(model.layers, self._caches, strict=True):
            x = layer(x, cos, sin, partial(_attend_to_cache, keys, values, place, mask))
        logits = functional.linear(model.norm(x[0]), model.words.weight)
        torch.argmax(logits, -1, out=self._token)
        place += 1


def prepare(way: str, config: Config, precision: str, count: int) -> Callable[[int], Timings]:
    """The ways are "eager", "graph" and "compiled"."""
    torch.set_num_threads(1)  # Many processes work side by side.
    dtype = torch.float16 if precision == "f16" else torch.float32
    weights = {name: torch.from_numpy(x) for name, x in generation.draw_weights(config).items()}
    decoder: generation.Decoder = (
        _Eager(config, weights, dtype)
        if way == "eager"
        else _Static(config, weights, dtype, count, compiles=way == "compiled")
    )
    return generation.prepare(way, decoder, config, count)
