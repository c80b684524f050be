"""How compile time and memory grow with the graph.

Each measurement is a process of its own that loads a file and compiles it, after a graph of a few
nodes has warmed it up. Time is processor time. Memory is the peak resident size beyond Python's
and the libraries' own. A figure is the median of several, taken in turns with the other size's.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import weft

_SHAPE = (1, 16, 8, 8)
_FEW_NODES = 20
_ALLOWED_GROWTH = 1.2  # Over proportion, for ten times the nodes.


class Network:
    def __init__(self) -> None:
        self.graph = helper.make_graph([], "scaling", [], [])
        self.graph.input.append(helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, _SHAPE))
        self._random = np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self.graph.node)

    def add(self, operator: str, *inputs: str, **attributes: object) -> str:
        name = f"{operator}_{len(self)}"
        self.graph.node.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def weights(self, *shape: int) -> str:
        name = f"weights_{len(self.graph.initializer)}"
        values = self._random.uniform(0.01, 0.1, shape).astype(np.float32)
        self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name

    def convolve(self, x: str, side: int = 1) -> str:
        return self.add("Conv", x, self.weights(16, 16, side, side), pads=[side // 2] * 4)


def maps(net: Network, nodes: int) -> list[str]:
    """A chain of elementwise operators, whose constants make every kernel another."""
    x = "x"
    while len(net) < nodes:
        x = net.add("Sigmoid", net.add("Mul", x, net.weights()))
    return [x]


def chain(net: Network, nodes: int) -> list[str]:
    x = "x"
    while len(net) < nodes:
        statistics = [net.weights(16) for _ in range(4)]
        x = net.add("Relu", net.add("BatchNormalization", net.convolve(x), *statistics))
    return [x]


def ladder(net: Network, nodes: int) -> list[str]:
    x = "x"
    while len(net) < nodes:
        x = net.add("Relu", net.add("Add", x, net.convolve(net.add("Relu", net.convolve(x, 3)))))
    return [x]


def transformer(net: Network, nodes: int) -> list[str]:
    x = "x"
    while len(net) < nodes:
        centred = net.add("Sub", x, net.add("ReduceMean", x, axes=[3]))
        variance = net.add("ReduceMean", net.add("Mul", centred, centred), axes=[3])
        normal = net.add("Div", centred, net.add("Sqrt", variance))
        query, key, value = (net.add("MatMul", normal, net.weights(8, 8)) for _ in range(3))
        scores = net.add("MatMul", query, net.add("Transpose", key, perm=[0, 1, 3, 2]))
        x = net.add("Add", x, net.add("MatMul", net.add("Softmax", scores), value))
    return [x]


def heads(net: Network, nodes: int) -> list[str]:
    """One tensor is read by every branch, and each branch is an output."""
    stem = net.convolve("x")
    return [net.add("Relu", net.convolve(stem)) for _ in range(nodes // 2)]


def fan(net: Network, nodes: int) -> list[str]:
    """Those branches, all alive at once, and summed."""
    total, *branches = heads(net, nodes * 2 // 3)
    for branch in branches:
        total = net.add("Add", total, branch)
    return [total]


def concat(net: Network, nodes: int) -> list[str]:
    return [net.add("Concat", *heads(net, nodes), axis=1)]


def constants(net: Network, nodes: int) -> list[str]:
    """A chain of operators on constants, of which the network uses every step."""
    x, constant = "x", net.weights(16, 8, 8)
    while len(net) < nodes:
        constant = net.add("Sigmoid", constant)
        x = net.add("Add", net.convolve(x), constant)
    return [x]


FAMILIES: dict[str, Callable[[Network, int], list[str]]] = {
    family.__name__: family
    for family in (maps, chain, ladder, transformer, heads, fan, concat, constants)
}


def save(family: str, nodes: int, folder: Path) -> Path:
    net = Network()
    net.graph.output.extend(map(helper.make_empty_tensor_value_info, FAMILIES[family](net, nodes)))
    path = folder / f"{family}_{nodes}.onnx"
    onnx.save(helper.make_model(net.graph, opset_imports=[helper.make_opsetid("", 17)]), path)
    run("-m", "weft", "import", path, "-o", path.with_suffix(".mlir"))
    return path


def run(*arguments: object) -> str:
    uncached = os.environ | {"WEFT_CACHE_DIR": ""}
    return subprocess.check_output([sys.executable, *map(str, arguments)], env=uncached, text=True)


def get_peak_mib() -> float:
    # getrusage's peak would include that of the process that started this one.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def compile_and_report(warm_up: Path, path: Path, target: str, precision: str | None) -> None:
    weft.load(warm_up)
    idle = get_peak_mib()
    weft.load(warm_up, target=target, precision=precision).compile()
    start = time.process_time()
    weft.load(path, target=target, precision=precision).compile()
    print(time.process_time() - start, get_peak_mib() - idle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES))
    parser.add_argument("--formats", nargs="+", choices=["onnx", "mlir"], default=["onnx", "mlir"])
    parser.add_argument("--nodes", type=int, default=20000, help="compared with a tenth as many")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--target", default="nvidia")
    parser.add_argument("--precision", choices=["f16"])
    parser.add_argument("--compile", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.compile:
        compile_and_report(*options.compile, options.target, options.precision)
        return

    flags = ["--target", options.target, *["--precision", "f16"] * bool(options.precision)]
    sizes = (_FEW_NODES, options.nodes // 10, options.nodes)
    print(
        f"| Graph | From | Seconds at {sizes[1]:,} | at {sizes[2]:,} | Ratio | MiB | MiB | Ratio |"
    )
    print("|---" * 8 + "|")
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        for family in options.families:
            paths = [save(family, nodes, Path(folder)) for nodes in sizes]
            for kind in options.formats:
                few, *files = (path.with_suffix(f".{kind}") for path in paths)
                costs = [
                    [run(__file__, "--compile", few, file, *flags).split() for file in files]
                    for _ in range(options.repeats)
                ]
                small, large = np.median(np.array(costs, float), axis=0)
                ratios = large / small
                worst = max(worst, *ratios)
                cells = itertools.chain(*zip(small, large, ratios, strict=True))
                print(f"| {family} | {kind} |", *(f"{cell:.1f} |" for cell in cells), flush=True)
    if worst > 10 * _ALLOWED_GROWTH:
        sys.exit(f"ten times the nodes cost {worst:.1f} times as much")


if __name__ == "__main__":
    main()
