"""Large kernel matrices, made a strip at a time on all cores."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from svmqp import threads
from svmqp.arrays import Array, Matrix, dense, pieces
from svmqp.kernels.functions import RBF, Custom, Kernel, Linear, Polynomial

COMPILED_FROM = 400_000  # entries; fewer are not worth a wait for the compiler
THREADED_FROM = 150_000  # entries; fewer are not worth waking a thread
STRIP_ENTRIES = 8_000_000  # between checks for an interrupt
BLOCK_ENTRIES = 250_000  # in one NumPy block of a kernel that is not compiled
WIDTH = 512
NARROW_STRIP = 64  # rows, whose values against many points stay in the cache
MIRRORED_FROM = 80  # features; with fewer, an entry is quicker to compute than to copy
MIRRORED_WIDTH = 256
VERY_SPARSE = 0.02  # below this share of entries, two rows hardly have a column in common
NO_COEFFICIENTS = np.zeros((0, 0))

Norms = tuple[Array, Array] | None  # the squared lengths of the rows of A and of B, if known
Fill = Callable[[slice, slice, Array, Array], None]  # rows, columns, coefficients, out


def kernel_times(
    kernel: Kernel, A: Matrix, B: Matrix, coefficients: Matrix, norms: Norms = None
) -> Array:
    """k(A, B) @ coefficients, without ever holding k(A, B). An engine passes the rows' norms."""
    height, width = A.shape[0], B.shape[0]
    if not height * width:
        return np.zeros((height, *coefficients.shape[1:]))
    if norms is None and height * width < COMPILED_FROM:
        return kernel.block(A, B) @ coefficients
    if sparse.issparse(coefficients):
        return _times_sparse(kernel, A, B, coefficients.tocsr(), norms)
    by_function = coefficients.reshape(width, -1).T
    result, fill = np.zeros((height, len(by_function))), _filler(kernel, A, B, norms)

    def work(rows: slice) -> None:
        for columns in pieces(width, WIDTH):
            threads.stop_if_asked()
            fill(rows, columns, np.ascontiguousarray(by_function[:, columns]), result[rows])

    _share_rows(kernel, work, height, width, _entries(kernel) // min(width, WIDTH))
    return result.reshape(height, *coefficients.shape[1:])


def _times_sparse(
    kernel: Kernel, A: Matrix, B: Matrix, coefficients: Matrix, norms: Norms
) -> Array:
    """Transposed, so that each coefficient scales one row of a block."""
    result, fill = (
        np.zeros((coefficients.shape[1], A.shape[0])),
        _filler(kernel, B, A, norms and norms[::-1]),
    )
    strips = [(points, coefficients[points].T) for points in pieces(B.shape[0], 4 * WIDTH)]

    def work(rows: slice) -> None:
        threads.stop_if_asked()
        for points, own in strips:
            result[:, rows] += own @ _block(fill, points, rows)

    is_narrow = B.shape[1] < MIRRORED_FROM and not sparse.issparse(A)
    _share_rows(kernel, work, A.shape[0], B.shape[0], NARROW_STRIP if is_narrow else MIRRORED_WIDTH)
    return result.T


def kernel_block(kernel: Kernel, A: Matrix, B: Matrix, norms: Norms) -> Array:
    """k(A, B) on one thread."""
    everything = slice(0, A.shape[0]), slice(0, B.shape[0])
    return _block(_filler(kernel, A, B, norms), *everything)


def kernel_matrix(kernel: Kernel, X: Matrix, norms: Array | None) -> Array:
    """k(X, X), for an engine."""
    count, fill = X.shape[0], _filler(kernel, X, X, None if norms is None else (norms, norms))
    K = np.empty((count, count))

    def whole_rows(rows: slice) -> None:
        fill(rows, slice(None), NO_COEFFICIENTS, K[rows])

    def mirrored_columns(columns: slice) -> None:
        threads.stop_if_asked()
        block = _block(fill, slice(0, columns.stop), columns)
        K[: columns.stop, columns], K[columns, : columns.start] = block, block[: columns.start].T

    if kernel.definite and not sparse.issparse(X) and X.shape[1] >= MIRRORED_FROM:
        threads.each(mirrored_columns, pieces(count, MIRRORED_WIDTH)[::-1])
    else:
        _share_rows(kernel, whole_rows, count, count, _entries(kernel) // count)
    return K


def _block(fill: Fill, rows: slice, columns: slice) -> Array:
    block = np.empty((rows.stop - rows.start, columns.stop - columns.start))
    fill(rows, columns, NO_COEFFICIENTS, block)
    return block


def _entries(kernel: Kernel) -> int:
    return STRIP_ENTRIES if isinstance(kernel, RBF | Polynomial) else BLOCK_ENTRIES


def _share_rows(
    kernel: Kernel, work: Callable[[slice], None], height: int, width: int, most_rows: int
) -> None:
    # A user's function may not be thread-safe.
    alone = isinstance(kernel, Custom) or height * width < THREADED_FROM
    shares = pieces(height, most_rows, 1 if alone else threads.available())
    if alone:
        for rows in shares:
            work(rows)
    else:
        threads.each(work, shares)


def _filler(kernel: Kernel, A: Matrix, B: Matrix, norms: Norms) -> Fill:
    """A function that adds a block times some coefficients to `out` or, without any, stores it."""

    def by_blocks(rows: slice, columns: slice, coefficients: Array, out: Array) -> None:
        block = kernel.block(A[rows], B[columns])
        out[:] = out + block @ coefficients.T if len(coefficients) else block

    if (
        isinstance(kernel, Linear)
        and sparse.issparse(A)
        and A.shape[0] * B.shape[0] > COMPILED_FROM
    ):
        kernel = Polynomial(degree=1, coef0=0)  # SciPy's product of sparse matrices is far slower
    if isinstance(kernel, RBF) and (expanded := kernel.expanded(A, B, norms)) is not None:
        (P, Q, left, right), degree, scale = expanded, None, 2 * kernel.gamma
    elif isinstance(kernel, Polynomial):
        P, Q, left, right = A, B, np.full(A.shape[0], float(kernel.coef0)), np.zeros(B.shape[0])
        degree, scale = kernel.degree, float(kernel.gamma)
    else:
        return by_blocks
    from svmqp.kernels.loops import GAUSSIAN, kernel_strip

    def compiled(rows: slice, columns: slice, coefficients: Array, out: Array) -> None:
        formula = GAUSSIAN if degree is None else degree, scale, left[rows], right[columns]
        kernel_strip(*_operands(P, rows, Q[columns]), *formula, coefficients, out)

    return compiled


def _operands(A: Matrix, rows: slice, B: Matrix) -> tuple:
    """The rows of A and B, for the quickest of three products. The others get None."""
    if not sparse.issparse(A):
        A, B = (np.require(part, requirements=["C", "W"]) for part in (A[rows], dense(B)))
        return A, None, None, B
    B = sparse.csr_array(B)
    csr = (A.indptr[rows.start :], A.indices, A.data)
    if B.nnz < VERY_SPARSE * B.shape[0] * B.shape[1]:
        B = B.tocsc()
        return None, None, (csr, (B.indptr, B.indices, B.data)), np.zeros((0, 0))
    B = B.tocoo()
    place = np.zeros(A.shape[1], np.int32)
    place[B.col] = 1
    used = np.flatnonzero(place)
    place[used] = np.arange(1, len(used) + 1)
    transposed = np.zeros((len(used) + 1, B.shape[0]))
    transposed[place[B.col], B.row] = B.data
    return None, (*csr, place), None, transposed
