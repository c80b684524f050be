"""Convolutions and poolings. The items join the operator's own batch axis."""

from weft import ops
from weft._ir.tensor import Tensor, as_tensor
from weft._vmap.operation import Batch, Operation, align, batches


@batches("pool2d")
def _pool(op: Operation) -> Tensor:
    (x,) = op
    return _slide(op, x).tensor


@batches("conv2d", "depthwise_conv2d", "conv3d", "conv_transpose")
def _convolution(op: Operation) -> Tensor:
    x, filter, *bias = op
    return _convolve(op, x, [op.shared(filter, "filter")], bias).tensor


@batches("integer_conv2d", "integer_depthwise_conv2d")
def _integer_convolution(op: Operation) -> Tensor:
    x, filter, zero, filter_zero, *bias = op
    weights, weights_zero = op.shared(filter, "filter"), op.shared(filter_zero, "filter_zero")
    if not zero.is_mapped:
        return _convolve(op, x, [weights, zero.tensor, weights_zero], bias).tensor
    # As in a dynamically quantized model. The sums are linear in the zero point, even as they wrap.
    dtype = x.tensor.dtype
    without_zero = [weights, as_tensor(0, dtype), weights_zero]
    sums = _convolve(op, x, without_zero, bias)
    per_level = op.repeat(ops.broadcast(as_tensor(1, dtype), x.shape), *without_zero)
    total, levels, step = align([sums, zero, op.as_shared(per_level)], op.result.shape)
    return total - levels.astype(total.dtype) * step


def _convolve(op: Operation, x: Batch, parameters: list[Tensor], bias: list[Batch]) -> Batch:
    if not any(each.is_mapped for each in bias):
        return _slide(op, x, *parameters, *(each.tensor for each in bias))
    after_channels = op.layout("input_layout").partition("C")[2]
    column = bias[0].reshape(*bias[0].shape, *[1] * len(after_channels))
    sums, addend = align([_slide(op, x, *parameters), column], op.result.shape)
    return op.as_mapped((sums.astype(addend.dtype) + addend).astype(op.result.dtype))


def _slide(op: Operation, x: Batch, *parameters: Tensor) -> Batch:
    if not x.is_mapped:
        return op.as_shared(op.repeat(x.tensor, *parameters))
    if "N" in (layout := op.layout("input_layout")):
        return op.as_mapped(op.repeat(x.whole(folded=True), *parameters))
    return op.as_mapped(op.repeat(x.whole(), *parameters, input_layout=f"N{layout}"))
