"""Finds which runs of a mask are connected, by following their contours.

The two ends of each horizontal run lie on contours, and each end can tell the next one from the
row above or below. Contours are thus circular lists, along which pointer jumping finds the first
end in a logarithmic number of steps. That takes only gathers, where union-find would scatter.
"""

from functools import cached_property

import numpy as np

from weft._ir.extent import bounds, ceil_div
from weft._ir.tensor import Tensor, arange
from weft.ops._bits import MAX_POSITIONS, WORD, Bits, Raster, count_ones
from weft.ops._elementwise import minimum
from weft.ops._logic import where
from weft.ops._views import gather, pad

# How many times farther a pointer reaches after each dispatch. More would save dispatches, and
# cost loads.
_CONTOUR_RADIX = 4
_CHAIN_RADIX = 8


class Runs:
    """The runs of planes [P, H, W] in raster order. Run 0 is the raster's sentinel.

    Run r has the ends 2r, at its first pixel, and 2r + 1, just after its last.
    """

    def __init__(self, raster: Raster, words: Tensor, connectivity: int) -> None:
        """`words` are a mask as `raster` packs it."""
        self.raster = raster
        self._joins_diagonals = connectivity == 8
        carries = (pad(words, (1,), (0,))[:-1] >> 31) & 1
        self.bits = Bits(words ^ ((words << 1) | carries))
        most = raster.planes * raster.height * ceil_div(raster.width, 2)
        self.count = self.bits.count(most, group=2)
        self._max_ends = min(2 * bounds(most)[1] + 2, MAX_POSITIONS)
        self._ends = arange(0, 2 * self.count)
        self.positions = self.bits.select(self._ends)

    def find_roots(self) -> Tensor:
        """For each run, the first run of its component."""
        # An outer contour starts at that run. A hole's starts at the run to the left of its top,
        # whose other end is on an earlier contour.
        return _follow(self._contour_starts[::2] >> 1, self._max_ends // 2)

    def find_connected(self, seeds: Tensor) -> Tensor:
        """For each run, whether its component has a pixel of `seeds`, which is packed likewise."""
        ends, seed_bits = self._ends, Bits(seeds)
        ranks = seed_bits.rank(self.positions)
        has_seed = gather(ranks, ends ^ 1) != ranks
        # Swapping the successors of the run at which a hole starts splices the hole into the
        # contour on that run's left. Each component then has one cycle.
        starts_hole = gather(self._contour_starts, ends | 1) == (ends | 1)
        tour = gather(self._successors, ends ^ starts_hole.astype(np.int32))
        return _follow(where(has_seed, 0, tour), self._max_ends)[::2] == 0

    def paint(self, values: Tensor) -> Tensor:
        """Planes in which the pixels of each run have its value, and the others 0."""
        words, sums = map(self.raster.spread, (self.bits.words, self.bits.sums))
        passed = sums - count_ones(words & (-2 << arange(0, WORD)))
        return self.raster.unpack(where((passed & 1) == 1, gather(values, passed >> 1), 0))

    @cached_property
    def _successors(self) -> Tensor:
        """The next end on each end's contour, which goes down at left ends and up at right ones.

        Merge the ends of two adjacent rows from left to right. The contour between those rows
        joins the first with the second, the third with the fourth, and so on.
        """
        ends, is_right = self._ends, self._ends & 1

        def tiebreak(end: Tensor) -> Tensor:
            """Runs that meet at a corner overlap if the left end comes first."""
            return (end if self._joins_diagonals else ~end) & 1

        def place(end: Tensor) -> Tensor:
            return gather(self.positions, end) * 2 + tiebreak(end)

        to_other_row = (1 - 2 * is_right) * self.raster.stride
        passed = self.bits.rank(self.positions + to_other_row + tiebreak(ends))
        looks_left = (ends + passed) & 1
        direction = 1 - 2 * looks_left
        own, other = ends + direction, passed - looks_left
        is_nearer = (place(own) + 2 * to_other_row - place(other)) * direction < 0
        has_own, has_other = ((end >= 0) & (end < 2 * self.count) for end in (own, other))
        return _choose(has_own & (is_nearer | ~has_other), own, other)

    @cached_property
    def _contour_starts(self) -> Tensor:
        """For each end, the least end of its contour."""
        least, ahead = self._ends, self._successors
        for _ in range(_count_rounds(self._max_ends, _CONTOUR_RADIX)):
            # One load fetches both.
            stretches = (least.astype(np.int64) << 32) | ahead.astype(np.int64)
            least, ahead = _split(stretches)
            for _ in range(_CONTOUR_RADIX - 1):
                found, ahead = _split(gather(stretches, ahead))
                has_lapped, least = found == least, minimum(least, found)
            # A finished end reads only itself from now on, which coalesces.
            ahead = _choose(has_lapped, self._ends, ahead)
        return least


def _choose(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """As where, whose three operands and count would take more buffers than some targets bind."""
    return b ^ where(condition, a ^ b, 0)


def _split(pairs: Tensor) -> tuple[Tensor, Tensor]:
    return (pairs >> 32).astype(np.int32), pairs.astype(np.int32)


def _follow(pointers: Tensor, steps: int) -> Tensor:
    """Where each pointer leads after at least so many steps."""
    for _ in range(_count_rounds(steps, _CHAIN_RADIX)):
        table = pointers
        for _ in range(_CHAIN_RADIX - 1):
            pointers = gather(table, pointers)
    return pointers


def _count_rounds(length: int, radix: int) -> int:
    return next(rounds for rounds in range(32) if radix**rounds >= length)
