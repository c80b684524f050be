"""Detection."""

import math

import numpy as np

from weft import ops
from weft._error import Error
from weft._formats.importing import positions, stack
from weft._formats.onnx.node import Node, converts
from weft._formats.onnx.tensors import widened
from weft._formats.onnx.values import Counted, Item
from weft._ir.tensor import as_tensor, emit


@converts("NonMaxSuppression", fixed=(2,), limits="[A fixed capacity, and a count](#detectors)")
def non_max_suppression(node: Node) -> Item:
    boxes, scores = widened(node.input(0)), widened(node.input(1))
    if boxes.ndim != 3 or scores.ndim != 3:
        raise Error(f"expected boxes and scores of rank 3, got {boxes.shape} and {scores.shape}")
    if node.integer("center_point_box", 0):
        centres, half_sizes = boxes[..., :2], boxes[..., 2:] * 0.5
        boxes = ops.concat([centres - half_sizes, centres + half_sizes], -1)
    images, classes, candidates = scores.shape
    each = min(node.whole(2) if node.has_input(2) else 0, candidates, node.builder.max_boxes)
    if each <= 0 or not scores.size:
        return np.empty((0, 3), np.int64)
    iou = node.input(3).reshape(()) if node.has_input(3) else as_tensor(0.0)
    min_score = node.input(4).reshape(()) if node.has_input(4) else as_tensor(-math.inf)
    kept = emit("nms", boxes, scores, iou, min_score, capacity=each).reshape(images * classes, each)

    # Each class of each image is a group. ONNX lists the groups' boxes without gaps.
    counts = ops.reduce(kept >= 0, "sum", 1)
    ends, rows = emit("cumsum", counts, axis=0), positions(kept.size)
    group = ops.reduce(ends <= rows[:, None], "sum", 1)
    box = ops.gather(kept.reshape(-1), group * each + rows - ops.gather(ends - counts, group))
    image = ops.div(group, classes)
    return Counted(stack([image, group - image * classes, box], 1).astype("int64"), 0, ends[-1])
