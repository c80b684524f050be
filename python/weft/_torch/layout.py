"""Where a tensor's elements lie in memory."""

from typing import NamedTuple

import torch


class Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    device: torch.device

    @staticmethod
    def of(tensor: torch.Tensor) -> "Layout":
        return Layout(tensor.shape, tensor.stride(), tensor.dtype, tensor.device)

    @property
    def span(self) -> int:
        """How many elements' room there is from the first to the end of the last."""
        if 0 in self.shape:
            return 0
        return 1 + sum((n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True))

    @property
    def may_overlap(self) -> bool:
        """Whether two elements might have one address, as after expand() or unfold()."""
        reach = 0
        for stride, extent in sorted(zip(self.strides, self.shape, strict=True)):
            if extent > 1 and stride <= reach:
                return 0 not in self.shape
            reach += (extent - 1) * stride
        return False

    def allocate(self) -> torch.Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=self.device)


def fill(target: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """Like copy_, which refuses an expanded target."""
    once = tuple(slice(None if stride else 1) for stride in target.stride())
    target[once].copy_(values[once])
    return target
