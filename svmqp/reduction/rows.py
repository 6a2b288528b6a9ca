"""The rows of a box problem, from affine expressions.

An entry of a variable is a coordinate of w if it has curvature, and an offset if it has none. Each
coordinate is scaled by the root of its curvature, which makes the objective ½‖w‖².
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from svmqp.arrays import Array, Matrix, dense, rescaled, spaced, squared_norms, stored
from svmqp.box import Combinations, Coordinates, Extended, Implicit, Space
from svmqp.duality.linear_maps import LinearMap
from svmqp.reduction.affine import Affine, Image, KernelValues, Source, Unknown

SAMPLE = 200  # rows, from which a typical length is taken
SMALL = 1_000_000  # entries, up to which a dense matrix is quicker however many are 0


@dataclass(frozen=True, eq=False)
class Columns:
    curvature: dict[Unknown, Array]  # of each entry
    kernels: dict[KernelValues, float]  # the curvature of each function's norm

    @cached_property
    def offset_count(self) -> int:
        return sum(int(np.sum(own == 0)) for own in self.curvature.values())

    @cached_property
    def coordinate_count(self) -> int:
        return sum(map(np.count_nonzero, self.curvature.values()))

    def offsets(self, affine: Affine) -> Array:
        """Each row's factor for each offset."""
        free = ((u, own == 0) for u, own in self.curvature.items() if not own.all())
        parts = [dense(_columns(matrix_of(affine, u), is_free)) for u, is_free in free]
        return parts[0] if len(parts) == 1 else np.hstack([np.zeros((affine.size, 0)), *parts])

    def coordinates(self, affine: Affine) -> list[Matrix]:
        """Each row's factor for each explicit coordinate, in one part for each unknown."""
        parts = []
        for unknown, own in self.curvature.items():
            if own.any():
                A = _columns(matrix_of(affine, unknown), own > 0)
                parts.append(_scaled(A, np.ones(()), own[own > 0] ** -0.5))
        return parts

    def typical_length(self, affine: Affine) -> float:
        """Of a row that is one point, or else one coordinate."""
        own = [source for source in affine.maps if self._squared_length(source)]
        sources = own or [s for s in (*self.kernels, *self.curvature) if self._squared_length(s)]
        best = max(sources, key=lambda s: (not isinstance(s, Unknown), s.size), default=None)
        return float(np.sqrt(self._squared_length(best))) if best else 1.0

    def leading_factors(self, affine: Affine) -> Array:
        """The factor of each row's one point, or else of its one coordinate, or else 1."""
        single = [s for s, J in affine.maps.items() if J.rows is None and self._squared_length(s)]
        best = min(single, key=lambda source: isinstance(source, Unknown), default=None)
        factors = affine.maps[best].factors if best else np.ones(())
        return np.broadcast_to(np.where(factors == 0, 1.0, factors), affine.size)

    def _squared_length(self, source: Source) -> float:
        """Of a typical row that is one entry of this source."""
        if isinstance(source, KernelValues):
            return float(source.basis.points.space.diagonal.mean()) / self.kernels[source]
        unknown = source.unknown if isinstance(source, Image) else source
        own = self.curvature.get(unknown, np.zeros(unknown.size))  # type: ignore[call-overload]
        compliance = np.divide(1, own, out=np.zeros(len(own)), where=own > 0)
        if not isinstance(source, Image):
            return float(compliance.mean())
        sample = source.matrix[spaced(source.size, SAMPLE)]
        return float(np.mean((sample * sample) @ compliance))


class Rows:
    """The first of the parts is short, and its rows can still be rescaled."""

    def __init__(self, columns: Columns, parts: list[Affine]) -> None:
        self.columns = columns
        grid = [columns.coordinates(part) for part in parts]
        self.X: Matrix = assembled(grid) if grid[0] else None
        self.kernels: dict[KernelValues, tuple[Implicit, Matrix]] = {}
        self.points: dict[KernelValues, Matrix] = {}  # each row as a combination of points
        for source, curvature in columns.kernels.items():
            R = sparse.vstack([sparse.csr_array(matrix_of(p, source)) for p in parts], format="csr")
            R.eliminate_zeros()
            self.points[source] = R = R / np.sqrt(curvature)
            points = source.basis.points.space
            assert isinstance(points, Implicit)
            self.kernels[source] = Extended.for_rows(points, R)

    def squared_lengths(self, count: int, factors: Array) -> Array:
        """Of the first rows, with each explicit coordinate multiplied by its factor."""
        total = np.zeros(count) if self.X is None else squared_norms(self.X[:count] * factors)
        if self.kernels and count:
            total += Combinations(
                [(space, R[:count]) for space, R in self.kernels.values()]
            ).diagonal
        return total

    def rescale(self, factors: Array) -> None:
        """The first rows."""

        def of_sparse(A: Matrix) -> Matrix:
            return rescaled(A, np.append(factors, np.ones(A.shape[0] - len(factors))))

        if sparse.issparse(self.X):
            self.X = of_sparse(self.X)
        elif self.X is not None:
            self.X[: len(factors)] *= factors[:, None]
        self.kernels = {s: (space, of_sparse(R)) for s, (space, R) in self.kernels.items()}
        self.points = {source: of_sparse(R) for source, R in self.points.items()}

    @cached_property
    def space(self) -> Space:
        explicit = None if self.X is None else Coordinates(self.X, np.zeros(self.X.shape[1]))
        if explicit is not None and not self.kernels:
            return explicit
        parts: list[tuple[Space, Matrix]] = [*self.kernels.values()]
        if explicit is not None:
            parts.append((explicit, sparse.eye_array(len(explicit), format="csr")))
        return Combinations(parts)

    def coordinates(self, w: Array) -> Array:
        """The explicit part of a vector of the space."""
        if self.X is None:
            return np.zeros(0)
        return self.X.T @ w if self.kernels else w.copy()

    def function(self, source: KernelValues, w: Array) -> tuple[Array, Array]:
        """Each point's coefficient in a function's own w, and that function's values."""
        (space, R), root = self.kernels[source], np.sqrt(self.columns.kernels[source])
        return w @ self.points[source] / root, space.scores(w @ R)[: source.size] / root


def matrix_of(affine: Affine, of: Source) -> Matrix:
    """The Jacobian in one unknown, or in a function's values. It may be the user's own array."""
    parts = []
    for source, J in affine.maps.items():
        if source is of:
            parts.append(J(np.ones(1))[:, None] if of.size == 1 else J.matrix)
        elif isinstance(source, Image) and source.unknown is of:
            parts.append(_product(J, source.matrix))
    return sum(parts[1:], parts[0]) if parts else sparse.csr_array((affine.size, of.size))


def _product(J: LinearMap, A: Matrix) -> Matrix:
    if J.rows is None:
        return _scaled(A if J.is_diagonal else A[J.triples[1]], J.factors, np.ones(()))
    return J.matrix @ A


def _scaled(A: Matrix, left: Array, right: Array) -> Matrix:
    if sparse.issparse(A):
        is_same = np.all(left == 1) and np.all(right == 1)
        return A if is_same else rescaled(sparse.csr_array(A), left, right)
    A = A if np.all(left == 1) else A * left[..., None]
    return A if np.all(right == 1) else A * right


def _columns(A: Matrix, chosen: Array) -> Matrix:
    return A if chosen.all() else A[:, np.flatnonzero(chosen)]


def assembled(grid: list[list[Matrix]]) -> Matrix:
    """One matrix, which is dense unless that would waste much room."""
    grid = [row for row in grid if row[0].shape[0]]
    entries = sum(A.shape[0] * A.shape[1] for row in grid for A in row)
    if entries > max(SMALL, 3 * sum(stored(A).size for row in grid for A in row)):
        return sparse.block_array([[*map(sparse.csr_array, row)] for row in grid], format="csr")
    rows = [np.hstack([*map(dense, row)]) if row[1:] else dense(row[0]) for row in grid]
    return np.vstack(rows) if rows[1:] else np.ascontiguousarray(rows[0])
