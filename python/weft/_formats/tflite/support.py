"""The table of operators in docs/tflite.md."""

import inspect
from collections import defaultdict

from weft._formats.tflite.node import CONVERTERS, MOVERS, QUANTIZED


def support_rows() -> list[list[str]]:
    """A row for each family and set of limits, after the headings."""
    groups = defaultdict(list)
    for kind in sorted(CONVERTERS | QUANTIZED):
        converters = [table[kind] for table in (CONVERTERS, QUANTIZED) if kind in table]
        family = converters[0].__module__.split(".")[3]
        limits = dict.fromkeys(inspect.getdoc(each) or "" for each in converters)
        mark = "†" if kind in QUANTIZED or kind in MOVERS else ""
        groups[family, " ".join(" ".join(limits).split())].append(f"`{kind}`{mark}")
    return [["Family", "Operators", "Limits"]] + [
        [family.capitalize(), ", ".join(kinds), limits]
        for (family, limits), kinds in sorted(groups.items())
    ]
