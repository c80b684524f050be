"""Non-maximum suppression, against ONNX Runtime."""

import numpy as np
import pytest

import weft
from against_runtime import run_node
from harness import DEVICE, random
from weft import ops


def _detections(batch, classes, count, spread):
    """Boxes with their corners in either order."""
    centres, sizes = random((batch, count, 2)) * spread, random((batch, count, 2), seed=1) + 2
    flips = np.sign(random((batch, count, 2), seed=2))
    boxes = np.concatenate([centres - sizes * flips, centres + sizes * flips], -1)
    return boxes, random((batch, classes, count), seed=3).round(2)


def _suppress(boxes, scores, iou, capacity, least):
    limits = np.array([capacity]), np.float32([iou]), np.float32([least])
    indices = np.full((*scores.shape[:2], capacity), -1)
    counts = np.zeros(scores.shape[:2], np.int32)
    for image, kind, box in run_node("NonMaxSuppression", boxes, scores, *limits):
        indices[image, kind, counts[image, kind]] = box
        counts[image, kind] += 1
    return indices, counts


@pytest.mark.parametrize(
    ("batch", "classes", "count", "spread", "iou", "capacity", "least"),
    [
        (1, 1, 1, 1, 0.5, 1, -9),
        (2, 3, 20, 2, 0.3, 30, 0),
        (1, 2, 700, 9, 0.0, 700, -1),
        (1, 1, 700, 50, 0.5, 300, -9),
        (1, 1, 40, 1, 0.5, 5, 9),
        (1, 2, 8400, 6, 0.2, 8400, 0),
        (1, 1, 25000, 3, 0.1, 200, -9),
    ],
)
def test_against_onnx_runtime(check, batch, classes, count, spread, iou, capacity, least):
    boxes, scores = _detections(batch, classes, count, spread)
    check(
        lambda boxes, scores: ops.nms(boxes, scores, iou, capacity, score_threshold=least),
        boxes,
        scores,
        expected=_suppress(boxes, scores, iou, capacity, least),
    )


def test_one_list_of_boxes_with_thresholds_given_at_run_time(check):
    boxes, scores = _detections(1, 1, 50, 3)
    indices, count = _suppress(boxes, scores, 0.4, 60, -0.5)
    check(
        lambda boxes, scores, iou, least: ops.nms(boxes, scores, iou, 60, score_threshold=least),
        boxes[0],
        scores[0, 0],
        np.float32(0.4),
        np.float32(-0.5),
        expected=(indices[0, 0], count[0, 0]),
    )


def test_an_overlap_of_exactly_the_threshold_is_kept(target):
    scores, iou = np.float32([2, 1]), np.float32(0)
    function = weft.jit(lambda boxes, scores, iou: ops.nms(boxes, scores, iou, 2)[1])
    program = function.compile(np.zeros((2, 4), "f"), scores, iou, device=DEVICE, target=target)
    for width in np.arange(2, 40, dtype=np.float32):
        boxes, iou = np.float32([[0, 0, 1, width], [0, 0, 1, 1]]), 1 / width
        assert program(boxes, scores, iou) == 2
        assert program(boxes, scores, np.nextafter(iou, np.float32(0))) == 1


def test_nan_scores_empty_boxes_and_no_boxes(check):
    boxes = np.float16([[0, 0, 2, 2], [0, 0, 2, 2], [1, 1, 1, 1], [1, 1, 1, 1], [0, 0, 2, 2]])
    check(
        lambda b, s: (*ops.nms(b, s, 0.5, 4), *ops.nms(b[:0], s[:0], 0.5, 2)),
        boxes,
        np.float16([np.nan, 1, 3, 2, 1]),
        expected=([2, 3, 1, -1], 3, [-1, -1], 0),
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.nms(x, x[0], 0.5, 3), r"got \(5, 4\) and \(4,\)"),
        (lambda x: ops.nms(x, x[:, 0], 50, 3), "iou must be from 0 to 1"),
        (lambda x: ops.nms(x, x[:, 0], x, 3), "iou must be one number"),
        (lambda x: ops.nms(x, x[:, 0], 0.5, -1), "capacity >= 0"),
        (lambda x: ops.nms(x > 0, x[:, 0], 0.5, 3), "boxes must hold float32"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(weft.Error, match=message):
        weft.jit(call).compile(random((5, 4)), target="baseline")


def test_a_capacity_beyond_shared_memory_is_refused():
    specs = weft.Spec((200000, 4), "float32"), weft.Spec((200000,), "float32")
    weft.jit(lambda b, s: ops.nms(b, s, 0.5, 3900)).compile(*specs, target="baseline")
    with pytest.raises(weft.Error, match=r"weft\.nms.* bytes of shared memory"):
        weft.jit(lambda b, s: ops.nms(b, s, 0.5, 5000)).compile(*specs, target="baseline")


@pytest.mark.parametrize("take", [ops.gather, lambda boxes, kept: boxes[kept]])
def test_the_kept_boxes_of_none_are_none(take):
    @weft.jit(device=DEVICE)
    def keep(boxes, scores):
        indices, count = ops.nms(boxes, scores, 0.4, 20)
        return take(boxes, indices[:count])

    assert keep(np.zeros((0, 4), np.float32), np.zeros(0, np.float32)).shape == (0, 4)
