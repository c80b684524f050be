"""Functions and models find out which axes vary, and give what fixed shapes would."""

import functools
import numbers

import numpy as np
import pytest

import weft
from harness import DEVICE, as_tuple, assert_close, random
from onnx_models import ModelBuilder, run_onnx_runtime
from weft import ops
from weft._trace.graph_program import GraphProgram
from weft._trace.program_cache import ProgramCache


@pytest.fixture
def made(monkeypatch):
    """The inputs of each program that is kept, with "?" for an extent that varies."""
    listed, add = [], ProgramCache.add

    def record(cache, key, entry):
        shapes = [port.shape for port in entry.program._inputs]
        spelled = [["?" if isinstance(x, weft.Extent) else str(x) for x in s] for s in shapes]
        listed.append(" ".join(map("x".join, spelled)))
        return add(cache, key, entry)

    monkeypatch.setattr(ProgramCache, "add", record)
    return listed


def check(function, calls, made=None, dtype="float32", device="reference"):
    """Each call's results must be those of a new function, which has fixed shapes."""
    traced = weft.jit(function, device=device)
    for shapes in calls:
        inputs = [random(shape, dtype, seed) for seed, shape in enumerate(shapes)]
        results = as_tuple(traced(*inputs))
        count = len(made or ())
        wanted = as_tuple(weft.jit(function, device="reference")(*inputs))
        if made:
            del made[count:]
        for got, want in zip(results, wanted, strict=True):
            assert got.dtype == want.dtype
            assert_close(got, want)


def each(*shapes):
    return [[shape] for shape in shapes]


def test_the_second_shape_compiles_for_all(made):
    shapes = each((4, 5, 3), (6, 5, 3), (1, 5, 3), (700, 5, 3), (4, 5, 3), (2, 2, 3), (9, 1, 3))
    check(lambda x: ops.softmax(x[::-1] * x.shape[0], 0), shapes, made, device=DEVICE)
    assert made == ["4x5x3", "?x5x3", "?x?x3"]


def test_axes_share_a_dimension_until_they_part(made):
    check(lambda x: x.T * 2, each((2, 2), (3, 3), (5, 5), (4, 6), (7, 7), (1, 9)), made)
    assert made == ["2x2", "?x?", "?x?"]


def test_a_size_past_the_bound_widens_again(made):
    check(ops.neg, each((2,), (3,), (65536,), (65537,), (300000,), (4,)), made)
    assert made == ["2", "?", "?"]


@functools.cache
def cached(n):
    return n * 2


LOOKS = {
    "if": lambda n: 1 if n > 4 else 2,
    "equal": lambda n: 1 if n == 5 else 2,
    "range": lambda n: sum(range(n)),
    "division": lambda n: n / 2,
    "float": lambda n: n**-0.5,
    "dict": lambda n: {3: 10, 5: 20}.get(n, 30),
    "cache": cached,
    "set": lambda n: int(n in {3, 6}),
    "f-string": lambda n: ord(f"{n}"[0]),
    "repr": lambda n: ord(repr((n,))[1]),
    "percent": lambda n: ord("%s" % n),  # noqa: UP031
    "numpy": lambda n: np.sqrt(n),
    "array": lambda n: np.array([n, 1]).sum(),
    "narrow": lambda n: np.uint8(3) * n,
    "min": lambda n: min(n, 4),
    "bits": lambda n: (n & 1) + n.bit_length(),
    "list": lambda n: len([0] * n),
}


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_an_axis_that_is_looked_at_stays_fixed_and_others_vary(look, made):
    check(lambda x: x * look(x.shape[0]), each((3, 2), (5, 7), (5, 9), (6, 1), (6, 8)), made)
    assert made == ["3x2", "5x?", "6x?"]


def test_an_extent_passes_for_an_integer(made):
    def function(x):
        n = x.shape[0]
        return x * (isinstance(n, int) + isinstance(n, numbers.Integral) + (n > 0) + abs(-n))

    check(function, each((2,), (3,), (4,)), made)
    assert made == ["2", "?"]


def test_an_extent_that_outlives_its_trace_is_the_integer_that_it_was():
    seen = []
    record = weft.jit(lambda x: (seen.append(x.shape[0]), -x)[1], device="reference")
    for n in (2, 3):
        record(random((n,)))
    assert (seen[:2], f"{seen[:2]}", seen[1] + 1) == ([2, 3], "[2, 3]", 4)
    assert {3: "found"}[seen[1]] == "found"
    check(lambda x: x[: seen[1]] * seen[1], each((4,), (5,), (9,), (2,)))


def test_sizes_that_fail_a_check_get_programs_of_their_own(made):
    calls = [[(3, 2), (3, 2)], [(4, 2), (1, 2)], [(5, 2), (5, 2)], [(6, 2), (6, 2)]]
    check(ops.add, [*calls, [(1, 2), (7, 2)], [(0, 2), (0, 2)], [(8, 2), (8, 2)]], made)
    assert made == ["3x2 3x2", "4x2 1x2", "?x2 ?x2", "1x2 7x2", "0x2 0x2"]
    check(lambda x: x[2:], each((5,), (6,), (2,), (1,), (3,)))


def test_a_bad_size_raises_what_a_fixed_shape_does_and_spoils_nothing(made):
    add = weft.jit(lambda a, b: a + b, device="reference")
    for n in (2, 3, 4):
        add(random((n,)), random((n,)))
        with pytest.raises(weft.Error, match=rf"test_widening.py:\d+: .*{n}.*9"):
            add(random((n,)), random((9,)))
    assert made == ["2 2", "? ?"]


@pytest.mark.parametrize("catches", [False, True])
def test_an_axis_that_an_operator_needs_fixed_stays_so(catches, made):
    def function(x, weights):
        try:
            return ops.conv2d(x, weights)
        except weft.Error:
            if catches:
                return x
            raise

    calls = [[(1, h, 4, c), (2, 1, 1, c)] for h, c in [(5, 3), (6, 7), (8, 7), (9, 3), (2, 3)]]
    check(function, calls, made)
    assert made == ["1x5x4x3 2x1x1x3", "1x?x4x7 2x1x1x7", "1x?x4x3 2x1x1x3"]


def test_a_sum_keeps_the_type_of_its_own_size(made):
    shapes = each((2, 2), (3, 4), (256, 256), (257, 256), (5, 1))
    check(lambda x: ops.reduce(x, "sum"), shapes, made, "uint16")
    assert made == ["2x2", "?x?", "257x256"]


def test_letterbox_rounds_as_it_does_for_a_fixed_shape(made):
    # The floats of the last two come out beside their ties.
    shapes = each((30, 40), (41, 23), (9, 64), (10, 64), (21, 14), (49, 98), (45, 108), (27, 108))
    check(lambda x: ops.letterbox(x, 30), shapes, made, "uint8")
    assert made[:2] == ["30x40", "?x?"]


def test_constants_and_states_keep_their_programs_apart(made):
    class Gain:
        factor = 2

    gain, scale = Gain(), weft.jit(lambda x, gain: x * gain.factor, device="reference")
    for gain.factor, n in [(2, 2), (2, 3), (5, 4), (5, 3), (2, 4), (5, 9)]:
        assert scale(np.ones(n, np.float32), gain).tolist() == [gain.factor] * n
    assert made == ["2", "?", "4", "?"]
    assert scale.compile(np.ones(3, np.float32), gain).shapes == ((weft.Spec((3,)),),)
    made.clear()
    total = weft.State(np.float32(0))
    count = weft.jit(lambda x: total.assign(total.value + x.size), device="reference")
    for n in (2, 3, 4):
        count(random((n,)))
    assert (made, total.numpy()) == (["2", "?"], 9)


def test_a_program_that_the_compiler_refuses_gives_way_to_fixed_ones(made, monkeypatch):
    prepare = GraphProgram._prepare

    def refuse_dims(program):
        if program._has_dims:
            raise weft.Error("no schedule")
        return prepare(program)

    monkeypatch.setattr(GraphProgram, "_prepare", refuse_dims)
    check(ops.neg, each((2,), (3,), (4,)), made)
    assert made == ["2", "3", "4"]


def test_a_model_with_open_dimensions_compiles_twice(made, tmp_path):
    built = ModelBuilder()
    x = built.Relu(built.Conv(built.input("x", [1, 3, "h", "w"]), random((8, 3, 3, 3))))
    path = built.save(tmp_path / "model.onnx", built.GlobalAveragePool(x), x)
    model = weft.load(path, device=DEVICE)
    for shape in [(8, 8), (5, 11), (3, 3), (40, 17)]:
        x = random((1, 3, *shape))
        for got, want in zip(model(x), run_onnx_runtime(path, x), strict=True):
            assert_close(got, want)
    assert made == ["1x3x8x8", "1x3x?x?"]


def test_a_quantized_model_compiles_twice_too(made, tmp_path):
    built = ModelBuilder()
    x = built.Relu(built.Conv(built.input("x", [1, 4, "h", "w"]), random((8, 4, 3, 3))))
    x = built.Conv(built.MaxPool(x, kernel_shape=[2, 2]), random((4, 8, 1, 1)))
    original = weft.load(built.save(tmp_path / "model.onnx", x), device=DEVICE)
    model = weft.quantize(original, [random((1, 4, 8, 8))], progress=False)
    inputs = [random((1, 4, *shape)) for shape in [(8, 8), (5, 11), (9, 6)]]
    results = list(map(model, inputs))
    assert made == ["1x4x8x8", "1x4x?x?"]
    for x, got in zip(inputs, results, strict=True):
        assert_close(got, model.compile(x, device="reference")(x))


def test_an_extent_that_the_function_keeps_is_never_stale():
    class Padder:
        @weft.jit(device="reference")
        def pad(self, x):
            self.length = x.shape[0]
            return ops.pad(x, [0, 0], [-self.length % 4, 0])

    padder = Padder()
    for length in (5, 6, 7, 3):
        assert padder.pad(np.ones((length, 2), np.float32)).shape == (length + -length % 4, 2)
        assert type(padder.length) is int
        assert padder.length == length


def test_a_shape_that_goes_into_a_list_is_never_stale():
    seen = []
    function = weft.jit(lambda x: seen.append(x.shape) or x + 1, device="reference")
    for shape in [(2, 3), (4, 5), (6, 7)]:
        function(np.ones(shape, np.float32))
        assert seen[-1] == shape
