"""Linalg and the dialects that go with it, against MLIR's own lowering or NumPy."""

import re
import subprocess

import numpy as np
import pytest

import generics
import harness
import upstream
import weft
from harness import ROOT, random

# These run in lit too, which checks the operators that they become.
CASES = (ROOT / "test/Conversion/LinalgToWeft/convert-linalg-to-weft.mlir").read_text()
SIGNATURES = re.findall(r"func\.func @(\w+)\((.*?)\)\s*-> (.*?) \{", CASES, re.S)


def make_arrays(types):
    arrays = []
    for seed, (shape, element) in enumerate(re.findall(r"tensor<((?:\d+x)*)(\w+)>", types)):
        array = random([int(x) for x in shape.split("x")[:-1]], upstream.DTYPES[element], seed)
        arrays.append(np.asarray(array % 3) if element in ("i32", "i64") else array)
    return arrays


@pytest.fixture
def load(tmp_path):
    def run(text, **options):
        (tmp_path / "model.mlir").write_text(text)
        return weft.load(tmp_path / "model.mlir", **options)

    return run


@pytest.fixture(scope="module")
def answers():
    calls = [(name, make_arrays(taken), make_arrays(given)) for name, taken, given in SIGNATURES]
    upstream.run(CASES, calls)
    return {name: (inputs, tuple(results)) for name, inputs, results in calls}


@pytest.mark.parametrize("name", [name for name, *_ in SIGNATURES])
def test_each_function_of_a_module(load, answers, name):
    inputs, wanted = answers[name]
    harness.check(load(CASES, signature=name), *inputs, expected=wanted)


def test_random_generics():
    assert list(generics.find_faults(range(100), harness.DEVICE)) == []


DYNAMIC = """
func.func @main(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x4xf32>
  %others = tensor.dim %y, %c0 : tensor<?x4xf32>
  %fits = arith.cmpi sge, %rows, %others : index
  cf.assert %fits, "the first is the longer"
  %empty = tensor.empty(%rows, %others) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %y : tensor<?x4xf32>, tensor<?x4xf32>)
      outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  %flat = tensor.collapse_shape %product [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  return %flat : tensor<?xf32>
}"""


def test_open_extents(load):
    model = load(DYNAMIC, device=harness.DEVICE)
    for rows, others in [(5, 3), (1, 1), (40, 17), (9, 9)]:
        x, y = random((rows, 4)), random((others, 4), seed=1)
        harness.assert_close(model(x, y), (x @ y.T).ravel())
    with pytest.raises(weft.Error, match="the first is the longer"):
        model(random((2, 4)), random((3, 4)))


def test_an_open_extent_may_pass_its_default_range(load, cli):
    model = load(DYNAMIC, device=harness.DEVICE)
    x, y = random((70_000, 4)), random((2, 4), seed=1)
    wanted = (x @ y.T).ravel()
    harness.assert_close(model(x, y), wanted)
    program = model.compile(weft.Spec((weft.Dim("n", 2, 100_000), 4)), y)
    harness.assert_close(program(x, y), wanted)
    shapes = "--shape", "Nx4", "--shape", "2x4", "--dim", "N=2..100000"
    assert cli("compile", "model.mlir", *shapes, "-o", "model.weft").status == 0
    harness.assert_close(weft.load("model.weft", device=harness.DEVICE)(x, y), wanted)


def test_a_size_that_is_scaled_in_floats_and_a_cast_that_wraps(load):
    model = load("""
    func.func @main(%x: tensor<?xf32>) -> tensor<?xi8> {
      %c0 = arith.constant 0 : index
      %half = arith.constant 0.5 : f32
      %n = tensor.dim %x, %c0 : tensor<?xf32>
      %0 = arith.index_cast %n : index to i64
      %1 = arith.sitofp %0 : i64 to f32
      %2 = arith.mulf %1, %half : f32
      %3 = arith.fptosi %2 : f32 to i64
      %size = arith.index_cast %3 : i64 to index
      %part = tensor.extract_slice %x[0] [%size] [2] : tensor<?xf32> to tensor<?xf32>
      %y = arith.fptosi %part : tensor<?xf32> to tensor<?xi8>
      return %y : tensor<?xi8>
    }""")
    for size in (7, 256):
        x = np.arange(size, dtype=np.float32) + 0.5
        harness.check(model, x, expected=x[: size // 2 * 2 : 2].astype(np.uint8).view(np.int8))


def test_an_asserted_index_is_checked(load):
    model = load(CASES, signature="embedding", device=harness.DEVICE)
    for wrong in (-1, 5, 2**32):
        with pytest.raises(weft.Error, match="index"):
            model(random((5, 4)), np.int64([[0, wrong, 1]]))


@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_a_safe_softmax_zeroes_only_masked_rows(load, precision):
    model = load("""
    func.func @main(%q: tensor<2x32x32xf32>, %mask: tensor<32x32xf32>) -> tensor<2x32x32xf32> {
      %0 = weft.matmul %q, %q : tensor<2x32x32xf32>, tensor<2x32x32xf32> -> tensor<2x32x32xf32>
      %1 = weft.add %0, %mask : tensor<2x32x32xf32>, tensor<32x32xf32> -> tensor<2x32x32xf32>
      %2 = weft.softmax %1 axis 2 safe true : tensor<2x32x32xf32>
      %3 = weft.matmul %2, %q : tensor<2x32x32xf32>, tensor<2x32x32xf32> -> tensor<2x32x32xf32>
      return %3 : tensor<2x32x32xf32>
    }""")
    q, mask = random((2, 32, 32)) / 4, np.zeros((32, 32), np.float32)
    mask[3, 1:], mask[5, 7] = -np.inf, np.nan
    powers = np.exp(q @ q + mask)
    wanted = powers / powers.sum(-1, keepdims=True) @ q
    mask[4], wanted[:, 4] = -np.inf, 0
    harness.check(model, q, mask, expected=wanted, precision=precision)
    if precision == "f16":
        program = model.compile(device="simulator", target="nvidia", precision="f16")
        assert program.dispatches <= 2
        harness.assert_close(program(q, mask), wanted, 5e-3)


def test_bytecode_with_resources(cli, tmp_path):
    (tmp_path / "model.mlir").write_text("""
    func.func private @shift(%x: tensor<2xf32>) -> tensor<2xf32> {
      %c = arith.constant dense_resource<bias> : tensor<2xf32>
      %y = arith.addf %x, %c : tensor<2xf32>
      return %y : tensor<2xf32>
    }
    func.func @once(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = call @shift(%x) : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }
    func.func @twice(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = call @once(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %z = call @shift(%y) : (tensor<2xf32>) -> tensor<2xf32>
      return %z : tensor<2xf32>
    }
    {-# dialect_resources: { builtin: { bias: "0x400000000000803F00000040" } } #-}""")
    write = [f"{upstream.LLVM}/bin/mlir-opt", "model.mlir", "--emit-bytecode", "-o", "MODEL.MLIRBC"]
    subprocess.run(write, cwd=tmp_path, check=True)
    model = weft.load(tmp_path / "MODEL.MLIRBC", signature="twice")
    harness.check(model, np.float32([10, 20]), expected=np.float32([12, 24]))
    cli("compile", "MODEL.MLIRBC", "-o", "model.weft").refused("signature: once, twice")


def test_a_slice_is_not_inserted_past_the_end(tmp_path):
    (tmp_path / "model.mlir").write_text("""
    func.func @main(%whole: tensor<?xf32>, %part: tensor<2xf32>) -> tensor<?xf32> {
      %0 = tensor.insert_slice %part into %whole[0][2][3] : tensor<2xf32> into tensor<?xf32>
      return %0 : tensor<?xf32>
    }""")
    model, part = weft.load(tmp_path / "model.mlir", device=harness.DEVICE), np.float32([7, 8])
    harness.assert_close(model(np.zeros(4, np.float32), part), np.float32([7, 0, 0, 8]))
    with pytest.raises(weft.Error, match="must lie inside"):
        model(np.zeros(3, np.float32), part)
