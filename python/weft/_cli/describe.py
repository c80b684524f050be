"""weft inspect and weft devices."""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from weft._cli.memory_plan import find_arena_tensors
from weft._cli.output import (
    DISPATCH_HEADINGS,
    dispatch_columns,
    format_dim,
    format_tensor,
    print_table,
    typical_shape,
    write_output,
)
from weft._cli.overwriting import PAGE, check_output
from weft._cli.page import draw_page
from weft._error import Error, concerning
from weft._runtime.device import (
    Description,
    describe_device,
    describe_devices,
    describe_program,
    identify_device,
)
from weft._support.files import read_file


def inspect(arguments: Namespace) -> None:
    """Describe a .weft file: its tensors, kernels, fusions and memory."""
    if arguments.profile and not arguments.html:
        arguments.usage_error("--profile needs --html")
    check_output(arguments.html, PAGE, arguments)
    binary = read_file(arguments.program)
    with concerning(arguments.program):
        program = describe_program(binary)
    if arguments.json:
        print(json.dumps(program, indent=2))
        return
    variants = [program, *program["other_variants"]]
    if arguments.html:
        if arguments.profile:
            _add_times(variants, arguments.profile)
        page = draw_page(arguments.program.name, variants).encode(errors="replace")
        write_output(page, arguments.html)
        return
    for index, variant in enumerate(variants):
        if len(variants) > 1:
            print(
                "\n" * bool(index)
                + f"Shapes {index + 1} of {len(variants)}, which share the weights"
            )
        _print_variant(variant)


def _add_times(variants: Sequence[Description], path: Path) -> None:
    """To the variant that `weft bench --profile --json` timed."""

    def identify(program: Description) -> list[object]:
        return [
            (each["kernel"], each["key"], each["schedule"]) for each in program["dispatch_list"]
        ]

    try:
        profile = json.loads(read_file(path))
        timed, device = identify(profile), str(profile["device"])
        times = [float(each["device_us"]) for each in profile["dispatch_list"]]
    except (KeyError, TypeError, ValueError, RecursionError):
        raise Error(f"{path}: not what `weft bench --profile --json` prints") from None
    variant = next((each for each in variants if identify(each) == timed), None)
    if variant is None:
        raise Error(f"{path}: it is the profile of another program")
    variant["device"] = device
    for dispatch, time in zip(variant["dispatch_list"], times, strict=True):
        dispatch["device_us"] = time


def _print_variant(program: Description) -> None:
    rows = [("target", program["target"]), ("needs", ", ".join(program["features"]) or "nothing")]
    rows += [("dimension", format_dim(dim)) for dim in program["dims"]]
    counts = {count["output"] for count in program["counts"]}
    for kind in ("input", "output", "state"):
        for index, tensor in enumerate(program[f"{kind}s"]):
            spelled = f"{format_tensor(tensor)}{_describe_validity(tensor)}"
            label = "count" if kind == "output" and index in counts else kind
            remark = ", which grows to this capacity" * bool(tensor.get("growth"))
            rows.append((label, f"'{tensor['name']}' {spelled}{remark}"))
    for loop in program["loops"]:
        bound = f", at most {loop['max_steps']:,} times" if loop["max_steps"] else ""
        last = loop["first"] + loop["count"] - 1
        rows.append(("loop", f"dispatches {loop['first']} to {last}{bound}"))
    rows += [
        ("dispatches", "{dispatches} ({kernels} kernels, {barriers} barriers)".format(**program)),
        ("weights", "{weight_bytes:,} bytes".format(**program)),
        ("arena", "{arena_bytes:,} bytes ({peak_live_bytes:,} live at once)".format(**program)),
    ]
    print_table(rows)
    print(
        "\nThe arena, the valid regions and the groups are those of the typical size.\n"
        * bool(program["dims"])
    )
    dispatches = [(i, *dispatch_columns(d)) for i, d in enumerate(program["dispatch_list"])]
    print_table([("#", *DISPATCH_HEADINGS), *dispatches])

    refused: dict[str, list[int]] = defaultdict(list)
    for index, dispatch in enumerate(program["dispatch_list"]):
        for reason in dispatch["refusals"]:
            refused[reason].append(index)
    if refused:
        print("\nWhy a dispatch is not fused with the one that it reads from")
        for reason, indices in sorted(refused.items()):
            print(f"{reason}: {', '.join(map(str, indices))}")
    if tensors := find_arena_tensors(program):
        print("\nThe arena")
        plan = [(f"{x.offset:,}", f"{x.bytes:,}", x.writer, x.last_reader) for x in tensors]
        print_table([("offset", "bytes", "written by", "last read by"), *plan])


def _describe_validity(tensor: Description) -> str:
    whole = [[0, extent] for extent in typical_shape(tensor)]
    region = tensor.get("valid_region", whole)
    if region is None:
        return ", valid nowhere"
    spans = ", ".join(f"{start}:{end}" for start, end in region)
    return "" if region == whole else f", valid in [{spans}]"


def devices(arguments: Namespace) -> None:
    """List the Vulkan devices."""
    if arguments.json:
        print(json.dumps(describe_device(arguments.device or ""), indent=2))
        return
    chosen = identify_device(arguments.device or "")
    rows: list[Sequence[object]] = [("", "#", "name", "kind", "driver", "Vulkan", "matrix units")]
    for device in describe_devices():
        mark = "*" if device["index"] == chosen["index"] else ""
        facts = (device[key] for key in ("index", "name", "kind", "driver", "vulkan"))
        rows.append((mark, *facts, "yes" if device.get("matrix_shapes") else "no"))
    print_table(rows)
