"""weft export: a program in pieces, for an engine with a runtime of its own."""

import json
import math
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from weft._cli.overwriting import EXPORT, SPIRV, Kind, check_outputs
from weft._error import Error, concerning
from weft._runtime.device import Description, describe_program
from weft._support.files import read_file, write_files
from weft._types import DTYPES

# An engine that knows only the first version would overlook lane layouts and counters.
_VERSION, _PLAIN_VERSION = 2, 1
_DESCRIPTION = "program.json"


def export(arguments: Namespace) -> None:
    """Write a .weft file's kernels as .spv files, with its weights and a description in JSON."""
    binary = read_file(arguments.program)
    with concerning(arguments.program):
        first = describe_program(binary)
        variants = [first, *first["other_variants"]]
        if arguments.variant > len(variants):
            raise Error(f"it has {len(variants)} set(s) of shapes, not {arguments.variant}")
        program = variants[arguments.variant - 1]
        if dims := program["dims"]:
            raise Error(
                f"its dimension '{dims[0]['name']}' varies, and an export has fixed sizes: "
                "compile the model with --shape and without --dim"
            )
        if any(x["indirect"] for x in program["dispatch_list"]) or any(
            x["growth"] for x in program["states"]
        ):
            raise Error(
                "it has a loop, a branch, a growing state or a large count, and an export has only "
                "direct dispatches: run it with Weft's runtime"
            )
    files = _split(memoryview(binary), program)
    check_outputs(_classify(arguments.output_dir, files), arguments)
    try:
        arguments.output_dir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make {arguments.output_dir}: {error.strerror}") from None
    write_files({arguments.output_dir / name: data for name, data in files.items()})
    print(f"{arguments.output_dir}: {len(files)} files")


def _classify(folder: Path, names: Iterable[str]) -> dict[Path, Kind]:
    # Only an earlier export's description tells its weights.bin from, say, a model's.
    raw = Kind(EXPORT.description, ".bin" if EXPORT.includes(folder / _DESCRIPTION) else None)
    kinds = {".bin": raw, ".json": EXPORT, ".spv": SPIRV}
    return {folder / name: kinds[Path(name).suffix] for name in names}


def _split(binary: memoryview, program: Description) -> dict[str, bytes | memoryview]:
    files: dict[str, bytes | memoryview] = {}

    def cut(name: str, start: int | None, size: int) -> str | None:
        if start is not None:
            files[name] = binary[start : start + size]
        return None if start is None else name

    kernels = [
        {"file": cut(f"kernel_{index}.spv", kernel["spirv_at"], kernel["spirv_bytes"])}
        | _pick(kernel, ["name", "threads", "subgroup_size"])
        for index, kernel in enumerate(program["kernel_list"])
    ]
    states = [
        _pick(state, ["name", "type", "shape"])
        | {"initial": cut(f"state_{index}.bin", state["initial_at"], _count_bytes(state))}
        for index, state in enumerate(program["states"])
    ]
    numbers = {kernel["name"]: index for index, kernel in enumerate(kernels)}
    dispatches = [
        {"kernel": numbers[each["kernel"]]} | _pick(each, ["groups", "barrier", "bindings"])
        for each in program["dispatch_list"]
    ]
    counters = _pick(program, ["counter_bytes"]) if program["counter_bytes"] else {}
    has_lanes = any("lanes" in shape for shape in program["matrix_shapes"])
    description = {
        "format": "weft-export",
        "version": _VERSION if counters or has_lanes else _PLAIN_VERSION,
        **_pick(program, ["features", "matrix_shapes", "inputs", "outputs", "arena_bytes"]),
        **counters,
        "states": states,
        "weights": cut("weights.bin", program["weights_at"], program["weight_bytes"]),
        "kernels": kernels,
        "dispatches": dispatches,
    }
    # Last, so that it never names a file that is not there yet.
    files[_DESCRIPTION] = f"{json.dumps(description, indent=2)}\n".encode()
    return files


def _pick(description: Description, keys: Iterable[str]) -> Description:
    return {key: description[key] for key in keys}


def _count_bytes(tensor: Description) -> int:
    return int(math.prod(tensor["shape"])) * DTYPES[tensor["type"]].itemsize
