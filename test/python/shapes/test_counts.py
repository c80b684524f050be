"""Extents that depend on data, against NumPy."""

import json
import pickle

import numpy as np
import pytest

import weft
from harness import DEVICE, as_tuple, assert_close, random
from onnx_models import ModelBuilder, run_onnx_runtime
from weft import ops
from weft._ir.tensor import emit

DEVICES = ["reference", "simulator", DEVICE]
ROWS = 37
N = weft.Dim("n", 1, 300, typical=40)
WEIGHTS = random((3, 1, 1, 4))


def jit(function, device):
    """The simulator's usual target has too few buffers for two counts."""
    roomy = json.dumps({"profile": "baseline", "max_storage_buffers": 6})
    return weft.jit(function, device=device, target=roomy if device == "simulator" else None)


def masks(rows):
    """None, one, some and all."""
    order = np.random.default_rng(rows).permutation(rows)
    return [order < count for count in (0, 1, rows // 2, rows)]


def check(results, expected):
    for index, (got, want) in enumerate(zip(as_tuple(results), as_tuple(expected), strict=True)):
        assert_close(np.asarray(got), want, name=f"output {index}")


def reductions(x, mask):
    y = x[mask]
    sums = ops.reduce(y, "sum", 0), ops.reduce(y, "mean"), ops.cumsum(y, 0)
    return *sums, ops.reduce(y, "max", 1), y.T @ y, ops.softmax(y, 0), y.shape[0] + x[0]


def numpy_reductions(x, mask):
    y = x[mask]
    sums = y.sum(0), y.mean() if y.size else np.nan, y.cumsum(0)
    return *sums, y.max(1), y.T @ y, np.exp(y) / np.exp(y).sum(0), len(y) + x[0]


def slices(x, mask):
    y = x[mask]
    flat = y.reshape(y.shape[0], 2, -1)[:, 1] if isinstance(y, weft.Tensor) else y[:, 2:]
    return y.reshape(-1), flat, y[2:], y[:3], y[::-2], y[-5:-1], y[-4::-1], y.T * 2


def joins(library):
    def join(x, mask):
        y, z = x[mask], x[~mask]
        if library is np:
            return np.concatenate([y, x[:1], z]), np.pad(y, [(1, 2), (0, 1)]), y[:, :1] * z[:, 0]
        return ops.concat([y, x[:1], z]), ops.pad(y, (1, 0), (2, 1)), y[:, :1] * z[:, 0]

    return join


def masked_twice(x, mask):
    y = x[mask]
    return y[y[:, 0] > 0], y[y > 0] + 1, x[x[:, 1] > 0, 2] * x[x[:, 1] > 0, 3]


def sort(x, mask):
    y = x[mask, 0]
    return ops.gather(y, emit("arg_sort", y, axis=0, count=-1))


def convolve(x, mask):
    return ops.relu(ops.conv2d(x[mask, None, None], WEIGHTS))[:, 0, 0]


CASES = {
    "reductions": (reductions, numpy_reductions),
    "slices": (slices, slices),
    "joins": (joins(ops), joins(np)),
    "masked twice": (masked_twice, masked_twice),
    "sort": (sort, lambda x, mask: np.sort(x[mask, 0])),
    "convolution": (convolve, lambda x, mask: np.maximum(x[mask] @ WEIGHTS[:, 0, 0].T, 0)),
}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rows", [ROWS, N], ids=["fixed", "dim"])
@pytest.mark.parametrize(("function", "oracle"), CASES.values(), ids=CASES)
def test_masked_rows_are_operands_like_any_other(function, oracle, rows, device):
    program = jit(function, device).compile(weft.Spec((rows, 4)), weft.Spec((rows,), "bool"))
    for size in (ROWS, 1) if rows is N else (ROWS,):
        x = random((size, 4))
        for mask in masks(size):
            check(program(x, mask), oracle(x, mask))


@pytest.mark.parametrize("device", DEVICES)
def test_a_mask_stands_anywhere_in_an_index(device):
    def index(x, a, b):
        constant = np.array([True, False, True])
        plane = a[:, None] & b
        return x[:, a], x[..., b], x[1, a], x[0, :, b], x[None, :, plane], x[constant], x[a[0]]

    x, program = random((3, 4, 5)), weft.jit(index, device=device)
    for a, b in zip(masks(4), masks(5), strict=True):
        check(program(x, a, b), index(x, a, b))


@pytest.mark.parametrize("device", DEVICES)
def test_nonzero_has_a_vector_for_each_axis(device):
    program = weft.jit(ops.nonzero, device=device).compile(weft.Spec((3, N, 5)))
    for rows in (1, 70):
        for mask in masks(15 * rows):
            x = random((3, rows, 5)) * mask.reshape(3, rows, 5)
            check(program(x), np.nonzero(x))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_a_slice_ends_at_a_traced_integer(device, dtype):
    def cut(x, k):
        return x[:k] + x[:k], x[:, :k], x[k:], x[1 : k + 1 : 2], k

    x, program = random((6, 3)), weft.jit(cut, device=device)
    for k in (0, 1, 4, 6, 9, -1, -9, np.iinfo(dtype).min, np.iinfo(dtype).max - 1):
        check(program(x, np.array(k, dtype)), cut(x, np.array(k, dtype)))


@pytest.mark.parametrize("device", DEVICES)
def test_counts_that_simplify_to_one_tensor_or_to_a_constant(device):
    def choose(x):
        mask = x > 0
        return x[mask] + x[mask.reshape(2, 3).reshape(6)], x[ops.broadcast(True, x.shape)]

    x = random((6,))
    check(jit(choose, device)(x), (2 * x[x > 0], x))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda x: ops.reduce(x[x > 0], "max"), "'weft.reduce' op expects elements"),
        (lambda x: emit("arg_reduce", x[x > 0], reduction="max", axis=0), "expects elements"),
        (lambda x: x[x > 0][0], "index 0 is out of range"),
        (lambda x: ops.gather(x[x > 0], [0]), "'weft.gather' op expects elements"),
        (lambda x: ops.box3x3(x[x > 0, None]), "non-empty image"),
        (lambda x: x[x > 0] + x[x < 0], "expects equal extents"),
    ],
)
def test_a_count_that_an_operator_cannot_take_is_an_error(function, complaint, device):
    program = weft.jit(function, device=device)
    with pytest.raises(weft.Error, match=complaint):
        program(np.float32([-1, -2]))
    assert program(np.float32([1, -2])).size == 1


def positives(x):
    return x[x > 0], x


@pytest.mark.parametrize("device", ["simulator", DEVICE])
@pytest.mark.parametrize("rows", [8, N], ids=["fixed", "dim"])
def test_every_kind_of_program_gives_true_sizes_and_hides_its_counts(device, rows, tmp_path):
    compiled = weft.jit(positives, device=device).compile(weft.Spec((rows,)))
    compiled.save(tmp_path / "p.weft")
    (tmp_path / "p.mlir").write_text(compiled.mlir())
    loaded = [weft.load(tmp_path / name, device=device).compile() for name in ("p.weft", "p.mlir")]
    frames = [np.where(mask, 1, -1) * abs(random((8,))) for mask in masks(8)]
    frames = [x.astype(np.float32) for x in frames]
    for program in (compiled, pickle.loads(pickle.dumps(compiled)), *loaded):
        assert len(program.outputs) == len(program.valid_regions) == 2
        assert program.outputs[0].shape[0].bounds[0] == 0
        on_device = [program(weft.to_device(x, device)) for x in frames]
        for x, streamed, placed in zip(frames, program.stream(frames), on_device, strict=True):
            for results in (streamed, placed, program(x)):
                check(results, positives(x))
    check(weft.jit(ops.neg, device=device)(on_device[2][0]), -frames[2][frames[2] > 0])


@pytest.mark.parametrize("device", ["simulator", DEVICE])
def test_a_valid_region_follows_the_count(device):
    x = random((9, 8), "uint8")
    blur = weft.jit(lambda x, k: ops.box3x3(x[:k], border="undefined"), device=device)
    program = blur.compile(x, np.int32(0))
    whole = weft.jit(ops.box3x3, device="reference")(x)
    check(program(x, np.int32(5))[program.valid_regions[0]], whole[1:4, 1:-1])


def test_a_count_leaves_states_in_place():
    total = weft.State(np.float32(0))

    @weft.jit(device=DEVICE)
    def add(x):
        total.assign(total.value + ops.reduce(x[x > 0], "sum"))
        return x[x < 0]

    assert add(np.float32([1, -2, 3])).tolist() == [-2]
    assert add(np.float32([1, 2, 3])).tolist() == []
    assert total.numpy() == 10


def test_an_unused_count_is_dropped():
    program = weft.jit(lambda x: (ops.reduce(x[x > 0], "max"), -x)[1], device=DEVICE)
    x = np.float32([-1, -2])
    assert program(x).tolist() == [1, 2]
    assert "count" not in program.compile(x).mlir()


def test_a_function_with_counts_is_compiled_once_for_new_shapes():
    traces = []

    @weft.jit(device=DEVICE)
    def total(x):
        traces.append(None)
        return ops.reduce(x[x > 100], "sum"), x[x > 100]

    for size in (5, 9, 1, 200):
        x = random((size,), "uint8")
        check(total(x), (x[x > 100].sum(), x[x > 100]))
        assert total(x)[0].dtype == np.uint32
    assert len(traces) == 2


@pytest.mark.parametrize("device", DEVICES)
def test_a_tensor_that_is_empty_at_the_typical_count(device):
    x = random((8, 3))
    got = weft.jit(lambda x, mask: x[mask][6:] * 2, device=device)(x, np.ones(8, bool))
    np.testing.assert_array_equal(got, x[6:] * 2)


@pytest.mark.parametrize("device", DEVICES)
def test_a_model_in_f16_takes_no_rows(device, tmp_path):
    model, weights = ModelBuilder(), random((4, 8))
    rows = model.Concat(model.input("past", ("P", 4)), model.input("new", (1, 4)), axis=0)
    total = model.ReduceSum(model.MatMul(rows, weights), [0], keepdims=0)
    loaded = weft.load(model.save(tmp_path / "model.onnx", total, rows), precision="f16")

    @weft.jit(device=device)
    def program(x, mask):
        past = x[mask]
        return *loaded(past, x[:1]), weft.vmap(lambda row: loaded(past, row[None])[0])(x)

    x = random((5, 4))
    for mask in masks(5):
        first, joined, each = program(x, mask)
        wanted = (x[mask].sum(0) + x) @ weights
        np.testing.assert_array_equal(joined, np.concatenate([x[mask], x[:1]]))
        np.testing.assert_allclose(first, wanted[0], atol=0.03)
        np.testing.assert_allclose(each, wanted, atol=0.03)


@pytest.mark.parametrize("precision", [None, "f16"])
@pytest.mark.parametrize("device", DEVICES)
def test_a_model_takes_a_counted_batch(device, precision, tmp_path):
    def save(name, batch):
        model = ModelBuilder()
        y = model.Conv(model.input("x", (batch, 3, 6, 6)), random((8, 3, 3, 3)), pads=[1] * 4)
        y = model.Flatten(model.GlobalAveragePool(model.Relu(y)))
        return model.save(tmp_path / name, model.Gemm(y, random((8, 5))))

    batched, single = (weft.load(save(f"{n}.onnx", n), precision=precision) for n in ("N", 1))
    program = weft.jit(
        lambda x, mask: (batched(x[mask]), weft.vmap(single)(x[mask, None])[:, 0]), device=device
    )
    x = random((5, 3, 6, 6))
    (want,) = run_onnx_runtime(tmp_path / "N.onnx", x)
    for mask in masks(5):
        for got in program(x, mask):
            assert_close(got, want[mask], precision and 1e-2)


def test_a_loaded_graph_gets_counts_of_its_own_at_each_call(tmp_path):
    text = weft.jit(lambda x: x[x > 0]).compile(weft.Spec((6,)), device="reference").mlir()
    (tmp_path / "p.mlir").write_text(text)
    model, x = weft.load(tmp_path / "p.mlir"), random((6,))
    both = weft.jit(lambda x: (x[x < 1], model(x), model(-x)), device=DEVICE)
    check(both(x), (x[x < 1], x[x > 0], -x[x < 0]))
    with pytest.raises(weft.Error, match="cannot map a mask or a count"):
        weft.vmap(model)(x[None])


@pytest.mark.parametrize("look", [len, lambda y: int(y.shape[0]), lambda y: bool(y.shape[0] > 1)])
def test_python_never_sees_a_count(look):
    function = weft.jit(lambda x, looks: x * (look(x[x > 0]) if looks else 1), device="reference")
    for size in (3, 4):
        with pytest.raises(weft.Error, match="counts what the data holds"):
            function(random((size,)), True)


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda x: x[x[0] > 0], r"mask of shape \(3,\) cannot index \(2,\)"),
        (lambda x: x[: x[0, 0]], "must be one integer"),
        (lambda x: x[: x[0, 0].astype("int32") : -1], "positive step"),
        (lambda x: ops.nonzero(x[0, 0]), "at least one axis"),
        (weft.vmap(lambda row: ops.reduce(row[row > 0], "sum")), "cannot map a mask"),
        (lambda x: weft.Dim("n", 0, 4), "only a count may be 0"),
    ],
)
def test_refusals(function, complaint):
    with pytest.raises(weft.Error, match=complaint):
        weft.jit(function, device="reference")(random((2, 3)))


@pytest.mark.parametrize("device", ["reference", "simulator"])
def test_a_slice_may_change_its_sign_with_the_count(device):
    def cut(x):
        y = x[x > 0]
        n = y.shape[0]
        return y[: n - 1], y[n - 1 :: -1], y[n - 3 :], x[:-n], x[-n:], y[-(n // 2) :]

    traced = weft.jit(cut, device=device)
    for positive in range(6):
        x = np.float32(np.arange(5, 0, -1) - 5 + positive)
        for got, wanted in zip(traced(x), cut(x), strict=True):
            np.testing.assert_array_equal(got, wanted)


def test_what_follows_a_large_count_is_divided_without_overflow():
    def rest(x, start):
        return np.cumsum(x[start:]), x[start:][x[start:] > 5]

    x = np.arange(300_000, dtype=np.int32) % 7
    program = weft.jit(rest, device=DEVICE).compile(x, np.int32(0))
    for start in 5, 20_000, 200_001:
        for got, want in zip(program(x, np.int32(start)), rest(x, start), strict=True):
            np.testing.assert_array_equal(got, want)
