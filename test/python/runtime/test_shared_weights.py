"""A constant is stored once: in a file, and in the memory of programs for many shapes."""

import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest

import harness
import weft
from harness import random
from weft import ops

TABLE, PLACES = random((2000, 64)), random((50, 64))


def count_copies(array, program):
    return program._binary.count(array.tobytes())


def test_a_table_that_two_kernels_read_is_stored_once(check):
    """The baseline has no binding to spare, beside the two inputs."""
    mix = random((64, 64)) / 8

    def block(token, place):
        x = ops.gather(TABLE, token) + ops.gather(PLACES, place)
        return x + ops.softmax(ops.tanh(x @ mix) @ mix.T) @ (mix * 2)

    program = check(block, np.array([[1999]]), np.array([[7]]), tolerance=1e-4)
    assert count_copies(TABLE, program) == 1


def test_a_table_is_stored_once_however_each_kernel_binds_it(check):
    scales = [random((64,), seed=seed) for seed in range(3)]

    def look_up(a, b, c, d, x, y):
        return (
            ops.gather(TABLE, a),
            ops.gather(TABLE, b) * scales[0],
            ops.gather(TABLE, c) * scales[1] + x,
            ops.gather(TABLE.copy(), d) * scales[2] + y,
        )

    a, b, c, d = (np.arange(count) * 300 for count in (2, 3, 5, 7))
    x, y = random((5, 64)), random((7, 64))
    expected = TABLE[a], TABLE[b] * scales[0], TABLE[c] * scales[1] + x, TABLE[d] * scales[2] + y
    assert count_copies(TABLE, check(look_up, a, b, c, d, x, y, expected=expected)) == 1


def test_variants_store_a_large_table_and_a_first_state_once():
    table, first = random((4096, 64)), random((2000,))
    total = weft.State(first)

    def embed(tokens):
        total.assign(total.value + 1)
        return ops.gather(table, tokens) + PLACES[: tokens.shape[0]]

    specs = [weft.Spec((count,), "int64") for count in (3, 20)]
    program = weft.jit(embed, device=harness.DEVICE).compile_shapes(*specs)
    assert (count_copies(table, program), count_copies(first, program)) == (1, 1)
    for count in (3, 20):
        harness.assert_close(program(np.arange(count)), table[:count] + PLACES[:count])


def test_shared_weights_outlive_the_program_that_brought_them():
    x, common = random((2, 64)), random((64, 64))

    def run(seed):
        own = random((64, 32), seed=seed)
        function = weft.jit(lambda x: (x @ common, x @ own), device=harness.DEVICE)
        return function.compile(x), (x @ common, x @ own)

    first, _ = run(0)
    first(x)
    second, expected = run(1)
    second(x)
    del first
    gc.collect()
    for program, wanted in [(second, expected), run(2)]:
        for got, want in zip(program(x), wanted, strict=True):
            harness.assert_close(got, want)


def test_new_shapes_free_the_buffers_of_idle_ones_which_still_run():
    total = weft.State(np.float32(0))

    @weft.jit(device=harness.DEVICE)
    def accumulate(x):
        total.assign(total.value + ops.reduce(x, "sum", 0))
        return x + total.value

    x = np.ones(1, np.float32)
    placed = weft.to_device(x, harness.DEVICE)
    assert accumulate(placed).numpy() == 2
    execution = weakref.ref(accumulate.compile(x)._execution)
    for size in range(2, 11):
        accumulate.compile(weft.Spec((size,)))
    assert execution() is None
    assert (accumulate(placed).numpy(), accumulate(x)) == (3, 4)


MEASURE = """
import ctypes, sys, numpy as np, weft
from weft import ops

def count_bytes():
    ctypes.CDLL(None).malloc_trim(0)
    return int(open("/proc/self/statm").read().split()[1]) * 4096

layers, device = int(sys.argv[1]), sys.argv[2] or None
tables = np.random.default_rng(0).random((layers, 2**16 // layers, 64), np.float32)
function = weft.jit(lambda rows: [ops.gather(table, rows) for table in tables], device=device)
programs = []
for count in range(1, 8):
    programs.append(function.compile(np.arange(count)))
    assert np.array_equal(programs[-1](np.arange(count)), tables[:, :count])
    if count == 3:
        start = count_bytes()
print((count_bytes() - start) / 4 / tables.nbytes)
"""


@pytest.mark.parametrize("layers", [1, 32])
def test_a_new_shape_adds_no_copy_of_the_weights(layers, monkeypatch):
    monkeypatch.delenv("VK_INSTANCE_LAYERS", raising=False)
    command = [sys.executable, "-c", MEASURE, str(layers), harness.DEVICE or ""]
    environment = {**os.environ, "PYTHONPATH": str(harness.ROOT / "python")}
    copies = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    assert float(copies) < 0.5
