"""The simulator catches a planted fault of each kind, and passes its clean twin."""

import re

import numpy as np
import pytest

import validation
import weft
from assembly import (
    AVAILABLE_AND_VISIBLE,
    COUNT,
    FRAGMENTS,
    ON_BUFFERS,
    ON_SHARED,
    SUBGROUP,
    assemble,
    atomic,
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
    store_fragment,
    when_below,
)
from container import seal
from weft._runtime.options import Options
from weft._saved import SavedProgram

pytestmark = needs_assembler

BOUNDS, UNWRITTEN = "an access out of bounds", "a read of memory never written"
RACE, DIVERGENCE = "a data race", "divergent control flow"
COPY = load("x", "a", "i") + store("y", "i", "x")


def check_twins(build, clean, planted, expected, fault, detail, number=0):
    """`build` runs a program that differs by its argument. In `detail`, * stands for anything."""
    np.testing.assert_array_equal(build(clean), expected)
    where = f"kernel 'kernel_{number}' (dispatch {number}, from node 'node_{number}')"
    message = re.escape(f"the simulator found {fault} in {where}: {detail}").replace(r"\*", ".*")
    with pytest.raises(weft.Error, match=f"^{message}$"):
        build(planted)


def test_a_read_past_a_buffer():
    def build(k):
        return run(op("k", "IAdd", "i", f"c{k}") + load("x", "a", "k") + store("y", "i", "x"))

    detail = "thread 63 of workgroup 0 reads bytes 256 to 259 of binding 0 (input 'a'), *256"
    check_twins(build, 0, 1, COUNT, BOUNDS, detail)


def test_a_write_before_a_tensor_of_the_arena():
    def build(k):
        first = kernel(op("k", "ISub", "i", f"c{k}") + store("y", "k", "i"))
        return assemble(dispatch(first, y=256), dispatch(kernel(COPY), a=256))(COUNT, COUNT)

    check_twins(build, 0, 1, COUNT, BOUNDS, "thread 0 * writes * of binding 2 (the arena), *")


def test_an_index_past_shared_memory():
    def build(k):
        return run(op("k", "IAdd", "i", f"c{k}") + store("shared", "k", "i") + COPY)

    detail = "thread 63 of workgroup 0 uses index 64 of 64 in the shared array 'shared'"
    check_twins(build, 0, 1, COUNT, BOUNDS, detail)


def test_a_write_to_an_input():
    def build(array):
        return run(store(array, "i", "i"))

    check_twins(build, "y", "a", COUNT, "a write to read-only memory", "* (input 'a')")


def copy_fragment(start=0, stride=8):
    return load_fragment("m", "C", "a", start, stride) + store_fragment("m")


def test_a_fragment_whose_last_row_leaves_the_buffer():
    detail = "subgroup 0 of workgroup 0 reads bytes 240 to 271 of binding 0 *"
    check_twins(lambda k: run(copy_fragment(k), **FRAGMENTS), 0, 4, COUNT, BOUNDS, detail)


def test_a_fragment_whose_rows_are_misaligned():
    def build(stride):
        return run(copy_fragment(0, stride), **FRAGMENTS)

    check_twins(build, 8, 6, COUNT, "a misaligned access", "* 24 bytes apart, * multiples of 16")


def fill_shared(count):
    """Leaves %x undefined in the threads from `count` on."""
    return when_below("i", f"c{count}", store("shared", "i", "i")) + load("x", "shared", "i")


USES = {
    "element 63 of output 'y'": store("y", "i", "x"),
    "a branch in thread 63 *": when_below("x", "c64", store("y", "i", "i")),
    "an address in thread 63 *": store("y", "x", "i"),
    "an address in thread 63 of *": load("z", "a", "x") + store("y", "i", "i"),
    "element 63 of *": op("k", ".UMin", "x", "c63") + load("z", "a", "k") + store("y", "i", "z"),
}


@pytest.mark.parametrize("sink", USES)
def test_unwritten_shared_memory_is_used(sink):
    detail = f"what it reads at byte 252 of the shared array 'shared' reaches {sink}"
    check_twins(lambda n: run(fill_shared(n) + USES[sink]), 64, 63, COUNT, UNWRITTEN, detail)


def test_unwritten_memory_reaches_the_status_word():
    def build(count):
        code = fill_shared(count) + op("k", "ISub", "x", "i") + op("n", "Not", "k")
        reporting = kernel(code + atomic("UMin", "b", "c0", "n") + store("y", "i", "i"))
        return assemble(dispatch(reporting, b="Status"))(COUNT, COUNT)

    check_twins(build, 64, 63, COUNT, UNWRITTEN, "* reaches the status word")


def test_shared_memory_does_not_outlive_its_workgroup():
    def build(writers):
        fill = when_below("group", f"c{writers}", store("shared", "i", "i"))
        use = when_below("c0", "group", load("x", "shared", "i") + store("y", "i", "x"))
        return run(fill + use, groups=2)

    check_twins(build, 2, 1, COUNT, UNWRITTEN, "* the shared array 'shared' reaches element 0 *")


def test_an_inputs_padding_may_be_loaded_but_not_kept():
    def build(kept):
        choose = op("ok", "ULessThan", "i", f"c{kept}", kind="bool") + op(
            "z", "Select", "ok", "x", "i"
        )
        return run(load("x", "a", "i") + choose + store("y", "i", "z"), a=COUNT[:61])

    detail = "what it reads at byte 244 of binding 0 (input 'a') reaches element 61 of output 'y'"
    check_twins(build, 61, 62, COUNT, UNWRITTEN, detail)


def test_definedness_is_followed_bit_by_bit():
    def build(mask):
        code = fill_shared(0) + op("high", "ShiftLeftLogical", "x", "c8")
        code += op("both", "BitwiseOr", "high", "i") + op("z", "BitwiseAnd", "both", f"c{mask}")
        return run(code + store("y", "i", "z"))

    check_twins(build, 0xFF, 0x1FF, COUNT, UNWRITTEN, "* reaches element 0 of output 'y'")


def test_a_variable_is_read_before_it_is_assigned():
    def build(count):
        code = when_below("i", f"c{count}", "OpStore %own %i") + op("x", "Load", "own")
        return run(code + store("y", "i", "x"))

    check_twins(build, 64, 9, COUNT, UNWRITTEN, "a variable * reaches element 9 of output 'y'")


def test_a_dead_tensors_bytes_count_as_never_written():
    def build(count):
        copy = kernel(COPY)
        partial = kernel(when_below("i", f"c{count}", COPY))
        steps = dispatch(copy, y=0), dispatch(copy, a=0, y=256), dispatch(partial, a=256, y=0)
        return assemble(*steps, dispatch(copy, a=0, y=256), dispatch(copy, a=256))(COUNT, COUNT)

    detail = "what it reads at byte 252 of binding 0 (the arena) reaches element 63 of output 'y'"
    check_twins(build, 64, 63, COUNT, UNWRITTEN, detail, number=3)


def test_an_element_of_an_output_is_left_out():
    def build(count):
        return run(when_below("i", f"c{count}", COPY))

    detail = "element 63 of output 'y' is never written"
    check_twins(build, 64, 63, COUNT, "an incomplete result", detail)


def test_a_spare_row_of_a_fragment_spoils_only_its_own_sums():
    def build(words):
        code = multiply_fragments(first=32)
        ones = np.ones(128, np.float16).view(np.uint32)
        return run(code, a=ones[:words], b=ones, **FRAGMENTS).view(np.float32)

    check_twins(build, 64, 63, np.full(64, 8), UNWRITTEN, "* reaches element 56 of output 'y'")


def exchange(between, distance=1, thread="i", operands=""):
    """Each thread takes the number of another through shared memory."""
    code = store("shared", thread, thread, operands) + between
    code += op("k", "BitwiseXor", thread, f"c{distance}") + load("x", "shared", "k", operands)
    return code + store("y", thread, "x")


@pytest.mark.parametrize("planted", ["", barrier(semantics=ON_BUFFERS)], ids=["none", "other"])
def test_a_read_of_shared_memory_races_with_a_write(planted):
    detail = "thread 0 of workgroup 0 reads byte 4 of *, which thread 1 wrote with no barrier *"
    check_twins(lambda x: run(exchange(x)), barrier(), planted, COUNT ^ 1, RACE, detail)


def test_a_write_of_shared_memory_races_with_an_earlier_read():
    def build(second):
        return run(exchange(barrier()) + second + store("shared", "i", "c0"))

    check_twins(build, barrier(), "", COUNT ^ 1, RACE, "* writes *, which thread 1 read with *")


def test_a_write_races_with_a_read_that_its_own_thread_repeated():
    def build(second):
        code = store("shared", "i", "i") + barrier() + load("z", "shared", "c0") + second
        return run(code + when_below("c62", "i", store("shared", "c0", "i")) + COPY)

    check_twins(build, barrier(), "", COUNT, RACE, "thread 63 *, which other threads read *")


def test_a_subgroups_barrier_orders_only_that_subgroup():
    def build(distance):
        return run(exchange(barrier(SUBGROUP), distance, "j"), subgroup_size=16)

    detail = "lane 0 of subgroup 0 of workgroup 0 reads *, which lane 0 of subgroup 1 wrote *"
    check_twins(build, 8, 16, COUNT ^ 8, RACE, detail)


def test_vulkans_memory_model_orders_only_accesses_that_are_marked():
    def build(operands):
        code = exchange(barrier(semantics=ON_SHARED | AVAILABLE_AND_VISIBLE), operands=operands)
        return run(code, subgroup_size=16, vulkan_model=True)

    check_twins(build, "NonPrivatePointer", "", COUNT ^ 1, RACE, "* marked NonPrivatePointer")


def test_atomics_race_only_with_plain_accesses():
    def build(second):
        code = store("shared", "i", "c0") + barrier() + atomic("IAdd", "shared", "c0", "c1")
        return run(code + second + load("x", "shared", "c0") + store("y", "i", "x"))

    check_twins(build, barrier(), "", np.full(64, 64), RACE, "* threads atomically updated *")


def test_threads_may_share_a_word_but_not_a_byte():
    def build(mask):
        code = op("k", "BitwiseAnd", "i", f"c{mask}") + op("x", "UConvert", "i", kind="u8")
        return run(code + store("y_bytes", "k", "x"), threads=256).view(np.uint8)

    detail = "thread 1 of workgroup 0 writes byte 0 of binding 2 (output 'y'), which thread 0 *"
    check_twins(build, 255, 254, np.arange(256), RACE, detail)


def test_workgroups_race():
    def build(step):
        code = op("first", "IMul", "group", f"c{step}") + op("k", "IAdd", "first", "i")
        return run(
            code + barrier(semantics=ON_BUFFERS) + store("y", "k", "k"), groups=2, threads=32
        )

    detail = "thread 0 of workgroup 1 writes byte 124 of *, which another workgroup wrote"
    check_twins(build, 32, 31, COUNT, RACE, detail)


def test_a_dispatch_reads_what_another_is_still_writing():
    def build(waits):
        copy = kernel(COPY)
        return assemble(dispatch(copy, y=0), dispatch(copy, a=0, barrier=waits))(COUNT, COUNT)

    detail = (
        "* reads * (the arena), which kernel 'kernel_0' (dispatch 0, from node 'node_0') wrote *"
    )
    check_twins(build, True, False, COUNT, RACE, detail, number=1)


def test_a_dispatch_takes_arena_bytes_that_another_is_still_reading():
    def build(waits):
        copy = kernel(COPY)
        steps = dispatch(copy, y=0), dispatch(copy, a=0), dispatch(copy, y=0, barrier=waits)
        return assemble(*steps)(COUNT, COUNT)

    check_twins(build, True, False, COUNT, RACE, "* writes *'kernel_1' * read *", number=2)


def test_a_barrier_that_some_threads_skip():
    def build(count):
        return run(when_below("i", f"c{count}", barrier()) + COPY)

    detail = "only 63 of the 64 threads of workgroup 0 reach a barrier"
    check_twins(build, 64, 63, COUNT, DIVERGENCE, detail)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a barrier", barrier(SUBGROUP)),
        ("a shuffle", op("z", "GroupNonUniformShuffleXor", "c3", "i", "c1")),
        ("a fragment's load", load_fragment("m", "C", "a", 0, 8)),
    ],
)
def test_a_subgroups_operation_that_some_lanes_skip(name, code):
    def build(count):
        return run(when_below("j", f"c{count}", code) + COPY, subgroup_size=16, vulkan_model=True)

    detail = f"only 1 of the 16 threads of subgroup 1 of workgroup 0 reach {name}"
    check_twins(build, 16, 17, COUNT, DIVERGENCE, detail)


# An instruction, its type, a second operand that is fine and one that is not, and the cause.
UNDEFINED = [
    ("ShiftRightLogical", np.uint32, 0, 32, "a shift past the end of a word"),
    ("UDiv", np.uint32, 1, 0, "an integer division by zero or with overflow"),
    ("SRem", np.int32, 100, -100, "a signed remainder by zero or of a negative number"),
    (".FMax", np.float32, -1, np.nan, "a minimum or maximum of a NaN"),
]


@pytest.mark.parametrize(("name", "dtype", "fine", "bad", "cause"), UNDEFINED)
def test_a_result_that_spirv_leaves_undefined(name, dtype, fine, bad, cause):
    def build(second):
        kind = "f32" if dtype is np.float32 else "u32"
        code = load("x0", "a", "i") + load("x1", "b", "i")
        code += op("lhs", "Bitcast", "x0", kind=kind) + op("rhs", "Bitcast", "x1", kind=kind)
        code += op("r", name, "lhs", "rhs", kind=kind) + op("z", "Bitcast", "r")
        return run(code + store("y", "i", "z"), COUNT.astype(dtype), np.full(64, second, dtype))

    expected = COUNT.astype(dtype).view(np.uint32)
    check_twins(build, fine, bad, expected, "an undefined result", f"{cause} reaches element 0 *")


def test_a_float_that_no_integer_holds():
    def build(offset):
        code = (
            load("x", "a", "i") + op("f", "Bitcast", "x", kind="f32") + op("z", "ConvertFToU", "f")
        )
        return run(code + store("y", "i", "z"), COUNT.astype(np.float32) + np.float32(offset))

    check_twins(build, 0.5, -1, COUNT, "an undefined result", "the conversion of a float *")


def test_a_generated_kernel_without_its_barriers_races():
    x = np.ones((64, 64), np.float16)
    binary = weft.jit(lambda x: x @ x).compile(x, device="simulator", target="nvidia")._binary
    (code,) = validation.kernels(binary)
    op_barrier, op_nop = 4 << 16 | 224, 1 << 16
    without = code.copy()
    for at in np.flatnonzero(code == op_barrier):
        without[at : at + 4] = op_nop

    def build(words):
        edited = seal(binary.replace(code.tobytes(), words.tobytes()))
        return SavedProgram(edited, Options(device="simulator"))(x)

    assert (build(code) == 64).all()
    with pytest.raises(weft.Error, match=f"{RACE} in kernel .* of the shared array"):
        build(without)
