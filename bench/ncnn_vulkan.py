"""ncnn's side: its Vulkan back end in float16, on a model converted by its own pnnx."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import ncnn
import pnnx
import torch

import networks
from measure import median_seconds
from peers import Timings


def prepare_network(
    name: str, cache: Path, device: str, matrix_units: bool
) -> Callable[[int], Timings]:
    """ncnn has no batches. Its times include the upload and the download."""
    network, images = networks.build_with_input(name, 1)
    stem = cache / f"{name}.ncnn"
    if not Path(f"{stem}.bin").exists():
        _convert(name, network, images, cache)
    gpus = [ncnn.get_gpu_info(index).device_name() for index in range(ncnn.get_gpu_count())]
    if device not in gpus:  # It would run on the CPU without a word.
        raise RuntimeError(f"ncnn does not find {device}, only {gpus}")
    net = ncnn.Net()
    net.opt.use_vulkan_compute = True
    net.opt.use_cooperative_matrix = matrix_units
    net.set_vulkan_device(gpus.index(device))
    if net.load_param(f"{stem}.param") or net.load_model(f"{stem}.bin"):
        raise RuntimeError(f"ncnn cannot load {stem}.param")
    image = ncnn.Mat(images[0].numpy()).clone()

    def infer() -> ncnn.Mat:
        with net.create_extractor() as extractor:
            extractor.input("in0", image)
            status, output = extractor.extract("out0")
        if status:
            raise RuntimeError(f"ncnn failed with status {status}")
        return output

    def time(runs: int) -> Timings:
        output = infer()
        return {"ncnn": (median_seconds(infer, runs), [output.numpy().reshape(1, -1).copy()])}

    return time


def _convert(name: str, network: torch.nn.Module, images: torch.Tensor, cache: Path) -> None:
    torch.jit.trace(network, images, check_trace=False).save(cache / f"{name}.pt")
    shape = ",".join(map(str, images.shape))
    command = [pnnx.EXEC_PATH, f"{name}.pt", f"inputshape=[{shape}]"]
    subprocess.run(command, cwd=cache, check=True, capture_output=True)
