"""Array types, and the few operations that dense and sparse matrices spell differently."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # an Array, a scipy.sparse.csr_array or a Dask array, which share no base

EPS = float(np.finfo(float).eps)
ROUNDING = 256 * EPS  # of the terms of a sum: what their rounding errors may add up to
EXACT = 4 * ROUNDING  # a relative error that is no more than that, with room for a few such sums
ZERO_EIGENVALUE = 1e-14  # of the largest: about what rounding leaves of an eigenvalue of 0
TINY = 1e-300  # stands in for 0 as a divisor, and leaves room to divide by it


def is_dask(values: object) -> bool:
    return hasattr(values, "__dask_graph__")


def dense(A: Matrix) -> Array:
    return A.toarray() if sparse.issparse(A) else A


def dense_if_quicker(A: Matrix) -> Matrix:
    """A dense copy, if that takes little more memory or, for a small matrix, much less time."""
    entries = A.shape[0] * A.shape[1]
    least_filled = 0.05 if entries <= 2_000_000 else 0.2 if entries <= 5_000_000 else 0.67
    return dense(A) if stored(A).size >= least_filled * entries else A


def sparse_if_quicker(A: Matrix) -> Matrix:
    """A sparse copy of a large matrix that is mostly zeros, for a kernel's inner products."""
    if sparse.issparse(A) or A.shape[0] < 2000 or A.shape[1] < 30:
        return A
    sample = A[spaced(A.shape[0], 200)]
    return sparse.csr_array(A) if np.count_nonzero(sample) < 0.2 * sample.size else A


def stacked(parts: list[Matrix]) -> Matrix:
    if any(map(sparse.issparse, parts)):
        return dense_if_quicker(sparse.vstack([*map(sparse.csr_array, parts)], format="csr"))
    return np.vstack(parts)


def equal(A: Matrix, B: Matrix) -> bool:
    if not (sparse.issparse(A) or sparse.issparse(B)):
        return np.array_equal(A, B)
    return np.shape(A) == B.shape and not abs(A - B).sum()


def fingerprint(A: Matrix) -> Hashable:
    """What equal matrices share, and few others."""
    return A.shape, (dense(A[:1, :8]) + 0.0).tobytes()


def squared_norms(A: Matrix) -> Array:
    """‖aᵢ‖² for each row."""
    return A.power(2) @ np.ones(A.shape[1]) if sparse.issparse(A) else np.einsum("ij,ij->i", A, A)


def stored(A: Matrix) -> Array:
    """The entries that take memory."""
    return A.data if sparse.issparse(A) else A


def ratio(part: Array | float, whole: Array | float) -> Array:
    """part / whole, which is 0 if the part is 0 and infinite if it cannot be told."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(
            np.where(part == 0, 0, np.divide(part, whole)), nan=np.inf, posinf=np.inf
        )


def rescaled(A: Matrix, left: Array | float, right: Array | float = 1.0) -> Matrix:
    """A CSR matrix with each row and each column multiplied by its factor."""
    left, right = (np.broadcast_to(*pair) for pair in zip((left, right), A.shape))
    data = A.data * np.repeat(left, np.diff(A.indptr)) * right[A.indices]
    return sparse.csr_array((data, A.indices.copy(), A.indptr.copy()), A.shape)


def assembled(entries: list[tuple], size: int) -> Matrix:
    """A square CSR matrix, from triples of values, rows and columns that broadcast together."""
    triples = [np.broadcast_arrays(*triple) for triple in entries]
    values, rows, columns = (np.hstack([t[k].ravel() for t in triples]) for k in range(3))
    return sparse.csr_array((values, (rows, columns)), (size, size))


def added_up(positions: Array, values: Array, length: int) -> Array:
    """The sum of the values at each position, for floats or for fractions."""
    if values.dtype == float:
        return np.bincount(positions, values, length)
    totals = np.zeros(length, dtype=object)
    np.add.at(totals, positions, values)
    return totals


def index_of(mask: Array) -> Array | slice:
    """Where a mask is true, as a slice if it can be, since that copies nothing."""
    first, count = int(mask.argmax()), int(np.count_nonzero(mask))
    return slice(first, first + count) if mask[first : first + count].all() else mask.nonzero()[0]


def ranked(values: Array, rank: int) -> float:
    """The value at this position in sorted order, or the largest if there are too few."""
    rank = min(rank, len(values) - 1)
    return np.partition(values, rank)[rank]


def spaced(count: int, most: int) -> slice:
    """At most `most` evenly spaced positions out of `count`."""
    return slice(None, None, max(1, -(-count // most)))


def pieces(count: int, most: int, multiple: int = 1) -> list[slice]:
    """range(count) in equal parts of at most `most`, whose number `multiple` divides if it can."""
    parts = min(count, multiple * -(-count // (max(most, 1) * multiple)))
    return [slice(count * k // parts, count * (k + 1) // parts) for k in range(parts)]


def centre_of(X: Matrix) -> Array:
    """A typical value for each column that lies far from 0, and 0 for the others.

    Subtracting it removes the offsets that cost digits. A median ignores outliers, and leaves
    a sparse column sparse.
    """
    rows = X[spaced(X.shape[0], 64)]
    centre = np.zeros(X.shape[1])
    columns: Array | slice = slice(None)
    if sparse.issparse(rows):
        present, counts = np.unique(rows.indices, return_counts=True)
        columns = present[counts == rows.shape[0]]
        rows = rows[:, columns].toarray()
    ordered = np.sort(rows, axis=0)
    low, middle, high = (ordered[quarter * len(ordered) // 4] for quarter in (1, 2, 3))
    is_indicator = (ordered[0] == 0) & (ordered[-1] == 1)
    centre[columns] = np.where((np.abs(middle) > 4 * (high - low)) & ~is_indicator, middle, 0)
    return centre


def centred(X: Matrix, centre: Array) -> Matrix:
    """X − centre, with no copy if the centre is 0."""
    if not centre.any():
        return X
    if sparse.issparse(X):
        return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(centre[None])
    return X - centre


def read_only(values: Array) -> Array:
    view = values.view()
    view.flags.writeable = False
    return view
