"""How the kernel engine's memory is shared between its working set and the values that it keeps."""

from svmqp.box import Space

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

    def drop_unless_costly(self) -> None:
        if not self._is_costly:
            self.space = self.own

    def make_room(self, variables: int) -> None:
        """Leaving free variables out of a working set costs more than all but dear values do."""
        if self.own.entry_cost < DEAR and 32 * variables**2 > 3 * self.bytes_left:
            self.space = self.own
