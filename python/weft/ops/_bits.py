"""Masks as bits, which can be counted and listed with a scan of one element in 32."""

import math

import numpy as np

from weft._ir.extent import bounds, ceil_div, require_at_least
from weft._ir.tensor import Tensor, arange, emit
from weft._types import Shape, Size
from weft.ops._elementwise import clamp, div
from weft.ops._logic import where
from weft.ops._reduction import reduce_in_type
from weft.ops._views import gather, pad

WORD = 32
# Twice a position, and a row more, must fit an int32.
MAX_POSITIONS = 2**29


class Raster:
    """Numbers the pixels of planes [P, H, W] in one line of bits.

    A blank word ends each row and a blank row precedes each plane, so no pixel has a neighbour
    that it lacks in the image. Position 0 is a sentinel, which is set and touches nothing. Lists
    of set bits are therefore never empty.
    """

    def __init__(self, shape: Shape) -> None:
        self.planes, self.height, self.width = shape
        self._words = ceil_div(self.width, WORD)
        self.stride = (self._words + 1) * WORD
        self._plane_stride = (self.height + 1) * self.stride
        complaint = f"the image must have fewer than 2**29 pixels, with its margins, got {shape}"
        require_at_least(MAX_POSITIONS, self.planes * self._plane_stride + WORD, complaint)

    def pack(self, mask: Tensor) -> Tensor:
        """Booleans as int32 words, lowest bit first."""
        return self._frame(_join_bits(self._split_rows(mask)))

    def pack_both(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """As `pack`, but in one pass, so that what the masks share is computed once."""
        half = WORD // 2
        pairs = self._split_rows(first) | (self._split_rows(second) << half)
        halves = _join_bits(pairs.reshape(*pairs.shape[:3], 2, half))
        low, high, mask = halves[..., 0], halves[..., 1], 2**half - 1
        return (
            self._frame((low & mask) | (high << half)),
            self._frame(((low >> half) & mask) | (high & ~mask)),
        )

    def spread(self, values: Tensor) -> Tensor:
        """A value for each word, as [P, H, words, 1], to broadcast over the word's bits."""
        return values[1:].reshape(self.planes, self.height + 1, self._words + 1, 1)[:, 1:, :-1]

    def unpack(self, values: Tensor) -> Tensor:
        """From [P, H, words, 32] to [P, H, W]."""
        return values.reshape(self.planes, self.height, self._words * WORD)[:, :, : self.width]

    def plane_starts(self) -> Tensor:
        """The position at which each plane begins, and that at which the last one ends."""
        return arange(0, self.planes + 1) * self._plane_stride + WORD

    def locate(self, positions: Tensor) -> tuple[Tensor, Tensor]:
        """(x, y) in the first plane."""
        row = div(positions - WORD, self.stride)
        return positions - WORD - row * self.stride, row - 1

    def _split_rows(self, mask: Tensor) -> Tensor:
        whole = pad(mask, (0, 0, 0), (0, 0, self._words * WORD - self.width))
        return whole.reshape(self.planes, self.height, self._words, WORD).astype(np.int32)

    def _frame(self, rows: Tensor) -> Tensor:
        words = pad(rows, (0, 1, 0), (0, 0, 1))
        return pad(words.reshape((words.size,)), (1,), (0,), border_value=1)


class Bits:
    """A line of bits that knows how many are set before each position."""

    def __init__(self, words: Tensor) -> None:
        self.words = words
        self.sums = emit("cumsum", count_ones(words), axis=0)

    def count(self, most: Size, group: int = 1) -> Size:
        """The number of groups of set bits, as an extent: the sentinel's, and up to `most`."""
        return self.words._graph.add_count(div(self.sums[-1], group) - 1, most) + 1

    def rank(self, positions: Tensor) -> Tensor:
        """How many are set before each position, which may lie outside the line."""
        positions = clamp(positions, 0)
        index = positions >> 5
        # The last word is blank but for its lowest bit.
        bit = where(index < self.words.shape[0], positions & 31, 31)
        return gather(self.sums, index) - count_ones(gather(self.words, index) & (-1 << bit))

    def select(self, ranks: Tensor) -> Tensor:
        """The positions of the set bits that have these ranks."""
        index = ranks & 0
        # A probe past the end reads the total, which is above every rank.
        for step in _halving_steps(min(bounds(self.words.shape[0])[1], MAX_POSITIONS // WORD)):
            index = index + (gather(self.sums, index + (step - 1)) <= ranks).astype(np.int32) * step
        word, later = gather(self.words, index), gather(self.sums, index) - ranks
        return index * WORD + _find_from_top(word, later)


def count_ones(words: Tensor) -> Tensor:
    return (_count_in_fields(words)[-1] * 0x01010101) >> 24


def _join_bits(bits: Tensor) -> Tensor:
    return reduce_in_type(bits << arange(0, bits.shape[-1]), "sum", bits.ndim - 1)


def _count_in_fields(words: Tensor) -> list[Tensor]:
    """The same words, with the number of set bits in each field of 1, 2, 4 and 8 bits."""
    pairs = words - ((words >> 1) & 0x55555555)
    nibbles = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333)
    return [words, pairs, nibbles, (nibbles + (nibbles >> 4)) & 0x0F0F0F0F]


def _find_from_top(words: Tensor, nth: Tensor) -> Tensor:
    """Where the nth highest set bit is, counting from 1."""
    fields = _count_in_fields(words)
    fields.append((fields[-1] + (fields[-1] >> 8)) & 0x00FF00FF)
    bit = nth & 0
    for width, counts in zip(_halving_steps(WORD), reversed(fields), strict=True):
        upper = (counts >> (bit + width)) & (2**width - 1)
        is_upper = nth <= upper
        bit, nth = bit + is_upper.astype(np.int32) * width, nth - where(is_upper, 0, upper)
    return bit


def _halving_steps(length: int) -> list[int]:
    return [2**power for power in reversed(range(math.ceil(math.log2(length))))]
