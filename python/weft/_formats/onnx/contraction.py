"""Matrix products."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.node import Node, converts
from weft._ir.extent import is_same, require_equal
from weft._ir.tensor import Tensor
from weft._types import Size
from weft.ops._reduction import reduce_in_type

# A tensor, and a label for each of its axes.
_Term = tuple[Tensor, list[str]]


def multiply(a: Tensor, b: Tensor) -> Tensor:
    """As numpy.matmul, for integers too."""
    if a.dtype.kind == "f":
        return a @ b
    complaint = f"cannot multiply the shapes {a.shape} and {b.shape}"
    if min(a.ndim, b.ndim) < 1:
        raise Error(complaint)
    require_equal(a.shape[-1], b.shape[-min(b.ndim, 2)], complaint)
    if b.ndim == 1:
        return reduce_in_type(a * b, "sum", -1)
    return reduce_in_type(a[..., None] * (b if a.ndim == 1 else b[..., None, :, :]), "sum", -2)


@converts("MatMul")
def matmul(node: Node) -> Value:
    return multiply(node.input(0), node.input(1))


@converts("Gemm")
def gemm(node: Node) -> Value:
    node.ignore("broadcast")
    a, b = node.input(0), node.input(1)
    if b.ndim != 2 or (a.ndim != 2 and node.opset < 29):
        raise Error(f"expected two matrices, got the shapes {a.shape} and {b.shape}")
    if node.integer("transA", 0) and a.ndim > 1:
        a = a.transpose(*range(a.ndim - 2), -1, -2)
    product = multiply(a, b.T if node.integer("transB", 0) else b)
    alpha, beta = node.real("alpha", 1.0), node.real("beta", 1.0)
    if alpha != 1:
        product = ops.mul(product, alpha)
    if not node.has_input(2) or beta == 0:
        return product
    total = product + (node.input(2) if beta == 1 else ops.mul(node.input(2), beta))
    complaint = f"C of shape {node.value(2).shape} does not broadcast to {product.shape}"
    require_equal(total.shape, product.shape, complaint)
    return total


@converts("Einsum", limits="Operands are multiplied from left to right")
def einsum(node: Node) -> Value:
    terms, wanted = _parse(node.text("equation").replace(" ", ""), node.inputs())
    extents: dict[str, Size] = {}
    for x, labels in terms:
        for label, extent in zip(labels, x.shape, strict=True):
            if not is_same(extent, 1):
                first = extents.setdefault(label, extent)
                complaint = f"the axis '{label}' has the extents {first} and {extent}"
                require_equal(first, extent, complaint)
    result, *rest = (_take_diagonals(_drop_units(term)) for term in terms)
    while rest:
        term = rest.pop(0)
        result = _contract(result, term, {*wanted, *(label for _, of in rest for label in of)})
    result = _sum_others(result, wanted)
    ordered = _arrange(result, [label for label in wanted if label in result[1]])
    return ordered.reshape([extents.get(label, 1) for label in wanted])


def _parse(equation: str, operands: Sequence[Tensor]) -> tuple[list[_Term], list[str]]:
    """The axes of an ellipsis get numbers for labels, which count from the last."""
    left, arrow, right = equation.partition("->")
    parts = left.split(",")
    well_formed = all(re.fullmatch(r"[A-Za-z]*(\.\.\.)?[A-Za-z]*", x) for x in [*parts, right])
    if not well_formed or len(parts) != len(operands):
        raise Error(f"'{equation}' is not an equation for {len(operands)} operands")

    def spell(part: str, hidden: int) -> list[str]:
        before, dots, after = part.partition("...")
        return [*before, *(str(i) for i in range(hidden if dots else 0, 0, -1)), *after]

    terms = [(x, spell(p, x.ndim - len(p) + 3)) for x, p in zip(operands, parts, strict=True)]
    uses = Counter(label for _, labels in terms for label in labels)
    if not arrow:
        right = "..." + "".join(sorted(x for x, n in uses.items() if n == 1 and x.isalpha()))
    wanted = spell(right, sum(map(str.isdigit, uses)))
    ranks_fit = all(x.ndim == len(labels) for x, labels in terms)
    if not ranks_fit or len(uses.keys() & wanted) != len(wanted):
        raise Error(f"'{equation}' does not suit the shapes {[x.shape for x in operands]}")
    return terms, wanted


def _drop_units(term: _Term) -> _Term:
    """An axis of extent 1 broadcasts, as if the operand lacked it."""
    x, labels = term
    kept = [axis for axis, extent in enumerate(x.shape) if not is_same(extent, 1)]
    return x.reshape([x.shape[axis] for axis in kept]), [labels[axis] for axis in kept]


def _take_diagonals(term: _Term) -> _Term:
    x, labels = term
    for label, count in Counter(labels).items():
        if count > 1:
            order = sorted(range(x.ndim), key=[each == label for each in labels].__getitem__)
            x, labels = x.transpose(order), [labels[axis] for axis in order[: 1 - count]]
            extent = int(x.shape[-1])
            step = sum(extent**power for power in range(count))
            x = x.reshape(*x.shape[:-count], extent**count)[..., ::step]
    return x, labels


def _sum_others(term: _Term, kept: Collection[str]) -> _Term:
    x, labels = term
    summed = [axis for axis, label in enumerate(labels) if label not in kept]
    return reduce_in_type(x, "sum", summed), [label for label in labels if label in kept]


def _arrange(term: _Term, order: Sequence[str]) -> Tensor:
    return ops.transpose(term[0], [term[1].index(label) for label in order])


def _contract(a: _Term, b: _Term, kept: set[str]) -> _Term:
    a, b = _sum_others(a, kept | set(b[1])), _sum_others(b, kept | set(a[1]))
    extents = dict(zip(a[1] + b[1], a[0].shape + b[0].shape, strict=True))
    batch = [label for label in a[1] if label in b[1] and label in kept]
    inner = [label for label in a[1] if label not in kept]
    rows = [label for label in a[1] if label not in b[1]]
    columns = [label for label in b[1] if label not in a[1]]

    def as_matrices(term: _Term, *sides: list[str]) -> Tensor:
        sizes = [math.prod(extents[label] for label in side) for side in sides]
        x = _arrange(term, batch + sides[0] + sides[1])
        return x.reshape([*x.shape[: len(batch)], *sizes])

    left, right = as_matrices(a, rows, inner), as_matrices(b, inner, columns)
    labels = batch + rows + columns
    product = multiply(left, right) if inner else left * right
    return product.reshape([extents[label] for label in labels]), labels
