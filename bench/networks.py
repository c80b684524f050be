"""PyTorch's architectures with seeded weights, and their ONNX exports."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch.nn.attention import SDPBackend, sdpa_kernel

from causal import Llama
from dense_prediction import CompactEsrgan, Edsr, UNet
from encoder import Bert, draw_tokens
from suites import PREFILLED, REAL, get_input_shape
from vision_transformer import DinoV2
from yolo import Yolo

Shape = tuple[int, ...]

_CALIBRATION_SAMPLES = 8
_CALIBRATION_PIXELS = 512 * 512
# This opset has no operator for GELU or attention, so Weft must recognize their parts.
_TIMED_EXPORTER: dict[str, object] = {"dynamo": False, "opset_version": 17}
_OWN: dict[str, Callable[[], torch.nn.Module]] = {
    "bert_2048": partial(Bert, width=768, layers=12, positions=2048),
    # Two classes, as for the person in a video call.
    "deeplabv3_720p": lambda: _get_torchvision_model("deeplabv3_mobilenet_v3_large", num_classes=2),
    "dinov2_b": DinoV2,
    "edsr": Edsr,
    "esrgan_540p": CompactEsrgan,
    "llama_prefill": partial(Llama, PREFILLED, *get_input_shape("llama_prefill")),
    "minilm": partial(Bert, width=384, layers=6, positions=512),
    # Without the pooling and the classifier.
    "resnet50_720p": lambda: torch.nn.Sequential(
        *list(_get_torchvision_model("resnet50").children())[:-2]
    ),
    "unet": UNet,
    "yolov8s": Yolo,
}
_WITH_AUXILIARY_HEADS = ("googlenet", "inception_v3")

torch.set_num_threads(min(4, torch.get_num_threads()))  # Many processes work side by side.


class Network(torch.nn.Module):
    """One tensor in, and a tuple out. A detector stops at its heads, before any data decides."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = _OWN[name]() if name in _OWN else _get_torchvision_model(name)

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, ...]:
        family = type(self.model).__module__
        if "optical_flow" in family:
            return (self.model(x[:, :3], x[:, 3:], num_flow_updates=2)[-1],)
        if "detection" in family:
            return tuple(self.model.head(list(self.model.backbone(x).values())).values())
        result = self.model(x)
        return tuple(result.values()) if isinstance(result, dict) else (result,)


def _get_torchvision_model(name: str, **keywords: object) -> torch.nn.Module:
    family = torchvision.models.get_model_builder(name).__module__
    keywords["weights"] = None
    if "detection" in family or "segmentation" in family:
        keywords["weights_backbone"] = None
    if name in _WITH_AUXILIARY_HEADS:
        keywords |= {"aux_logits": False, "init_weights": True}
    return torchvision.models.get_model(name, **keywords)


def build(name: str, shape: Shape) -> Network:
    """An untrained network whose batch norms have seen data. Without that, some output zeros."""
    torch.manual_seed(0)
    network = Network(name).eval()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d | torch.nn.BatchNorm3d):
            module.momentum = 1.0
            module.train()
            # At their initial 1 and 0, a mistake in folding these would not show.
            torch.nn.init.uniform_(module.weight, 0.4, 0.6)
            torch.nn.init.uniform_(module.bias, 0.2, 0.8)
        elif isinstance(module, torch.nn.LayerNorm | torch.nn.RMSNorm):
            torch.nn.init.uniform_(module.weight, 0.8, 1.2)
    for path, parameter in network.named_parameters():
        if path.endswith("layer_scale"):  # It starts so small that its block would not show.
            torch.nn.init.uniform_(parameter, 0.2, 0.6)
        elif name in REAL and path.endswith(("query.weight", "key.weight", "qkv.weight")):
            # Otherwise attention is nearly a mean, and that of so many tokens would not show.
            parameter.data *= 2.5
        elif not parameter.any():
            torch.nn.init.normal_(parameter, std=0.02)
    if any(module.training for module in network.modules()):
        _calibrate(network, shape)
    return network.eval()


@torch.no_grad()
def _calibrate(network: Network, shape: Shape) -> None:
    """Large frames give their statistics at a quarter of each side, in multiples of 32."""
    channels, *size = shape
    if math.prod(size[-2:]) > _CALIBRATION_PIXELS:
        shape = (channels, *(32 * math.ceil(side / 128) for side in size))
    # The decoding of boxes has no batch norm, and takes only one size.
    run = network.model.predict if isinstance(network.model, Yolo) else network
    run(_draw(_CALIBRATION_SAMPLES, shape, seed=0))


def build_with_input(
    name: str, batch: int, shape: Shape | None = None
) -> tuple[Network, torch.Tensor]:
    shape = shape or get_input_shape(name)
    return build(name, shape), _draw(batch, shape, seed=1)


def export(
    name: str,
    batch: int,
    model_path: Path,
    sample_path: Path,
    shape: Shape | None = None,
    **exporter: object,
) -> None:
    """Writes the model, then an input and the outputs that PyTorch gives for it in float32."""
    network, x = build_with_input(name, batch, shape)
    save_onnx(network, x, model_path, **(exporter or _TIMED_EXPORTER))
    unfinished = sample_path.with_suffix(".partial.npz")
    np.savez(unfinished, x.numpy(), *_compute_reference(network, x))
    unfinished.replace(sample_path)


def export_open(name: str, axes: dict[int, str], path: Path) -> None:
    """Writes the model with these axes of its input open, under these names."""
    unfinished = path.with_suffix(".partial.onnx")
    exporter = _TIMED_EXPORTER | {"input_names": ["x"], "dynamic_axes": {"x": axes}}
    network, x = build_with_input(name, 1)
    save_onnx(network, x, unfinished, **exporter)
    unfinished.replace(path)


def save_onnx(network: Network, x: torch.Tensor, path: Path, **exporter: object) -> None:
    # With gradients off, this module takes a fused path that cannot be exported. With them on,
    # every activation is kept.
    needs_gradients = any(isinstance(m, torch.nn.MultiheadAttention) for m in network.modules())
    with warnings.catch_warnings(), torch.set_grad_enabled(needs_gradients):
        warnings.simplefilter("ignore")
        torch.onnx.export(network, (x,), path, verbose=False, **exporter)


@torch.no_grad()
def _compute_reference(network: Network, x: torch.Tensor) -> list[np.ndarray]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # On a GPU, convolutions and fused attention would otherwise use TF32.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    with sdpa_kernel(SDPBackend.MATH):
        return [y.cpu().numpy() for y in network.to(device)(x.to(device))]


def _draw(count: int, shape: Shape, seed: int) -> torch.Tensor:
    """Noise at several scales. White noise alone pools to the same features in every sample."""
    generator = torch.Generator().manual_seed(seed)
    if len(shape) == 1:
        return draw_tokens(count, *shape, generator)
    channels, *size = shape
    layers = (
        torch.randn(count, channels, *(min(side, n) for n in size), generator=generator)
        for side in (1, 4, 28, max(size))
    )
    return sum(torch.nn.functional.interpolate(layer, size=size) for layer in layers) / 2
