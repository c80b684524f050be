"""torchvision's architectures with seeded weights, and their ONNX exports."""

import warnings
from pathlib import Path

import numpy as np
import torch
import torchvision

_CALIBRATION_IMAGES = 8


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
    with torch.no_grad():
        network(_images(_CALIBRATION_IMAGES, seed=0))
    return network.eval()


def export(name: str, batch: int, model_path: Path, sample_path: Path) -> None:
    """Writes the model, then an input with the output that PyTorch gives for it in float32."""
    network, images = build(name), _images(batch, seed=1)
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (images,),
            model_path,
            input_names=["input"],
            output_names=["output"],
            opset_version=17,
            dynamo=False,
        )
        output = network(images)
    partial = sample_path.with_suffix(".partial.npz")
    np.savez(partial, input=images.numpy(), output=output.numpy())
    partial.replace(sample_path)


def _images(count: int, seed: int) -> torch.Tensor:
    """Noise at several scales. White noise alone pools to the same features in every image."""
    generator = torch.Generator().manual_seed(seed)
    layers = (torch.randn(count, 3, side, side, generator=generator) for side in (1, 4, 28, 224))
    return sum(torch.nn.functional.interpolate(layer, size=224) for layer in layers) / 2
