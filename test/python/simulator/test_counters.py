"""Workgroups that wait by counters: the simulator checks each wait, and a device runs them.

Two workgroups of 32 threads each write half of a tensor, and count in counters 0 and 1. Two more
read it, each the other half, and count in 2 and 3.
"""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pytest

import harness
import weft
from assembly import (
    ACQUIRE_RELEASE,
    COUNT,
    ON_BUFFERS,
    WORKGROUP,
    assemble,
    dispatch,
    kernel,
    load,
    load_fragment,
    needs_assembler,
    op,
    point,
    store,
    when_below,
)

pytestmark = needs_assembler

QUEUE_FAMILY, ACQUIRE, RELEASE, AVAILABLE, VISIBLE = 5, 0x2, 0x4, 0x2000, 0x4000
SHARED = "NonPrivatePointer"
SWAPPED = COUNT ^ 32
_serials = itertools.count()


def meet(scope, flags):
    return f"OpControlBarrier %c{WORKGROUP} %c{scope} %c{ACQUIRE_RELEASE | ON_BUFFERS | flags}\n"


def fence(flags):
    return f"OpMemoryBarrier %c{QUEUE_FAMILY} %c{ON_BUFFERS | flags}\n"


def atomic(result, name, buffer, index, flags=0, *operands):
    code, pointer = point(buffer, index)
    semantics = f"c{flags and flags | ON_BUFFERS}"
    return code + op(result, f"Atomic{name}", pointer[1:], f"c{QUEUE_FAMILY}", semantics, *operands)


def count(flags=RELEASE | AVAILABLE):
    return when_below("i", "c1", atomic("old", "IAdd", "counters", "mine", flags, "c1"))


def wait(counter="other", flags=0, threads=1):
    """The first threads spin until the counter differs from the workgroup's own."""
    x = f"spin{next(_serials)}"
    code = f"""OpStore %own %c0
        OpBranch %{x}
        %{x} = OpLabel
        OpLoopMerge %{x}_end %{x}_turn None
        OpBranch %{x}_turn
        %{x}_turn = OpLabel
        {atomic(f"{x}_seen", "Load", "counters", counter, flags)}
        %{x}_same = OpIEqual %bool %{x}_seen %runs
        %{x}_before = OpLoad %u32 %own
        %{x}_turns = OpIAdd %u32 %{x}_before %c1
        OpStore %own %{x}_turns
        %{x}_left = OpULessThan %bool %{x}_turns %c20000
        %{x}_again = OpLogicalAnd %bool %{x}_same %{x}_left
        OpBranchConditional %{x}_again %{x} %{x}_end
        %{x}_end = OpLabel
    """
    timeout = atomic(f"{x}_fault", "UMin", "status", "c0", 0, "c0")
    return when_below("i", f"c{threads}", code + when_below("c19999", f"{x}_turns", timeout))


FINISH = meet(WORKGROUP, AVAILABLE) + count()
ACQUIRED = meet(QUEUE_FAMILY, VISIBLE)
WAIT = wait() + ACQUIRED
WAIT_FOR_BOTH = wait("c0") + wait("c1") + ACQUIRED


def stage(first, code, waits=False, options=None, **buffers):
    """%at is the thread's word, %across that in the other half, and %other that half's counter."""
    start = op("mine", "IAdd", "group", f"c{first}") + atomic("runs", "Load", "counters", "mine")
    start += op("half", "IMul", "group", "c32") + op("at", "IAdd", "half", "i")
    start += op("across", "BitwiseXor", "at", "c32") + op("other", "BitwiseXor", "group", "c1")
    made = kernel(start + code, threads=32, vulkan_model=True, counters=True, **options or {})
    return dispatch(made, groups=2, **buffers) | {"waits": waits}


def copy(source="at", operands=SHARED):
    return load("x", "a", source, SHARED) + store("y", "at", "x", operands)


def join(*stages, **fields):
    return assemble(*stages, **{"counter_bytes": 256} | fields)


def pair(start=WAIT, finish=FINISH, stored=SHARED, use=None, end=FINISH, **fields):
    producer = stage(0, copy(operands=stored) + finish, y=0)
    return join(producer, stage(2, start + (use or copy("across")) + end, True, a=0), **fields)


def check(program, expected=SWAPPED):
    np.testing.assert_array_equal(program(COUNT, COUNT), expected)


def check_fails(program, message):
    with pytest.raises(weft.Error, match=re.escape(message).replace(r"\*", ".*")):
        program(COUNT, COUNT)


UNORDERED = (
    "a data race in kernel 'kernel_1' (dispatch 1, *): it reads byte * of binding 0 (the arena) "
    "without acquiring it from kernel 'kernel_0' (dispatch 0, *), which wrote it, and the value "
    "reaches element * of output 'y'"
)
RIGHT_WAITS = {
    "a wide barrier": WAIT,
    "acquiring loads": wait(flags=ACQUIRE | VISIBLE) + meet(WORKGROUP, VISIBLE),
    "loads that only order": wait(flags=ACQUIRE) + ACQUIRED,
    "a fence": wait() + fence(ACQUIRE | VISIBLE) + meet(WORKGROUP, VISIBLE),
    "every thread for itself": wait(flags=ACQUIRE | VISIBLE, threads=32),
}
WRONG_WAITS = {
    "none": "",
    "for the wrong workgroup": wait("group") + ACQUIRED,
    "one look": atomic("seen", "Load", "counters", "other") + ACQUIRED,
    "no barrier": wait(flags=ACQUIRE | VISIBLE),
    "a barrier too soon": ACQUIRED + wait(),
    "a narrow barrier": wait() + meet(WORKGROUP, VISIBLE),
    "nothing made visible": wait() + meet(QUEUE_FAMILY, 0),
    "visible to one thread": wait(flags=ACQUIRE | VISIBLE) + meet(WORKGROUP, 0),
    "visible too narrowly": wait(flags=ACQUIRE) + meet(WORKGROUP, VISIBLE),
}
RIGHT_RELEASES = {
    "a wide barrier": meet(QUEUE_FAMILY, AVAILABLE) + count(0),
    "a fence": meet(WORKGROUP, AVAILABLE) + fence(RELEASE | AVAILABLE) + count(0),
}
WRONG_RELEASES = {
    "relaxed": meet(WORKGROUP, AVAILABLE) + count(0),
    "no barrier": count(),
    "a barrier too late": count() + meet(WORKGROUP, AVAILABLE),
    "nothing made available": meet(WORKGROUP, AVAILABLE) + count(RELEASE),
    "available from one thread": meet(WORKGROUP, 0) + count(),
}


@pytest.mark.parametrize("name", RIGHT_WAITS)
def test_a_right_wait(name):
    check(pair(start=RIGHT_WAITS[name]))


@pytest.mark.parametrize("name", WRONG_WAITS)
def test_a_wrong_wait(name):
    check_fails(pair(start=WRONG_WAITS[name]), UNORDERED)


@pytest.mark.parametrize("name", RIGHT_RELEASES)
def test_a_right_release(name):
    check(pair(finish=RIGHT_RELEASES[name]))


@pytest.mark.parametrize("name", WRONG_RELEASES)
def test_a_wrong_release(name):
    check_fails(pair(finish=WRONG_RELEASES[name]), UNORDERED)


def test_a_wait_for_a_workgroup_that_never_counts_times_out():
    check_fails(pair(finish=""), "the first fault")


def test_a_write_after_the_release_is_not_handed_over():
    late = FINISH + store("y", "at", "x", SHARED)
    check_fails(pair(finish=late), UNORDERED)


def test_private_accesses_are_not_handed_over():
    check_fails(pair(stored=""), UNORDERED)
    check_fails(pair(use=load("x", "a", "across") + store("y", "at", "x")), UNORDERED)


def test_a_load_that_is_discarded_needs_no_wait():
    check(pair(use=load("spare", "a", "at", SHARED) + copy("across")))


def test_a_fragment_needs_a_wait_for_all_that_it_loads():
    def build(start):
        code = load_fragment("f", "C32", "a", 0, 8).rstrip() + f" {SHARED}\n"
        code += op("e", "CompositeExtract", "f", 1) + op("d", "CompositeExtract", "f", 0)
        code += op("sum", "IAdd", "d", "e") + store("y", "at", "sum")
        consumer = stage(2, start + code + FINISH, True, {"subgroup_size": 32}, a=0)
        return join(stage(0, copy() + FINISH, y=0), consumer)

    assert build(WAIT_FOR_BOTH)(COUNT, COUNT).sum() == 2 * COUNT.sum()
    check_fails(build(WAIT), UNORDERED)


def test_a_write_must_wait_for_an_earlier_write():
    def build(start):
        again = load("x", "a", "at") + store("y", "across", "x", SHARED)
        return join(stage(0, copy() + FINISH), stage(2, start + again + FINISH, True))

    check(build(WAIT))
    check_fails(build(""), "a data race in kernel 'kernel_1' * writes *'kernel_0' * wrote, without")


@pytest.mark.parametrize("awaited", ["c2", "c3"])
def test_a_write_must_wait_for_every_earlier_read(awaited):
    def build(start):
        both = load("x", "a", "at", SHARED) + load("z", "a", "across", SHARED)
        overwrite = start + ACQUIRED + store("y", "at", "c0", SHARED) + FINISH
        return join(
            stage(0, copy() + FINISH, y=0),
            stage(2, both + store("y", "at", "z") + FINISH, a=0),
            stage(4, overwrite, True, y=0),
        )

    check(build(wait("c2") + wait("c3")))
    check_fails(
        build(wait(awaited)), "a data race in kernel 'kernel_2' * writes *'kernel_1' * read"
    )


def test_a_counter_must_count_each_run_once():
    message = "a counter out of step in the program: counter 2 is in use, and one run adds {} to it"
    check_fails(pair(end=""), message.format(0))
    twice = FINISH + when_below("i", "c1", atomic("more", "IAdd", "counters", "mine", 0, "c1"))
    check_fails(pair(end=twice), message.format(2))


def test_counters_are_bound_within_their_size():
    with pytest.raises(weft.Error, match="binds 256 bytes at offset 0 of 128 in Counters"):
        pair(counter_bytes=128)(COUNT, COUNT)


def test_a_dispatch_that_may_not_run_cannot_count():
    with pytest.raises(weft.Error, match="dispatch 0 uses counters, but its workgroups do not run"):
        join(stage(0, FINISH) | {"indirect": 0}, launch_bytes=16)(COUNT, COUNT)


def test_an_export_has_the_counters_and_keeps_the_barriers(cli):
    pair().save("pair.weft")
    cli("export", "pair.weft", "--output-dir", "out").succeeded()
    export = json.loads(Path("out/program.json").read_text())
    assert (export["version"], export["counter_bytes"]) == (2, 256)
    assert export["dispatches"][1]["barrier"]


def test_a_device_keeps_the_counts_from_run_to_run():
    if "memory_model" not in harness.device_description()["features"]:
        pytest.skip("the device lacks Vulkan's memory model")
    use = (
        load("x", "a", "across", SHARED) + op("sum", "IAdd", "x", "runs") + store("y", "at", "sum")
    )
    program = pair(use=use, device=harness.DEVICE, matrix_shapes=[])
    for runs in range(5):
        check(program, SWAPPED + runs)
