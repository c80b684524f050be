"""Quantized layers."""

from collections.abc import Callable

from weft import ops
from weft._error import Error
from weft._formats.importing import Value
from weft._formats.onnx.activations import normalize_exponentials
from weft._formats.onnx.convolution import is_depthwise
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.pooling import average
from weft._formats.onnx.quantization import quantize_dynamically, read_zero_point
from weft._formats.onnx.tensors import to_channels_first, to_channels_last, widened
from weft._formats.onnx.window import read_window
from weft._ir.tensor import Tensor, emit

# Levels, and their zero point.
_Operand = tuple[Tensor, Tensor]


def _operand(node: Node, index: int, zero_index: int) -> _Operand:
    x = node.input(index)
    return x, read_zero_point(node, zero_index, x.dtype)


def _scale(node: Node, index: int) -> Tensor:
    return widened(node.input(index))


def _convolve(node: Node, image: _Operand, taps: _Operand, bias: Tensor | None) -> Tensor:
    """The sums, in NHWC."""
    (x, x_zero), (weights, weights_zero) = image, taps
    if x.ndim not in (3, 4):
        raise Error(f"expected one or two spatial axes, got the shape {x.shape}")
    window = read_window(node, x.shape[2:], weights.shape[2:]).as_2d()
    if x.ndim == 3:
        x, weights = x[:, :, None], weights[:, :, None]
    groups, attributes = node.integer("group", 1), window.keywords()
    if is_depthwise(x, weights, groups):
        operator, weights = "integer_depthwise_conv2d", weights[:, 0].transpose(1, 2, 0)
        attributes["depth_multiplier"] = weights.shape[2] // groups
    else:
        operator, weights = "integer_conv2d", to_channels_last(weights)
        attributes["groups"] = groups
    operands = [to_channels_last(x), weights, x_zero, weights_zero]
    return emit(operator, *operands, *([] if bias is None else [bias]), **attributes)


def _as_given(node: Node, image: Tensor) -> Tensor:
    result = to_channels_first(image)
    return result[:, :, 0] if node.value(0).ndim == 3 else result


@converts("ConvInteger", limits="One or two spatial axes")
def integer_conv(node: Node) -> Value:
    return _as_given(node, _convolve(node, _operand(node, 0, 2), _operand(node, 1, 3), None))


@converts("QLinearConv", limits="One or two spatial axes")
def quantized_conv(node: Node) -> Value:
    sums = _convolve(node, _operand(node, 0, 2), _operand(node, 3, 5), node.optional(8))
    scale = _scale(node, 1) * _scale(node, 4) / _scale(node, 6)
    return _as_given(node, emit("requantize", sums, scale, node.input(7)))


def _per_row(parameter: Tensor) -> Tensor:
    return parameter[:, None] if parameter.ndim == 1 and parameter.size > 1 else parameter


def _multiply(left: _Operand, right: _Operand) -> Tensor:
    """As numpy.matmul."""
    (a, a_zero), (b, b_zero) = left, right
    matrices = a[None] if a.ndim == 1 else a, b[:, None] if b.ndim == 1 else b
    product = emit("integer_matmul", *matrices, _per_row(a_zero), b_zero)
    *batch, rows, columns = product.shape
    return product.reshape(batch + [rows] * (a.ndim > 1) + [columns] * (b.ndim > 1))


@converts("MatMulInteger")
def integer_matmul(node: Node) -> Value:
    return _multiply(_operand(node, 0, 2), _operand(node, 1, 3))


@converts("QLinearMatMul")
def quantized_matmul(node: Node) -> Value:
    sums = _multiply(_operand(node, 0, 2), _operand(node, 3, 5))
    scale = _per_row(_scale(node, 1)) * _scale(node, 4) / _scale(node, 6)
    return emit("requantize", sums, scale, node.input(7))


@converts("com.microsoft.QGemm")
def quantized_gemm(node: Node) -> Value:
    (a, a_zero), (b, b_zero) = _operand(node, 0, 2), _operand(node, 3, 5)
    a, b = a.T if node.integer("transA", 0) else a, b.T if node.integer("transB", 0) else b
    sums = _multiply((a, a_zero), (b, b_zero))
    sums = sums + node.input(6) if node.has_input(6) else sums
    scale = node.real("alpha", 1.0) * _scale(node, 1) * _scale(node, 4)
    if not node.has_input(7):
        return sums.astype("float32") * scale
    return emit("requantize", sums, scale / _scale(node, 7), read_zero_point(node, 8, a.dtype))


@converts("com.microsoft.DynamicQuantizeMatMul")
def dynamic_matmul(node: Node) -> Value:
    a, scale, zero = quantize_dynamically(node.input(0))
    y = _multiply((a, zero), _operand(node, 1, 3)).astype("float32") * (scale * node.input(2))
    return y + node.input(4) if node.has_input(4) else y


@converts("com.microsoft.MatMulIntegerToFloat")
def matmul_to_float(node: Node) -> Value:
    sums = _multiply(_operand(node, 0, 4), _operand(node, 1, 5))
    scale = _per_row(_scale(node, 2)) * _scale(node, 3)
    y = (sums.astype("float32") * scale).astype(node.value(2).dtype)
    return y + node.input(6) if node.has_input(6) else y


def _real(node: Node, index: int) -> Tensor:
    """An input that its scale and zero point follow."""
    x, zero = _operand(node, index, index + 2)
    return emit("dequantize", x, _scale(node, index + 1), zero)


def _quantize(node: Node, real: Tensor, scale_index: int, like: int = 0) -> Tensor:
    zero = read_zero_point(node, scale_index + 1, node.value(like).dtype)
    return emit("quantize", real, _scale(node, scale_index), zero)


def _global_average(node: Node, x: Tensor) -> Tensor:
    return ops.reduce(x, "mean", range(2, x.ndim), keep_dims=True)


def _softmax(node: Node, x: Tensor) -> Tensor:
    flattens = node.integer("opset", 13) < 13
    return normalize_exponentials(x, node.axis(x.ndim, -1), flattens, ops.softmax)


_UNARY: dict[str, Callable[[Node, Tensor], Tensor]] = {
    "QLinearAveragePool": average,
    "QLinearGlobalAveragePool": _global_average,
    "QLinearLeakyRelu": lambda node, x: ops.leaky_relu(x, node.real("alpha", 0.01)),
    "QLinearSigmoid": lambda _, x: ops.sigmoid(x),
    "QLinearSoftmax": _softmax,
}


@converts(*(f"com.microsoft.{name}" for name in _UNARY))
def unary(node: Node) -> Value:
    x, channels_last = _real(node, 0), node.integer("channels_last", 0)
    y = _UNARY[node.operator](node, to_channels_first(x) if channels_last else x)
    return _quantize(node, to_channels_last(y) if channels_last else y, 3)


@converts("com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def binary(node: Node) -> Value:
    combine = ops.add if node.operator == "QLinearAdd" else ops.mul
    return _quantize(node, combine(_real(node, 0), _real(node, 3)), 6)


@converts("com.microsoft.QLinearConcat")
def concat(node: Node) -> Value:
    parts = [_quantize(node, _real(node, i), 0, like=i) for i in range(2, node.input_count, 3)]
    return ops.concat(parts, node.axis(parts[0].ndim, None))


@converts("com.microsoft.QLinearWhere")
def where(node: Node) -> Value:
    return _quantize(node, ops.where(node.input(0), _real(node, 1), _real(node, 4)), 7, like=1)
