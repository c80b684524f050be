"""Programs that run in strips, for a budget of memory or because a tensor exceeds a binding."""

import json
import re

import numpy as np
import pytest

import weft
from harness import DEVICE, assert_close, describe, random
from weft import ops

MIB = 1 << 20
BINDING_BYTES = 128 * MIB
SIMULATED = {"device": "simulator", "target": "baseline"}


def convolve(x, channels, seed=0, stride=1, size=3):
    weights = random((channels, size, size, x.shape[-1]), seed=seed) / np.float32(size * 3)
    return ops.relu(ops.conv2d(x, weights, pad=(size // 2,) * 4, stride=(stride, stride)))


def convolutions(x):
    for seed in range(4):
        x = convolve(x, 8, seed)
    return convolve(x, 2)


def upscaler(planes):
    x = ops.transpose(planes, (0, 2, 3, 1))
    features = convolve(x, 8)
    x = convolve(convolve(convolve(features, 8, 1), 8, 2) + features, 8, 3)
    _, height, width, _ = x.shape
    shuffled = ops.transpose(x.reshape(1, height, width, 2, 2, 2), (0, 5, 1, 3, 2, 4))
    return shuffled.reshape(1, 2, 2 * height, 2 * width)


def hourglass(x):
    skip = convolve(x, 8)
    low = convolve(convolve(skip, 8, 1, stride=2), 8, 2)
    grown = ops.resize(low, x.shape[1:3], method="bilinear")
    return convolve(convolve(ops.concat([grown, skip], axis=3), 8, 3), 1), low


def reflected(x):
    for seed in range(3):
        x = np.pad(x, [(0, 0), (2, 2), (2, 2), (0, 0)], mode="reflect")
        x = ops.conv2d(x, random((8, 5, 5, x.shape[-1]), seed=seed) / np.float32(9))
    return convolve(x, 1, size=1)


def excited(x):
    x = convolve(convolve(x, 4), 16, 1)
    x = convolve(x, 2, 2)
    x = x * ops.sigmoid(x.mean(axis=(1, 2), keepdims=True))
    return convolve(convolve(x, 16, 3), 1)


def positions(x):
    x = convolve(x, 8) + ops.cast(ops.arange(x.shape[1]), "float32").reshape(1, -1, 1, 1)
    x = convolve(x + ops.cast(ops.arange(x.shape[2]), "float32").reshape(1, 1, -1, 1), 8)
    return convolve(x[:, ::-1, 3:], 1)


def get_arena(program):
    return describe(program)["arena_bytes"]


def read_needed(error):
    return int(re.search(r"the program needs (\d+) bytes", str(error.value))[1])


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (convolutions, (1, 97, 14, 3)),
        (convolutions, (1, 13, 101, 3)),
        (convolutions, (9, 8, 8, 3)),
        (upscaler, (1, 3, 75, 18)),
        (hourglass, (1, 90, 14, 3)),
        (reflected, (1, 83, 9, 3)),
        (excited, (1, 64, 15, 3)),
        (positions, (1, 70, 19, 3)),
    ],
)
def test_strips_have_no_seams(function, shape):
    x, traced = random(shape), weft.jit(function)
    options = SIMULATED | {"target": json.dumps({"profile": "baseline", "fuse_optional": False})}
    budget = get_arena(traced.compile(x, **options)) // 2
    program = traced.compile(x, memory=budget, **options)
    assert get_arena(program) <= budget
    got, wanted = program(x), traced.compile(x, device="reference")(x)
    for each, want in zip(
        *((y if isinstance(y, tuple) else (y,)) for y in (got, wanted)), strict=True
    ):
        assert_close(each, want)


def test_inner_strips_share_their_kernels():
    spec, traced = weft.Spec((1, 4096, 64, 8)), weft.jit(convolutions)
    described = describe(traced.compile(spec, target="baseline", memory=MIB))
    assert len(described["dispatch_list"]) > 60
    assert len({dispatch["kernel"] for dispatch in described["dispatch_list"]}) < 20


def test_what_cannot_fit_is_refused_with_a_size_that_does():
    x, traced = random((1, 24, 20, 3)), weft.jit(excited)
    with pytest.raises(weft.Error, match=r"'weft.conv2d' needs more than the 100 bytes") as error:
        traced.compile(x, memory=100, **SIMULATED)
    program = traced.compile(x, memory=read_needed(error), **SIMULATED)
    assert get_arena(program) <= read_needed(error)
    assert_close(program(x), traced.compile(x, device="reference")(x))


def test_the_budget_holds_at_the_greatest_size():
    spec, traced = weft.Spec((1, weft.Dim("h", 1, 40), 96, 3)), weft.jit(convolutions)
    program = traced.compile(spec, memory=100_000, **SIMULATED)
    for rows in (1, 7, 40):
        x = random((1, rows, 96, 3))
        assert_close(program(x), traced.compile(x, device="reference")(x))
    square = weft.Spec((1, weft.Dim("h", 1, 400), weft.Dim("w", 1, 400), 3))
    with pytest.raises(weft.Error, match="at its greatest size"):
        traced.compile(square, memory=100_000, **SIMULATED)


def test_each_size_gets_its_own_strips():
    traced = weft.jit(convolutions, memory=20_000, **SIMULATED)
    for rows in (4, 40, 64):
        x = random((1, rows, 16, 3))
        assert_close(traced(x), weft.jit(convolutions, device="reference")(x))


def sixteen_convolutions(x):
    for seed in range(15):
        x = convolve(x, 64, seed)
    return convolve(x, 3)


@pytest.mark.parametrize("profile", ["nvidia", "mali"])
def test_a_4k_frame_goes_through_one_chain(profile):
    traced = weft.jit(sixteen_convolutions, precision="f16", memory=200 * MIB)
    program = traced.compile(weft.Spec((1, 2160, 3840, 3)), target=profile)
    assert get_arena(program) <= 200 * MIB
    # Two tensors of 1,013 MiB are alive at once, so eleven strips would just fit.
    assert program.dispatches <= 20 * 19
    # Strips of rows are bound where they lie, and those of columns would be copied.
    assert all(dispatch["schedule"] for dispatch in describe(program)["dispatch_list"])


def test_the_targets_own_memory_is_the_default_budget():
    target = json.dumps({"profile": "nvidia", "memory_bytes": 256 * MIB})
    program = weft.jit(convolutions).compile(weft.Spec((1, 2160, 3840, 1)), target=target)
    assert get_arena(program) < 160 * MIB


def test_a_fault_is_reported_from_any_strip():
    table = random((50, 8))
    traced = weft.jit(lambda rows: convolutions(convolve(ops.numpy.asarray(table)[rows], 8)))
    rows = random((1, 64, 8), "uint8").astype(np.int32) % 50
    program = traced.compile(rows, memory=16_000, **SIMULATED)
    assert_close(program(rows), traced.compile(rows, device="reference")(rows))
    for row in (0, 40, 63):
        with pytest.raises(weft.Error, match="out of"):
            program(np.where(np.arange(64).reshape(1, -1, 1) == row, 50, rows).astype(np.int32))


@pytest.mark.parametrize("memory", [0, -1, 1.5, True, "1MiB"])
def test_a_budget_is_a_count_of_bytes(memory):
    with pytest.raises(weft.Error, match="memory must be"):
        weft.jit(convolutions, memory=memory)(random((1, 4, 4, 3)))


@pytest.fixture(scope="module")
def large():
    """160 MiB of numbers that all differ."""
    return np.arange(40 * MIB, dtype=np.int32)


def run_on_baseline(function, *inputs):
    program = weft.jit(function).compile(*inputs, target="baseline", device=DEVICE)
    for dispatch in describe(program)["dispatch_list"]:
        assert max(binding["bytes"] for binding in dispatch["bindings"]) <= BINDING_BYTES
    program._execution.poison()
    return program(*inputs)


@pytest.mark.parametrize("shape", [(-1,), (-1, 64)])
@pytest.mark.parametrize("is_constant", [True, False])
def test_a_gather_from_a_table_past_a_binding(large, shape, is_constant):
    table = large.reshape(shape)
    rows = np.linspace(0, len(table) - 1, 1001).astype(np.int32)
    if is_constant:
        got = run_on_baseline(lambda rows: ops.gather(table, rows), rows)
    else:
        got = run_on_baseline(ops.gather, table, rows)
    np.testing.assert_array_equal(got, table[rows])


@pytest.mark.parametrize(
    ("shape", "function"),
    [
        ((-1,), lambda x: x[1:] - x[:-1] * 2),
        ((5, 2048, -1), lambda x: x.transpose(1, 2, 0)),
        ((8192, -1), lambda x: x[4000:4100, 7:90] + 1),
        ((8192, -1), lambda x: x.max(axis=0)),
        ((8192, -1), lambda x: x.max()),
    ],
    ids=["neighbours", "planes", "crop", "columns", "all"],
)
def test_ports_past_a_binding(large, shape, function):
    x = large.reshape(shape)
    assert np.array_equal(run_on_baseline(function, x), function(x))


def test_weights_past_a_binding(large):
    weights = (large % 7 - 3).astype(np.float32).reshape(1024, -1)
    x = (random((2, 1024), "int8") // 16).astype(np.float32)
    np.testing.assert_array_equal(run_on_baseline(lambda x: x @ weights, x), x @ weights)


def test_what_cannot_be_cut_is_refused():
    with pytest.raises(weft.Error, match=r"'weft.softmax' needs 167772160 bytes in one buffer"):
        weft.jit(ops.softmax).compile(weft.Spec((40 * MIB,)), target="baseline")
