"""The simulator's instructions against NumPy, above all those that today's kernels lack."""

import operator

import numpy as np
import pytest

import weft
from assembly import (
    COUNT,
    FRAGMENTS,
    assemble,
    barrier,
    dispatch,
    kernel,
    load,
    load_fragment,
    multiply_fragments,
    needs_assembler,
    op,
    run,
    store,
)
from harness import random

pytestmark = needs_assembler

OPERANDS = load("x0", "a", "i") + load("x1", "b", "i")
FLOATS = OPERANDS + op("f0", "Bitcast", "x0", kind="f32") + op("f1", "Bitcast", "x1", kind="f32")
RESULT = store("y", "i", "z")
A, B = random((2, 64), "uint32")
B[:8] = A[:8]
SA, SB = A.view(np.int32), B.view(np.int32)
FA, FB = random((2, 64))
FB[:8], FA[8:12], FB[10:14] = FA[:8], np.nan, np.nan
ORDERS = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
EQUALITIES = {"Equal": operator.eq, "NotEqual": operator.ne}


def check_tests(tests, setup, operands, a, b):
    """Each instruction that gives a truth value sets a bit of its own."""
    code, last = setup, "c0"
    for bit, name in enumerate(tests):
        code += op(f"t{bit}", name, *operands, kind="bool")
        code += op(f"b{bit}", "Select", f"t{bit}", f"c{1 << bit}", "c0")
        code += op(f"all{bit}", "BitwiseOr", last, f"b{bit}")
        last = f"all{bit}"
    got = run(code + store("y", "i", last), a, b)
    for bit, (name, expected) in enumerate(tests.items()):
        np.testing.assert_array_equal(got >> bit & 1, expected, name)


def test_integer_comparisons():
    tests = {f"I{name}": holds(A, B) for name, holds in EQUALITIES.items()}
    for name, holds in ORDERS.items():
        tests |= {f"U{name}": holds(A, B), f"S{name}": holds(SA, SB)}
    check_tests(tests, OPERANDS, ("x0", "x1"), A, B)


def test_float_comparisons():
    tests, unordered = {}, np.isnan(FA + FB)
    for name, holds in (ORDERS | EQUALITIES).items():
        tests[f"FOrd{name}"] = holds(FA, FB) & ~unordered
        tests[f"FUnord{name}"] = holds(FA, FB) | unordered
    check_tests(tests, FLOATS, ("f0", "f1"), FA, FB)


def test_logic():
    p, q = SA < 0, SB < 0
    setup = op("p", "SLessThan", "x0", "c0", kind="bool") + op(
        "n", "SGreaterThan", "x1", "c0", kind="bool"
    )
    setup = OPERANDS + setup + op("q", "LogicalNot", "n", kind="bool")
    tests = {"And": p & q, "Or": p | q, "Equal": p == q, "NotEqual": p != q}
    check_tests({f"Logical{name}": x for name, x in tests.items()}, setup, ("p", "q"), A, B)


def member(name, index):
    return op("both", name, "x0", "x1", kind="pair") + op("z", "CompositeExtract", "both", index)


def as_bytes(words, dtype):
    return words.view(dtype).reshape(-1, 4).astype(np.int32)


SMALL = op("s0", "ShiftRightLogical", "x0", "c1") + op("s1", "ShiftRightLogical", "x1", "c12")
BYTES = op("v0", "Bitcast", "x0", kind="u8x4") + op("v1", "Bitcast", "x1", kind="u8x4")
REPACK = op("z", "Bitcast", "v")
LOW = op("n0", "UConvert", "x0", kind="u8") + op("n1", "UConvert", "x1", kind="u8")
WIDE = A.astype(np.uint64), B.astype(np.uint64)
INTEGERS = {
    "Not": (op("z", "Not", "x0"), ~A),
    "SNegate": (op("z", "SNegate", "x0"), -A),
    "UMod": (SMALL + op("z", "UMod", "x0", "s1"), A % (B >> 12)),
    "SRem": (SMALL + op("z", "SRem", "s0", "s1"), (A >> 1) % (B >> 12)),
    "SMod": (SMALL + op("z", "SMod", "s0", "s1"), (A >> 1) % (B >> 12)),
    "SDiv": (SMALL + op("z", "SDiv", "x0", "s1"), np.trunc(SA / (B >> 12)).astype(np.int32)),
    "SClamp": (SMALL + op("z", ".SClamp", "x0", "c0", "s1"), SA.clip(0, B >> 12)),
    "BitCount": (op("z", "BitCount", "x0"), [x.bit_count() for x in A.tolist()]),
    "BitFieldSExtract": (op("z", "BitFieldSExtract", "x0", "c8", "c12"), SA << 12 >> 20),
    "IAddCarry": (member("IAddCarry", 1), (WIDE[0] + WIDE[1]) >> 32),
    "ISubBorrow": (member("ISubBorrow", 1), A < B),
    "UMulExtended": (member("UMulExtended", 1), WIDE[0] * WIDE[1] >> 32),
    "SMulExtended": (member("SMulExtended", 1), SA.astype(np.int64) * SB >> 32),
    "SUDot": (
        "%z = OpSUDot %u32 %x0 %x1 PackedVectorFormat4x8Bit\n",
        (as_bytes(A, np.int8) * as_bytes(B, np.uint8)).sum(1),
    ),
    "SConvert": (LOW + op("z", "SConvert", "n0"), A.astype(np.int8)),
    "narrow SMax": (
        LOW + op("n", ".SMax", "n0", "n1", kind="u8") + op("z", "UConvert", "n"),
        np.maximum(A.astype(np.int8), B.astype(np.int8)).view(np.uint8),
    ),
    "vector IAdd": (
        BYTES + op("v", "IAdd", "v0", "v1", kind="u8x4") + REPACK,
        (A.view(np.uint8) + B.view(np.uint8)).view(np.uint32),
    ),
    "VectorShuffle": (
        BYTES + op("v", "VectorShuffle", "v0", "v1", 3, 1, 6, 7, kind="u8x4") + REPACK,
        A >> 24 | A & 0xFF00 | B & 0xFFFF0000,
    ),
    "CompositeInsert": (
        BYTES + LOW + op("v", "CompositeInsert", "n1", "v0", 1, kind="u8x4") + REPACK,
        A & 0xFFFF00FF | (B & 0xFF) << 8,
    ),
    "VectorExtractDynamic": (
        BYTES
        + op("k", "BitwiseAnd", "i", "c3")
        + op("n", "VectorExtractDynamic", "v0", "k", kind="u8")
        + op("z", "UConvert", "n"),
        A >> COUNT % 4 * 8 & 0xFF,
    ),
    "VectorInsertDynamic into Undef": (
        LOW
        + op("none", "Undef", kind="u8x4")
        + op("v", "VectorInsertDynamic", "none", "n0", "c2", kind="u8x4")
        + op("n", "CompositeExtract", "v", 2, kind="u8")
        + op("z", "UConvert", "n"),
        A & 0xFF,
    ),
}


@pytest.mark.parametrize(("code", "expected"), INTEGERS.values(), ids=INTEGERS)
def test_integers_and_composites(code, expected):
    got = run(OPERANDS + code + RESULT, A, B)
    np.testing.assert_array_equal(got, np.asarray(expected).astype(np.uint32))


X, Y = random((2, 64), seed=1) * 3
FUNCTIONS = {
    ".Trunc": (1, np.trunc),
    ".Sin": (1, np.sin),
    ".Cos": (1, np.cos),
    ".Tanh": (1, np.tanh),
    ".Exp2": (1, np.exp2),
    ".Log2": (1, np.log2),
    ".InverseSqrt": (1, lambda x: x**-0.5),
    ".Pow": (2, np.power),
    ".FMin": (2, np.minimum),
    ".NMax": (2, np.fmax),
    "FRem": (2, np.fmod),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_of_floats(name):
    arity, function = FUNCTIONS[name]
    code = op("r", name, *("f0", "f1")[:arity], kind="f32") + op("z", "Bitcast", "r")
    got = run(FLOATS + code + RESULT, abs(X), Y).view(np.float32)
    np.testing.assert_allclose(got, function(*(abs(X), Y)[:arity]), 1e-6)


def test_halves_round_toward_zero_unless_the_module_asks_for_more():
    x = X * np.float32(2.0) ** np.arange(-32, 32, dtype=np.float32)
    code = op("h", "FConvert", "f0", kind="f16") + op("r", "FConvert", "h", kind="f32")
    got = run(FLOATS + code + op("z", "Bitcast", "r") + RESULT, x).view(np.float32)
    nearest = x.clip(-65504, 65504).astype(np.float16)
    expected = np.where(abs(nearest) > abs(x), np.nextafter(nearest, np.float16(0)), nearest)
    np.testing.assert_array_equal(got, expected)


def count_fibonacci(turns, body=""):
    """The phis swap their values, and threads leave the loop at different times."""
    return f"""OpBranch %head
        %head = OpLabel
        %n = OpPhi %u32 %c0 %entry %next %latch
        %older = OpPhi %u32 %c0 %entry %newer %latch
        %newer = OpPhi %u32 %c1 %entry %sum %latch
        %z = OpIAdd %u32 %older %n
        %more = OpULessThan %bool %n %{turns}
        OpLoopMerge %done %latch None
        OpBranchConditional %more %latch %done
        %done = OpLabel
        {RESULT}
        OpBranch %end
        %latch = OpLabel
        {body}
        %next = OpIAdd %u32 %n %c1
        %sum = OpIAdd %u32 %older %newer
        OpBranch %head
        %end = OpLabel
    """


def test_each_thread_keeps_the_values_of_its_last_turn():
    numbers = [0, 1]
    while len(numbers) < 64:
        numbers.append((numbers[-1] + numbers[-2]) % 2**32)
    np.testing.assert_array_equal(run(count_fibonacci("i")), np.uint32(numbers) + COUNT)


def test_a_barrier_needs_a_loop_that_all_threads_stay_in():
    assert run(count_fibonacci("c10", barrier())).tolist() == [65] * 64
    with pytest.raises(
        weft.Error, match="only 63 of the 64 threads of workgroup 0 reach a barrier"
    ):
        run(count_fibonacci("i", barrier()))


def test_threads_reconverge_after_a_switch():
    code = """OpSelectionMerge %merge None
        OpSwitch %i %merge 1 %one 5 %five
        %one = OpLabel
        OpBranch %merge
        %five = OpLabel
        OpBranch %merge
        %merge = OpLabel
        %z = OpPhi %u32 %i %entry %c100 %one %c500 %five
    """
    assert run(code + barrier() + RESULT)[:7].tolist() == [0, 100, 2, 3, 4, 500, 6]


@pytest.mark.parametrize("size", [4, 32])
def test_shuffles_stay_within_the_programs_subgroups(size):
    code = op("z", "GroupNonUniformShuffle", "c3", "j", "c2") + store("y", "j", "z")
    np.testing.assert_array_equal(run(code, subgroup_size=size), COUNT // size * size + 2)


@pytest.mark.parametrize(("size", "column_major"), [(4, False), (16, True), (128, False)])
def test_fragments_multiply_in_subgroups_of_any_size(size, column_major):
    a, b = (random((2, 16, 8), "int8") // 16).astype(np.float16)
    options = FRAGMENTS | {"threads": size, "subgroup_size": size}
    words = (x.ravel().view(np.uint32) for x in (a, b))
    got = run(multiply_fragments(0, column_major), *words, **options).view(np.float32)
    expected = a[:8].astype(np.float32) @ (b[:8].T if column_major else b[:8])
    np.testing.assert_array_equal(got.reshape(8, 8), expected)


def test_neither_fragments_nor_subgroups_have_the_obvious_layout():
    code = load_fragment("m", "C", "a", 0, 8) + op("f", "CompositeExtract", "m", 0, kind="f32")
    options = FRAGMENTS | {"threads": 64, "subgroup_size": 64}
    held = run(code + op("z", "Bitcast", "f") + store("y", "j", "z"), **options)
    for numbers in held, run(store("y", "j", "i"), subgroup_size=16):
        assert sorted(numbers) == COUNT.tolist()
        assert (numbers != COUNT).all()


def test_an_unknown_instruction_is_refused_by_number():
    refusal = "cannot simulate kernel 'kernel_0': it has {}, which the simulator does not support"
    with pytest.raises(weft.Error, match=refusal.format("an instruction with opcode 204")):
        run(op("z", "BitReverse", "i") + RESULT)
    with pytest.raises(weft.Error, match=refusal.format("instruction 73 of GLSL.std.450")):
        run(op("z", ".FindILsb", "i") + RESULT)


def test_a_program_must_declare_what_its_kernels_need():
    multiplying = kernel(multiply_fragments(), **FRAGMENTS)
    with pytest.raises(weft.Error, match="8x8x8 in types that the program does not ask"):
        assemble(dispatch(multiplying), matrix_shapes=[])(COUNT, COUNT)
    with pytest.raises(weft.Error, match="the program does not pin their size"):
        assemble(dispatch(multiplying | {"subgroup_size": 0}))(COUNT, COUNT)
