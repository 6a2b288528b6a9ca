"""What the terms of a formulation want of a function at single points.

Wherever an expression is c·f(x) + k, it aims f(x) at −k/c, and it pushes f(x) up, down or from both
sides. A variable that all of its rows share, such as ρ, moves that aim.
"""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmqp.arrays import EXACT, Array, index_of
from svmqp.reduction import Affine, Source, Unknown


@dataclass(frozen=True, eq=False)
class Aims:
    """An entry for each single point in one expression, or in several."""

    points: Array
    targets: Array
    pushes: Array  # +1 up, −1 down, or 0 from both sides
    moves: dict[Unknown, Array]  # of the targets, for a unit of each scalar variable
    shared: dict[tuple[Unknown, int], int]  # entries of variables in several rows, and in how many
    idle: int = 0  # rows in which f is multiplied by 0
    is_pooled: bool = False

    @classmethod
    def of(cls, affine: Affine, push: int, scores: Source, others: Set[Unknown]) -> "Aims | None":
        """`others` are the variables that may move the aims."""
        if (J := affine.maps.get(scores)) is None:
            return None
        rows, points, factors = J.triples
        is_single = factors != 0
        idle = len(factors) - int(np.count_nonzero(is_single))
        if J.rows is not None:
            is_single &= np.bincount(rows[is_single], minlength=affine.size)[rows] == 1
        if not is_single.any():
            return None
        own = index_of(is_single)
        places, factors = own if J.rows is None else rows[own], factors[own]
        moves, shared = dict[Unknown, Array](), dict[tuple[Unknown, int], int]()
        for u, M in affine.maps.items():
            if isinstance(u, Unknown) and u in others and u.size < affine.size:
                counts = replace(M, factors=1.0 * (M.factors != 0)).adjoint(np.ones(affine.size))
                shared |= {(u, int(k)): round(counts[k]) for k in np.flatnonzero(counts > 1)}
                moves |= {u: M(np.ones(1))[places] / -factors} if u.size == 1 else {}
        targets = affine.constants[places] / -factors
        return cls(points[own], targets, push * np.sign(factors), moves, shared, idle)

    @classmethod
    def pooled(cls, each: list["Aims"]) -> "Aims":
        columns = zip(*((aims.points, aims.targets, aims.pushes) for aims in each))
        points, targets, pushes = map(np.concatenate, columns)
        moves = {
            u: np.concatenate([aims.moves.get(u, 0 * aims.targets) for aims in each])
            for u in dict.fromkeys(u for aims in each for u in aims.moves)
        }
        return cls(points, targets, pushes, moves, {}, is_pooled=True)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def means(self) -> Array:
        """For each entry, the mean target of its point."""
        totals, counts = np.bincount(self.points, self.targets), np.bincount(self.points)
        return totals[self.points] / counts[self.points]

    def labels(self) -> Array | None:
        """±1 for each entry, if these are a classifier's."""
        if self.pushes.all() and self.pushes.min() < self.pushes.max():
            labels = self.pushes
        else:
            low, high = self.targets.min(), self.targets.max()
            if not (low == -high < 0 and np.all(np.abs(self.targets) == high)):
                return None
            labels = np.sign(self.targets)
        by_point = np.zeros(self.points.max() + 1)
        by_point[self.points] = labels
        return labels if np.array_equal(by_point[self.points], labels) else None


def parted(values: Array, sides: Array) -> tuple[float, float] | None:
    """The a and b with values = a + b·sides, if there are any."""
    high, low = sides.argmax(), sides.argmin()
    b = (values[high] - values[low]) / (sides[high] - sides[low]) if high != low else 0.0
    a = values[high] - b * sides[high]
    is_fit = np.abs(values - a - b * sides).max() <= EXACT * (abs(a) + abs(b))
    return (float(a), float(b)) if is_fit else None
