"""Passes over a large dense matrix, which all the cores share, since one alone reads slowly."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy import sparse

from svmqp import threads
from svmqp.arrays import Array, Matrix, dense, pieces, squared_norms

SHARED_FROM = 1_500_000  # entries; fewer are not worth waking a thread
BLOCK_ENTRIES = 60_000  # which stay in the cache between two operations

Found = TypeVar("Found")


def by_rows(work: Callable[[slice], Found], X: Matrix, effort: float = 1) -> list[Found]:
    """The result for each core's share of the rows. `effort` compares the work to reading them."""
    rows = X.shape[0]
    if X.dtype == object or rows * X.shape[1] * max(effort, 1) < SHARED_FROM:
        return [work(slice(0, rows))]
    return threads.each(work, pieces(rows, rows, threads.available()))


def _joined(work: Callable[[Matrix], Array], X: Matrix) -> Array:
    if sparse.issparse(X) or X.size < SHARED_FROM:
        return work(X)
    return np.concatenate(by_rows(lambda rows: work(X[rows]), X))


def times(X: Matrix, w: Array) -> Array:
    return _joined(lambda part: part @ w, X)


def transpose_times(X: Matrix, beta: Array) -> Array:
    if sparse.issparse(X) or X.size < SHARED_FROM:
        return X.T @ beta
    first, *others = by_rows(lambda rows: np.dot(X[rows].T, beta[rows]), X)  # @ keeps the GIL
    return sum(others, first)


def row_norms(X: Matrix) -> Array:
    """Squared."""
    return _joined(squared_norms, X)


def absolute_times(X: Matrix, rows: Array, w: Array) -> Array:
    """|X[rows]| @ |w|, without a copy of them all."""
    if sparse.issparse(X) or len(rows) * X.shape[1] < SHARED_FROM:
        return abs(X[rows]) @ np.abs(w)
    blocks, sizes = pieces(len(rows), BLOCK_ENTRIES // X.shape[1]), np.abs(w)
    return np.concatenate(threads.each(lambda some: np.abs(X[rows[some]]) @ sizes, blocks))


def taken(X: Matrix, rows: Array) -> Matrix:
    """X[rows], for positions that are in range."""
    if sparse.issparse(X):
        return X[rows]
    if len(rows) * X.shape[1] < SHARED_FROM:
        return X.take(rows, axis=0)
    copy = np.empty((len(rows), X.shape[1]), X.dtype)
    by_rows(lambda some: X.take(rows[some], 0, copy[some], "wrap"), copy)
    return copy


def inner_products(A: Matrix, B: Matrix) -> Array:
    """ABᵀ. For a few long rows with themselves, each core takes some of the columns."""
    if A is not B or sparse.issparse(A) or A.size < SHARED_FROM or 2 * A.shape[0] > A.shape[1]:
        return dense(A @ B.T)
    first, *others = by_rows(lambda columns: A[:, columns] @ A[:, columns].T, A.T)
    return sum(others, first)
