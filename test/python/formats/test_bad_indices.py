"""In an imported model, an index out of range is an error that names the node."""

import numpy as np
import onnxruntime
import pytest

import weft
from harness import DEVICE, assert_close, describe, random
from onnx_models import ModelBuilder
from tflite_models import Input, LiteRt, one_operator
from weft import ops

X = random((3, 4))
# Each operator's other operands and attributes, good indices, and bad ones.
ONNX_CASES = {
    "Gather": ([], {"axis": 1}, [3, -4], [[4, 0], [0, -5], [2**40, 0], [2**32, 0]]),
    "GatherElements": ([], {}, [[2, -3]], [[[3, 0]], [[0, -4]]]),
    "GatherND": ([], {}, [[2, -4]], [[[3, 0]], [[0, 4]], [[1, -5]]]),
    "ScatterElements": ([X[:1, :2]], {}, [[2, -3]], [[[3, 0]], [[0, -4]]]),
    "ScatterND": ([X[0, :1]], {}, [[2, -4]], [[[3, 0]], [[0, 4]]]),
    "ReverseSequence": ([], {}, [3, 1, 2, 1], [[4, 1, 1, 1], [1, -1, 1, 1]]),
}


def as_onnx_runtime(path, *inputs):
    session = onnxruntime.InferenceSession(path)
    names = (each.name for each in session.get_inputs())
    return session.run(None, dict(zip(names, inputs, strict=True)))[0]


def lookup(tmp_path, operator="Gather"):
    others, attributes, good, _ = ONNX_CASES[operator]
    model = ModelBuilder()
    x, i = model.input("x", X.shape), model.input("i", np.shape(good), "int64")
    y = getattr(model, operator)(x, i, *others, name="lookup", **attributes)
    return model.save(tmp_path / "m.onnx", y)


@pytest.mark.parametrize("device", [DEVICE, "reference"])
@pytest.mark.parametrize("operator", ONNX_CASES)
def test_onnx(tmp_path, operator, device, target):
    *_, good, bad = ONNX_CASES[operator]
    path = lookup(tmp_path, operator)
    model = weft.load(path, device=device, target=target)
    for indices in bad:
        with pytest.raises(weft.Error, match="node 'lookup': an index is out of range"):
            model(X, np.int64(indices))
        assert_close(model(X, np.int64(good)), as_onnx_runtime(path, X, np.int64(good)), 0)


@pytest.mark.parametrize(
    ("kind", "good", "bad"), [("GATHER", [2, 0], [-1, 0]), ("GATHER_ND", [[2, 3]], [[0, 4]])]
)
def test_tflite(tmp_path, kind, good, bad):
    path, _ = one_operator(tmp_path, kind, Input(X), Input(np.int32(good)))
    model = weft.load(path, device=DEVICE)
    with pytest.raises(RuntimeError):
        LiteRt(path)(X, np.int32(bad))
    with pytest.raises(weft.Error, match=r"node '.+': an index is out of range"):
        model(X, np.int32(bad))
    assert_close(model(X, np.int32(good)), LiteRt(path)(X, np.int32(good))[0], 0)


def test_the_first_bad_node_is_named(tmp_path):
    model = ModelBuilder()
    rows = model.Gather(model.input("x", X.shape), model.input("i", [1], "int64"), name="rows")
    y = model.Gather(rows, model.input("j", [1], "int64"), axis=1, name="columns")
    loaded = weft.load(model.save(tmp_path / "m.onnx", y), device=DEVICE)
    for i, j, node in [(3, 0, "rows"), (0, 4, "columns"), (3, 4, "rows")]:
        with pytest.raises(weft.Error, match=f"node '{node}'"):
            loaded(X, np.int64([i]), np.int64([j]))


def test_a_branch_that_is_not_taken_has_no_bad_index(tmp_path):
    model, then, otherwise = ModelBuilder(), ModelBuilder(prefix="t"), ModelBuilder(prefix="e")
    x, i = model.input("x", [3]), model.input("i", [], "int64")
    y = model.If(
        model.Less(i, np.int64(3)),
        then_branch=then.finish(then.Gather(x, i, name="guarded")),
        else_branch=otherwise.finish(otherwise.Gather(x, np.int64(0))),
    )
    loaded = weft.load(model.save(tmp_path / "m.onnx", y), device=DEVICE)
    values = np.float32([5, 6, 7])
    assert [loaded(values, np.int64(i)) for i in (2, 9)] == [7, 5]
    with pytest.raises(weft.Error, match="node 'guarded'"):
        loaded(values, np.int64(-9))


def test_indices_that_cannot_be_bad_are_not_checked(tmp_path):
    model = ModelBuilder()
    x = model.input("x", X.shape)
    y = model.GatherElements(x, model.ArgMax(x, axis=1), axis=1)
    program = weft.load(model.save(tmp_path / "m.onnx", y), device=DEVICE).compile(X)
    assert_close(program(X), X.max(1, keepdims=True), 0)
    assert not describe(program)["faults"]


def test_a_saved_program_still_checks(tmp_path):
    weft.load(lookup(tmp_path), device=DEVICE).compile(X, np.int64([0, 0])).save(
        tmp_path / "m.weft"
    )
    with pytest.raises(weft.Error, match="node 'lookup'"):
        weft.load(tmp_path / "m.weft", device=DEVICE)(X, np.int64([0, 4]))


def test_arrays_on_the_device(tmp_path):
    model = weft.load(lookup(tmp_path), device=DEVICE)
    x, bad, good = (
        weft.to_device(each, DEVICE) for each in (X, np.int64([0, 4]), np.int64([0, 3]))
    )
    with pytest.raises(weft.Error, match="node 'lookup'"):
        np.asarray(model(x, bad))
    assert_close(np.asarray(model(x, good)), X[:, [0, 3]], 0)


@pytest.mark.parametrize("device", [DEVICE, "reference"])
def test_a_run_that_fails_leaves_states_as_they_were(tmp_path, device):
    model, total = weft.load(lookup(tmp_path)), weft.State(np.zeros((3, 2), np.float32))

    @weft.jit(device=device)
    def add(x, i):
        total.assign(total.value + model(x, i))
        return total.value

    add(X, np.int64([0, 1]))
    with pytest.raises(weft.Error, match="node 'lookup'"):
        add(X, np.int64([0, 9]))
    assert_close(add(X, np.int64([0, 1])), X[:, :2] * 2, 0)


def test_a_stream_reports_the_frame(tmp_path):
    program = weft.load(lookup(tmp_path), device=DEVICE).compile(X, np.int64([0, 0]))
    results = program.stream((X, np.int64([0, i])) for i in (1, 4, 2))
    assert_close(next(results), X[:, :2], 0)
    with pytest.raises(weft.Error, match="node 'lookup'"):
        next(results)


def test_tosa(tmp_path):
    types = "tensor<1x3x4xf32>", "tensor<1x2xi32>", "tensor<1x2x4xf32>"
    (tmp_path / "m.mlir").write_text(
        f"""func.func @main(%x: {types[0]}, %i: {types[1]}) -> {types[2]} {{
          %y = tosa.gather %x, %i : ({types[0]}, {types[1]}) -> {types[2]} loc("lookup")
          return %y : {types[2]}
        }}"""
    )
    model = weft.load(tmp_path / "m.mlir", device=DEVICE)
    with pytest.raises(weft.Error, match="node 'lookup': an index is out of range"):
        model(X[None], np.int32([[0, 3]]))
    assert_close(model(X[None], np.int32([[2, 0]])), X[None, [2, 0]], 0)


def test_the_gather_of_weft_ops_clamps(check):
    check(ops.gather, X, np.int32([7, -9]), expected=X[[2, 0]])
