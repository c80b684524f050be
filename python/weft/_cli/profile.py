"""weft bench --profile: each dispatch's time, and how far it is from its floor."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from weft._cli.output import DISPATCH_HEADINGS, dispatch_columns, print_table, typical_shape
from weft._error import Error
from weft._program import Program
from weft._runtime.device import Description
from weft._support.files import write_file
from weft._tuning.ceilings import measure_ceilings
from weft._types import Array


def check_typical(program: Program, inputs: Sequence[Array]) -> None:
    """A program knows its dispatches' work, and so their floors, at the typical size alone."""
    for tensor, array in zip(program._description["inputs"], inputs, strict=True):
        if array.shape != (shape := typical_shape(tensor)):
            raise Error(
                f"a profile is of the typical size, at which input '{tensor['name']}' has the "
                f"shape {shape}, not {array.shape}"
            )


def make_profile(program: Program, seconds: Sequence[float]) -> Description:
    ceilings = measure_ceilings(program._options.selector)
    dispatches = []
    for dispatch, time in zip(program._description["dispatch_list"], seconds, strict=True):
        costs = ceilings.costs_us(dispatch)
        floor = costs["latency"] + max(costs["memory"], costs["arithmetic"])
        measured = {
            "device_us": time * 1e6,
            "floor_us": floor,
            "floor_share": floor / (time * 1e6) if time else 1.0,
            "bound": max(costs, key=costs.__getitem__),
        }
        dispatches.append(dispatch | measured)
    return {"ceilings": asdict(ceilings), "dispatch_list": dispatches}


def print_profile(profile: Description) -> None:
    dispatches, ceilings = profile["dispatch_list"], profile["ceilings"]
    total = sum(dispatch["device_us"] for dispatch in dispatches) or 1
    rows = [
        (
            index,
            f"{d['device_us']:9.1f}",
            f"{d['device_us'] / total:6.1%}",
            f"{d['floor_us']:10.1f}",
            f"{d['floor_share']:7.0%}",
            d["bound"],
            *dispatch_columns(d),
        )
        for index, d in enumerate(dispatches)
    ]
    headings = ("#", "time (us)", " share", "floor (us)", "reached", "bound", *DISPATCH_HEADINGS)
    print_table([headings, *rows])
    print(
        f"\nceilings: {ceilings['dispatch_us']:.1f} us a dispatch, "
        f"{ceilings['bytes_per_second'] / 1e9:,.1f} GB/s, "
        f"{ceilings['flops_per_second'] / 1e9:,.1f} GFLOP/s in float32, "
        f"{ceilings['matrix_flops_per_second'] / 1e9:,.1f} in float16 products\n"
    )


def write_trace(report: Description, path: Path) -> None:
    """In the Trace Event Format, which Perfetto opens."""
    track = {"pid": 1, "tid": 1}
    events = [track | {"ph": "M", "name": "process_name", "args": {"name": report["device"]}}]
    start = 0
    for dispatch in report["dispatch_list"]:
        # Whole nanoseconds, or rounding would make neighbours overlap.
        length = round(dispatch["device_us"] * 1e3)
        span = {"ph": "X", "ts": start / 1e3, "dur": length / 1e3, "args": dispatch}
        events.append(track | span | {"name": " ".join(dispatch["operators"]) or "copy"})
        start += length
    write_file(path, json.dumps({"traceEvents": events, "displayTimeUnit": "ns"}).encode())
