"""Products are staged in whole fragments, for shapes that the test device lacks."""

import json
import re

import numpy as np
import pytest

import weft
from harness import check, describe, device_description, random, without_lanes
from validation import instructions, kernels
from weft._ir.tensor import emit

# Each family's subgroup size, and its fragments of halves and of bytes.
FAMILIES = {
    "arc_a": (32, (8, 8, 16), (8, 8, 32)),
    "xe2": (32, (8, 16, 16), (8, 16, 32)),
    "rdna3": (64, (16, 16, 16), (16, 16, 16)),
}
DEPTH = 128


def describe_target(subgroup_size, halves, bytes_):
    def shape(sides, operand, accumulator):
        return dict(zip("mnk", sides, strict=True), operand=operand, accumulator=accumulator)

    shapes = [shape(halves, "f16", "f32"), shape(bytes_, "i8", "i32")]
    return json.dumps(
        {"profile": "nvidia", "subgroup_size": subgroup_size, "matrix_shapes": shapes}
    )


def multiply(x, y):
    zero = np.zeros((), x.dtype)
    return x @ y if x.dtype == "float16" else emit("integer_matmul", x, y, zero, zero)


def compile_product(dtype, target):
    product = weft.jit(lambda x: multiply(x, random((DEPTH, 64), dtype)))
    return product.compile(weft.Spec((64, DEPTH), dtype), target=target)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("dtype", ["float16", "int8"])
def test_a_line_of_a_panel_holds_the_steps_whole_depth(family, dtype):
    program = compile_product(dtype, describe_target(*FAMILIES[family]))
    (dispatch,) = describe(program)["dispatch_list"]
    sides = re.findall(r"\[(\d+), (\d+), (\d+)\]", dispatch["schedule"])[:3]
    assert tuple(map(int, sides[0])) == FAMILIES[family][1 + (dtype == "int8")]
    step_bytes = np.prod([int(each[2]) for each in sides]) * np.dtype(dtype).itemsize
    # Lines are padded by a vector.
    assert strides_of_left_fragments(program) == {step_bytes // 16 + 1}


def strides_of_left_fragments(program):
    op_constant, op_type, op_load = 43, 4456, 4457
    (kernel,) = kernels(program._binary)
    code = list(instructions(kernel))
    constants = {x[1]: x[2] for opcode, x in code if opcode == op_constant}
    left = {x[0] for opcode, x in code if opcode == op_type and constants[x[5]] == 0}
    return {constants[x[4]] for opcode, x in code if opcode == op_load and x[0] in left}


@pytest.mark.parametrize("sides", [(4, 4, 4), (8, 8, 24), (16, 16, 4)])
def test_a_shape_that_vectors_cannot_fill_is_not_used(sides):
    for dtype in ("float16", "int8"):
        program = compile_product(dtype, describe_target(32, sides, sides))
        assert not describe(program)["matrix_shapes"]


@pytest.mark.parametrize("dtype", ["float16", "int8"])
@pytest.mark.parametrize("lanes", [False, True])
def test_each_shape_of_the_device(dtype, lanes):
    """NVIDIA's GPUs have one with a side of 8 and a greater depth too."""
    device = device_description() if lanes else without_lanes(device_description())
    kind = {"float16": ("f16", "f32"), "int8": ("i8", "i32")}[dtype]
    a, b = (random(shape, "int8").astype(dtype) for shape in [(72, DEPTH), (DEPTH, 40)])
    a, b = (a / 128, b / 128) if dtype == "float16" else (a, b)
    wide = np.float64 if dtype == "float16" else np.int32
    expected = a.astype(wide) @ b.astype(wide)

    def products(x, transposed, y):
        return multiply(x, b), multiply(x, y), multiply(transposed.T, y)

    for shape in device["matrix_shapes"]:
        if (shape["operand"], shape["accumulator"]) == kind:
            target = json.dumps(device | {"matrix_shapes": [shape]})
            inputs = a, a.T.copy(), b
            program = check(products, *inputs, expected=(expected,) * 3, target=target)
            assert describe(program)["matrix_shapes"] == [shape]
