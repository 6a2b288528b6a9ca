"""Many small box problems of one kind, laid end to end, so that array operations serve them all.

What is a number for one problem, such as ‖w‖² or an offset, is here an array with one for each.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy import sparse

from svmqp.arrays import EPS, Array, Matrix, dense, dense_if_quicker, squared_norms
from svmqp.box.problem import Box
from svmqp.box.spaces import Coordinates, Index
from svmqp.kernels.lazy import Source, times_of_each


@dataclass(frozen=True, eq=False)
class Runs:
    """Each problem has two runs of consecutive points from one list, such as two classes."""

    first: Array  # of each run, with a row for each problem
    length: Array

    @cached_property
    def sizes(self) -> Array:
        return self.length.sum(axis=1)

    @cached_property
    def starts(self) -> Array:
        """Where each problem's variables start, and where the last one's end."""
        return np.append(0, np.cumsum(self.sizes))

    @cached_property
    def run_starts(self) -> Array:
        return (np.cumsum(self.length) - self.length.ravel()).reshape(-1, 2)

    @cached_property
    def points(self) -> Array:
        """Each variable's point."""
        shifts = np.repeat((self.first - self.run_starts).ravel(), self.length.ravel())
        return shifts + np.arange(len(shifts))

    def summed(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts[:-1])


@dataclass(frozen=True, eq=False)
class BatchSpace:
    """What a certificate needs of a space. With `coordinates`, w has a row for each problem."""

    runs: Runs
    source: Source
    coordinates: Coordinates | None

    @cached_property
    def diagonal(self) -> Array:
        return self.source.diagonal[self.runs.points]

    def by_point(self, beta: Array) -> Matrix:
        """The coefficients, with a row for each problem and a column for each point."""
        shape = (len(self.runs.sizes), len(self.source.diagonal))
        return sparse.csr_array((beta, self.runs.points, self.runs.starts), shape)

    def combine(self, beta: Array) -> Array:
        if not self.coordinates:
            return beta
        X, by_point = self.coordinates.X, self.by_point(beta)
        is_wide = not sparse.issparse(X) and X.shape[1] > len(self.runs.sizes)
        return dense((dense_if_quicker(by_point) if is_wide else by_point) @ X)

    def scores(self, w: Array) -> Array:
        runs = self.runs
        if not self.coordinates:
            return times_of_each(self.source, runs.points, runs.starts, w)
        scores = np.empty(len(runs.points))
        for first in np.unique(runs.first):
            problems, sides = np.nonzero(runs.first == first)
            own = np.arange(runs.length[problems[0], sides[0]])
            X = self.coordinates.X[first : first + len(own)]
            scores[runs.run_starts[problems, sides] + own[:, None]] = X @ w[problems].T
        return scores

    def norm_squared(self, w: Array, scores: Array | None = None) -> Array:
        if self.coordinates:
            return squared_norms(w)
        return np.abs(self.runs.summed(w * (self.scores(w) if scores is None else scores)))

    def norm_noise(self, beta: Array) -> Array:
        return EPS ** (2 if self.coordinates else 1) * self.runs.summed(beta**2 * self.diagonal)


@dataclass(frozen=True, eq=False)
class Batch(Box):
    space: BatchSpace  # type: ignore[assignment]

    @classmethod
    def of(cls, box: Box) -> "Batch":
        """From the box problem that a model makes of all the problems' rows, end to end."""
        return cls(*(getattr(box, field.name) for field in fields(box)))

    def sum(self, values: Array, members: Index = slice(None)) -> Array:
        if not isinstance(members, slice) or members != slice(None):
            values, given = np.zeros(len(self)), values
            values[members] = given[members]
        return self.space.runs.summed(values)

    def dot(self, u: Array, v: Array) -> Array:
        return self.sum(u * v)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.space.runs.starts[:-1])

    def spread(self, number: Array, members: Index = slice(None)) -> Array:
        return np.repeat(number, self.space.runs.sizes)[members]
