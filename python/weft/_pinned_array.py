"""NumPy arrays that a device reads and writes directly."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from weft._runtime.device import open_device
from weft._runtime.options import Options
from weft._types import Array, Spec, as_ints


def pinned_array(
    shape: int | Iterable[int], dtype: DTypeLike = "float32", device: str | int | None = None
) -> Array:
    """A NumPy array of zeros, which a device reads with no copy on the host.

    A call that is given one, or a view of one, has its large results written into such memory
    too. `device` is as for `to_device`. For the simulator and the interpreter, it is a plain array.
    """
    spec, options = Spec(as_ints("shape", shape), dtype), Options(device=device)
    if options.interprets:
        return np.zeros(spec.shape, spec.dtype)
    return open_device(options.selector).create_pinned_array(spec)
