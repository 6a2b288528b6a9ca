"""Where the rows φ(xᵢ) and the vector w live: in coordinates, or behind a kernel."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from svmqp import arrays, passes
from svmqp.arrays import EPS, Array, Matrix, added_up, squared_norms
from svmqp.kernels.functions import RBF, Kernel, Linear
from svmqp.kernels.products import MIRRORED_WIDTH, kernel_block, kernel_matrix, kernel_times

MAX_SUMMED = 100  # times the size of w, so that updated scores lose at most two digits
MAX_STORED_ROWS = 620  # a Gram matrix this small is quicker to keep than to recompute
SPARSE_ENTRY_COST = 100  # about what the overheads of a sparse product come to

Index = Array | slice


class Space(ABC):
    @property
    def entry_cost(self) -> float:
        """The multiplications behind an entry of the Gram matrix, or 0 if none is worth keeping."""
        return 0

    def at_origin(self, w: Array) -> float:
        """What the scores of w lack, because the rows were moved nearer to the origin."""
        return 0.0

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows."""

    @abstractmethod
    def combine(self, beta: Array, rows: Array | None = None) -> Array:
        """Σ βᵢ φ(xᵢ), over all rows or over the given ones."""

    @abstractmethod
    def scores(self, w: Array, rows: Array | None = None) -> Array:
        """w·φ(xᵢ), at all rows or at the given ones."""

    @abstractmethod
    def inner(self, u: Array, w: Array, scores: Array | None = None) -> float:
        """u·w. With a kernel, the scores of w save work."""

    def norm_squared(self, w: Array, scores: Array | None = None) -> float:
        return abs(self.inner(w, w, scores))

    @property
    @abstractmethod
    def diagonal(self) -> Array:
        """‖φ(xᵢ)‖² for each row."""

    @abstractmethod
    def gram(self, rows: Array) -> Array:
        """φ(xᵢ)·φ(xⱼ) among the given rows."""

    def cross(self, rows: Index, columns: Index) -> Array:
        """φ(xᵢ)·φ(xⱼ) for some i and some j, if the space has an `entry_cost`."""
        raise NotImplementedError

    @abstractmethod
    def score_noise(self, w: Array, rows: Array) -> Array:
        """How far rounding can move the scores of the given rows."""

    @abstractmethod
    def norm_noise(self, beta: Array) -> float:
        """How large rounding alone makes ‖Σ βᵢ φ(xᵢ)‖² appear."""


@dataclass(frozen=True, eq=False)
class Coordinates(Space):
    """Explicit features, dense or sparse, from which `centre` has been subtracted."""

    X: Matrix
    centre: Array
    kernel_space: Space | None = None  # of a kernel with these features, if that is the quicker

    def __len__(self) -> int:
        return self.X.shape[0]

    def at_origin(self, w: Array) -> float:
        return float(self.centre @ w)

    def _at(self, rows: Array | None) -> Matrix:
        return self.X if rows is None else passes.taken(self.X, rows)

    def combine(self, beta: Array, rows: Array | None = None) -> Array:
        return passes.transpose_times(self._at(rows), beta)

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        return passes.times(self._at(rows), w)

    def inner(self, u: Array, w: Array, scores: Array | None = None) -> float:
        return u.dot(w)

    def gram(self, rows: Array) -> Array:
        if len(self) <= min(MAX_STORED_ROWS, self.X.shape[1]) and self.X.dtype == float:
            return self._stored.gram(rows)
        is_all = len(rows) == len(self) and np.array_equal(rows, np.arange(len(rows)))
        X = self._at(None if is_all else rows)
        is_tall = len(rows) > max(MIRRORED_WIDTH, X.shape[1] / 2) and X.dtype == float
        return kernel_matrix(Linear(), X, None) if is_tall else passes.inner_products(X, X)

    @cached_property
    def _stored(self) -> "StoredGram":
        return StoredGram(passes.inner_products(self.X, self.X))

    def cross(self, rows: Index, columns: Index) -> Array:
        return passes.inner_products(self.X[rows], self.X[columns])

    @property
    def entry_cost(self) -> float:
        return _entry_cost(self.X)

    def score_noise(self, w: Array, rows: Array) -> Array:
        return EPS * passes.absolute_times(self.X, rows, w)

    def norm_noise(self, beta: Array) -> float:
        return EPS**2 * float(beta**2 @ self.diagonal)

    @cached_property
    def diagonal(self) -> Array:
        return passes.row_norms(self.X)


class Implicit(Space):
    """A kernel's space. A vector is held as its coefficients: w = Σ wᵢ φ(xᵢ)."""

    def __len__(self) -> int:
        return len(self.diagonal)

    def combine(self, beta: Array, rows: Array | None = None) -> Array:
        return beta if rows is None else added_up(rows, beta, len(self))

    def inner(self, u: Array, w: Array, scores: Array | None = None) -> float:
        used = np.flatnonzero(u)
        return u[used].dot(self.scores(w, used) if scores is None else scores[used])

    def scores_of_each(self, W: Array) -> Array:
        """The scores of each column of W, at all rows, for a space of points."""
        raise NotImplementedError

    def score_noise(self, w: Array, rows: Array) -> Array:
        lengths = np.sqrt(self.diagonal)
        return EPS * lengths[rows] * (np.abs(w) @ lengths)

    def norm_noise(self, beta: Array) -> float:
        return EPS * float(beta**2 @ self.diagonal)


class StoredGram(Implicit):
    """A whole Gram matrix, perhaps after one of two repairs.

    `clipped` holds the eigenvectors that were taken out of it. If the first point was made the
    origin, `anchor` holds k(x₀, xⱼ) − k(x₀, x₀).
    """

    def __init__(self, K: Array, clipped: Array | None = None, anchor: Array | None = None) -> None:
        self.K, self.clipped, self.anchor = K, clipped, anchor

    @cached_property
    def diagonal(self) -> Array:
        return np.abs(self.K.diagonal())

    def at_origin(self, w: Array) -> float:
        return 0.0 if self.anchor is None else float(self.anchor @ w)

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        return (self.K if rows is None else self.K[rows]) @ w

    def scores_of_each(self, W: Array) -> Array:
        return self.K @ W

    def gram(self, rows: Array) -> Array:
        return self.K[rows].take(rows, axis=1)


class ComputedGram(Implicit):
    """A Gram matrix whose entries are computed when they are needed."""

    def __init__(self, kernel: Kernel, X: Matrix) -> None:
        if isinstance(kernel, RBF):  # which no shift changes
            X = arrays.sparse_if_quicker(X)
            X = arrays.centred(X, arrays.centre_of(X))
        self.kernel, self.X, self._norms = kernel, X, squared_norms(X)
        # The last w whose scores were computed, those scores, and the size of all that was summed.
        self._last = (np.zeros(X.shape[0]), np.zeros(X.shape[0]), 0.0)

    @cached_property
    def diagonal(self) -> Array:
        return self.kernel.diagonal(self.X)

    @property
    def entry_cost(self) -> float:
        return _entry_cost(self.X)

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        """From the last w if few coefficients have changed since, and else afresh."""
        last, scores, summed = self._last
        change = w - last
        summed += np.abs(change).sum()
        if np.count_nonzero(change) >= np.count_nonzero(w) or summed > MAX_SUMMED * np.abs(w).sum():
            change, scores, summed = w, np.zeros(len(w)), np.abs(w).sum()
        scores = (scores if rows is None else scores[rows]) + self._times(change, rows)
        if rows is None:
            self._last = (w.copy(), scores, summed)
        return scores

    def scores_of_each(self, W: Array) -> Array:
        return self._times(W, None)

    def _times(self, w: Array, rows: Array | None) -> Array:
        is_used = w != 0 if w.ndim == 1 else w.any(axis=1)
        X, norms, w = self.X[is_used], self._norms[is_used], w[is_used]
        at, A = (slice(None), self.X) if rows is None else (rows, self.X[rows])
        return kernel_times(self.kernel, A, X, w, (self._norms[at], norms))

    def gram(self, rows: Array) -> Array:
        return kernel_matrix(self.kernel, self.X[rows], self._norms[rows])

    def cross(self, rows: Index, columns: Index) -> Array:
        norms = self._norms[rows], self._norms[columns]
        return kernel_block(self.kernel, self.X[rows], self.X[columns], norms)


def _entry_cost(X: Matrix) -> float:
    return SPARSE_ENTRY_COST + X.nnz / X.shape[0] if sparse.issparse(X) else X.shape[1]
