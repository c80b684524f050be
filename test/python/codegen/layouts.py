"""Machines whose lane layouts are known, for the simulator, and a way to force their schedules."""

import json
import random

import numpy as np

import weft
from harness import as_tuple, assert_close, describe

_SUMS = [1, 8, 128, 2, 4, 16, 32, 64]
_HALVES = {"lhs": _SUMS, "rhs": [16, 128, 8, 32, 64, 1, 2, 4], "accumulator": _SUMS}
_BYTES = {
    "lhs": [1, 2, 16, 256, 4, 8, 32, 64, 128],
    "rhs": [16, 32, 256, 8, 64, 128, 1, 2, 4],
    "accumulator": _SUMS,
}
NVIDIA = {
    "profile": "nvidia",
    "matrix_shapes": [
        {"m": 16, "n": 16, "k": 16, "operand": "f16", "accumulator": "f32", "lanes": _HALVES},
        {"m": 16, "n": 16, "k": 32, "operand": "i8", "accumulator": "i32", "lanes": _BYTES},
        {"m": 16, "n": 16, "k": 32, "operand": "u8", "accumulator": "u32", "lanes": _BYTES},
    ],
}
PORTABLE = {"profile": "nvidia"}


def shuffled(seed, subgroup_size=32):
    """Any layouts, but that sums of f16 lie as the left operand does, as attention needs."""
    generator, shapes = random.Random(seed), []
    for shape in NVIDIA["matrix_shapes"]:
        lanes = {use: generator.sample(x, len(x)) for use, x in shape["lanes"].items()}
        if shape["operand"] == "f16":
            lanes["accumulator"] = lanes["lhs"]
        shapes.append(shape | {"lanes": lanes})
    return NVIDIA | {"matrix_shapes": shapes, "subgroup_size": subgroup_size}


MACHINES = {
    "nvidia": NVIDIA,
    "shuffled": shuffled(1),
    "wide": shuffled(2, 64),
    "narrow": shuffled(3, 16),
}


def schedules(program):
    return " ".join(dispatch["schedule"] for dispatch in describe(program)["dispatch_list"])


def simulate(function, inputs, machine, **choices):
    target = json.dumps({"fuse_optional": True} | machine | choices)
    return weft.jit(function, device="simulator", target=target).compile(*inputs)


def force(function, inputs, machine, *wanted, without=()):
    """A program whose schedules have all the `wanted` words, wherever the cost model ranks it."""
    for attempt in range(200):
        # Neighbours in rank are much alike. Ranks wrap around.
        program = simulate(function, inputs, machine, schedule_rank=attempt * 7919)
        text = schedules(program)
        if all(x in text for x in wanted) and not any(x in text for x in without):
            return program
    raise AssertionError(f"no schedule has {wanted} without {without}")


def compare(program, function, inputs, tolerance=None):
    """The program must give what the interpreter does."""
    with np.errstate(all="ignore"):
        wanted = as_tuple(weft.jit(function, device="reference")(*inputs))
        for got, want in zip(as_tuple(program(*inputs)), wanted, strict=True):
            assert_close(got, want, tolerance, schedules(program))
