"""torchvision's architectures with seeded weights, and their ONNX exports."""

import warnings
from pathlib import Path

import numpy as np
import torch
import torchvision

_CALIBRATION_IMAGES = 8

torch.set_num_threads(min(4, torch.get_num_threads()))  # Many processes work side by side.


def build(name: str) -> torch.nn.Module:
    """An untrained network whose batch norms have seen data. Without that, some output zeros."""
    torch.manual_seed(0)
    network = torchvision.models.get_model(name, weights=None).eval()
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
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
            network(_images(_CALIBRATION_IMAGES, seed=0))
    return network.eval()


def export(name: str, batch: int, model_path: Path, sample_path: Path) -> None:
    """Writes the model, then an input with the output that PyTorch gives for it in float32."""
    network, images = build(name), sample_images(batch)
    # With gradients off, attention takes a fused path that cannot be exported.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            (images,),
            model_path,
            input_names=["input"],
            output_names=["output"],
            opset_version=17,
            dynamo=False,
        )
    with torch.no_grad():
        output = network(images)
    partial = sample_path.with_suffix(".partial.npz")
    np.savez(partial, input=images.numpy(), output=output.numpy())
    partial.replace(sample_path)


def sample_images(batch: int) -> torch.Tensor:
    return _images(batch, seed=1)


def _images(count: int, seed: int) -> torch.Tensor:
    """Noise at several scales. White noise alone pools to the same features in every image."""
    generator = torch.Generator().manual_seed(seed)
    layers = (torch.randn(count, 3, side, side, generator=generator) for side in (1, 4, 28, 224))
    return sum(torch.nn.functional.interpolate(layer, size=224) for layer in layers) / 2
