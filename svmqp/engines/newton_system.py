"""The linear system behind every Newton step on a box problem. For the chosen variables,

    φᵢ·δw + δb_g + δβᵢ/cᵢ = rᵢ        δw − Σ δβᵢ φᵢ = w_residual        Σ_g δβᵢ = imbalance_g

It is solved in whichever is smaller, the features or the variables, or by conjugate gradients if
both are large.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from svmqp import passes, threads
from svmqp.arrays import EPS, Array, Matrix, dense, pieces, stored
from svmqp.box import Box, Coordinates
from svmqp.kernels.gram import require_room

MAX_FACTORED = 1500  # with explicit features, conjugate gradients win past this size
MAX_FACTORED_HINGE = 3000  # for dense rows and the hinge loss, whose systems they cannot solve
MAX_FACTORED_WIDE = 600  # rows, if the features are too many to factor and a rough step will do
MAX_FACTORED_ROWS = 4000  # with a kernel, for an engine that factors the whole Gram matrix
FIRST_RIDGE = 16 * EPS  # of the diagonal, which is added if rounding left a matrix indefinite
SHARED_FROM = 200_000  # entries, from which a product by conjugate gradients is worth two threads
INEXACT_STEP = 1e-3  # the residual left by conjugate gradients, which the next step corrects

Solver = Callable[[Array], Array]
Step = tuple[Array, Array, Array]  # δw, δb, δβ


def can_factor(box: Box) -> bool:
    """Whether the system is small enough to factor at every step."""
    if isinstance(box.space, Coordinates):
        return min(box.space.X.shape[1], len(box)) <= _most_factored(box)
    return len(box) <= MAX_FACTORED_ROWS


def _most_factored(box: Box) -> int:
    is_dense_hinge = box.has_finite_hinge and not sparse.issparse(box.coordinates.X)
    return MAX_FACTORED_HINGE if is_dense_hinge else MAX_FACTORED


def newton_system(
    box: Box, c: Array, variables: Array | None = None, slack: float = 0
) -> Callable[..., Step]:
    """A function from (r, w_residual, imbalance) to (δw, δb, δβ), for positive c.

    Conjugate gradients may leave `slack` times the right side.
    """
    space = box.space
    rows = box.row if variables is None else box.rows_of(variables)
    group = box.group if variables is None else box.group[variables]
    E = (group[:, None] == np.arange(len(box.totals))).astype(float)
    if isinstance(space, Coordinates):
        features, most = space.X.shape[1], _most_factored(box)
        most = MAX_FACTORED_WIDE if slack and features > most else most
        if len(c) >= min(features, most + 1):
            X = space.X if rows is None else passes.taken(space.X, rows)
            return _in_features(X, E, c, 0 if features <= most else max(slack, INEXACT_STEP))
    rows = np.arange(len(c)) if rows is None else rows
    require_room(len(rows), "Newton's method with this kernel", "Use fewer rows or no kernel.")
    K = space.gram(rows)
    K[np.diag_indices_from(K)] += 1 / c
    solve = _cholesky(K)
    per_offset = solve(E) if E.size else E

    def step(r: Array, w_residual: Array, imbalance: Array) -> Step:
        unbalanced = solve(r - space.scores(w_residual, rows))
        db = np.linalg.lstsq(E.T @ per_offset, E.T @ unbalanced - imbalance)[0]
        dbeta = unbalanced - per_offset @ db
        return w_residual + space.combine(dbeta, rows), db, dbeta

    return step


def _in_features(X: Matrix, E: Array, c: Array, slack: float) -> Callable[..., Step]:
    """Eliminate δβ = c (r − Xδw − Eδb) and δb, leaving I + the weighted covariance of the rows."""
    mass = c @ E
    means = passes.transpose_times(X, E * c[:, None]) / mass
    if not slack:
        solve = _cholesky(np.eye(X.shape[1]) + scatter(X, E, c, means))
    else:
        solve = _conjugate_gradients(X, c, means, mass, slack)

    def step(r: Array, w_residual: Array, imbalance: Array) -> Step:
        weighted = c * r
        excess = weighted @ E - imbalance
        dw = solve(w_residual + passes.transpose_times(X, weighted) - means @ excess)
        db = excess / mass - dw @ means
        return dw, db, c * (r - passes.times(X, dw) - E @ db)

    return step


def scatter(X: Matrix, E: Array, c: Array, means: Array) -> Array:
    """Σ cᵢ (xᵢ − m_g)(xᵢ − m_g)ᵀ"""
    if sparse.issparse(X) and X.nnz < 0.05 * X.shape[0] * X.shape[1]:
        return dense(X.T @ X.multiply(c[:, None])) - (means * (c @ E)) @ means.T
    is_one_group = E.shape[1] == 1 and E.all()
    height = max(500, X.shape[1], passes.BLOCK_ENTRIES // X.shape[1])

    def of_rows(rows: slice) -> Array:
        total = np.zeros((X.shape[1], X.shape[1]))
        for start in range(rows.start, rows.stop, height):
            part = slice(start, min(start + height, rows.stop))
            block = dense(X[part]) - (means.T if is_one_group else E[part] @ means.T)
            block *= np.sqrt(c[part, None])
            total += block.T @ block
        return total

    first, *others = passes.by_rows(of_rows, X, X.shape[1] / 10)
    return sum(others, first)


def _cholesky(A: Array) -> Solver:
    """Solve with A, whose diagonal is raised a little if rounding has left it indefinite."""
    diagonal, raised = A.diagonal().copy(), FIRST_RIDGE
    R, failed = linalg.lapack.dpotrf(A)
    while failed and raised < 1:
        A[np.diag_indices_from(A)] = diagonal + raised * np.abs(diagonal)
        R, failed = linalg.lapack.dpotrf(A)
        raised *= 100
    return lambda right: linalg.lapack.dpotrs(R, right)[0]


def _conjugate_gradients(X: Matrix, c: Array, means: Array, mass: Array, slack: float) -> Solver:
    shape = (X.shape[1], X.shape[1])

    # Each core keeps its share of the rows, since cutting a sparse matrix copies it.
    cores = threads.available() if stored(X).size > SHARED_FROM else 1
    parts = [(X[rows], c[rows]) for rows in pieces(len(c), len(c), cores)]

    def summed(term: Callable[[Matrix, Array], Array]) -> Array:
        return np.sum(threads.each(lambda part: term(*part), parts), axis=0)

    def times(u: Array) -> Array:
        return u + summed(lambda A, c: A.T.dot(c * A.dot(u))) - means @ (mass * (u @ means))

    matrix = LinearOperator(shape, times, dtype=float)
    diagonal = 1 + np.maximum(summed(lambda A, c: (A * A).T.dot(c)) - means**2 @ mass, 0)
    scaling = LinearOperator(shape, lambda u: u / np.sqrt(diagonal), dtype=float)
    return lambda right: cg(matrix, right, rtol=slack, maxiter=2000, M=scaling)[0]
