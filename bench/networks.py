"""PyTorch's architectures with seeded weights, and their ONNX exports."""

import warnings
from pathlib import Path

import numpy as np
import torch
import torchvision

from dense_prediction import Edsr, UNet
from encoder import MiniLm, draw_tokens
from suites import get_input_shape

Shape = tuple[int, ...]

_CALIBRATION_SAMPLES = 8
# This opset has no operator for GELU or attention, so Weft must recognize their parts.
_TIMED_EXPORTER = {"dynamo": False, "opset_version": 17}
_OWN = {"edsr": Edsr, "minilm": MiniLm, "unet": UNet}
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


def _get_torchvision_model(name: str) -> torch.nn.Module:
    family = torchvision.models.get_model_builder(name).__module__
    keywords: dict[str, object] = {"weights": None}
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
        elif isinstance(module, torch.nn.LayerNorm):
            torch.nn.init.uniform_(module.weight, 0.8, 1.2)
    for path, parameter in network.named_parameters():
        if path.endswith("layer_scale"):  # It starts so small that its block would not show.
            torch.nn.init.uniform_(parameter, 0.2, 0.6)
        elif not parameter.any():
            torch.nn.init.normal_(parameter, std=0.02)
    if any(module.training for module in network.modules()):
        with torch.no_grad():
            network(_draw(_CALIBRATION_SAMPLES, shape, seed=0))
    return network.eval()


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
    # With gradients off, attention takes a fused path that cannot be exported.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(network, (x,), model_path, verbose=False, **(exporter or _TIMED_EXPORTER))
    with torch.no_grad():
        outputs = [y.numpy() for y in network(x)]
    partial = sample_path.with_suffix(".partial.npz")
    np.savez(partial, x.numpy(), *outputs)
    partial.replace(sample_path)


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
