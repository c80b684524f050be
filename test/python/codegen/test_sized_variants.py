"""A kernel whose size varies may have other schedules for small and for large sizes."""

import numpy as np
import pytest

import weft
from harness import describe, random
from layouts import NVIDIA, compare, shuffled, simulate
from weft import ops

# With two compute units, sizes that are quick to simulate already differ in what suits them.
SMALL = {"compute_units": 2}
SPEC = weft.Spec((weft.Dim("rows", 1, 4096, typical=32), 72), "float16")
# A poor choice for the typical size leaves room for better ones, whatever the costs are.
RANKS = range(-1, -50, -7)


def layer(x):
    return ops.relu(x @ random((72, 40), "float16"))


@pytest.mark.parametrize("machine", [NVIDIA, *map(shuffled, range(4))])
def test_variants_share_their_packed_weights(machine):
    programs = [simulate(layer, [SPEC], machine | SMALL, schedule_rank=rank) for rank in RANKS]
    varied = [x for x in programs if describe(x)["kernels"] > describe(x)["dispatches"]]
    assert varied
    for program in varied:
        for rows in (1, 16, 17, 63, 64, 363):
            compare(program, layer, [random((rows, 72), "float16")])


def test_a_loop_takes_no_variants_from_an_equal_kernel_outside_it():
    def twice(x, steps):
        def step(state):
            return state[0] + 1, ops.softmax(state[1])

        return weft.while_loop(lambda state: state[0] < steps, step, (steps * 0, ops.softmax(x)))[1]

    specs = [SPEC, weft.Spec((), "int32")]
    for rank in RANKS:
        program = simulate(twice, specs, NVIDIA | SMALL, schedule_rank=rank)
        compare(program, twice, [random((5, 72), "float16"), np.array(2, "int32")])


def test_workgroups_do_not_each_repeat_a_reduction_that_grows():
    def centred(x):
        return (x - ops.reduce(x, "mean", 0)) @ random((32, 64))

    spec = weft.Spec((weft.Dim("rows", 1, 65536, typical=2), 32))
    for dispatch in describe(simulate(centred, [spec], NVIDIA))["dispatch_list"]:
        assert not {"reduce", "matmul"} <= set(dispatch["operators"])


def test_a_software_driver_gets_one_kernel():
    software = NVIDIA | SMALL | {"machine": {"quirks": {"hides_no_latency": True}}}
    for rank in RANKS:
        assert describe(simulate(layer, [SPEC], software, schedule_rank=rank))["kernels"] == 1
