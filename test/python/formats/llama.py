"""A Llama decoder as an ONNX model, with the keys and values of past tokens as inputs.

Its shapes are computed by the nodes that PyTorch's exporter writes for them.
"""

import numpy as np
import onnx

import weft
from onnx_models import ModelBuilder
from weft import ops


class _Decoder:
    def __init__(self, config, weights):
        self.m, self._config, self._weights = ModelBuilder(opset=14), config, weights
        self._heads, self._shared = config["num_attention_heads"], config["num_key_value_heads"]
        self._depth = config["hidden_size"] // self._heads

    def save(self, path):
        m = self.m
        tokens = m.input("input_ids", ("batch", "sequence"), "int64")
        mask = m.input("attention_mask", ("batch", "total"), "int64")
        cached = ("batch", self._shared, "past", self._depth)
        pasts = [
            [m.input(f"past.{layer}.{kind}", cached) for kind in ("key", "value")]
            for layer in range(self._config["num_hidden_layers"])
        ]
        start = self._extent(pasts[0][0], 2)
        places = m.Range(start, m.Add(start, self._extent(tokens, 1)), 1)
        rotation, bias = self._rotation(places), self._bias(places, mask)
        table = m.Identity(self._weights["model.embed_tokens.weight"])
        x, presents = m.Gather(table, tokens), []
        for layer, past in enumerate(pasts):
            name = f"model.layers.{layer}"
            y = self._normalize(x, f"{name}.input_layernorm")
            y, *present = self._attend(y, f"{name}.self_attn", past, rotation, bias)
            x, presents = m.Add(x, y), presents + present
            y = self._normalize(x, f"{name}.post_attention_layernorm")
            gate, up = (self._linear(y, f"{name}.mlp.{part}_proj") for part in ("gate", "up"))
            y = m.Mul(m.Mul(gate, m.Sigmoid(gate)), up)
            x = m.Add(x, self._linear(y, f"{name}.mlp.down_proj"))
        last = self._normalize(m.Gather(x, -1, axis=1), "model.norm")
        return m.save(path, m.Gemm(last, table, transB=1), *presents)

    def _extent(self, x, axis):
        return self.m.Gather(self.m.Shape(x), axis)

    def _shape(self, *extents):
        return self.m.Concat(*(self.m.Unsqueeze(extent, [0]) for extent in extents), axis=0)

    def _linear(self, x, name):
        return self.m.MatMul(x, self._weights[f"{name}.weight"].T)

    def _normalize(self, x, name):
        m = self.m
        power = m.Add(m.ReduceMean(m.Pow(x, 2.0), axes=[-1]), self._config["rms_norm_eps"])
        return m.Mul(m.Div(x, m.Sqrt(power)), self._weights[f"{name}.weight"])

    def _rotation(self, places):
        m = self.m
        rates = float(self._config["rope_theta"]) ** (-np.arange(0, 1, 2 / self._depth))
        angles = m.Unsqueeze(m.Cast(places, to=onnx.TensorProto.FLOAT), [1])
        angles = m.Mul(angles, np.tile(rates, 2))
        return m.Cos(angles), m.Sin(angles)

    def _bias(self, places, mask):
        m = self.m
        is_future = m.Greater(m.Range(0, self._extent(mask, 1), 1), m.Reshape(places, [-1, 1]))
        is_hidden = m.Or(is_future, m.Equal(m.Unsqueeze(mask, [1, 2]), 0))
        return m.Where(is_hidden, np.finfo(np.float32).min, 0.0)

    def _rotate(self, x, rotation):
        m, half = self.m, self._depth // 2
        low, high = m.Slice(x, [0], [half], [3]), m.Slice(x, [half], [2**63 - 1], [3])
        return m.Add(m.Mul(x, rotation[0]), m.Mul(m.Concat(m.Neg(high), low, axis=3), rotation[1]))

    def _share(self, x):
        m, batch, length = self.m, self._extent(x, 0), self._extent(x, 2)
        shape = self._shape(batch, -1, self._heads // self._shared, length, self._depth)
        copies = m.Expand(m.Unsqueeze(x, [2]), m.Where(m.Equal(shape, -1), 1, shape))
        return m.Reshape(copies, self._shape(batch, self._heads, length, self._depth))

    def _attend(self, x, name, past, rotation, bias):
        m, batch, length = self.m, self._extent(x, 0), self._extent(x, 1)
        by_head = self._shape(batch, length, -1, self._depth)
        q, k, v = (
            m.Transpose(m.Reshape(self._linear(x, f"{name}.{c}_proj"), by_head), perm=[0, 2, 1, 3])
            for c in "qkv"
        )
        k, v = m.Concat(past[0], self._rotate(k, rotation), axis=2), m.Concat(past[1], v, axis=2)
        scores = m.MatMul(self._rotate(q, rotation), m.Transpose(self._share(k), perm=[0, 1, 3, 2]))
        bias = m.Slice(bias, [0], self._shape(self._extent(k, 2)), [3])
        y = m.MatMul(m.Softmax(m.Add(m.Div(scores, self._depth**0.5), bias)), self._share(v))
        y = m.Reshape(m.Transpose(y, perm=[0, 2, 1, 3]), self._shape(batch, length, -1))
        return self._linear(y, f"{name}.o_proj"), k, v


def save_decoder(path, config, weights):
    """From the configuration and the weights, as Transformers names them."""
    return _Decoder(config, weights).save(path)


def _empty_past(config):
    heads, layers = config["num_key_value_heads"], config["num_hidden_layers"]
    depth = config["hidden_size"] // config["num_attention_heads"]
    return [np.zeros((1, heads, 0, depth), np.float32)] * 2 * layers


def with_past_on_host(run, config):
    """A function from new tokens to the logits of the next."""
    past = _empty_past(config)

    def step(tokens):
        mask = np.ones((1, past[0].shape[2] + tokens.shape[1]), np.int64)
        logits, *past[:] = run(tokens, mask, *past)
        return logits

    return step


def with_growing_state(model, config, capacity, **options):
    """The same as one program, whose keys and values stay on the device."""
    cache = weft.GrowingState(_empty_past(config), capacity, axis=2)

    @weft.jit(**options)
    def step(tokens):
        start = cache.length
        mask = ops.broadcast(np.int64(1), (1, start + tokens.shape[1]))
        logits, *present = model(tokens, mask, *cache.value)
        cache.append([x[:, :, start:] for x in present])
        return logits

    return step.compile(weft.Spec((1, weft.Dim("tokens", 1, capacity, typical=1)), "int64"))


def generate(step, prompt, count):
    """The most likely next token, `count` times, and each step's logits."""
    tokens, history = [], []
    for _ in range(count):
        history.append(step(np.array([tokens[-1:] or prompt])))
        tokens.append(int(history[-1].argmax()))
    return tokens, np.concatenate(history)
