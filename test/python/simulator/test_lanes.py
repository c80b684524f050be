"""The simulator lays fragments out as the program says, and lets lanes reach their elements."""

import numpy as np
import pytest

import weft
from assembly import (
    COUNT,
    FRAGMENTS,
    assemble,
    dispatch,
    kernel,
    load,
    load_fragment,
    needs_assembler,
    op,
    point,
    run,
    store,
)

pytestmark = needs_assembler

LANES, LENGTH = 16, 4
STEPS = {
    "lhs": [1, 32, 2, 4, 8, 16],
    "rhs": [8, 16, 32, 1, 2, 4],
    "accumulator": [4, 1, 32, 16, 8, 2],
}
SHAPES = [
    {"m": 8, "n": 8, "k": 8, "operand": operand, "accumulator": accumulator}
    for operand, accumulator in [("F16", "F32"), ("I8", "I32")]
]
LAYOUTS = [{"shape": shape, "subgroup_size": LANES} | STEPS for shape in SHAPES]
# A fragment's use and element, and how an element is made a word, and made from one.
KINDS = {
    "A": ("lhs", np.float16, "f16", "ConvertFToU", "ConvertUToF"),
    "B": ("rhs", np.float16, "f16", "ConvertFToU", "ConvertUToF"),
    "C": ("accumulator", np.float32, "f32", "ConvertFToU", "ConvertUToF"),
    "A8": ("lhs", np.uint8, "u8", "UConvert", "UConvert"),
    "C32": ("accumulator", np.uint32, "u32", "CopyObject", "CopyObject"),
}


def locate(use):
    return sum((COUNT >> bit & 1) * step for bit, step in enumerate(STEPS[use]))


def find_slots():
    code = op("first", "IMul", "lane", f"c{LENGTH}")
    return code + "".join(op(f"slot{e}", "IAdd", "first", f"c{e}") for e in range(LENGTH))


def run_with(layouts, code, a):
    fields = {"matrix_shapes": SHAPES, "lane_layouts": layouts}
    return assemble(dispatch(kernel(code, **FRAGMENTS)), **fields)(a, COUNT)


def count_in(dtype):
    return np.resize(COUNT.astype(dtype).view(np.uint32), len(COUNT))


@pytest.mark.parametrize("kind", KINDS)
def test_lanes_extract_the_elements_that_the_program_says(kind):
    use, dtype, scalar, to_word, _ = KINDS[kind]
    code = find_slots() + load_fragment("f", kind, "a", 0, 2 * np.dtype(dtype).itemsize)
    for e in range(LENGTH):
        code += op(f"e{e}", "CompositeExtract", "f", e, kind=scalar) + op(f"w{e}", to_word, f"e{e}")
        code += store("y", f"slot{e}", f"w{e}")
    np.testing.assert_array_equal(run_with(LAYOUTS, code, count_in(dtype)), locate(use))
    assert not np.array_equal(run_with([], code, count_in(dtype)), locate(use))


@pytest.mark.parametrize("kind", KINDS)
def test_lanes_insert_the_elements_that_the_program_says(kind):
    use, dtype, scalar, _, from_word = KINDS[kind]
    code = find_slots() + op("f0", "Undef", kind=kind)
    for e in range(LENGTH):
        code += store("y", f"slot{e}", "c0", "NonPrivatePointer")
        code += op(f"e{e}", from_word, f"slot{e}", kind=scalar)
        code += op(f"f{e + 1}", "CompositeInsert", f"e{e}", f"f{e}", e, kind=kind)
    pointing, pointer = point("y", "c0")
    stride = 2 * np.dtype(dtype).itemsize
    code += f"OpControlBarrier %c2 %c2 %c{0x6048}\n{pointing}"
    code += f"OpCooperativeMatrixStoreKHR {pointer} %f{LENGTH} %c0 %c{stride} NonPrivatePointer\n"
    np.testing.assert_array_equal(run_with(LAYOUTS, code, COUNT).view(dtype)[locate(use)], COUNT)


def test_a_word_is_two_halves():
    code = load("x", "a", "i") + op("both", "Bitcast", "x", kind="f16x2")
    code += op("high", "CompositeExtract", "both", 1, kind="f16") + op("w", "ConvertFToU", "high")
    halves = np.arange(128, dtype=np.float16)
    np.testing.assert_array_equal(run(code + store("y", "i", "w"), halves.view("u4")), halves[1::2])


@pytest.mark.parametrize(("name", "reduce"), [("Any", np.any), ("All", np.all)])
def test_a_subgroup_votes(name, reduce):
    code = load("x", "a", "j") + op("mine", "INotEqual", "x", "c0", kind="bool")
    code += op("vote", f"GroupNonUniform{name}", "c3", "mine", kind="bool")
    code += op("w", "Select", "vote", "c1", "c0") + store("y", "j", "w")
    votes = np.array([[0] * 16, [1] * 16, [0] * 15 + [1], [0] + [1] * 15], np.uint32)
    got = run(code, votes.ravel(), subgroup_size=16)
    np.testing.assert_array_equal(got, reduce(votes, axis=1).repeat(16))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lhs": [1, 2, 4, 8, 16]}, "does not place each element once"),
        ({"rhs": [1, 2, 4, 8, 16, 16]}, "does not place each element once"),
        ({"accumulator": [1, 2, 4, 8, 16, 33]}, "does not place each element once"),
        ({"subgroup_size": 0}, "cannot be divided among 0 lanes"),
        ({"subgroup_size": 128}, "cannot be divided among 128 lanes"),
        ({"shape": SHAPES[0] | {"m": 16}}, "a matrix shape that it does not use"),
        ({"shape": SHAPES[1]}, "two sets of lane layouts for 8x8x8 from i8 to i32"),
    ],
)
def test_malformed_layouts_are_refused(change, message):
    with pytest.raises(weft.Error, match=f"malformed: .*{message}"):
        run_with([LAYOUTS[0] | change, LAYOUTS[1]], "", COUNT)
