"""Whole models, each as one program for many sizes, against ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import pytest

import harness
import llama
import weft
from codegen.architectures import resnet50
from harness import random
from onnx_models import open_onnx_runtime
from weft._ir.graph import Graph

SIDES = [(1280, 1280), (32, 1280), (1280, 32), (640, 640), (480, 640), (352, 1248), (64, 32)]
SIDES += [(32 * n, 32 * m) for n, m in zip(range(2, 13), range(13, 2, -1), strict=True)]
FEW_SIDES = [(32, 32), (96, 160)]
BATCHES = [*range(1, 12), 13, 15, 16, 17, 31, 32, 33, 63, 64]
TOKENS = [(1, n) for n in (1, 2, 3, 7, 15, 16, 17, 31, 33, 64, 127, 255, 511, 512)]
TOKENS += [(2, 1), (2, 20), (3, 5), (5, 49), (8, 8), (64, 3)]


def download(repository, name):
    hub = pytest.importorskip("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(repository, name))
    except Exception as error:  # The hub's client passes on its HTTP library's own errors.
        pytest.skip(f"cannot download {repository}: {error}")


def check_one_program(path, specs, cases, folder):
    weft.load(path, device=harness.DEVICE).compile(*specs).save(folder / "model.weft")
    program, oracle = (
        weft.load(folder / "model.weft", device=harness.DEVICE),
        open_onnx_runtime(path),
    )
    for inputs in cases:
        for got, want in zip(harness.as_tuple(program(*inputs)), oracle(*inputs), strict=True):
            harness.assert_close(got, want, 1e-4, f"an output for {inputs[0].shape}")
    return program


@pytest.mark.parametrize(
    "sides",
    [
        pytest.param(FEW_SIDES, id="few"),
        pytest.param(FEW_SIDES + SIDES, id="all", marks=pytest.mark.exhaustive),
    ],
)
def test_yunet(corpus, tmp_path, sides):
    # It adds maps that were halved and doubled, so it takes only some sides.
    height, width = (weft.Dim(name, 32, 1280, multiple=32) for name in ("height", "width"))
    images = ([127 + 50 * random((1, 3, *size))] for size in sides)
    path = corpus / "onnx_yunet_dynamic/model.onnx"
    program = check_one_program(path, [weft.Spec((1, 3, height, width))], images, tmp_path)
    with pytest.raises(weft.Error, match="width"):
        program(random((1, 3, 32, 48)))


@pytest.mark.exhaustive
def test_resnet50(tmp_path):
    spec = weft.Spec((weft.Dim("batch", 1, 64), 3, 40, 33))
    images = ([random((batch, 3, 40, 33))] for batch in BATCHES)
    check_one_program(resnet50(tmp_path / "resnet.onnx"), [spec], images, tmp_path)


@pytest.mark.exhaustive
def test_minilm(tmp_path):
    def sentences(batch, length):
        """Each is a token shorter than the one before."""
        mask = np.arange(length) < np.maximum(length - np.arange(batch), 1)[:, None]
        tokens = random((batch, length), "int64") % 30522 * mask
        return tokens, mask.astype(np.int64), np.zeros_like(tokens)

    spec = weft.Spec((weft.Dim("batch", 1, 64, typical=1), weft.Dim("tokens", 1, 512)), "int64")
    path = download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    check_one_program(path, [spec] * 3, (sentences(*size) for size in TOKENS), tmp_path)


def check_decoder(config, weights, prompt, count, folder, monkeypatch, grows):
    compilations, compile_graph = [], Graph.compile

    def count_and_compile(graph, *arguments, **keywords):
        compilations.append(None)
        return compile_graph(graph, *arguments, **keywords)

    monkeypatch.setattr(Graph, "compile", count_and_compile)
    path = llama.save_decoder(folder / "decoder.onnx", config, weights)
    oracle = llama.with_past_on_host(open_onnx_runtime(path), config)
    wanted, wanted_logits = llama.generate(oracle, prompt, count)
    model, capacity = weft.load(path, device=harness.DEVICE), len(prompt) + count
    if grows:
        step = llama.with_growing_state(model, config, capacity, device=harness.DEVICE)
    else:
        step = llama.with_past_on_host(model, config)
    tokens, logits = llama.generate(step, prompt, count)
    assert tokens == wanted
    harness.assert_close(logits, wanted_logits, 1e-4)
    assert len(compilations) == (1 if grows else 2)


@pytest.mark.parametrize("grows", [False, True])
def test_a_small_decoder_is_compiled_at_most_twice(tmp_path, monkeypatch, grows):
    config = {"hidden_size": 16, "num_hidden_layers": 1, "rms_norm_eps": 1e-5, "rope_theta": 100}
    config |= {"num_attention_heads": 4, "num_key_value_heads": 2}
    layer = {f"self_attn.{c}_proj": (16 if c in "qo" else 8, 16) for c in "qkvo"}
    layer |= {"mlp.gate_proj": (24, 16), "mlp.up_proj": (24, 16), "mlp.down_proj": (16, 24)}
    layer |= {"input_layernorm": (16,), "post_attention_layernorm": (16,)}
    shapes = {f"layers.0.{name}": shape for name, shape in layer.items()}
    shapes |= {"embed_tokens": (50, 16), "norm": (16,)}
    weights = {f"model.{x}.weight": random(shape, seed=x) / 2 for x, shape in shapes.items()}
    check_decoder(config, weights, [3, 1, 4], 20, tmp_path, monkeypatch, grows)


@pytest.mark.exhaustive
def test_smollm2_generates_the_same_tokens(tmp_path, monkeypatch):
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    config = json.loads(download(repository, "config.json").read_bytes())
    load_file = pytest.importorskip("safetensors.numpy").load_file
    stored = load_file(download(repository, "model.safetensors"))
    weights = {name: array.astype(np.float32) for name, array in stored.items()}
    prompt = [6403, 1980, 253, 655]  # "Once upon a time"
    check_decoder(config, weights, prompt, 200, tmp_path, monkeypatch, grows=True)
