"""The margin equations: put every free variable exactly on its margin, and hold the rest still.

In each group one free variable is the anchor. Subtracting its equation from the others removes the
offset, and it absorbs their changes to keep the group's total. What remains is

    w·(φᵢ − φₐ) = tᵢ − tₐ    with    w = w₀ + Σ γᵢ (φᵢ − φₐ).

A variable in no group has no anchor, which is written −1, and nothing is subtracted from it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from svmqp.arrays import EPS, Array, added_up, dense
from svmqp.box.problem import Box
from svmqp.box.spaces import Coordinates, Space
from svmqp.kernels.gram import pivoted_factor

DEPENDENT = 1e-12  # a smaller pivot, among columns scaled alike, is rounding error
LONG = 10  # features for each row, past which QR is far slower than a Gram matrix
CLEAR = 1e-2  # of the largest pivot: the smallest with which that loses only four digits
ZERO_THRESHOLD = 256 * EPS  # of the largest α: what rounding leaves of one that is 0
SAFETY = 8  # how many rounding errors a residual may hold and still count as 0
CORRECTIONS = 5  # each one gains the digits that the factor's conditioning allows


@dataclass(frozen=True)
class Move:
    """A change in the free α: to the solution of the equations, or along a ray if there is none."""

    step: Array
    is_ray: bool
    w: Array


@dataclass(frozen=True)
class Basis:
    """Independent differences, a solver for their Gram matrix, and the others in their terms."""

    independent: Array
    dependent: Array
    solve: Callable[[Array], Array]
    coordinates: Array


def at_anchors(values: Array, anchor: Array) -> Array:
    """Each anchor's entry or row, and 0 where there is no anchor."""
    found = values[anchor]
    found[anchor < 0] = 0
    return found


class MarginEquations:
    """The equations in floating point, where a number within rounding error of 0 is 0."""

    def __init__(self, box: Box) -> None:
        self.box = box

    def zero_threshold(self, alpha: Array) -> float:
        """An α smaller than this is rounding error."""
        return ZERO_THRESHOLD * alpha.max()

    def noise(self, w: Array, variables: Array, anchors: Array) -> Array:
        """The rounding error in (tᵢ − tₐ) − w·(φᵢ − φₐ)."""
        box = self.box
        both = box.space.score_noise(w, box.rows_of(np.concatenate([variables, anchors])))
        rise = np.abs(box.target[variables] - at_anchors(box.target, anchors))
        own, others = both[: len(variables)], both[len(variables) :] * (anchors >= 0)
        return SAFETY * (own + others + EPS * rise)

    def move(self, alpha: Array, free: Array, anchor: Array) -> Move:
        """`anchor` gives, for each of the `free` variables, its anchor's position among them."""
        box, space = self.box, self.box.space
        if not len(free):
            return Move(alpha[free], False, box.combine(alpha))
        rows, target, is_held = box.rows_of(free), box.target[free], anchor >= 0
        rise = target - at_anchors(target, anchor)
        basis, zeros = self._basis(rows, anchor), alpha[free] * 0

        def residuals(w: Array) -> Array:
            scores = space.scores(w, rows)
            return rise - (scores - at_anchors(scores, anchor))

        def balanced(gamma: Array) -> Array:
            return gamma - added_up(anchor[is_held], gamma[is_held], len(free))

        w, change = box.combine(alpha), zeros.copy()
        residual, previous = residuals(w), None
        for _ in range(CORRECTIONS):
            size = np.abs(residual[basis.independent]).max(initial=0)
            if not size or (previous is not None and not size < previous / 4):
                break
            gamma = zeros.copy()
            gamma[basis.independent] = basis.solve(residual[basis.independent])
            change += balanced(gamma)
            w = w + space.combine(balanced(gamma), rows)
            residual, previous = residuals(w), size

        if len(basis.dependent):
            noise = self.noise(w, free, np.where(is_held, free[anchor], -1))
            allowed = self._allowed(basis, residual, noise)
            unmet = np.where(abs(residual[basis.dependent]) > allowed, residual[basis.dependent], 0)
            if unmet.any():
                # These changes cancel in w, so the dual rises along them in a straight line.
                gamma = zeros.copy()
                gamma[basis.dependent] = self._towards_bounds(alpha, free[basis.dependent], unmet)
                gamma[basis.independent] = -basis.coordinates @ gamma[basis.dependent]
                return Move(box.sign[free] * balanced(gamma), True, w)
        return Move(box.sign[free] * change, False, w)

    def _basis(self, rows: Array, anchor: Array) -> Basis:
        return independent_differences(self.box.space, rows, anchor)

    def _allowed(self, basis: Basis, residual: Array, noise: Array) -> Array | int:
        """The error that each dependent equation has of its own, and inherits from the basis."""
        inherited = noise[basis.independent] + np.abs(residual[basis.independent])
        return noise[basis.dependent] + inherited @ np.abs(basis.coordinates)

    def _towards_bounds(self, alpha: Array, variables: Array, gradients: Array) -> Array:
        """Rates at which the variables all reach their bounds together, in one pivot."""
        if self.box.hard:
            return gradients
        rising = self.box.sign[variables] * gradients > 0
        headroom = np.where(rising, self.box.cap[variables] - alpha[variables], alpha[variables])
        return np.sign(gradients) * headroom if (headroom[gradients != 0] != 0).all() else gradients


def independent_differences(space: Space, rows: Array, anchor: Array) -> Basis:
    others = np.flatnonzero(anchor != np.arange(len(rows)))
    if isinstance(space, Coordinates):
        if space.X.shape[1] > LONG * len(rows) and (
            basis := _if_clear(space, rows, anchor, others)
        ):
            return basis
        X = space.X[rows]
        X = X[:, np.unique(X.indices)] if sparse.issparse(X) else X
        # QR keeps twice the digits that a Gram matrix does, but is slow on wide sparse rows.
        if not sparse.issparse(X) or X.shape[1] <= max(2 * len(rows), 200):
            X = dense(X)
            return _by_qr(X[others] - at_anchors(X, anchor[others]), others)
    return _by_gram(space, rows, anchor, others)[0]


def _if_clear(space: Space, rows: Array, anchor: Array, others: Array) -> Basis | None:
    """By the Gram matrix, if the rows are so far from dependent that its digits are enough."""
    basis, pivots = _by_gram(space, rows, anchor, others)
    is_full = len(pivots) >= max(len(np.unique(rows)) - 1, 1) or len(pivots) == len(others) > 0
    return basis if is_full and pivots.min() > CLEAR * pivots.max() else None


def _by_gram(space: Space, rows: Array, anchor: Array, others: Array) -> tuple[Basis, Array]:
    """With the pivots of its factor."""
    K = space.gram(rows)
    noise = 4 * SAFETY * EPS * K.diagonal().max()
    K = K[others] - at_anchors(K, anchor[others])
    order, R = pivoted_factor(K[:, others] - at_anchors(K.T, anchor[others]).T, noise)
    rank = len(R)
    basis = Basis(others[order[:rank]], others[order[rank:]], _solver(R[:, :rank]), _coordinates(R))
    return basis, R.diagonal()


def _by_qr(differences: Array, others: Array) -> Basis:
    sizes = np.abs(differences).max(axis=0, initial=0)
    # Householder QR is accurate in features of every scale if the largest come first.
    columns = np.argsort(-sizes)[: np.count_nonzero(sizes)]
    A = differences[:, columns].T
    if not A.size:
        return Basis(others[:0], others, _solver(np.zeros((0, 0))), np.zeros((0, len(others))))
    # Independence does not depend on the features' units, so it is judged without them.
    R, order = linalg.qr(A / sizes[columns, None], mode="r", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(R.diagonal()) > DEPENDENT * abs(R[0, 0]))
    coordinates = _coordinates(R[:rank])
    R, again = linalg.qr(A[:, order[:rank]], mode="r", pivoting=True, check_finite=False)
    return Basis(others[order[again]], others[order[rank:]], _solver(R[:rank]), coordinates[again])


def _solver(R: Array) -> Callable[[Array], Array]:
    return lambda right: linalg.lapack.dpotrs(R, right)[0]


def _coordinates(R: Array) -> Array:
    rank, count = R.shape
    if rank in (0, count):
        return np.zeros((rank, count - rank))
    return linalg.solve_triangular(R[:, :rank], R[:, rank:], check_finite=False)
