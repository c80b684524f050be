"""Checks on everything that the tests compile and run: spirv-val, limits, the Vulkan layers."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import cache

import numpy as np

from weft._runtime import describe_program

SPIRV_VAL = shutil.which("spirv-val")

_SPIRV_MAGIC = 0x07230203
_ENVIRONMENTS = {4: "vulkan1.1spv1.4", 5: "vulkan1.2", 6: "vulkan1.3"}  # By minor version.
_OP_CAPABILITY, _OP_DECORATE = 17, 71
_SHADER_CAPABILITY, _BINDING_DECORATION = 1, 33
_HEADER_WORDS = 8


def kernels(binary: bytes) -> list[np.ndarray]:
    """The SPIR-V modules of a .weft file. A FlatBuffer puts a vector's length before it."""
    program_bytes = int.from_bytes(binary[16:24], "little")
    words = np.frombuffer(binary, "<u4", _HEADER_WORDS + program_bytes // 4)[_HEADER_WORDS:]
    found = [words[at : at + words[at - 1]] for at in np.flatnonzero(words == _SPIRV_MAGIC)]
    first = describe_program(binary)
    assert len(found) == sum(each["kernels"] for each in (first, *first["other_variants"]))
    return found


def instructions(kernel: np.ndarray) -> Iterator[tuple[int, list[int]]]:
    """Each instruction's opcode and operands."""
    words, at = kernel.tolist(), 5
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        yield opcode, words[at + 1 : at + length]
        at += length


@cache
def spirv_errors(module: bytes) -> str:
    environment = _ENVIRONMENTS.get(module[5], "vulkan1.1")
    command = [SPIRV_VAL, "--target-env", environment, "-"]
    result = subprocess.run(command, input=module, capture_output=True, check=False)
    return (result.stderr.decode() or "spirv-val failed") if result.returncode else ""


def validate_program(binary: bytes) -> None:
    modules, description = kernels(binary), describe_program(binary)
    if SPIRV_VAL:
        for module in modules:
            errors = spirv_errors(module.tobytes())
            assert not errors, errors
    if description["target"] == "baseline":
        _check_vulkan_minimums(modules, description)


def _check_vulkan_minimums(modules: list[np.ndarray], description: dict) -> None:
    """The device that runs the tests offers more, so it would not notice."""
    assert description["features"] == []
    variants = description, *description["other_variants"]
    for dispatch in (dispatch for each in variants for dispatch in each["dispatch_list"]):
        assert dispatch["threads"] <= 128, dispatch
        assert dispatch["shared_bytes"] <= 16384, dispatch
        assert max(dispatch["groups"]) <= 65535, dispatch
    for module in modules:
        for opcode, operands in instructions(module):
            if opcode == _OP_CAPABILITY:
                assert operands == [_SHADER_CAPABILITY]
            elif opcode == _OP_DECORATE and operands[1] == _BINDING_DECORATION:
                assert operands[2] < 4


def layer_settings(flags: str = "error,warn") -> dict[str, str]:
    """Environment variables that turn the layers on. The loader ignores layers that it lacks."""
    settings = {
        "VALIDATE_SYNC": "true",
        "SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",  # Or shaders' hazards would go unseen.
        "CHECK_SHADERS_CACHING": "false",
        "ENABLE_MESSAGE_LIMIT": "false",
        "DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
        "REPORT_FLAGS": flags,
        "LOG_FILENAME": "stdout",
    }
    return {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"} | {
        f"VK_KHRONOS_VALIDATION_{name}": value for name, value in settings.items()
    }


def assert_layers_are_silent(output: str) -> None:
    assert "Validation Error" not in output, output
    assert "Validation Warning" not in output, output
