"""Spaces whose rows are combinations of points. They need only the kernel's values."""

from functools import cached_property

import numpy as np
from scipy import sparse

from svmqp import limits
from svmqp.arrays import Array, Matrix
from svmqp.box.spaces import Implicit, Index, Space

LONG = 32  # points in a combination, past which its scores are computed once and kept
CHUNK = 128  # rows whose Gram matrix is made for the sake of its diagonal


class Extended(Implicit):
    """Some points, followed by a few long combinations of them, such as a covariance.

    One step in a long row changes the coefficient of every point, so it would cost a whole pass.
    """

    def __init__(self, points: Implicit, long: Matrix) -> None:
        self.points, self.count = points, len(points)
        what = "The combinations of many points need {} kernel values"
        limits.require(np.prod(long.shape), limits.DENSE_ENTRIES, what, "Use fewer rows.")
        at_points = points.scores_of_each(long.toarray().T)
        among = long @ at_points
        self.columns = np.vstack([at_points, (among + among.T) / 2])

    @classmethod
    def for_rows(cls, points: Implicit, R: Matrix) -> tuple[Implicit, Matrix]:
        """A space, and a short combination of its rows for each row of R."""
        is_long = np.diff(R.indptr) > LONG
        if not is_long.any():
            return points, R
        short, own = sparse.diags_array(1.0 * ~is_long) @ R, sparse.eye_array(len(is_long)).tocsc()
        both = sparse.hstack([short, own[:, is_long].tocsr()], format="csr")
        both.eliminate_zeros()
        return cls(points, R[is_long]), both

    @cached_property
    def diagonal(self) -> Array:
        return np.append(self.points.diagonal, np.abs(self.columns[self.count :].diagonal()))

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        short, long = np.split(w, [self.count])
        of_long = short @ self.columns[: self.count]
        if rows is None:
            return np.append(self.points.scores(short), of_long) + self.columns @ long
        scores, is_point = self.columns[rows] @ long, rows < self.count
        scores[is_point] += self.points.scores(short, rows[is_point])
        scores[~is_point] += of_long[rows[~is_point] - self.count]
        return scores

    @property
    def entry_cost(self) -> float:
        return self.points.entry_cost

    def cross(self, rows: Index, columns: Index) -> Array:
        rows, columns = (np.arange(len(self))[index] for index in (rows, columns))
        down, across = rows >= self.count, columns >= self.count
        K = self.points.cross(np.where(down, 0, rows), np.where(across, 0, columns))
        K[:, across] = self.columns[rows][:, columns[across] - self.count]
        K[down] = self.columns[columns][:, rows[down] - self.count].T
        return K

    def gram(self, rows: Array) -> Array:
        long = np.flatnonzero(rows >= self.count)
        K = self.points.gram(np.where(rows < self.count, rows, 0))
        K[:, long] = self.columns[rows][:, rows[long] - self.count]
        K[long] = K[:, long].T
        return K


class Combinations(Implicit):
    """Row i has a part in each of several spaces: the combination R[i] of that space's rows."""

    def __init__(self, parts: list[tuple[Space, Matrix]]) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return self.parts[0][1].shape[0]

    @cached_property
    def diagonal(self) -> Array:
        total = np.zeros(len(self))
        for space, R in self.parts:
            own, several = (R * R) @ space.diagonal, np.flatnonzero(np.diff(R.indptr) > 1)
            for start in range(0, len(several), CHUNK):
                rows = several[start : start + CHUNK]
                own[rows] = np.abs(_gram(space, R[rows]).diagonal())
            total += own
        return total

    def scores(self, w: Array, rows: Array | None = None) -> Array:
        total = np.zeros(len(self if rows is None else rows))
        for space, R in self.parts:
            vector = space.combine(w @ R)
            if rows is None:
                total += R @ space.scores(vector)
            else:
                used, own = _compact(R[rows])
                total += own @ space.scores(vector, used) if len(used) else 0
        return total

    def gram(self, rows: Array) -> Array:
        first, *others = (_gram(space, R[rows]) for space, R in self.parts)
        return sum(others, first)

    @property
    def entry_cost(self) -> float:
        costs = [space.entry_cost for space, _ in self.parts]
        return sum(costs) if all(costs) else 0

    def cross(self, rows: Index, columns: Index) -> Array:
        def part(space: Space, R: Matrix) -> Array:
            (down, left), (across, right) = _compact(R[rows]), _compact(R[columns])
            if not len(down) * len(across):
                return np.zeros((left.shape[0], right.shape[0]))
            return left @ (right @ space.cross(down, across).T).T

        first, *others = (part(space, R) for space, R in self.parts)
        return np.ascontiguousarray(sum(others, first))

    def score_noise(self, w: Array, rows: Array) -> Array:
        """A row that cancels, such as f(x) − f(z) for near points, keeps the noise of its terms."""
        total = np.zeros(len(rows))
        for space, R in self.parts:
            used, own = _compact(abs(R[rows]))
            total += own @ space.score_noise(space.combine(np.abs(w) @ abs(R)), used)
        return total


def _compact(R: Matrix) -> tuple[Array, Matrix]:
    """The columns that R uses, and R with those alone."""
    used, places = np.unique(R.indices, return_inverse=True)
    return used, sparse.csr_array((R.data, places, R.indptr), (R.shape[0], len(used)))


def _gram(space: Space, R: Matrix) -> Array:
    counts = np.diff(R.indptr)
    if counts.max() > 1:
        used, own = _compact(R)
        return np.ascontiguousarray(own @ (own @ space.gram(used)).T)
    rows, factors = np.zeros(len(counts), int), np.zeros(len(counts))
    rows[counts == 1], factors[counts == 1] = R.indices, R.data
    K, scaled = space.gram(rows), np.flatnonzero(factors != 1)
    if 8 * len(scaled) > len(rows):
        K *= factors
        K *= factors[:, None]
    else:
        K[scaled] *= factors[scaled, None]
        K[:, scaled] *= factors[scaled]
    return K
