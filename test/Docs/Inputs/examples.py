"""Wraps each one-operator example of a page in a function that supplies its operands."""

import re
import sys
from pathlib import Path

for index, example in enumerate(
    re.findall(r"```mlir\n(.*?)```", Path(sys.argv[1]).read_text(), re.S)
):
    operands = re.findall(r"%\w+", example)[1:]
    types = re.findall(r"tensor<.*?>", example)
    arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(operands, types, strict=False))
    print(f"func.func @example_{index}({arguments}) {{\n{example}return\n}}")
