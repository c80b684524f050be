"""Writes TOSA functions, and runs them on the CPU through MLIR's own lowering to Linalg."""

import subprocess
from dataclasses import dataclass

import numpy as np

import weft

_LLVM = "/usr/lib/llvm-22"
_NAMES = {"bool": "i1", "float16": "f16", "float32": "f32"}
_LOWERING = """builtin.module(
    func.func(tosa-optional-decompositions, tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg,
              tosa-to-arith{include-apply-rescale=true}, tosa-to-tensor),
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops
                       function-boundary-type-conversion=identity-layout-map},
    convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
    convert-math-to-llvm, convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)"""


def _element(dtype):
    return _NAMES.get(dtype.name) or f"i{8 * dtype.itemsize}"


def _type(shape, element):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"


def _dense(array):
    if array.dtype == bool:
        return f"dense<{str(array.tolist()).lower()}>"
    return f'dense<"0x{array.tobytes().hex()}">'


def _attribute(value):
    if isinstance(value, tuple):
        return f"array<i64: {', '.join(map(str, value))}>"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value} : i32" if isinstance(value, int) else value


@dataclass
class Value:
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        if self.element == "index":
            return f"!tosa.shape<{self.shape[0]}>"
        return _type(self.shape, self.element)


class Program:
    """Operands are Values, arrays for constants, or tuples for shapes."""

    def __init__(self):
        self.arrays, self._inputs, self._outputs, self._lines = [], [], [], []

    def input(self, array):
        self.arrays.append(array)
        self._inputs.append(Value(f"%arg{len(self._inputs)}", array.shape, _element(array.dtype)))
        return self._inputs[-1]

    def constant(self, array, element=None):
        """`element` names an integer type that NumPy lacks."""
        values = f"dense<{array.tolist()}>" if element else _dense(array)
        element = element or _element(array.dtype)
        values = f"{values} : {_type(array.shape, element)}"
        return self.inner("const", shape=array.shape, element=element, values=values)

    def inner(self, operator, *operands, shape=None, element=None, **attributes):
        """The result is like the first operand, unless `shape` or `element` say otherwise."""
        operands = [self._as_value(operand) for operand in operands]
        result = Value(
            f"%{len(self._lines)}",
            operands[0].shape if shape is None else shape,
            element or operands[0].element,
        )
        names, types = (", ".join(getattr(x, key) for x in operands) for key in ("name", "type"))
        given = ", ".join(f"{key} = {_attribute(value)}" for key, value in attributes.items())
        self._lines.append(
            f'{result.name} = "tosa.{operator}"({names}) {{{given}}} : ({types}) -> {result.type}'
        )
        return result

    def output(self, *arguments, **keywords):
        """As `inner`, and the function returns the result."""
        self._outputs.append(self.inner(*arguments, **keywords))

    def _as_value(self, operand):
        if isinstance(operand, tuple):
            values = f"dense<{list(operand)}> : tensor<{len(operand)}xindex>"
            return self.inner("const_shape", shape=(len(operand),), element="index", values=values)
        return operand if isinstance(operand, Value) else self.constant(operand)

    def text(self):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self._inputs)
        names, types = (", ".join(getattr(x, k) for x in self._outputs) for k in ("name", "type"))
        lines = [f"func.func @model({arguments}) -> ({types}) {{", *self._lines]
        return "\n".join([*lines, f"return {names} : {types}", "}\n"])

    def load(self, folder):
        (folder / "model.mlir").write_text(self.text())
        return weft.load(folder / "model.mlir")

    def run_upstream(self):
        dtypes = {_element(dtype): dtype for dtype in map(np.dtype, "?bhilef")}
        wanted = [np.empty(x.shape, dtypes[x.element]) for x in self._outputs]
        lower = [f"{_LLVM}/bin/mlir-opt", f"--pass-pipeline={' '.join(_LOWERING.split())}"]
        lowered = subprocess.check_output(lower, input=(self.text() + self._main(wanted)).encode())
        run = [f"{_LLVM}/bin/mlir-runner", "--entry-point-result=void", "--O0"]
        run.append(f"--shared-libs={_LLVM}/lib/libmlir_c_runner_utils.so")
        data = subprocess.check_output(run, input=lowered)
        for array in wanted:
            array[...] = np.frombuffer(data, array.dtype, array.size).reshape(array.shape)
            data = data[array.nbytes :]
        return tuple(wanted)

    def _main(self, results):
        """Calls the function, and writes its results' bytes to standard output."""
        pairs = zip(self._inputs, self.arrays, strict=True)
        lines = [f"{x.name} = arith.constant {_dense(array)} : {x.type}" for x, array in pairs]
        names, types = (", ".join(getattr(x, k) for x in self._inputs) for k in ("name", "type"))
        returned = ", ".join(x.type for x in self._outputs)
        lines.append(f"%all:{len(results)} = call @model({names}) : ({types}) -> ({returned})")
        lines.append("%out = arith.constant 1 : i32")
        for i, (x, array) in enumerate(zip(self._outputs, results, strict=True)):
            memref = x.type.replace("tensor", "memref")
            lines += [
                f"%t{i} = bufferization.alloc_tensor() copy(%all#{i}) : {x.type}",
                f"%b{i} = bufferization.to_buffer %t{i} read_only : {x.type} to {memref}",
                f"%p{i} = memref.extract_aligned_pointer_as_index %b{i} : {memref} -> index",
                f"%n{i} = arith.constant {array.nbytes} : index",
                f"call @write(%out, %p{i}, %n{i}) : (i32, index, index) -> ()",
            ]
        head = "func.func private @write(i32, index, index)\nfunc.func @main() {"
        return "\n".join([head, *lines, "return", "}"])
