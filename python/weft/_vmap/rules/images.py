"""Operators on whole images. The items become a batch of images, or join the one that they are."""

import numpy as np

from weft import ops
from weft._ir.tensor import Tensor, arange
from weft._vmap.operation import Batch, Operation, batches


@batches("dilate", "erode", "median", "filter", "resize", "histogram", "mean_stddev")
@batches("rgb_to_yuv", "yuv_to_rgb")
def _on_images(op: Operation) -> Tensor:
    return op.repeat(*map(_as_images, op))


@batches("warp", "remap")
def _sample(op: Operation) -> Tensor:
    """A shared image is broadcast, which is a view: each item reads the one copy."""
    src, where = op
    rank = 2 if op.operator == "warp" else 3
    if not where.is_mapped and where.ndim == rank:
        return op.repeat(_as_images(src), where.tensor)
    if src.ndim < 4:
        return op.repeat(_as_images(src), where.whole())
    each = where.broadcast((src.shape[0], *where.shape[-rank:]))
    return op.repeat(_as_images(src), each.whole(folded=True))


@batches("grid_sample")
def _grid_sample(op: Operation) -> Tensor:
    return op.repeat(*(x.whole(folded=True) for x in op))


@batches("roi_align")
def _roi_align(op: Operation) -> Tensor:
    x, boxes, images = op
    if not x.is_mapped:
        return op.repeat(x.tensor, boxes.whole(folded=True), images.whole(folded=True))
    # An index is clamped to the images of its own item.
    own = ops.minimum(ops.relu(ops.cast(images.whole(), np.int32)), x.shape[0] - 1)
    among_all = own + arange(0, x.count)[:, None] * x.shape[0]
    return op.repeat(
        x.whole(folded=True), boxes.whole(folded=True), among_all.reshape(among_all.size)
    )


def _as_images(x: Batch) -> Tensor:
    """[N, H, W, C]"""
    if x.ndim == 4:
        return x.whole(folded=True)
    return (x.reshape(*x.shape, 1) if x.ndim == 2 else x).whole()
