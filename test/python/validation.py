"""Checks on everything that the tests compile and run: spirv-val, limits, the Vulkan layers."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from weft._runtime.device import describe_program

SPIRV_VAL = shutil.which("spirv-val")

_SPIRV_MAGIC = 0x07230203
_ENVIRONMENTS = {4: "vulkan1.1spv1.4", 5: "vulkan1.2", 6: "vulkan1.3"}  # By minor version.
_OP_CAPABILITY = 17
_SHADER_CAPABILITY, _SUBGROUP_CAPABILITY, _SPECIAL_VALUES_CAPABILITY = 1, 61, 4466
# SPIR-V's numbers for the capabilities that each of Vulkan's features enables.
_CAPABILITIES = {
    "float16": {9},
    "float16_round_to_nearest": {4467},
    "int8": {39},
    "integer_dot_product": {6018, 6019},
    "storage_8bit": {4448},
    "storage_16bit": {4433},
    "subgroup_shuffle": {65},
    "memory_model": {5345},
    "cooperative_matrix": {5345, 6022},
}
_LARGEST_ALIGNMENT = 256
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


def validate_program(binary: bytes, target: dict | None = None) -> None:
    """`target` is the description that it was compiled for, unless that was a profile."""
    modules, description = kernels(binary), describe_program(binary)
    if SPIRV_VAL:
        for module in modules:
            errors = spirv_errors(module.tobytes())
            assert not errors, errors
    profile = target.get("profile", "baseline").lower() if target else description["target"]
    limits = read_profiles().get(profile, {}) | (target or {})
    for variant in description, *description["other_variants"]:
        _check_barriers(variant["dispatch_list"])
        if limits:
            _check_limits(variant, limits)
    _check_capabilities(modules, description)


@cache
def read_profiles() -> dict[str, dict]:
    """The limits and features that the manual promises, by profile."""
    text = (Path(__file__).parents[2] / "docs/targets.md").read_text(encoding="utf-8")
    table = text.partition("## Profiles")[2].partition("\n## ")[0]
    rows = [re.split(r" *\| *", x)[1:-1] for x in table.splitlines() if x.startswith("|")]
    profiles = {name.strip("`"): {"features": []} for name in rows[0][1:]}
    for key, *cells in rows[2:]:
        for profile, cell in zip(profiles.values(), cells, strict=True):
            if cell == "yes":
                profile["features"].append(key.strip("`"))
            elif " by " in cell:
                profile[key.strip("`")] = [int(x.replace(",", "")) for x in cell.split(" by ")]
            elif number := re.fullmatch(r"([\d,]+) ?(?:([KMG])iB)?", cell):
                unit = 1024 ** " KMG".index(number[2] or " ")
                profile[key.strip("`")] = int(number[1].replace(",", "")) * unit
    return profiles


def _check_limits(program: dict, limits: dict) -> None:
    """The device that runs the tests may offer more, so it would not notice."""
    assert set(program["features"]) <= set(limits["features"]), program["features"]
    for kernel in program["kernel_list"]:
        assert kernel["subgroup_size"] in (0, limits["subgroup_size"]), kernel
    for dispatch in program["dispatch_list"]:
        assert dispatch["threads"] <= limits["max_threads"], dispatch
        assert dispatch["shared_bytes"] <= limits["max_shared_bytes"], dispatch
        assert np.less_equal(dispatch["groups"], limits["max_groups"]).all(), dispatch
        assert len(dispatch["bindings"]) <= limits["max_storage_buffers"], dispatch
        for binding in dispatch["bindings"]:
            # The runtime checks each size of a program with dimensions, the typical one too.
            assert program["dims"] or binding["bytes"] <= limits["max_binding_bytes"], dispatch
            assert binding["offset"] % _LARGEST_ALIGNMENT == 0, dispatch


def _check_capabilities(modules: list[np.ndarray], description: dict) -> None:
    """A kernel may use only what the program asks of the device."""
    variants = description, *description["other_variants"]
    features = {feature for variant in variants for feature in variant["features"]}
    allowed = {_SHADER_CAPABILITY, _SPECIAL_VALUES_CAPABILITY}
    allowed.update(*(_CAPABILITIES[feature] for feature in features))
    if any(kernel["subgroup_size"] for variant in variants for kernel in variant["kernel_list"]):
        allowed.add(_SUBGROUP_CAPABILITY)
    for module in modules:
        declared = itertools.takewhile(lambda x: x[0] == _OP_CAPABILITY, instructions(module))
        assert {operands[0] for _, operands in declared} <= allowed, features


def _check_barriers(dispatches: list[dict]) -> None:
    """A software driver runs dispatches one by one, so it would not notice a missing barrier."""

    def conflict(a: dict, b: dict) -> bool:
        same = (a["space"], a["index"]) == (b["space"], b["index"])
        overlap = a["offset"] < b["offset"] + b["bytes"] and b["offset"] < a["offset"] + a["bytes"]
        # The status word and the counters are only written atomically.
        same &= a["space"] not in ("status", "counters")
        return same and overlap and (a["written"] or b["written"])

    pending: list[dict] = []
    for dispatch in dispatches:
        if dispatch["barrier"]:
            pending = []
        for binding in dispatch["bindings"]:
            assert not any(conflict(binding, x) for x in pending), f"no barrier before {dispatch}"
        pending += dispatch["bindings"]


@cache
def overlaps_dispatches() -> bool:
    """Whether counters replace barriers, which the checks of synchronization take for a hazard.

    Another process asks, since the layers must be set before this one opens Vulkan.
    """
    if "dispatch_overlap" in os.environ.get("WEFT_DISABLE_FEATURES", ""):
        return False
    command = [
        sys.executable,
        "-c",
        "import harness; print(harness.device_description()['driver'])",
    ]
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    answer = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, check=False
    )
    return answer.stdout.startswith(b"NVIDIA")


def layer_settings(flags: str = "error,warn", **changes: str) -> dict[str, str]:
    """Environment variables that turn the layers on. The loader ignores layers that it lacks."""
    settings = {
        "VALIDATE_SYNC": "true",
        "SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",  # Or shaders' hazards would go unseen.
        "CHECK_SHADERS_CACHING": "false",
        "ENABLE_MESSAGE_LIMIT": "false",
        "DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
        "REPORT_FLAGS": flags,
        "LOG_FILENAME": "stdout",
    } | changes
    return {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"} | {
        f"VK_KHRONOS_VALIDATION_{name}": value for name, value in settings.items()
    }


def bounds_settings() -> dict[str, str]:
    """The layers rewrite kernels to check each access to a buffer, and trap at a stray one."""
    return layer_settings(
        "error",
        GPUAV_ENABLE="true",
        GPUAV_FORCE_ON_ROBUSTNESS="false",
        # On lavapipe, this bookkeeping crashes in loops that every thread leaves early.
        GPUAV_POST_PROCESS_DESCRIPTOR_INDEXING="false",
        VALIDATE_CORE="false",
        VALIDATE_SYNC="false",
        DEBUG_ACTION="VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
    )


def assert_layers_are_silent(output: str) -> None:
    assert "Validation Error" not in output, output
    assert "Validation Warning" not in output, output
