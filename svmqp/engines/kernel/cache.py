"""How the kernel engine's memory is shared between its working set and the values that it keeps."""

from functools import cached_property
from math import isqrt

import numpy as np

from svmqp.arrays import Array
from svmqp.box import Space, StoredGram

LARGEST = 9000  # a larger working set has Newton steps that take many seconds
SMALL = 1000  # a working set that is enough if the variables hardly interact
NEAR_DIAGONAL = 4  # the squares of the rest of a row, over that of its diagonal entry
SAMPLE = 200  # points, from which that is judged
JOINING = 50  # the fewest violators that are worth a round beside the free variables
COSTLY = 40  # multiplications for a kernel value, from which it pays to keep rows
DEAR = 200  # from which they are kept even if the working set is then too small
KEPT_SHARE = 0.75  # of the memory, if a working set may need the rest
LEAST_KEPT = 0.05  # of the rows; fewer save too little
# In multiplications, as measured: the exponential, and reading a value from memory.
FIXED_COST, READING_COST = 15, 7
SWEEPS_PER_DIGIT = 3  # over the whole Gram matrix, by working sets that are too small for all
MAX_PRODUCTS_PER_DIGIT = 40


class Cache:
    """`space` is the one to compute with: the problem's own, or one that keeps its values."""

    def __init__(self, own: Space, memory: int) -> None:
        self.own = self.space = own
        self.memory, self.products_per_digit = memory, 0.0

    @property
    def bytes_left(self) -> int:
        return self.memory - getattr(self.space, "bytes_used", 0)

    @property
    def _is_costly(self) -> bool:
        return self.own.entry_cost >= COSTLY

    @property
    def is_dear(self) -> bool:
        return self.own.entry_cost >= DEAR

    @property
    def gains_from_triangle(self) -> bool:
        """Whether it fits, and halving the values to compute matters more than the method."""
        return self.is_dear and 4.3 * len(self.own) ** 2 <= KEPT_SHARE * self.memory

    def keep_rows(self) -> None:
        from svmqp.box.kept import KeptRows

        memory = int(KEPT_SHARE * self.memory)
        if self._is_costly and memory >= 8 * LEAST_KEPT * len(self.own) ** 2:
            self.space = KeptRows(self.own, memory)

    def keep_triangle(self) -> bool:
        """It also works out how many products with it cost what a digit costs by working sets."""
        from svmqp.box.kept import KeptTriangle

        if not self.own.entry_cost:
            return False
        memory = int(self.memory * (KEPT_SHARE if self._is_costly else 0.95))
        self.space = triangle = KeptTriangle(self.own, memory)
        saving = triangle.share_kept * (1 - READING_COST / (FIXED_COST + self.own.entry_cost))
        self.products_per_digit = min(SWEEPS_PER_DIGIT * 2 / (1 - saving), MAX_PRODUCTS_PER_DIGIT)
        return True

    def triangle_among(self, points: Array) -> Space | None:
        """One that keeps their values, in the place of the kept rows if it needs their room."""
        from svmqp.box.kept import SQUARE_TILE, Among, KeptRows, KeptTriangle

        if not self.own.entry_cost:
            return None
        if getattr(self.space, "share_kept", 0) == 1:
            is_smaller = 8 * len(points) ** 2 <= min(4 * len(self.own) ** 2, self.bytes_left)
            return StoredGram(self.space.gram(points)) if is_smaller else Among(self.space, points)
        needed = 4 * len(points) * (len(points) + SQUARE_TILE)
        if needed > self.memory:  # computing the rest at each product is slower than working sets
            return None
        is_copied = self.is_dear and isinstance(self.space, KeptRows)
        if needed > self.bytes_left and is_copied:  # these rows are too dear to give up
            are_kept = 8 * len(points) * len(self.own) <= self.memory - self.bytes_left
            return Among(self.space, points) if are_kept else None
        if needed > self.bytes_left:
            self.space = self.own
        return KeptTriangle(Among(self.space if is_copied else self.own, points), needed)

    def drop_unless_costly(self) -> None:
        if not self._is_costly:
            self.space = self.own

    def largest_working_set(self, free: int) -> int:
        """If it can, this leaves room for a Newton step on the free variables."""
        is_small = free > SMALL and self.is_near_diagonal
        # Leaving free variables out of a working set costs more than all but dear values do.
        if not is_small and not self.is_dear and 10 * free**2 > self.bytes_left:
            self.space = self.own
        entries = self.bytes_left // 8
        beside_factor = isqrt(max(entries - int(1.02 * free) ** 2, 0))
        largest = min(SMALL if is_small else LARGEST, isqrt(entries * 7 // 8))
        return max(64, min(largest, beside_factor) if beside_factor > free + JOINING else largest)

    @cached_property
    def is_near_diagonal(self) -> bool:
        """Whether a row of the centred Gram matrix has little besides its diagonal entry."""
        count = len(self.own)
        sample = np.random.default_rng(0).choice(count, min(count, SAMPLE), replace=False)
        K = self.own.gram(np.sort(sample))
        K -= K.mean(axis=0)
        K -= K.mean(axis=1, keepdims=True)
        diagonal = K.diagonal() @ K.diagonal()
        return bool((np.vdot(K, K) - diagonal) * count / len(K) < NEAR_DIAGONAL * diagonal)
