"""ncnn's side: its Vulkan back end in float16, on a model converted by its own pnnx."""

import ctypes
import subprocess
from collections.abc import Callable
from pathlib import Path

import ncnn
import pnnx
import torch

import networks
from measure import median_seconds
from peers import Timings

_OPTION_BYTES = 120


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
    if not matrix_units:
        _turn_matrix_units_off(net.opt)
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


def _turn_matrix_units_off(options: ncnn.Option) -> None:
    """ncnn's binding omits use_cooperative_matrix, the flag before use_winograd23_convolution."""
    # pybind11 keeps the address of the C++ object right after Python's header.
    address = ctypes.c_void_p.from_address(id(options) + object.__basicsize__).value
    memory = (ctypes.c_uint8 * _OPTION_BYTES).from_address(address)
    options.use_winograd23_convolution = False
    without = list(memory)
    options.use_winograd23_convolution = True
    (place,) = (index for index, byte in enumerate(memory) if byte != without[index])
    if memory[place - 1] != 1:
        raise RuntimeError(f"ncnn {ncnn.__version__} has moved use_cooperative_matrix")
    memory[place - 1] = 0


def _convert(name: str, network: torch.nn.Module, images: torch.Tensor, cache: Path) -> None:
    torch.jit.trace(network, images, check_trace=False).save(cache / f"{name}.pt")
    shape = ",".join(map(str, images.shape))
    command = [pnnx.EXEC_PATH, f"{name}.pt", f"inputshape=[{shape}]"]
    subprocess.run(command, cwd=cache, check=True, capture_output=True)
