"""A box problem in terms of β = sign·α, as the first-order engines see it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from svmqp.arrays import Array
from svmqp.box.losses import HuberisedHinge, SquaredHinge
from svmqp.box.offsets import TIE, running_sum
from svmqp.box.problem import Box
from svmqp.box.spaces import Space

TIE_BREAK = 1e-15  # of a margin: enough to tell equals apart, and too little to matter
SMALLEST_VIOLATION = 1e-14  # of a margin; rounding hides a smaller one
LOOSE_GAP = 1e-6  # above this a round is cheap, so the violation is lowered in smaller steps
GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, spread evenly


class SignedDual:
    def __init__(self, box: Box) -> None:
        self.box = box
        reach = box.sign * box.cap
        self.low, self.high = np.minimum(reach, 0), np.maximum(reach, 0)
        self.ridge = np.zeros(len(box))  # what the loss adds to the diagonal of K
        if isinstance(box.loss, SquaredHinge):
            np.divide(0.5, box.loss.penalty, out=self.ridge, where=box.loss.penalty > 0)
        elif isinstance(box.loss, HuberisedHinge):
            self.ridge += box.loss.ridge

    @cached_property
    def unit(self) -> float:
        """The size of a typical margin."""
        box = self.box
        total = max(map(abs, box.totals), default=0)
        return float(np.abs(box.target).mean() or 0.01 * box.space.diagonal.mean() * total) or 1.0

    @cached_property
    def tie_breaks(self) -> Array:
        """Tiny numbers that scatter a choice among equals, even if the rows are sorted."""
        return self.box.rows_of(np.arange(len(self.box))) * GOLDEN % 1 * (TIE_BREAK * self.unit)

    def hessian_times(self, change: Array, space: Space, variables: Array | None = None) -> Array:
        """For a change in β, at all variables or at some. `space` may keep the box's values."""
        box = self.box
        w = space.combine(box.beta(box.sign * change))
        if variables is None:
            return box.per_variable(space.scores(w)) + self.ridge * change
        return space.scores(w, box.rows_of(variables)) + (self.ridge * change)[variables]

    def start(self) -> Array:
        """A feasible β: the box's own start, or one with as many zeros as possible."""
        box, alpha = self.box, np.zeros(len(self.box))
        if box.start is not None:
            return box.sign * box.repaired(box.start)
        for g, total in enumerate(box.totals):
            if total:
                members = np.flatnonzero((box.group == g) & (box.sign * total > 0))
                members = members[np.argsort(self.tie_breaks[members])]
                cap = box.cap[members]
                left = (abs(total) - (running_sum(cap) - cap)) / np.where(cap > 0, cap, 1)
                is_whole = np.abs(left - np.round(left)) < TIE * len(cap)  # leave no tiny α
                alpha[members] = cap * np.clip(np.where(is_whole, np.round(left), left), 0, 1)
        return box.sign * alpha

    def tolerances(self, gap: float) -> Iterator[float]:
        """Ever smaller violations to stop at. The first is usually enough for the given gap."""
        violation = min(1.5 * gap, 0.1)
        while True:
            yield violation * self.unit
            if violation < SMALLEST_VIOLATION:
                return
            violation /= 4 if gap > LOOSE_GAP else 100
