"""The package is layered. Imports inside functions and for type checkers count too."""

import graphlib
import subprocess
import sys

import grimp
from importlinter.cli import lint_imports

from harness import ROOT


def test_the_packages_keep_the_layers_of_pyproject():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_no_module_is_in_a_cycle():
    """The layers would let a module import from the __init__.py that imports it."""
    graph = grimp.build_graph("weft", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("weft._ir.tensor") < order.index("weft.ops") < order.index("weft")


def test_importing_weft_leaves_out_the_slow_packages():
    script = "import sys, weft; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PIL", "onnx", "tflite", "torch"}.intersection(loaded)
