"""Spaces that keep another's Gram matrix for as long as a fit lasts, as far as the memory goes.

What does not fit is computed again whenever it is needed.
"""

from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from svmqp import threads
from svmqp.arrays import Array, pieces
from svmqp.box.spaces import Implicit, Index, Space
from svmqp.kernels import loops_on_kept as loops
from svmqp.kernels.products import THREADED_FROM

TILE_HEIGHT = 256  # enough for BLAS
TILE_ENTRIES = 500_000
SQUARE_TILE = 384
# Multiplications for an entry, from which it is quicker to copy along a row, or down a column.
GATHERED_FROM, MIRRORED_FROM = 70, 200


class Kept(Implicit):
    def __init__(self, space: Space) -> None:
        self.space, self.bytes_used = space, 0

    @property
    def diagonal(self) -> Array:
        return self.space.diagonal


class KeptRows(Kept):
    """The rows of the points that are used, in the order of their first use."""

    def __init__(self, space: Space, memory: int) -> None:
        super().__init__(space)
        count = len(space)
        self._values = np.empty((min(count, memory // (8 * count)), count))
        self._slot, self._rows_kept, self.bytes_used = np.full(count, -1), 0, self._values.nbytes
        self._tile_entries = min(TILE_ENTRIES, memory // (100 * threads.available()))

    def cross(self, rows: Index, columns: Index) -> Array:
        if (slots := self._slot[rows]).min() < 0:
            return self.space.cross(rows, columns)
        return self._values[np.ix_(slots, np.arange(len(self))[columns])]

    def gram(self, rows: Array) -> Array:
        slots = self._slot[rows]
        kept, others = np.flatnonzero(slots >= 0), np.flatnonzero(slots < 0)
        if 2 * len(kept) < len(others) or self.space.entry_cost < GATHERED_FROM:
            return self.space.gram(rows)
        K = np.empty((len(rows), len(rows)))
        threads.each(
            lambda some: loops.gather(self._values, slots, kept[some], others, rows, K),
            self._shares(len(kept)),
        )
        if len(others):
            K[np.ix_(others, others)] = self.space.gram(rows[others])
        return K

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        self._keep(np.flatnonzero((w != 0) & (self._slot < 0)))
        used, rest = np.flatnonzero(w * (self._slot >= 0)), w * (self._slot < 0)
        slots, coefficients = self._slot[used], w[used]
        parts = threads.each(
            lambda some: loops.combined(self._values, slots[some], coefficients[some]),
            self._shares(len(used)),
        )
        scores = sum(parts, np.zeros(len(w)))[slice(None) if rows is None else rows]
        return scores + self.space.scores(self.space.combine(rest), rows) if rest.any() else scores

    def _keep(self, new: Array) -> None:
        new = new[: len(self._values) - self._rows_kept]
        if not len(new):
            return
        is_mirrored = (self._slot >= 0) & (self.space.entry_cost >= MIRRORED_FROM)
        mirrored, computed = np.flatnonzero(is_mirrored), np.flatnonzero(~is_mirrored)
        self._slot[new] = slots = self._rows_kept + np.arange(len(new))
        self._rows_kept += len(new)

        def compute(tile: tuple[slice, slice]) -> None:
            threads.stop_if_asked()
            some, columns = tile[0], computed[tile[1]]
            loops.write(self._values, slots[some], columns, self.space.cross(new[some], columns))

        across = self._tile_entries // min(len(new), TILE_HEIGHT)
        strips = pieces(len(computed), across, threads.available())
        threads.each(compute, [(some, s) for s in strips for some in pieces(len(new), TILE_HEIGHT)])
        threads.each(
            lambda some: loops.mirror(self._values, self._slot, new, mirrored[some]),
            self._shares(len(mirrored)),
        )

    def _shares(self, rows: int) -> list[slice]:
        return pieces(rows, rows, threads.available() if rows * len(self) > THREADED_FROM else 1)


class Among(Implicit):
    """Some of another space's points, for a `KeptTriangle` of those alone."""

    def __init__(self, space: Space, points: Array) -> None:
        self.space, self.points = space, points

    @cached_property
    def diagonal(self) -> Array:
        return self.space.diagonal[self.points]

    def cross(self, rows: Index, columns: Index) -> Array:
        return self.space.cross(self.points[rows], self.points[columns])

    def gram(self, rows: Array) -> Array:
        return self.space.gram(self.points[rows])

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        at = self.points if rows is None else self.points[rows]
        return self.space.scores(self.space.combine(w, self.points), at)


class KeptTriangle(Kept):
    """Square tiles on and above the diagonal, for a problem in which every point is used."""

    def __init__(self, space: Space, memory: int) -> None:
        super().__init__(space)
        self._sides = pieces(len(space), SQUARE_TILE)
        self._tiles = [*combinations_with_replacement(self._sides, 2)]
        sizes = np.array([(a.stop - a.start) * (b.stop - b.start) for a, b in self._tiles])
        ends = np.cumsum(sizes)
        kept = int(np.searchsorted(ends, memory // 8, side="right"))
        values = np.empty(sizes[:kept].sum())
        self.bytes_used, self.share_kept, self._blocks = values.nbytes, kept / len(sizes), []

        def stored(number: int) -> Array:
            block = self._block(number)
            own = values[ends[number] - block.size : ends[number]].reshape(block.shape)
            own[:] = block
            return own

        self._blocks = threads.each(stored, range(kept))

    def _block(self, number: int) -> Array:
        threads.stop_if_asked()
        if number < len(self._blocks):
            return self._blocks[number]
        return self.space.cross(*self._tiles[number])

    def gram(self, rows: Array) -> Array:
        if self.share_kept < 1 or self.space.entry_cost < MIRRORED_FROM:
            return self.space.gram(rows)
        K = np.empty((len(rows), len(rows)))
        inside = {s.start: np.flatnonzero((s.start <= rows) & (rows < s.stop)) for s in self._sides}

        def copy(number: int) -> None:
            top, left = (side.start for side in self._tiles[number])
            loops.scatter(self._blocks[number], top, left, inside[top], inside[left], rows, K)

        threads.each(copy, range(len(self._tiles)))
        return K

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        cores = threads.available()

        def share(first: int) -> Array:
            total = np.zeros(len(w))
            for number in range(first, len(self._tiles), cores):
                top, left = (side.start for side in self._tiles[number])
                loops.add_both_ways(self._block(number), top, left, w, total)
            return total

        scores = np.sum(threads.each(share, range(cores)), axis=0)
        return scores if rows is None else scores[rows]
