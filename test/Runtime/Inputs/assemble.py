"""assemble.py OUT [STATEMENT]: writes y = (a + w) + b as a .weft file, without the compiler.

It has weights, an arena and a barrier, and tensors that end inside a 16-byte word.
The statement may change the `program`, its `kernel`, its first `dispatch` and that
one's first `binding`.
"""

import json  # noqa: F401 (statements use it)
import struct
import subprocess
import sys
from pathlib import Path

from container import pack

HERE = Path(__file__).resolve().parent
WEIGHTS = struct.pack("<6f", 0.5, 0.25, 0.5, 0.25, 0.5, 0.25)


def tensor(name):
    return {"name": name, "type": "F32", "shape": [2, 3]}


def bind(space, index=0):
    return {"space": space, "index": index, "offset": 0, "size": 24}


def add(*bindings, barrier):
    return {"groups": {"x": 1, "y": 1, "z": 1}, "bindings": bindings, "barrier": barrier}


def serialize_kernel():
    command = ["mlir-translate", "--serialize-spirv", "--no-implicit-module", HERE / "add.mlir"]
    return list(memoryview(subprocess.check_output(command)).cast("I"))


kernel = {"name": "add", "spirv": serialize_kernel(), "binding_count": 3, "threads": 32}
binding = bind("Input")
dispatch = add(binding, bind("Weights"), bind("Arena"), barrier=False)
program = {
    "inputs": [tensor("a"), tensor("b=1")],
    "outputs": [tensor("y")],
    "kernels": [kernel],
    "dispatches": [dispatch, add(bind("Arena"), bind("Input", 1), bind("Output"), barrier=True)],
    "arena_bytes": 24,
}
exec("\n".join(sys.argv[2:]))

Path(sys.argv[1]).write_bytes(pack(program, WEIGHTS))
