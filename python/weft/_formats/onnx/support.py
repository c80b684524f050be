"""The table of operators in docs/onnx.md."""

import sys
from collections import defaultdict

import onnx

from weft._formats.onnx.node import CONVERTERS


def support_rows() -> list[list[str]]:
    """A row for each family and set of limits, after the headings."""
    groups = defaultdict(list)
    for name, converter in sorted(CONVERTERS.items()):
        family = str(sys.modules[converter.function.__module__].__doc__).partition(".")[0]
        constant = _name_inputs(name, converter.constant)
        limits = [converter.limits, constant and f"`{constant}` must be a constant"]
        fixed = _name_inputs(name, converter.fixed)
        entry = f"`{name}`" + (fixed and f" ({fixed})")
        groups[family, "; ".join(filter(None, limits))].append(entry)
    return [["Family", "Operators (inputs that fix a shape)", "Limits"]] + [
        [family, ", ".join(entries), limits] for (family, limits), entries in sorted(groups.items())
    ]


def _name_inputs(operator: str, indices: tuple[int, ...]) -> str:
    return ", ".join(onnx.defs.get_schema(operator).inputs[index].name for index in indices)
