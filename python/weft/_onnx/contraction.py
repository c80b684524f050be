"""Matrix products."""

from weft import ops
from weft._error import Error
from weft._onnx.node import Node, Value, converts


@converts("MatMul")
def matmul(node: Node) -> Value:
    return node.input(0) @ node.input(1)


@converts("Gemm")
def gemm(node: Node) -> Value:
    a, b = node.input(0), node.input(1)
    if b.ndim != 2 or (a.ndim != 2 and node.opset < 29):
        raise Error(f"expected two matrices, got the shapes {a.shape} and {b.shape}")
    if node.integer("transA", 0) and a.ndim > 1:
        a = a.transpose(*range(a.ndim - 2), -1, -2)
    product = a @ (b.T if node.integer("transB", 0) else b)
    alpha, beta = node.real("alpha", 1.0), node.real("beta", 1.0)
    if alpha != 1:
        product = ops.mul(product, alpha)
    if not node.has_input(2) or beta == 0:
        return product
    total = product + (node.input(2) if beta == 1 else ops.mul(node.input(2), beta))
    if total.shape != product.shape:
        raise Error(f"C of shape {node.value(2).shape} does not broadcast to {product.shape}")
    return total
