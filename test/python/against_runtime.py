"""One ONNX operator, as ONNX Runtime computes it."""

import io

import numpy as np

from onnx_models import one_node, run_onnx_runtime


def run_node(operator, x, *constants, **attributes):
    model = one_node(io.BytesIO(), operator, x, *constants, opset=20, **attributes)
    results = run_onnx_runtime(model.getvalue(), x)
    return results[0] if len(results) == 1 else results


def run_on_channels_last(operator, x, *constants, **attributes):
    result = run_node(operator, np.moveaxis(x, -1, 1), *constants, **attributes)
    return np.moveaxis(result, 1, -1)


def to_onnx_pads(pad):
    return [*pad[::2], *pad[1::2]]
